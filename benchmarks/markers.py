"""Markers against limma and scanpy."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

import pcabga
from benchmarks.timing import Row, in_turn, median_time


def log_values(n_genes: int = 20_000, n_samples: int = 200) -> xr.DataArray:
    random, group = np.random.default_rng(0), np.arange(n_samples) % 4
    values = random.normal(8, 2, n_genes) + random.normal(size=(n_samples, n_genes)) * random.uniform(0.3, 1, n_genes)
    values += np.arange(n_genes) // 100 == group[:, None]
    ids = {"sample": [f"s{i}" for i in range(n_samples)], "gene": [f"g{j}" for j in range(n_genes)]}
    return xr.DataArray(values, ids | {"group": ("sample", np.array(list("ABCD"))[group])}, ("sample", "gene"))


def log_cells(n_cells: int = 30_000, n_genes: int = 10_000, per_cell: int = 500) -> anndata.AnnData:
    """Each cell has one gene from every stretch of the genes, and more counts of the 100 that mark its type."""
    random, stretch, kind = np.random.default_rng(0), n_genes // per_cell, np.arange(n_cells) % 15
    genes = (random.integers(stretch, size=(n_cells, per_cell)) + np.arange(0, n_genes, stretch)).astype(np.int32)
    counts = random.integers(1, 4, genes.shape) * np.where(genes // 100 == kind[:, None], 30, 1)
    offsets = np.arange(0, genes.size + 1, per_cell, dtype=np.int32)
    matrix = sparse.csr_matrix((np.log1p(counts.ravel(), dtype=np.float32), genes.ravel(), offsets), (n_cells, n_genes))
    types = pd.Categorical.from_codes(kind, [f"type{code:02d}" for code in range(15)])
    obs = pd.DataFrame({"kind": types}, index=[f"cell{i}" for i in range(n_cells)])
    return anndata.AnnData(matrix, obs=obs, var=pd.DataFrame(index=[f"g{j}" for j in range(n_genes)]))


def against_limma(_: Path) -> Iterator[Row]:
    data = log_values()
    ours, found = median_time(lambda: pcabga.markers(data, "group", method="pca"), 21)
    with tempfile.TemporaryDirectory() as folder:
        data.values.tofile(path := Path(folder) / "values.bin")
        numbers = [data.sizes["gene"], *found["marker_weight"].values.tolist()]
        command = ["Rscript", Path(__file__).with_name("limma.R"), path, *map(str, numbers)]
        theirs, *t = (float(word) for word in subprocess.check_output(command).split())
    same = np.allclose(found["marker_t"][:, 0], t, rtol=1e-6)
    yield Row("Markers with shuffles, 20,000 x 200, four groups", "limma `lmFit` + `eBayes`", ours, theirs, 3, same)


def against_scanpy(_: Path) -> Iterator[Row]:
    import scanpy

    adata = log_cells()
    ours, theirs, *_answers = in_turn(
        lambda: pcabga.tl.markers(adata, "kind"), lambda: scanpy.tl.rank_genes_groups(adata, "kind", method="t-test"), 7
    )
    leading = [np.sort(pd.DataFrame(adata.uns[key]["names"][:100]), axis=0) for key in ("markers", "rank_genes_groups")]
    work = "Markers, 30,000 x 10,000 sparse cells, 15 types"
    yield Row(work, "scanpy `rank_genes_groups`, t-test", ours, theirs, 3, np.mean(np.isin(*leading)) > 0.95)
