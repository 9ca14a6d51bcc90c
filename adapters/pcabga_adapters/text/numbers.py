"""Numbers as people write them: with either decimal mark, and with thousands set apart."""

import pyarrow as pa
import pyarrow.compute as pc

from pcabga.data.errors import InputError
from pcabga_adapters.text.grid import MISSING

_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_OTHER = {".": ",", ",": "."}
_SPACES = " '\u2019\u202f"
_MARK_BESIDE_SEPARATOR = {",": ".", ";": ","}  # semicolons separate cells where the comma is the decimal mark


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """With missing values as nulls."""
    cells = pc.replace_substring(pc.utf8_trim(cells, ' \t"'), "\u2212", "-")
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array([token.lower() for token in MISSING])), None, cells)


def shown_mark(cells: pa.ChunkedArray) -> str | None:
    """The decimal mark of the first cell that can be read in only one way, such as 0,5 or 1.234.567."""
    first = {}
    for mark, other in _OTHER.items():
        whole_part = rf"0?|\d{{4,}}|\d{{1,3}}([{other}{_SPACES}]\d{{3}})+"
        fraction = r"\d\d?|\d{4,}|\d*[eE][-+]?\d+"
        telling = rf"^[-+]?(({whole_part})\{mark}\d+|\d+\{mark}({fraction})|\d{{1,3}}(\{other}\d{{3}}){{2,}})$"
        if (at := _first(cells, telling)) >= 0:
            first[at] = mark
    return first[min(first)] if first else None


def unshown_mark(cells: pa.ChunkedArray, separator: str, name: str) -> str | None:
    """The decimal mark where every marked cell is like 1,234. There is none to find if no cell is."""
    examples = {mark: cells[at] for mark in ".," if (at := _first(cells, rf"^[-+]?\d+\{mark}\d{{3}}$")) >= 0}
    if not examples:
        return None
    if list(examples) == [_MARK_BESIDE_SEPARATOR.get(separator)]:
        return _MARK_BESIDE_SEPARATOR[separator]
    if list(examples) == ["."] and _first(cells, r"^[-+]?[1-9]\d*$") < 0:
        return "."  # a table of counts with none below a thousand does not occur
    raise InputError(
        f"{name} has numbers such as {next(iter(examples.values()))}, whose mark could be a decimal mark or could "
        'separate thousands. Say which character is the decimal mark: `decimal=","` or `decimal="."`.'
    )


def as_numbers(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Null where a cell is missing, or is no number."""
    if _first(cells, rf"[^\d{decimal}eE+-]") >= 0:
        thousands = rf"^[-+]?[1-9]\d{{0,2}}([{_OTHER[decimal]}{_SPACES}]\d{{3}})+(\{decimal}\d*)?$"
        joined = pc.replace_substring_regex(cells, rf"[^\d{decimal}+-]", "")
        cells = pc.if_else(pc.match_substring_regex(cells, thousands), joined, cells)
    if decimal == ",":  # a point that is left is not a number, and must not pass for one
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    return pc.cast(pc.if_else(pc.match_substring_regex(cells, _PLAIN_NUMBER), cells, None), pa.float64())


def _first(cells: pa.ChunkedArray, pattern: str) -> int:
    return int(pc.index(pc.match_substring_regex(cells, pattern), True).as_py())
