"""Which column of a sample sheet holds the samples' own ids."""

from enum import IntEnum

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import match_ids, one_to_one
from pcabga.data.labels import title_among
from pcabga.data.types import Ints
from pcabga_adapters.layout.row_ids import counts_rows
from pcabga_adapters.layout.titles import OF_A_SAMPLE, SAMPLE, UNTITLED, describes
from pcabga_adapters.sheets.cells import SheetCells
from pcabga_adapters.text.cells import looks_numeric

_LEAST_SHARE_OF_A_RIVAL = 0.6


class ListsNoSample(InputError):
    """The sheet belongs to another table."""


class Title(IntEnum):
    """How surely a title says that its column holds the samples' own ids, most surely first."""

    SAMPLE = 0
    ID = 1
    OTHER = 2
    ROW_NUMBERS = 3
    LABEL = 4

    @classmethod
    def of(cls, title: str, ids: list[str]) -> Title:
        """R's row names have no title."""
        if SAMPLE.fullmatch(title):
            return cls.SAMPLE
        if UNTITLED.fullmatch(title) or title.casefold() in ("id", "name"):
            return cls.ROW_NUMBERS if counts_rows("", ids) and ids == sorted(ids, key=int) else cls.ID
        if describes(title):
            return cls.LABEL
        return cls.ID if OF_A_SAMPLE.fullmatch(title) else cls.OTHER


def possible_ids(cells: SheetCells) -> list[list[str]]:
    """The columns, and the header, in which sample ids could stand. Numbers need a title that says so."""
    columns = zip(cells.titles, cells.distinct, strict=True)
    named = [ids for title, ids in columns if Title.of(title, ids) <= Title.ID or not all(map(looks_numeric, ids))]
    return [*named, cells.titles]


def listing_most(tables: list[SheetCells], samples: list[str]) -> SheetCells:
    """The table that lists the most samples, with a row for each and a title for each column."""

    def n_listed(columns: list[list[str]]) -> int:
        return max(int((where >= 0).sum()) for where in _places(samples, columns))

    cells = tables[0] if len(tables) == 1 else max(tables, key=lambda table: n_listed(table.distinct))
    below = n_listed(cells.distinct)
    if below == len(samples) or cells.typed is not None:
        return cells
    if n_listed([cells.titles]) > max(below, 1):
        return cells.transposed()
    return cells.without_header() if n_listed(cells.without_header().distinct) > below else cells


def key_column(cells: SheetCells, samples: list[str], asked: str | None) -> int:
    """The column that lists the samples. Of several that do so in different ways, the one that is titled so."""
    if asked is not None:
        if (title := title_among(asked, cells.titles)) is None:
            raise InputError(f"{cells.name} has no column {asked!r}. Its columns are: {listing(cells.titles, 20)}.")
        return cells.titles.index(title)
    titles = list(map(Title.of, cells.titles, cells.distinct, strict=True))
    places = _places(samples, cells.distinct)
    n_listed = np.array([(where >= 0).sum() for where in places])
    if Title.SAMPLE in titles:
        # Row numbers, or those of replicates, are no stand-in for ids that do not fit.
        is_short = [len(ids) < len(cells.distinct[titles.index(Title.SAMPLE)]) for ids in cells.distinct]
        n_listed[(np.array(titles) == Title.ROW_NUMBERS) | (is_short & (n_listed < len(samples)))] = 0
    if not n_listed.any():
        likely = cells.distinct[titles.index(min(titles))]
        raise ListsNoSample(
            f"No id in {cells.name} ({listing(likely, 3) or 'it has none'}) is a sample of the data "
            f"({listing(samples, 3)}). Pass the labels that belong to this table."
        )
    rivals = [i for i in np.argsort(-n_listed, kind="stable") if n_listed[i] >= _LEAST_SHARE_OF_A_RIVAL * max(n_listed)]
    surest = min(titles[i] for i in rivals)
    key, *others = (int(i) for i in rivals if titles[i] == surest or Title.OTHER <= surest < titles[i] < Title.LABEL)
    rows = _rows(cells, key, places[key])
    for other in others:
        if ((other_rows := _rows(cells, other, places[other])) != rows)[np.minimum(rows, other_rows) >= 0].any():
            raise InputError(
                f"In {cells.name}, both {shown(cells, key)} and {shown(cells, other)} list the samples, in "
                "different rows. Name the one that holds each row's own id with `sample_column`."
            )
    return key


def _places(samples: list[str], columns: list[list[str]]) -> list[Ints]:
    """Where each sample stands in each column. Other spellings are tried unless one has them all as they are."""
    exact = [one_to_one(samples, column) for column in columns]
    return exact if any((where >= 0).all() for where in exact) else [match_ids(samples, c).where for c in columns]


def _rows(cells: SheetCells, column: int, places: Ints) -> Ints:
    """The first row that the column gives to each sample, or -1."""
    first = {name: row for row, name in reversed(list(enumerate(cells.as_ids[column])))}
    return np.array([*(first[name] for name in cells.distinct[column]), -1])[places]


def shown(cells: SheetCells, column: int) -> str:
    return f"the column {cells.titles[column]}" if cells.titles[column] else f"column {column + 1}"
