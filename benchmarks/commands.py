"""Whole processes, as a user waits for them."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, in_turn

_DIFFER = b"The groups differ"


def _run(*words: object) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "pcabga", "run", "--quiet", *map(str, words)])


def runs(data_dir: Path) -> Iterator[Row]:
    counts, sheet = (data_dir / "studies" / name for name in ("flu.csv.gz", "flu.samples.csv"))
    flu = partial(_run, counts, "--samples", sheet, "--groups", "time")
    voom = partial(subprocess.check_output, ["Rscript", Path(__file__).with_name("voom.R"), counts, sheet])
    ours, theirs, summary, n_genes = in_turn(flu, voom, 5)
    same = _DIFFER in summary and int(n_genes) > 0
    yield Row("`pcabga run` on flu, whole process", "an Rscript that reads it and runs voom", ours, theirs, 2, same)

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, *printed = in_turn(partial(flu, "--report", Path(folder, "flu.html")), flu, 5)
    yield Row("The same with `--report`", "our own run without", ours, theirs, 1 / 2, printed[0] == printed[1])

    cells = partial(_run, data_dir / "cells" / "pbmc3k.h5ad", "--groups", "cell_type")
    ours, theirs, summary, _ = in_turn(cells, flu, 3)
    yield Row("`pcabga run` on pbmc3k, whole process", "our own run on flu", ours, theirs, 1 / 2.5, _DIFFER in summary)
