"""Which row of a plain table is its header."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from pcabga_adapters.text.cells import is_missing, looks_numeric, share_of_numbers
from pcabga_adapters.text.grid import Grid, Row

ID_TITLE = re.compile(r"(?i)(sample|gene|probe|patient|feature)s?[ _.]?(id|name|symbol)?|id|id_ref|name|symbol")
_MOST_TITLE_ROWS = 10


@dataclass(frozen=True)
class Header:
    row: Row
    titles: list[str]
    below: list[Row]  # the first rows

    @cached_property
    def columns(self) -> list[list[str]]:
        """The first cells below each title."""
        rows = [row.padded(len(self.titles)) for row in self.below]
        return [[row[i] for row in rows] for i in range(len(self.titles))]


def find_header(grid: Grid) -> Header:
    """Titles and comments above the header are narrower than it."""
    head = grid.head
    widths = Counter(len(row.cells) for row in head[len(head) // 2 :])
    width = max(widths, key=lambda w: (widths[w], w))
    at = next((i for i in range(len(head)) if _could_be_header(head[i], head[i + 1 : i + 3], width)), 0)
    for i, row in enumerate(head[at : at + _MOST_TITLE_ROWS], start=at):
        if len(row.cells) >= width and ID_TITLE.fullmatch(row.cells[0]) and _is_all_text(row):
            at = i  # in a narrow table, a title with a comma in it is as wide as the header
            break
    at += _n_label_rows(head[at : at + _MOST_TITLE_ROWS])
    header, below = head[at], head[at + 1 :]
    titles = list(header.cells)
    if below and header.width == len(titles) == width - 1 and all(row.width > header.width for row in below[:-1]):
        titles.insert(0, "")  # R's write.table has no title for the row names
    return Header(header, titles, below)


def _n_label_rows(rows: list[Row]) -> int:
    """Of several rows of text above the numbers, those that repeat a few labels cannot name the columns."""
    texts = list(takewhile(lambda row: not share_of_numbers(row.cells[1:]) >= 0.5, rows))
    if len(texts) == len(rows):
        return 0
    names = (i for i, row in enumerate(texts) if 2 * len(set(row.cells[1:])) > len(rows[0].cells) - 1)
    return next(names, 0)


def _could_be_header(row: Row, following: list[Row], width: int) -> bool:
    n_filled = sum(1 for cell in row.cells if cell)
    if n_filled >= max(width, 2) and not row.cells[0].startswith("#"):
        return not _another_header_follows(row, following, width)
    if len(row.cells) < width - 1 or 2 * n_filled < width or (len(row.cells) == 1 and row.width > 1):
        return False
    unnamed_ids = not row.cells[0] and len(row.cells) >= width
    return unnamed_ids or not (following and len(following[0].cells) >= width and _is_all_text(following[0]))


def _another_header_follows(row: Row, following: list[Row], width: int) -> bool:
    """A title with commas in it can be as wide as the table, but a blank line or a header comes after it."""
    if len(following) < 2 or not _is_all_text(following[0]) or len(following[0].cells) < width:
        return False
    numbers_below = sum(looks_numeric(cell) for cell in following[1].cells[1:]) * 2 >= width
    return numbers_below and len(set(following[0].cells)) == len(following[0].cells) and " " in "".join(row.cells)


def _is_all_text(row: Row) -> bool:
    return not any(looks_numeric(cell) or is_missing(cell) for cell in row.cells[1:])
