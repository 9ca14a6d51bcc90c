"""A sample sheet as plain cells, before it is known which of them are ids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pcabga.data.errors import InputError
from pcabga.data.ids import as_text
from pcabga.data.types import Labels
from pcabga.results.spreadsheet import unguarded
from pcabga_adapters.formats import golub
from pcabga_adapters.labelled import frame
from pcabga_adapters.layout.row_ids import counts_rows
from pcabga_adapters.text.cells import annotation, titled
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import find_header

_QUOTED = "\x01"  # put before a quoted NA, which is a label, since parsers do not tell which cells had quotes


@dataclass(frozen=True)
class SheetCells:
    """A sheet's columns, each with its title, or what may be its title, at the top."""

    name: str
    columns: list[list[str]]
    typed: pd.DataFrame | None = None  # the same columns, if they came from a DataFrame

    @classmethod
    def of_grid(cls, grid: Grid) -> SheetCells:
        if grid.text.startswith(golub.SHEET_TITLE):
            return cls(grid.name, [list(column) for column in zip(*golub.sheet_rows(grid.text), strict=True)])
        grid = Grid(grid.name, grid.text.replace(b'"NA"', f'"{_QUOTED}NA"'.encode()), separator=grid.separator)
        header = find_header(grid)
        if len(header.titles) < 2 or not header.below:
            lack = "one column" if max(len(row.cells) for row in grid.head) < 2 else "a header but no rows"
            raise InputError(f"{grid.name} has {lack}. A sample sheet needs a column of sample ids, and one of labels.")
        table = next(grid.blocks(header.row.end)).as_text(len(header.titles), least=1)
        columns = ([title, *grid.texts(column)] for title, column in zip(header.titles, table.columns, strict=True))
        return cls(grid.name, [list(map(unguarded, column)) for column in columns])

    @classmethod
    def of_frame(cls, sheet: pd.DataFrame) -> SheetCells:
        typed = pd.concat([sheet.index.to_frame(index=False), sheet.reset_index(drop=True)], axis=1)
        titles = [*(str(name or "") for name in sheet.index.names), *map(str, sheet)]
        columns = [[title, *as_text(column)] for title, (_, column) in zip(titles, typed.items(), strict=True)]
        return cls("the sample sheet", columns, typed)

    @property
    def titles(self) -> list[str]:
        return [column[0].replace(_QUOTED, "") for column in self.columns]

    @cached_property
    def as_ids(self) -> list[Labels]:
        """The cells below each title, of which none is missing."""
        return [np.array([cell.replace(_QUOTED, "") for cell in column[1:]], dtype=object) for column in self.columns]

    @cached_property
    def distinct(self) -> list[list[str]]:
        return [pd.unique(ids[ids != ""]).tolist() for ids in self.as_ids]

    def transposed(self) -> SheetCells:
        return SheetCells(self.name, [list(row) for row in zip(*self.columns, strict=True)])

    def without_header(self) -> SheetCells:
        return SheetCells(self.name, [["", *column] for column in self.columns])

    def indexed_by(self, key: int) -> pd.DataFrame:
        others = [i for i, column in enumerate(self.columns) if i != key and any(column)]
        titles = titled(self.titles, (i for i in others if self.titles[i] or not counts_rows("", list(self.as_ids[i]))))
        if len(titles) == 1 and not any(self.titles):
            titles = dict.fromkeys(titles, "group")
        ids = self.as_ids[key]
        if self.typed is not None:
            return self.typed.iloc[:, list(titles)].set_axis(list(titles.values()), axis=1).set_axis(pd.Index(ids))
        return frame(ids[ids != ""], {title: self._annotation(i, ids != "") for i, title in titles.items()})

    def _annotation(self, column: int, rows: Labels) -> Labels:
        values = annotation(np.array(self.columns[column][1:], dtype=object)[rows])
        return np.where(pd.isna(values), values, self.as_ids[column][rows]) if values.dtype.kind == "O" else values
