"""Every p-value, interval and probability, measured on seeded studies whose truth is known."""

from importlib import import_module

from calibration.rows import Row

PARTS = (
    "groups",
    "values",
    "markers",
    "donors",
    "real_studies",
    "calls",
    "outcomes",
    "clinic",
    "components",
    "whole_studies",
)


def rows_of(part: str) -> list[Row]:
    rows: list[Row] = import_module(f"calibration.{part}").ROWS
    return rows
