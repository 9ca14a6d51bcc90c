"""Sparse tables in memory and on disk. The files are made in a temporary folder, and take about 5 GB."""

import json
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

import pcabga
from benchmarks.timing import Row, in_turn

N_GENES, N_GROUPS = 20_000, 20

FROM_DISK = """
import json, re, sys, time, pcabga, anndata, dask.array
started = time.perf_counter()
model = pcabga.bga(sys.argv[1], "kind", n_permutations=999, **json.loads(sys.argv[2]))
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - started, int(peak) * 1024, float(model.cv_accuracy))
"""


def counts(n_cells: int, per_cell: int, seed: int) -> Any:
    """Each cell has one gene from every stretch of the genes, and more counts of its group's markers."""
    random, stretch = np.random.default_rng(seed), N_GENES // per_cell
    genes = random.integers(stretch, size=(n_cells, per_cell), dtype=np.int32) + np.arange(
        0, N_GENES, stretch, dtype=np.int32
    )
    values = random.integers(1, 4, genes.shape, dtype=np.int8) + 4 * (
        genes // 1000 == np.arange(n_cells)[:, None] % N_GROUPS
    )
    offsets = np.arange(0, genes.size + 1, per_cell, dtype=np.int32)
    return sparse.csr_matrix((values.ravel().astype(np.float32), genes.ravel(), offsets), (n_cells, N_GENES))


def cells(n_cells: int, matrix: Any = None, **annotations: Any) -> anndata.AnnData:
    kind = pd.Categorical.from_codes(np.arange(n_cells) % N_GROUPS, [f"type{g:02d}" for g in range(N_GROUPS)])
    obs = pd.DataFrame({"kind": kind, **annotations}, index=[f"cell{i}" for i in range(n_cells)])
    return anndata.AnnData(matrix, obs=obs, var=pd.DataFrame(index=[f"g{j}" for j in range(N_GENES)]))


def in_memory(_: Path) -> Iterator[Row]:
    import scanpy

    adata = cells(100_000, counts(100_000, 1000, seed=0))

    def fit(cv: int | None = None) -> Any:
        return pcabga.bga(adata, "kind", method="coa", rule="centroid", markers=False, cv=cv)

    ours, theirs, model, sums = in_turn(fit, lambda: scanpy.get.aggregate(adata, "kind", "sum"), 5)
    same = np.allclose(model.gene_mean * adata.n_obs, sums.layers["sum"].sum(axis=0))
    tracemalloc.start()
    fit()
    extra = tracemalloc.get_traced_memory()[1] / (adata.X.data.nbytes + adata.X.indices.nbytes)
    tracemalloc.stop()
    work = "Sparse 100,000 x 20,000, 1e8 entries, 20 groups, fit only"
    yield Row(
        work,
        "`scanpy.get.aggregate`",
        ours,
        theirs,
        1 / 4,
        same,
        f"; extra memory {extra:.0%} of the matrix",
        extra < 0.5,
    )

    ours, theirs, validated, model = in_turn(lambda: fit(cv=10), fit, 5)
    same = np.allclose(validated.score, model.score)
    yield Row("The same, with 10-fold cross-validation", "our own fit", ours, theirs, 1 / 2.5, same)


def write_cells(path: Path, n_cells: int, **annotations: Any) -> Path:
    cells(n_cells, **annotations).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        file.pop("X", None)
        for part in range(n_cells // 100_000):
            matrix = counts(100_000, 500, seed=part)
            if part:
                anndata.io.sparse_dataset(file["X"]).append(matrix)
            else:
                anndata.io.write_elem(file, "X", matrix)
    return path


def on_disk(_: Path) -> Iterator[Row]:
    same_work = json.dumps({"method": "coa", "rule": "centroid", "markers": False})
    with tempfile.TemporaryDirectory() as folder:
        million, tenth = (write_cells(Path(folder) / f"{n}.h5ad", n) for n in (1_000_000, 100_000))
        cases = [(million, same_work), (tenth, same_work), (million, "{}"), (million, '{"rule": "centroid"}')]
        commands = [[sys.executable, "-c", FROM_DISK, *case] for case in cases]
        printed = [[subprocess.check_output(c, stderr=subprocess.DEVNULL).split() for c in commands] for _ in range(3)]
    seconds, peak, accuracy = np.array(printed, dtype=float).T
    seconds, peak, same = np.median(seconds, axis=1), peak.max(axis=1), bool((accuracy > 0.99).all())
    for ours, work, peer, target in (
        (
            0,
            "1,000,000 x 20,000, 5e8 entries, from an h5ad, with folds and permutations",
            "at a tenth of the cells",
            12,
        ),
        (2, "The same cells, with defaults", "with the centroid rule", 2),
    ):
        note, within = f"; peak memory {peak[ours] / 1e9:.2f} GB", peak[ours] < 2e9
        yield Row(work, f"our own time {peer}", seconds[ours], seconds[ours + 1], 1 / target, same, note, within)
