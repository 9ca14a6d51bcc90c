"""Options and shapes that could take far more time or memory than their job. Each case is a process of its own."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy import sparse

import pcabga
from benchmarks.timing import Limit, Row, timed


def dense(n_samples: int, n_genes: int, n_groups: int) -> xr.DataArray:
    """Stored by gene, as a table that was read from a file is."""
    random, group = np.random.default_rng(0), np.arange(n_samples) % n_groups
    values = random.normal(10, 1, (n_genes, n_samples))
    values[: n_genes // 10] += random.normal(0, 1, (n_genes // 10, n_groups))[:, group]
    annotations = {"group": ("sample", group), "pair": ("sample", np.arange(n_samples) // n_groups)}
    return xr.DataArray(values, annotations | {"gene": [f"g{j}" for j in range(n_genes)]}, ("gene", "sample"))


def cells(n_cells: int, n_genes: int, per_cell: int, n_groups: int, n_blocks: int) -> Any:
    import anndata

    random, group, stretch = np.random.default_rng(0), np.arange(n_cells) % n_groups, n_genes // per_cell
    genes = random.integers(stretch, size=(n_cells, per_cell), dtype=np.int32)
    genes[:, :20] = random.integers(stretch, size=(n_groups, 20))[group]
    genes += np.arange(0, n_genes, stretch, dtype=np.int32)
    values = random.uniform(0.5, 2, genes.size).astype(np.float32)
    matrix = sparse.csr_matrix((values, genes.ravel(), np.arange(0, genes.size + 1, per_cell)), (n_cells, n_genes))
    obs = {"group": group, "batch": random.permutation(n_cells) % n_blocks}
    return anndata.AnnData(matrix, obs=obs)


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    accuracy: float
    inertia_ratio: float


def cost(maker: str, shape: list[int], **options: Any) -> Cost:
    """Of `bga` with the command line's defaults. The peak is the whole process's, with the table in it."""
    command = [sys.executable, "-m", "benchmarks.sizes", json.dumps([maker, shape, options])]
    return Cost(*json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL)))


def many_groups(_: Path) -> Iterator[Row | Limit]:
    ours, theirs = (cost("dense", [1500, 5000, 500], rule=rule) for rule in ("threshold", "centroid"))
    work, same = '`rule="threshold"`, 1,500 x 5,000, 500 groups', ours.inertia_ratio == theirs.inertia_ratio
    yield Row(work, "our own run with the centroid rule", ours.seconds, theirs.seconds, 1 / 2, same)
    ours = cost("cells", [100_000, 2000, 100, 2000, 1])
    yield Limit("100,000 cells x 2,000 genes in 2,000 groups", ours.seconds, ours.peak_bytes, 4e9, ours.accuracy > 0.9)


def many_genes(_: Path) -> Iterator[Limit]:
    for work, options, limit in (
        ("", {}, 1.5e9),
        (", with selection and pairs", {"select": "t", "block": "pair"}, 2.5e9),
    ):
        ours = cost("dense", [60, 850_000, 2], **options)
        yield Limit(f"850,000 x 60{work}", ours.seconds, ours.peak_bytes, limit, ours.accuracy > 0.9)


def many_blocks(_: Path) -> Iterator[Limit]:
    ours, few = (cost("cells", [20_000, 20_000, 200, 4, n_blocks], block="batch") for n_blocks in (1000, 10))
    work = "Sparse 20,000 x 20,000, 4e6 entries, 1,000 blocks, against twice the memory of 10 blocks"
    yield Limit(work, ours.seconds, ours.peak_bytes, 2 * few.peak_bytes, abs(ours.accuracy - few.accuracy) < 0.05)


if __name__ == "__main__":
    maker, shape, options = json.loads(sys.argv[1])
    data = {"dense": dense, "cells": cells}[maker](*shape)
    seconds, model = timed(lambda: pcabga.bga(data, "group", n_permutations=999, **options))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(json.dumps([seconds, int(peak) * 1024, float(model.cv_accuracy), float(model.inertia_ratio)]))
