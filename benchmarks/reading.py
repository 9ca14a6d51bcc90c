"""Reading a GCT file against pandas, and one of GTEx's size, which takes about 1.5 GB in a temporary folder."""

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import pcabga
from benchmarks.timing import Limit, Row, in_turn

READ_AND_RUN = """
import re, sys, time, pcabga
started = time.perf_counter()
model = pcabga.bga(pcabga.read(sys.argv[1], sys.argv[2]), "tissue", n_permutations=999)
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - started, int(peak) * 1024, float(model.cv_accuracy))
"""


def write_gct(path: Path, n_genes: int, n_samples: int = 150) -> Path:
    values = np.random.default_rng(0).lognormal(4, 1.5, (n_genes, n_samples)).round(3)
    table = pd.DataFrame(values, [f"gene{j}" for j in range(n_genes)], [f"s{i}" for i in range(n_samples)])
    table.insert(0, "Description", [f"a description of gene {j}" for j in range(n_genes)])
    path.write_text(f"#1.2\n{n_genes}\t{n_samples}\n" + table.rename_axis("Name").to_csv(sep="\t"))
    return path


def against_pandas(_: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        large, small = (write_gct(Path(folder) / f"{n}.gct", n) for n in (45_000, 4_500))
        ours, theirs, data, table = in_turn(
            lambda: pcabga.read(large), lambda: pd.read_csv(large, sep="\t", skiprows=2, index_col=0), 11
        )
        work = f"Reading a {large.stat().st_size / 1e6:.0f} MB GCT"
        yield Row(work, "`pandas.read_csv`", ours, theirs, 2, np.allclose(data, table.iloc[:, 1:], rtol=1e-12))
        ours, theirs, data, part = in_turn(lambda: pcabga.read(large), lambda: pcabga.read(small), 11)
        yield Row("The same", "our own time at a tenth of the size", ours, theirs, 1 / 12, data[:4_500].equals(part))


def write_atlas(folder: Path, n_genes: int, n_samples: int, n_tissues: int = 50) -> tuple[Path, Path]:
    """A gzipped GCT of counts, in which each gene is four times as high in one tissue, and its sample sheet."""
    rng, tissue = np.random.default_rng(0), np.arange(n_samples) % n_tissues
    samples, depth = [f"s{i}" for i in range(n_samples)], rng.lognormal(0, 0.3, (n_samples, 1))
    pd.DataFrame({"sample": samples, "tissue": [f"t{t}" for t in tissue]}).to_csv(folder / "sheet.csv", index=False)
    with gzip.open(folder / "atlas.gct.gz", "wb", compresslevel=1) as file:
        file.write("\t".join([f"#1.2\n{n_genes}", f"{n_samples}\nName", "Description", *samples]).encode() + b"\n")
        for genes in np.array_split(np.arange(n_genes), -(-n_genes // 2000)):
            means = depth * rng.lognormal(2, 2.5, len(genes)) * np.where(tissue[:, None] == genes % n_tissues, 4, 1)
            ids, text = [f"gene{j}" for j in genes], pa.BufferOutputStream()
            table = pa.table([ids, ids, *rng.poisson(means)], ["Name", "Description", *samples])
            as_gct = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            pyarrow.csv.write_csv(table, text, as_gct)
            file.write(text.getvalue())
    return folder / "atlas.gct.gz", folder / "sheet.csv"


def atlas(_: Path, n_genes: int = 59_000, n_samples: int = 19_000) -> Iterator[Limit]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", READ_AND_RUN, *map(str, write_atlas(Path(folder), n_genes, n_samples))]
        seconds, peak, accuracy = map(float, subprocess.check_output(command, stderr=subprocess.DEVNULL).split())
    work = f"Reading and running a gzipped GCT of counts, {n_genes:,} x {n_samples:,}"
    yield Limit(work, seconds, peak, 8e9, accuracy > 0.99)
