"""Cells in donors: `response` beside PyDESeq2 on each type's sums, and a million of them from a file."""

import contextlib
import io
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import pcabga
from benchmarks.single_cell import write_cells
from benchmarks.timing import Limit, Row, median_time, timed

_N_CELLS, _N_GENES, _N_DONORS, _N_TYPES = 200_000, 10_000, 40, 12
_WELL_EXPRESSED = 100

_FROM_DISK = """
import re, sys, time, pcabga
started = time.perf_counter()
result = getattr(pcabga, sys.argv[2])(sys.argv[1], "group", by="kind")
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - started, int(peak) * 1024, result.sizes.get("stratum") or result.sizes["table"] - 1)
"""


def cells() -> anndata.AnnData:
    """About 1,500 counts a cell. Donors differ by a fifth in every gene, and cases have 200 genes twofold."""
    random, pools = np.random.default_rng(0), []
    kind, donor = np.divmod(np.arange(_N_CELLS) * _N_TYPES * _N_DONORS // _N_CELLS, _N_DONORS)
    profiles = np.exp(random.normal(0, 1.5, _N_GENES) + random.normal(0, 0.5, (_N_TYPES, _N_GENES)))
    for pool, size in enumerate(np.bincount(kind * _N_DONORS + donor)):
        profile = profiles[pool // _N_DONORS] * random.lognormal(0, 0.2, _N_GENES)
        profile[:200] *= 1 + pool % 2
        genes = random.choice(_N_GENES, (size, 1500), p=profile / profile.sum()).ravel()
        entries = np.ones(len(genes), np.float32), (np.repeat(np.arange(size), 1500), genes)
        pools.append(sparse.csr_matrix(entries, (size, _N_GENES)))
    obs = pd.DataFrame({"kind": kind, "donor": donor, "group": np.where(donor % 2, "case", "control")})
    return anndata.AnnData(sparse.vstack(pools, format="csr"), obs=obs.astype(str).astype("category").rename(index=str))


def deseq2(adata: anndata.AnnData, least_mean: float = 10) -> pd.DataFrame:
    """Test cases against controls in each ``kind``, on the genes that a count filter keeps."""
    import scanpy
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    sums, found = scanpy.get.aggregate(adata, ["kind", "donor", "group"], "sum"), {}
    for kind in sums.obs["kind"].unique():
        own = sums[sums.obs["kind"] == kind]
        counts = pd.DataFrame(own.layers["sum"], own.obs_names, own.var_names).astype(int)
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            model = DeseqDataSet(
                counts=counts.loc[:, counts.mean() >= least_mean], metadata=own.obs, design="~group", quiet=True
            )
            model.deseq2()
            tests = DeseqStats(model, contrast=["group", "case", "control"], quiet=True)
            tests.summary()
        found[kind] = tests.results_df
    return pd.concat(found, names=["stratum", "gene"])


def response(_: Path) -> Iterator[Row]:
    adata = cells()
    ours, result = median_time(lambda: pcabga.response(adata, "group", by="kind", reference="control"), 3)
    theirs, expected = timed(lambda: deseq2(adata))
    expected = expected.loc[expected["baseMean"] > _WELL_EXPRESSED, "log2FoldChange"]
    found = pcabga.table(result, "markers").set_index(["stratum", "gene"])["effect"][expected.index]
    same = np.abs(found - expected).median() < 0.02 and np.corrcoef(found, expected)[0, 1] > 0.98
    work = f"`response`, {_N_CELLS:,} cells x {_N_GENES:,}, {_N_DONORS} donors, {_N_TYPES} types"
    yield Row(work, "PyDESeq2 on each type's sums", ours, theirs, 20, bool(same))


def on_disk(_: Path) -> Iterator[Limit]:
    donor = np.random.default_rng(0).integers(_N_DONORS, size=1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = write_cells(Path(folder, "cells.h5ad"), len(donor), donor=donor, group=donor % 2)
        for name in ("response", "composition", "bga"):
            printed = subprocess.check_output([sys.executable, "-c", _FROM_DISK, path, name], stderr=subprocess.DEVNULL)
            seconds, peak, n_types = map(float, printed.split())
            work = f"`{name}` by 20 types, a million cells of {_N_DONORS} donors, from an h5ad"
            yield Limit(work, seconds, peak, 2e9, n_types == 20)
