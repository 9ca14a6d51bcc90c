"""A source of sample annotations: a CLS file, which goes by position, or a sheet, which is joined on sample id."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import aligned_to_samples, as_text, given_ids, match_ids
from pcabga_adapters.formats import r_data
from pcabga_adapters.formats.cls import is_cls, read_cls
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.sheets.cells import SheetCells
from pcabga_adapters.sheets.key import key_column, listing_most, possible_ids, shown
from pcabga_adapters.source import Source
from pcabga_adapters.text.header import find_header
from pcabga_adapters.text.workbook import every_sheet

type SheetSource = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class Sheet:
    """A source of annotations that has been read, and has yet to meet its table."""

    name: str
    tables: list[SheetCells]  # a workbook or a workspace has several
    by_position: pd.DataFrame | None = None

    @classmethod
    def read(cls, given: SheetSource, options: ReadOptions) -> Sheet:
        if isinstance(given, pd.DataFrame):
            return cls("the sample sheet", [SheetCells.of_frame(given)])
        source = Source(Path(given).expanduser())
        if source.is_workbook or r_data.is_r_file(source):
            grids = list(every_sheet(source.path)) if source.is_workbook else r_data.sheet_grids(source)
            grids = [grid for grid in grids if len(grid.head) > 1 and len(find_header(grid).titles) > 1] or grids
        else:
            grids = [source.whole_grid()]
        if not r_data.is_r_file(source) and is_cls(source):
            return cls(source.name, [], read_cls(source.name, grids[0].text, options.cls_order))
        return cls(source.name, list(map(SheetCells.of_grid, grids)))

    @property
    def titles(self) -> list[str]:
        return [*(() if self.by_position is None else self.by_position), *(t for c in self.tables for t in c.titles)]

    @property
    def possible_ids(self) -> list[list[str]]:
        return [ids for cells in self.tables for ids in possible_ids(cells)]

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
        ids = list(as_text(samples))
        cells = listing_most(self._without_values(data), ids)
        key = key_column(cells, ids, column)
        if "original_sample" not in data.coords:  # repeated ids have a refusal of their own
            _refuse_misspelled(ids, cells.distinct[key], cells.name, data_name)
        return aligned_to_samples(cells.indexed_by(key), data, cells.name), f"on {shown(cells, key)}"

    def _without_values(self, data: xr.DataArray) -> list[SheetCells]:
        """Return the tables that are not the data itself, which lists the genes and has a cell for each value."""
        if len(self.tables) == 1:
            return self.tables
        genes = set(as_text(given_ids(data, "gene")))

        def holds_values(cells: SheetCells) -> bool:
            lists_genes = any(2 * len(genes.intersection(ids)) > len(genes) for ids in (cells.titles, *cells.distinct))
            return lists_genes and len(cells.columns) * len(cells.columns[0]) > data.size

        return [cells for cells in self.tables if not holds_values(cells)] or self.tables


def _refuse_misspelled(samples: list[str], listed: list[str], sheet: str, table: str) -> None:
    """Refuse a sheet that lacks samples and lists as many others, which is how a misspelled id shows."""
    if len(listed) == len(samples) and 0 < (match := match_ids(samples, listed)).n_matched < len(samples):
        absent, unused = np.array(samples)[match.where < 0], np.delete(listed, match.where[match.where >= 0])
        raise InputError(
            f"{sheet} does not list {listing(absent)} of {table}, but lists {listing(unused)} instead. "
            "Spell the ids alike or, if they are different samples, add the missing rows to the sheet."
        )
