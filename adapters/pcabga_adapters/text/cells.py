"""Cells as ids and annotations."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from pcabga.data.types import Labels
from pcabga_adapters.text.grid import MISSING, NO_LABEL

PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"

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
    """Numbers if all its cells are, and otherwise text. 007 is text, and so are 1.1 and 1.10 together."""
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    absent = pd.Index(distinct).isin([*NO_LABEL, *missing])
    text: Labels = np.where(absent, np.nan, distinct)[codes]
    if not all(looks_numeric(cell) or is_missing(cell) for cell in distinct[~absent]):
        return text
    absent |= pd.Index(distinct).isin(MISSING)
    known = [cell.replace(",", ".") for cell in distinct[~absent]]
    if not known or any(_CODE_IN_DIGITS.match(cell) or not re.match(PLAIN_NUMBER, cell) for cell in known):
        return text
    numbers = np.full(len(distinct), np.nan)
    numbers[~absent] = [float(cell) for cell in known]
    if len(np.unique(numbers[~absent])) < len(known):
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
