"""A heat map that the report draws itself, so that its names are whole and each cell tells its value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pcabga.data.types import Mask


@dataclass(frozen=True)
class HeatCells:
    values: pd.DataFrame
    """Around zero, under the names of their rows and columns."""
    meaning: str
    marked: Mask | None = None
    groups: pd.Categorical[Any] | None = None
    """Each column's group. The categories are all the result's groups, whose order gives the colours."""
    reach: float | None = None
    """The size of value that has the darkest colour, by default the largest."""


@dataclass(frozen=True)
class HeatMap:
    caption: str
    cells: Callable[[], HeatCells]
