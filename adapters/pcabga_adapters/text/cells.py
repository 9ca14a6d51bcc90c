"""Cells as ids and annotations."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from pcabga.data.types import Labels
from pcabga_adapters.text.grid import MISSING, NO_LABEL
from pcabga_adapters.text.numbers import as_numbers, shown_mark, trimmed

_ANY_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,'\u2019 \u202f]*|[.,]\d+)([eE][-+]?\d+)?")
_CODE_IN_DIGITS = re.compile(r"[-+]?0\d|\d{16}")
_MISSING = frozenset(MISSING)


def looks_numeric(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell in _MISSING


def share_of_numbers(cells: Iterable[str]) -> float:
    """Of the cells that are not missing; NaN if all are."""
    known = [cell for cell in cells if not is_missing(cell)]
    n_numbers = sum(looks_numeric(cell) or cell.lstrip("+-").lower() in ("inf", "infinity") for cell in known)
    return n_numbers / len(known) if known else np.nan


def annotation(cells: Sequence[str] | Labels, missing: Collection[str] = ()) -> Labels:
    """Numbers if all its cells are, and otherwise text. 007 stays text, as do 1,234 and 1.1 beside 1.10."""
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    absent = pd.Index(distinct).isin([*NO_LABEL, *missing])
    text: Labels = np.where(absent, np.nan, distinct)[codes]
    if not all(looks_numeric(cell) or is_missing(cell) for cell in distinct[~absent]):
        return text
    absent |= pd.Index(distinct).isin(MISSING)
    known = distinct[~absent].tolist()
    if not known or any(map(_CODE_IN_DIGITS.match, known)):
        return text
    written = trimmed(pa.chunked_array([known], pa.string()))
    mark = shown_mark(written)
    numbers = np.full(len(distinct), np.nan)
    numbers[~absent] = found = as_numbers(written, mark or ".").to_numpy()
    if np.isnan(found).any() or len(np.unique(found)) < len(known) or (mark is None and "," in "".join(known)):
        return text
    is_whole = not absent.any() and all(cell.lstrip("+-").isdigit() for cell in known)
    return numbers[codes].astype(np.int64 if is_whole else np.float64)


def titled(cells: Sequence[str], columns: Iterable[int]) -> dict[int, str]:
    """Distinct titles for annotation columns. Any spelling of a description column is ``description``."""
    titles: dict[int, str] = {}
    for i in columns:
        title = cells[i] if i < len(cells) and cells[i] else f"column_{i + 1}"
        title = "description" if title.lower() in ("description", "gene description", "desc") else title
        while title in titles.values():
            title += "_"
        titles[i] = title
    return titles
