"""From columns of cells to numbers, ids and annotations."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pcabga.data.errors import InputError
from pcabga.data.types import Floats, Labels
from pcabga_adapters.text.grid import MISSING, Grid

_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_ANY_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,'\u2019 \u202f]*|[.,]\d+)([eE][-+]?\d+)?")
_SPACED_THOUSANDS = r"^[-+]?\d{1,3}([ '\x{2019}\x{202f}]\d{3})+([.,]\d*)?$"
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
_ROWS_TO_JUDGE_MARK = 40
_OTHER = {".": ",", ",": "."}
_MISSING = pa.array([token.lower() for token in MISSING])


def looks_numeric(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell in MISSING


def texts(column: pa.ChunkedArray, grid: Grid) -> Labels:
    cells: Labels = pc.utf8_trim_whitespace(column).to_numpy()
    if not grid.quoted and pc.any(pc.starts_with(column, '"')).as_py():
        return np.array([grid.cleaned(cell) for cell in cells], dtype=object)
    return cells


def is_number_column(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def likely_mark(grid: Grid, start: int, columns: Collection[int]) -> str:
    """The decimal mark that the first rows show.

    Where they show none, a comma goes with semicolons, and with counts whose thousands have points: 961 beside
    1.452, and never 1452.
    """
    usual, n_grouped, n_small = "," if grid.delimiter == ";" else ".", 0, 0
    for row in islice(grid.rows(start), _ROWS_TO_JUDGE_MARK):
        for cell in (row.cells[i] for i in columns if i < len(row.cells)):
            if (decimal := _DECIMAL.fullmatch(cell)) and not re.fullmatch(_grouped_by(decimal[1]), cell):
                return decimal[1]
            if re.fullmatch(_grouped_by("."), cell):
                n_grouped += 1
            elif "." in cell or re.fullmatch(r"-?\d{4,}", cell):
                return usual
            else:
                n_small += cell.isdigit() and cell != "0"
    return "," if n_grouped > 2 and n_small > 2 else usual


def casts_doubt(column: pa.ChunkedArray, mark: str) -> bool:
    """Whether some cell has the other mark, or this one twice."""
    if not pa.types.is_string(column.type):
        return False
    return bool(pc.any(pc.match_substring_regex(column, rf"\{_OTHER[mark]}|\{mark}.*\{mark}")).as_py())


def numbers(
    columns: Sequence[pa.ChunkedArray], grid: Grid, decimal: str | None, usual: str, place: Callable[[int, int], str]
) -> Floats:
    """Rows x columns. ``place`` describes a cell, given its row and column, for an error message."""
    spelled = {i: _trimmed(column) for i, column in enumerate(columns) if not is_number_column(column)}
    if spelled and decimal is None:
        decimal = _decimal_mark(
            pa.chunked_array([c for cells in spelled.values() for c in cells.chunks]), usual, grid.name
        )
    columns = list(columns)
    for i, cells in spelled.items():
        plain = _plain(cells, decimal or ".")
        if (row := pc.index(pc.match_substring_regex(plain, _PLAIN_NUMBER), False).as_py()) >= 0:
            raise InputError(
                f"{grid.name}: {place(row, i)} holds {str(cells[row])[:60]!r}, which is not a finite number. "
                "Correct it, or write NA if the value is missing."
            )
        columns[i] = pc.cast(plain, pa.float64())
    values: Floats = pa.table(columns, [""] * len(columns)).to_tensor(null_to_nan=True, row_major=False).to_numpy()
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{grid.name}: {place(*np.argwhere(infinite)[0])} is infinite. If it is the log of zero, pass "
            "the unlogged values with --floor and --log2, or write NA."
        )
    return values


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim(pc.cast(column, pa.string()), ' \t"')
    cells = pc.replace_substring(cells, "\u2212", "-")
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), _MISSING), None, cells)


def _grouped_by(mark: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{_OTHER[mark]}\d*)?$"


def _plain(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Without thousands separators, where they stand as such, and with a decimal point."""
    if pc.any(pc.match_substring_regex(cells, rf"[^\d{decimal}eE+-]")).as_py():
        grouped = pc.match_substring_regex(cells, f"{_grouped_by(_OTHER[decimal])}|{_SPACED_THOUSANDS}")
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, rf"[^\d{decimal}+-]", ""), cells)
    if decimal == ",":  # a point that is left is not a number, and must not pass for one
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    return cells


def _decimal_mark(cells: pa.ChunkedArray, usual: str, name: str) -> str:
    """The mark that some cell could not be using for thousands; or else the usual one for such a file."""
    marked = {mark: pc.filter(cells, pc.match_substring(cells, mark)) for mark in ".,"}
    votes = {}
    for mark, other in _OTHER.items():
        decimals = pc.match_substring_regex(marked[mark], rf"^[-+]?[\d{other}\s']*\{mark}\d*([eE][-+]?\d+)?$")
        thousands = pc.match_substring_regex(marked[mark], _grouped_by(mark))
        twice = pc.match_substring_regex(marked[other], rf"^[-+]?\d+(\{other}\d{{3}}){{2,}}$")
        votes[mark] = pc.and_not(decimals, thousands).to_numpy().sum() + twice.to_numpy().sum()
    if any(votes.values()):
        return max((usual, ".", ","), key=votes.__getitem__)
    foreign = marked[_OTHER[usual]]
    foreign = pc.filter(foreign, pc.match_substring_regex(foreign, r"^[-+]?\d+[.,]\d{3}$"))
    if not len(foreign):
        return usual
    if usual == "," and len(foreign) == len(cells) - cells.null_count:
        return "."  # a table of counts with none below a thousand does not occur
    raise InputError(
        f"{name} has numbers such as {foreign[0]}, whose mark could be a decimal mark or could separate "
        "thousands. Say which character is the decimal mark: --decimal , or --decimal ."
    )


def annotation(cells: Sequence[str] | Labels, missing: Collection[str] = ()) -> Any:
    """Numbers if all its cells are, and otherwise text. ``NA`` is missing only among numbers; 007 is text."""
    column = np.array(cells, dtype=object)
    column[pd.Series(column, dtype=object).isin(["", *missing])] = np.nan
    if not all(looks_numeric(cell) or is_missing(cell) for cell in column if isinstance(cell, str)):
        return column
    known = [cell for cell in pd.unique(column) if isinstance(cell, str) and not is_missing(cell)]
    if not known or any(re.match(r"[-+]?0\d|\d{16}", cell) for cell in known):
        return column
    pointed = [cell.replace(",", ".") for cell in known]
    if not all(re.match(_PLAIN_NUMBER, cell) for cell in pointed):
        return column
    value_of = dict(zip(known, map(float, pointed), strict=True))
    if len(set(value_of.values())) < len(known):  # 1.1 and 1.10 are two ids
        return column
    values = np.array([value_of.get(cell, np.nan) for cell in column])
    return (
        values.astype(np.int64)
        if all(cell.lstrip("+-").isdigit() for cell in known) and not np.isnan(values).any()
        else values
    )
