"""Tables for spreadsheets, in which users' text stays text."""

import os
import re
from typing import Any

import pandas as pd

from pcabga.results.atomic import replacing

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guarded(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; after an apostrophe, it does not."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(table: pd.DataFrame, path: str | os.PathLike[str], *, header: bool = True) -> None:
    """Tab-separated if the name ends in .tsv, .txt or .rnk, and otherwise CSV."""
    safe = table.copy(deep=False).rename(columns=guarded)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(guarded)
    separator = "\t" if os.fspath(path).endswith((".tsv", ".txt", ".rnk")) else ","
    with replacing(path) as partial:
        safe.to_csv(partial, sep=separator, index=False, header=header, lineterminator="\n")
