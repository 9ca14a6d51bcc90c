"""Tables and numbers as the page's JSON, few enough for one file that can be mailed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcabga.present.parts import DataTable

_MOST_CELLS = 150_000


@dataclass(frozen=True)
class Shown:
    """The part of a data table that the page holds."""

    frame: pd.DataFrame
    n_rows: int

    @classmethod
    def of(cls, table: DataTable) -> Shown:
        frame = table.for_reading(table.frame())
        frame = frame.loc[:, [name != "description" or bool((column != "").any()) for name, column in frame.items()]]
        return cls(frame.head(_MOST_CELLS // frame.shape[1]), len(frame))

    def columns(self) -> list[list[Any]]:
        return [cells(column.to_numpy()) for _, column in self.frame.items()]


def cells(values: Any, digits: int = 4) -> list[Any]:
    """Floats rounded, with None for what is missing. JSON has no infinity, so that becomes text."""
    return [_cell(value, digits) for value in np.asarray(values, dtype=object).tolist()]


def _cell(value: Any, digits: int) -> Any:
    match value:
        case float() | np.floating():
            return float(f"{value:.{digits}g}") if np.isfinite(value) else None if np.isnan(value) else str(value)
        case bool() | np.bool_():
            return "yes" if value else "no"
        case int() | np.integer() if abs(int(value)) < 2**53:
            return int(value)
        case _:
            return None if pd.isna(value) else str(value)
