"""What the page needs to sort, filter and plot a table."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.present.parts import DataTable
from pcabga.present.report.packing import numbers, texts
from pcabga.results.markers import Markers
from pcabga.results.schema.markers import MarkerTests

_MOST_CELLS = 150_000
_MOST_TESTS = 300_000
_IDS = ("gene", "gene_set", "sample", "stratum", "contrast")
_HEADINGS = {"smallest_p": "smallest possible p", "weight_per_sd": "weight per standard deviation"}


def heading(name: object, labels: Collection[str]) -> str:
    """Put a column's name into words, unless it is one of the user's own labels."""
    text = str(name)
    if text in labels or not re.fullmatch(r"[a-z][a-z0-9_]*", text):
        return text
    return _HEADINGS.get(text, text.replace("_", " "))


@dataclass(frozen=True)
class ShownTable:
    """The part of a data table that the page holds."""

    frame: pd.DataFrame
    n_rows: int
    effect_name: str
    """Empty unless the table holds tests of genes."""

    @classmethod
    def of(cls, table: DataTable, result: xr.Dataset) -> ShownTable:
        frame = table.for_reading(table.frame())
        frame = frame.loc[:, [name != "description" or bool((column != "").any()) for name, column in frame.items()]]
        if not (MarkerTests.is_in(result) and {"gene", "contrast", "effect"} <= set(frame)):
            return cls(frame.head(_MOST_CELLS // frame.shape[1]), len(frame), "")
        # A gene is held with all its tests, or not at all.
        gene = pd.factorize(frame["gene"])[0]
        fits = np.bincount(gene).cumsum() <= _MOST_TESTS
        return cls(frame[fits[gene]], len(frame), Markers.of(result).effect_name)

    def data(self, labels: Collection[str]) -> dict[str, Any]:
        titles = {"effect": self.effect_name, "low": "95% interval from", "high": "to"} if self.effect_name else {}
        columns = [
            {"name": str(name), "title": titles.get(str(name)) or heading(name, labels)} | _values(column)
            for name, column in self.frame.items()
        ]
        return {"columns": columns, "holdsTests": bool(self.effect_name)}


def _values(column: pd.Series[Any]) -> dict[str, Any]:
    if column.dtype.kind == "b":
        return texts(column.map({True: "yes", False: "no"}))
    if column.dtype.kind not in "iuf" or column.name in _IDS:
        return texts(column)
    # Rounded down, a q stays on its side of every threshold, so the page counts as the findings do.
    rounding = np.floor if column.name == "q" else np.rint
    return {"values": numbers(column.to_numpy(dtype=np.float64, na_value=np.nan), rounding=rounding)}
