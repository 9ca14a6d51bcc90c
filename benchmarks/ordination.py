"""``ordinate`` on large tables, against scikit-learn and scanpy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import xarray as xr
from scipy import sparse
from sklearn.decomposition import PCA

import pcabga
from benchmarks.timing import Row, in_turn, timed

_SAME = 1e-6  # relative, in every eigenvalue


def factors_and_noise(n_samples: int, n_genes: int, n_factors: int) -> Any:
    random = np.random.default_rng(0)
    strength = 0.5 * 0.93 ** np.arange(n_factors)
    values = random.normal(8, 1, (n_samples, n_genes))
    values += random.normal(size=(n_samples, n_factors)) * strength @ random.normal(size=(n_factors, n_genes))
    return values


def log_cells(n_cells: int = 30_000, n_genes: int = 10_000, n_types: int = 15) -> anndata.AnnData:
    """Log counts of several types of cell, of which about one in fifteen is not zero."""
    random = np.random.default_rng(0)
    rates = random.lognormal(-3.2, 1.2, n_genes) * random.lognormal(0, 0.4, (n_types, n_genes))
    pieces = [
        sparse.csr_matrix(random.poisson(rate, (n_cells // n_types, n_genes)), dtype=np.float32) for rate in rates
    ]
    return anndata.AnnData(sparse.vstack(pieces).log1p())


def against_scikit_learn(_: Path) -> Iterator[Row]:
    for structure, n_factors in (("20 factors", 20), ("10 factors, so half the axes are noise", 10)):
        values = factors_and_noise(4000, 20_000, n_factors)
        data = xr.DataArray(values, dims=("sample", "gene"))

        def theirs(solver: str, values: Any = values) -> Any:
            pca = PCA(20, svd_solver=solver, random_state=0)
            pca.fit_transform(values)
            return pca.explained_variance_ * (1 - 1 / len(values))

        runs = {solver: timed(partial(theirs, solver)) for solver in ("arpack", "randomized")}
        as_exact = [name for name, (_, found) in runs.items() if np.allclose(found, runs["arpack"][1], _SAME, 0)]
        solver = min(as_exact, key=lambda name: runs[name][0])
        ours, peer, result, eigenvalue = in_turn(
            partial(pcabga.ordinate, data, method="pca", scale=False, n_axes=20), partial(theirs, solver), 3
        )
        work = f"`ordinate`, 20 axes of a dense 4,000 x 20,000 with {structure}"
        same = np.allclose(result.eigenvalue, eigenvalue, _SAME, 0)
        yield Row(work, f"scikit-learn `PCA`, {solver}: its fastest that is as exact", ours, peer, 2, same)


def against_scanpy(_: Path) -> Iterator[Row]:
    import scanpy

    cells = log_cells()
    ours, theirs, result, _ = in_turn(
        lambda: pcabga.ordinate(cells, method="pca", scale=False, n_axes=50), lambda: scanpy.pp.pca(cells, 50), 3
    )
    same = np.allclose(result.eigenvalue, cells.uns["pca"]["variance"], 1e-3, 0)  # scanpy works in 32 bits
    yield Row("`ordinate`, 50 axes of 30,000 x 10,000 sparse cells", "`scanpy.pp.pca`", ours, theirs, 3, same)
