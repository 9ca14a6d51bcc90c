"""Sample annotations from a file: a CLS file by position, or a sheet joined on sample id."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import Match, aligned_to_samples, as_text, given_ids, match_ids
from pcabga.data.labels import title_among
from pcabga.results.spreadsheet import unguarded
from pcabga_adapters.formats import golub, r_data
from pcabga_adapters.formats.cls import is_cls, read_cls
from pcabga_adapters.labelled import frame
from pcabga_adapters.layout.columns import counts_rows
from pcabga_adapters.layout.titles import ANY_ID, OF_A_SAMPLE, SAMPLE, UNTITLED
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Source
from pcabga_adapters.text.cells import annotation, looks_numeric, titled
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import find_header
from pcabga_adapters.text.workbook import every_sheet

SheetSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_QUOTED = "\x01"  # put before a quoted NA, which is a label, since parsers do not tell which cells had quotes
_LEAST_SHARE_OF_A_RIVAL = 0.6
_SAMPLE, _ID, _OTHER, _ROWS = range(4)


class ListsNoSample(InputError):
    """The sheet belongs to another table."""


@dataclass(frozen=True)
class Cells:
    """A sheet's columns, each with its title, or what may be its title, at the top."""

    name: str
    columns: list[list[str]]
    typed: pd.DataFrame | None = None  # the same columns, if they came from a DataFrame

    @classmethod
    def of_grid(cls, grid: Grid) -> "Cells":
        if grid.text.startswith(golub.SHEET_TITLE):
            return cls(grid.name, [list(column) for column in zip(*golub.sheet_rows(grid.text), strict=True)])
        grid = Grid(grid.name, grid.text.replace(b'"NA"', f'"{_QUOTED}NA"'.encode()), separator=grid.separator)
        header = find_header(grid)
        if len(header.titles) < 2 or not header.below:
            lack = "one column" if header.below else "a header but no rows"
            raise InputError(f"{grid.name} has {lack}. A sample sheet needs a column of sample ids, and one of labels.")
        table = next(grid.blocks(header.row.end)).as_text(len(header.titles), least=1)
        columns = ([title, *grid.texts(column)] for title, column in zip(header.titles, table.columns, strict=True))
        return cls(grid.name, [list(map(unguarded, column)) for column in columns])

    @classmethod
    def of_frame(cls, sheet: pd.DataFrame) -> "Cells":
        typed = pd.concat([sheet.index.to_frame(index=False), sheet.reset_index(drop=True)], axis=1)
        titles = [*(str(name or "") for name in sheet.index.names), *map(str, sheet)]
        columns = [[title, *as_text(column)] for title, (_, column) in zip(titles, typed.items(), strict=True)]
        return cls("the sample sheet", columns, typed)

    @property
    def titles(self) -> list[str]:
        return [column[0].replace(_QUOTED, "") for column in self.columns]

    def ids(self, column: int) -> list[str]:
        """The distinct cells below a title."""
        return [cell.replace(_QUOTED, "") for cell in dict.fromkeys(self.columns[column][1:]) if cell]

    def transposed(self) -> "Cells":
        return Cells(self.name, [list(row) for row in zip(*self.columns, strict=True)])

    def indexed_by(self, key: int) -> pd.DataFrame:
        others = [i for i, column in enumerate(self.columns) if i != key and any(column)]
        titles = titled(self.titles, (i for i in others if self.titles[i] or not counts_rows("", self.ids(i))))
        if len(titles) == 1 and not any(self.titles):
            titles = dict.fromkeys(titles, "group")
        ids = np.array([cell.replace(_QUOTED, "") for cell in self.columns[key][1:]], dtype=object)
        if self.typed is not None:
            return self.typed.iloc[:, list(titles)].set_axis(list(titles.values()), axis=1).set_axis(pd.Index(ids))
        notes = {
            title: annotation(np.array(self.columns[i][1:], dtype=object)[ids != ""]) for i, title in titles.items()
        }
        for cells in notes.values():
            if cells.dtype == object:
                cells[:] = [cell.replace(_QUOTED, "") if isinstance(cell, str) else cell for cell in cells]
        return frame(ids[ids != ""], notes)


@dataclass(frozen=True)
class Sheet:
    """A source of annotations that has been read, and has yet to meet its table."""

    name: str
    tables: list[Cells]  # a workbook or a workspace has several
    by_position: pd.DataFrame | None = None

    @classmethod
    def read(cls, given: SheetSource, options: ReadOptions) -> "Sheet":
        if isinstance(given, pd.DataFrame):
            return cls("the sample sheet", [Cells.of_frame(given)])
        source = Source(Path(given).expanduser())
        if source.is_workbook or r_data.is_r_file(source):
            grids = list(every_sheet(source.path)) if source.is_workbook else r_data.sheet_grids(source)
            grids = [grid for grid in grids if len(grid.head) > 1 and len(find_header(grid).titles) > 1] or grids
        else:
            grids = [source.whole_grid()]
        if not r_data.is_r_file(source) and is_cls(source):
            return cls(source.name, [], read_cls(source.name, grids[0].text, options.cls_order))
        return cls(source.name, list(map(Cells.of_grid, grids)))

    @property
    def titles(self) -> list[str]:
        return [*(() if self.by_position is None else self.by_position), *(t for c in self.tables for t in c.titles)]

    @property
    def possible_ids(self) -> list[list[str]]:
        """The columns, and the header, in which sample ids could stand."""
        columns = [(cells.titles[i], cells.ids(i)) for cells in self.tables for i in range(len(cells.columns))]
        ids = [ids for title, ids in columns if _rank(title, ids) < _OTHER or not all(map(looks_numeric, ids[:20]))]
        return ids + [cells.titles for cells in self.tables if len(self.tables) == 1]

    def joined(self, data: xr.DataArray, data_name: str, column: str | None) -> tuple[pd.DataFrame, str]:
        """One row for each of the data's samples, in their order, and how they were found."""
        samples = data.indexes["sample"]
        if self.by_position is not None:
            if len(self.by_position) != len(samples):
                turned = len(self.by_position) == data.sizes["gene"] and "rows" in data.attrs
                advice = "Pass `samples_in_rows=True` if its rows are samples, or else" if turned else "Pass"
                raise InputError(
                    f"{self.name} lists {len(self.by_position)} samples, but {data_name} has {len(samples)}. "
                    f"{advice} the CLS file that belongs to this table."
                )
            return self.by_position.set_axis(samples), "by position"
        ids = as_text(given_ids(data, "sample"))
        cells = _listing_most(self.tables, list(dict.fromkeys(ids)))
        key = _key_column(cells, samples, column)
        return aligned_to_samples(cells.indexed_by(key), data, cells.name), f"on {_shown(cells, key)}"


def _listing_most(tables: list[Cells], samples: list[str]) -> Cells:
    """The table that lists the most samples, with a row for each and a title for each column."""

    def n_listed(cells: Cells) -> int:
        return max(match_ids(samples, cells.ids(i)).n_matched for i in range(len(cells.columns)))

    cells = tables[0] if len(tables) == 1 else max(tables, key=n_listed)
    if match_ids(samples, cells.titles).n_matched > max(n_listed(cells), 1):
        return cells.transposed()
    for i, title in enumerate(cells.titles if cells.typed is None else []):
        below = cells.ids(i)
        if title not in below and match_ids(samples, [title, *below]).n_matched > match_ids(samples, below).n_matched:
            return Cells(cells.name, [["", *column] for column in cells.columns])
    return cells


def _key_column(cells: Cells, samples: "pd.Index[str]", asked: str | None) -> int:
    """The column that lists the samples. Of several that do so in different ways, the one that is titled so."""
    titles = cells.titles
    if asked is not None and (title := title_among(asked, titles)) is not None:
        return titles.index(title)
    if asked is not None:
        raise InputError(f"{cells.name} has no column {asked!r}. Its columns are: {listing(titles, 20)}.")
    matches = [match_ids(samples, cells.ids(i)) for i in range(len(titles))]
    ranks = [_rank(title, cells.ids(i)) for i, title in enumerate(titles)]
    if _SAMPLE in ranks and not any(
        match.n_matched for match, rank in zip(matches, ranks, strict=True) if rank < _ROWS
    ):
        matches = [match_ids(samples, [])] * len(titles)  # row numbers are no stand-in for ids that do not fit
    if not (most := max(match.n_matched for match in matches)):
        likely = cells.ids(ranks.index(min(ranks)))
        raise ListsNoSample(
            f"No id in {cells.name} ({listing(likely, 3) or 'it has none'}) is a sample of the data "
            f"({listing(samples, 3)}). Pass the labels that belong to this table."
        )
    rivals = [i for i, match in enumerate(matches) if match.n_matched >= _LEAST_SHARE_OF_A_RIVAL * most]
    best = min(ranks[i] for i in rivals)
    rivals = sorted((i for i in rivals if ranks[i] == best or best >= _OTHER), key=lambda i: -matches[i].n_matched)
    if (other := next((i for i in rivals[1:] if _disagree(cells, matches, rivals[0], i)), None)) is not None:
        raise InputError(
            f"In {cells.name}, both {_shown(cells, rivals[0])} and {_shown(cells, other)} list the samples, in "
            "different rows. Name the one that holds each row's own id with `sample_column`."
        )
    return rivals[0]


def _rank(title: str, ids: list[str]) -> int:
    """How surely a title says that its column holds the samples' own ids. R's row names have none."""
    if SAMPLE.fullmatch(title):
        return _SAMPLE
    if UNTITLED.fullmatch(title):
        return _ROWS if counts_rows(title, ids) else _ID
    return _ID if OF_A_SAMPLE.fullmatch(title) or (ANY_ID.fullmatch(title) and len(title) <= len("names")) else _OTHER


def _disagree(cells: Cells, matches: list[Match], first: int, second: int) -> bool:
    """Whether two columns would give some sample different rows."""

    def rows(column: int) -> list[int]:
        first_row = {
            cell.replace(_QUOTED, ""): row for row, cell in reversed(list(enumerate(cells.columns[column][1:])))
        }
        ids = cells.ids(column)
        return [first_row[ids[at]] if at >= 0 else -1 for at in matches[column].where]

    return any(one != other and min(one, other) >= 0 for one, other in zip(rows(first), rows(second), strict=True))


def _shown(cells: Cells, column: int) -> str:
    return f"the column {cells.titles[column]}" if cells.titles[column] else f"column {column + 1}"
