"""Which column of a table holds the ids of its rows."""

from collections.abc import Callable
from itertools import pairwise

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import title_among
from pcabga_adapters.layout.titles import GENE, LABEL, NOTE, OF_A_SAMPLE, SAMPLE, UNTITLED, could_head_ids, names_rows
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.cells import share_of_numbers
from pcabga_adapters.text.header import Header

_WIDEST_GAP = 100


def counts_rows(title: str, cells: list[str]) -> bool:
    """The row numbers that R and pandas write, which have gaps if rows were taken out."""
    if not _are_bare_numbers(title, cells):
        return False
    numbers = [int(cell) for cell in cells]
    return min(numbers, default=2) <= 1 or all(
        0 < after - last < _WIDEST_GAP for last, after in pairwise([0, *numbers])
    )


def _are_bare_numbers(title: str, cells: list[str]) -> bool:
    return bool(UNTITLED.fullmatch(title)) and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def opens_with_row_numbers(header: Header) -> bool:
    """Whether the first column only numbers the rows, whose ids come next. Sorting leaves the numbers in any order."""
    (title, following, *_), (cells, following_cells, *_) = header.titles, header.columns
    if names_rows(following) and not NOTE.search(following) and _are_bare_numbers(title, cells):
        return True
    return counts_rows(title, cells) and _could_be_ids(following, following_cells)


def id_column(name: str, header: Header, first: int, options: ReadOptions, say: Callable[[str], None]) -> int | None:
    """The first column, unless that holds measurements or labels. Then it is one that is titled as ids, or of text."""
    titles, cells = header.titles, header.columns
    if options.id_column is not None:
        if (title := title_among(options.id_column, titles)) is None:
            raise InputError(f"{name} has no column {options.id_column!r}. Its columns are: {listing(titles, 20)}.")
        return titles.index(title)
    title = titles[first]
    is_label = LABEL.fullmatch(title) or any(title_among(group, [title]) for group in options.groups)
    holds_no_ids = not could_head_ids(title) and (
        share_of_numbers(cells[first]) > 0.5 or (is_label and repeats(cells[first]))
    )
    is_class = repeats(cells[first]) and not any(kind.fullmatch(title) for kind in (GENE, SAMPLE, OF_A_SAMPLE))
    if not (holds_no_ids or is_class):
        return first
    candidates = [i for i in range(first + 1, len(titles)) if _could_be_ids(titles[i], cells[i])]
    if holds_no_ids:
        return min(candidates, key=lambda i: not names_rows(titles[i]), default=None)
    best = min(candidates, key=lambda i: not names_rows(titles[i]), default=first)
    if best != first:
        say(f"Took the ids of {name} from {titles[best]}, as its first column repeats. Choose them with `id_column`.")
    return best


def repeats(cells: list[str]) -> bool:
    """As labels do, and ids do not."""
    return 2 * len(set(cells)) <= len(cells)


def _could_be_ids(title: str, cells: list[str]) -> bool:
    return (names_rows(title) or share_of_numbers(cells) < 0.5) and not repeats(cells)
