"""The first runs of the calibration tables. `make calibrate` does them all."""

import pytest

from calibration import PARTS, rows_of
from calibration.rows import Row

QUICK = [row for part in PARTS for row in rows_of(part) if row.quick_runs]


@pytest.mark.parametrize("row", QUICK, ids=lambda row: f"{row.study}: {row.measure}")
def test_a_figure_keeps_its_bound_to_within_the_error_of_so_few_runs(row):
    figure, error = row.measured(row.quick_runs)
    assert row.allows(figure, margin=2 * error)


def test_a_row_that_misses_its_bound_says_so():
    row = Row("coins", "heads", lambda seed: (seed % 2, 2), at_most=0.2)
    figure, _ = row.measured(10)
    assert figure == 0.25
    assert not row.allows(figure)
    assert row.line(figure) == "| coins | heads | 200 | 25.0% | at most 20% | MISSED |"
