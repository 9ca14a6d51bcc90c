"""Reading a GCT file against pandas."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pcabga
from benchmarks.timing import Row, in_turn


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
