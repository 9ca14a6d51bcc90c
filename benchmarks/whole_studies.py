"""``partition`` against vegan, and ``coinertia`` against ade4."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import pcabga
from benchmarks.timing import Row, median_time


def study(data_dir: Path, name: str) -> xr.DataArray:
    return pcabga.read(data_dir / f"studies/{name}.csv.gz", data_dir / f"studies/{name}.samples.csv")


def two_way(n_samples: int = 500, n_genes: int = 20_000) -> xr.DataArray:
    random = np.random.default_rng(0)
    dose, time = random.integers(4, size=(2, n_samples))
    values = random.normal(8, 1, (n_samples, n_genes))
    values += random.normal(0, 0.2, (4, n_genes))[dose] + random.normal(0, 0.2, (4, n_genes))[time]
    ids = {"sample": [f"s{i}" for i in range(n_samples)], "gene": [f"g{j}" for j in range(n_genes)]}
    return xr.DataArray(values, ids | {"dose": ("sample", dose), "time": ("sample", time)}, ("sample", "gene"))


def in_r(task: str, tables: list[xr.DataArray], rounds: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        for name, table in zip(("first", "second"), tables, strict=False):
            table.transpose("sample", "gene").values.astype(float).tofile(Path(folder) / f"{name}.bin")
        design = {name: tables[0][name].values for name in ("dose", "time") if name in tables[0].coords}
        pd.DataFrame(design).to_csv(Path(folder) / "design.csv", index=False)
        script = Path(__file__).with_suffix(".R")
        command = [
            os.environ.get("RSCRIPT", "Rscript"),
            script,
            task,
            folder,
            str(tables[0].sizes["sample"]),
            str(rounds),
        ]
        return [float(word) for word in subprocess.check_output(command).split()]


def against_vegan(data_dir: Path) -> Iterator[Row]:
    for name, data, rounds in (("liver, 3,116 x 64", study(data_dir, "liver"), 15), ("20,000 x 500", two_way(), 1)):
        work = partial(pcabga.partition, data, "C(dose) * C(time)", method="pca", scale=False)
        ours, found = median_time(work, max(rounds, 5))
        theirs, *shares = in_r("adonis2", [data], rounds)
        same = np.allclose(found["share"], shares, rtol=1e-9, atol=0)
        yield Row(f"`partition` by dose x time, {name}, 999 permutations", "vegan `adonis2`", ours, theirs, 5, same)


def against_ade4(data_dir: Path) -> Iterator[Row]:
    tables = [study(data_dir, name) for name in ("tcga_mrna", "tcga_mirna")]
    ours, found = median_time(partial(pcabga.coinertia, *tables, method="pca"), 15)
    theirs, *answer = in_r("coinertia", tables, 1)
    same = np.allclose([found["rv"], found["eigenvalue"][0], found["p_value"]], answer, rtol=1e-9, atol=0)
    work = "`coinertia`, TCGA mRNA with miRNA, 220 samples, 999 permutations"
    yield Row(work, "ade4 `coinertia` + `randtest`", ours, theirs, 500, same)
