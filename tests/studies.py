"""Simulated studies with planted truth."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from pcabga.data.labels import Factor
from pcabga.data.sparse import SparseValues
from pcabga.design.design import Design


def labelled(values, groups=None, **annotations):
    """Samples x genes as a DataArray, with ids that sort in their own order."""
    n, p = values.shape
    coords = {"sample": [f"s{i:05d}" for i in range(n)], "gene": [f"g{j:05d}" for j in range(p)]}
    annotations = annotations if groups is None else annotations | {"group": groups}
    coords |= {name: ("sample", np.asarray(column)) for name, column in annotations.items()}
    return xr.DataArray(values, coords, ("sample", "gene"))


def as_sparse(data):
    return data.copy(data=SparseValues(sparse.csr_array(data.values)))


def group_names(sizes):
    return np.repeat([chr(ord("A") + g) for g in range(len(sizes))], sizes)


def study(sizes=(7, 5, 6), n_genes=40, *, seed=0, effect=1.0, negative=False, zeros=0.0, **annotations):
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    logs = random.normal(2, 0.6, n_genes) + 0.5 * random.normal(size=(len(codes), n_genes))
    logs += 0.4 * effect * random.normal(size=(len(sizes), n_genes))[codes]
    values = np.exp(logs) - 6 * negative
    values[:, 1:] *= random.random((len(codes), n_genes - 1)) >= zeros
    return labelled(values, group_names(sizes), **annotations)


def noise(sizes, n_genes, seed):
    return labelled(np.random.default_rng(seed).normal(10, 1, (sum(sizes), n_genes)), group_names(sizes))


def rna_seq(sizes, *, seed=0, n_genes=4000, fold=4.0, depth=None):
    """Negative-binomial counts with unequal depth and three dominant, erratic genes; and the planted genes."""
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    means = np.tile(random.lognormal(3.5, 1.8, n_genes), (len(codes), 1))
    planted = 3 + random.choice(np.flatnonzero(means[0, 3:] > 30), (len(sizes), 30), replace=False)
    for group, genes in enumerate(planted):
        means[np.ix_(codes == group, genes)] *= fold
    means[:, :3] = 1e5 * random.lognormal(0, 0.5, (len(codes), 3))
    means *= (random.uniform(0.5, 2, len(codes)) if depth is None else np.asarray(depth)[codes])[:, None]
    data = labelled(random.negative_binomial(20, 20 / (20 + means)), group_names(sizes))
    return data, set(data.gene.values[planted.ravel()])


def blocked(blocks, groups, *, seed, effect, n_genes=300):
    """Log-scale values with a strong block effect, and a group effect on 30 genes."""
    random = np.random.default_rng(seed)
    blocks, groups = np.asarray(blocks), np.asarray(groups)
    values = 12 + 1.5 * random.normal(size=(blocks.max() + 1, n_genes))[blocks]
    values += 0.5 * random.normal(size=values.shape)
    values[:, :30] += effect * (groups == groups[0])[:, None]
    return labelled(values, groups, batch=[f"b{block}" for block in blocks])


def modules(seed=0, n_genes=3000, n_samples=32):
    """Three gene modules, each driven by one covariate; and their gene sets, among some random ones."""
    random = np.random.default_rng(seed)
    index = np.arange(n_samples)
    drivers = {"sex": index % 2 * 2.0 - 1, "tissue": index // 2 % 2 * 2.0 - 1, "age": index // 4 / 2.3 - 1.5}
    values = random.normal(8, 1.5, n_genes) + 0.3 * random.normal(size=(n_samples, n_genes))
    for module, (driver, strength) in enumerate(zip(drivers.values(), (2.4, 1.8, 1.3), strict=True)):
        values[:, 60 * module : 60 * module + 60] += strength * np.outer(driver, np.repeat([1, -1], 30))
    data = labelled(
        values,
        sex=np.where(drivers["sex"] > 0, "F", "M"),
        tissue=np.where(drivers["tissue"] > 0, "fat", "muscle"),
        age=50 + 10 * drivers["age"] + random.normal(0, 0.1, n_samples),
    )
    sets = {name: list(data.gene.values[60 * module : 60 * module + 60]) for module, name in enumerate(drivers)}
    return data, sets | {f"random{i}": list(random.choice(data.gene.values[180:], 50)) for i in range(20)}


def design_of(groups, samples=None, adjust=None, **roles):
    samples = pd.RangeIndex(len(groups)) if samples is None else pd.Index(samples)
    factors = {role: Factor.of(np.asarray(values)) for role, values in roles.items() if values is not None}
    return Design(samples, adjust=adjust or {}, **factors).with_groups(Factor.of(np.asarray(groups)))
