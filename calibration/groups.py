"""The test of whether the groups differ."""

from calibration.rows import Row

ROWS: list[Row] = []
