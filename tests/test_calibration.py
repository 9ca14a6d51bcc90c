"""The calibration's command, on rows whose figures are known. `make calibrate` measures the real ones."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import calibration

ROWS = """
from calibration.rows import Row

ROWS = [
    Row("one in twenty", "found", lambda seed: seed % 20 == 0, at_most=0.08),
    Row("one in five", "found", lambda seed: seed % 5 == 0, at_most=0.08),
    Row("few right", "right of those called", lambda seed: (seed % 2, 1 + 2 * (seed % 2)), at_least=0.3, planted=True),
    Row("seeds", "mean", float, runs=61, form=".1f"),
]
"""


@pytest.fixture
def calibrate(tmp_path):
    """Run a copy of the command, in which the part `groups` has the rows above."""
    copy = shutil.copytree(Path(calibration.__file__).parent, tmp_path / "calibration")
    (copy / "groups.py").write_text(ROWS)
    command = [sys.executable, "-m", "calibration", "groups", "--processes", "2"]
    return lambda *words: subprocess.run([*command, *words], cwd=tmp_path, capture_output=True, text=True)


def test_a_missed_bound_is_marked_and_exits_1(calibrate):
    result = calibrate()
    assert result.returncode == 1
    assert "| found | one in twenty | 200 | 5.0% | ≤8% |" in result.stdout
    assert "|  | one in five | 200 | 20.0% | ≤8%: MISSED |" in result.stdout
    assert "| right of those called | few right | 200 | 25.0% | ≥30%: MISSED |" in result.stdout


def test_bounds_that_are_kept_exit_0(calibrate):
    assert calibrate("--only", "one in twenty").returncode == 0


@pytest.mark.parametrize(("words", "mean"), [([], 30), (["--seed-offset", "1000"], 1030)])
def test_a_rows_seeds_start_at_the_offset(calibrate, words, mean):
    assert f"| mean | seeds | 61 | {mean}.0 |" in calibrate("--only", "seeds", *words).stdout


@pytest.mark.parametrize("words", [["--only", "no such row"], ["--seed-offset", "-1"], ["no_such_part"]])
def test_a_run_that_would_measure_nothing_is_refused(calibrate, words):
    assert calibrate(*words).returncode == 2
