"""What selecting genes adds to a run."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, in_turn


def with_selection(_: Path) -> Iterator[Row]:
    random, samples = np.random.default_rng(0), [f"s{i}" for i in range(60)]
    values = random.uniform(6, 12, (20_000, 1)) + random.normal(0, 0.5, (20_000, 60))
    values[:200, :30] += 1
    with tempfile.TemporaryDirectory() as folder:
        table, sheet = Path(folder, "values.csv"), Path(folder, "samples.csv")
        pd.DataFrame(values, [f"g{j}" for j in range(len(values))], samples).to_csv(table, float_format="%.3f")
        pd.DataFrame({"sample": samples, "group": np.repeat(["A", "B"], 30)}).to_csv(sheet, index=False)
        command = [sys.executable, "-m", "pcabga", "run", str(table), "--samples", str(sheet), "--groups", "group"]
        ours, theirs, *printed = in_turn(
            lambda: subprocess.check_output([*command, "--select", "t"]), lambda: subprocess.check_output(command), 5
        )
    same = all(b"The groups differ" in summary for summary in printed)
    yield Row("`pcabga run --select t`, 60 x 20,000", "the same run without it", ours, theirs, 1 / 3, same)
