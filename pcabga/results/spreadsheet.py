"""Tables for spreadsheets, in which users' text stays text."""

import csv
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from pcabga.results.atomic import replacing

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guarded(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; after an apostrophe, it does not."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    with replacing(path) as partial:
        write_as(table, partial, Path(path).suffix)


def write_as(table: pd.DataFrame, path: Path, suffix: str) -> None:
    """Write tab-separated text for .tsv or .txt, GSEA's ranked list for .rnk, and otherwise CSV."""
    safe = table.copy(deep=False).rename(columns=guarded)
    has_return = any("\r" in str(name) for name in safe)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        cells = safe[name].astype(object).map(guarded)
        # A ranked list has no quoting, and the csv module does not quote a carriage return unless it quotes all text.
        safe[name] = cells.replace(r"[\t\r\n]", " ", regex=True) if suffix == ".rnk" else cells
        has_return |= any("\r" in cell for cell in safe[name] if isinstance(cell, str))
    safe.to_csv(
        path,
        sep="\t" if suffix in (".tsv", ".txt", ".rnk") else ",",
        index=False,
        header=suffix != ".rnk",
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL,
    )
