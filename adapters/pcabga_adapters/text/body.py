"""The rows below a header, once a format has said what each column is."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pcabga.data.errors import InputError, counted
from pcabga.data.notices import notice
from pcabga.data.types import Floats
from pcabga_adapters.labelled import NotATable, frame, require_size
from pcabga_adapters.text.cells import annotation, casts_doubt, likely_mark, numbers, texts
from pcabga_adapters.text.grid import Grid


@dataclass(frozen=True)
class Layout:
    """Columns by position. Any that are not named here are skipped."""

    width: int
    id_column: int
    measured: Mapping[int, str]
    annotations: Mapping[int, str] = field(default_factory=dict)
    least_width: int | None = None
    nouns: tuple[str, str] = ("gene", "sample")  # what rows and columns are


def read_body(
    grid: Grid, start: int, layout: Layout, decimal: str | None, missing: Collection[str] = ()
) -> tuple[Floats, pd.DataFrame]:
    """Rows x measured columns, and the rows' ids and annotations. ``missing`` are annotations that mean none."""
    if not layout.measured:
        raise NotATable(f"{grid.name} has no column of numbers. If it is a sample sheet, pass it with --samples.")
    mark, everything = decimal or likely_mark(grid, start, layout.measured), range(layout.width)
    as_text = [i for i in everything if i not in layout.measured]
    columns = grid.columns(start, layout.width, as_text, layout.least_width, mark)
    if decimal is None and any(casts_doubt(columns[i], mark) for i in layout.measured):
        # The mark may separate thousands after all, so every number must be seen as it was written.
        columns = grid.columns(start, layout.width, everything, layout.least_width)

    ids, names = texts(columns[layout.id_column], grid), list(layout.measured.values())
    require_size(len(ids), len(names), grid.name)
    row_noun, column_noun = layout.nouns

    def place(row: int, column: int) -> str:
        return f"{row_noun} {ids[row]}, {column_noun} {names[column]}"

    values = numbers([columns[i] for i in layout.measured], grid, decimal, mark, place)
    notes = {title: texts(columns[i], grid) for i, title in layout.annotations.items()}
    unnamed = np.flatnonzero(ids == "")
    if len(blank := unnamed[np.isnan(values[unnamed]).all(axis=1)]):
        kept = np.delete(np.arange(len(ids)), blank)
        values, ids, notes = values[kept], ids[kept], {title: cells[kept] for title, cells in notes.items()}
    if len(blank) < len(unnamed):
        if (ids == "").all():
            raise InputError(f"The column of {row_noun} ids in {grid.name} is empty. Fill it in, or remove it.")
        notice(f"{counted(len(unnamed) - len(blank), 'row')} of {grid.name} had no id, and got the id 'unnamed'.")
        ids = np.where(ids == "", "unnamed", ids)
    return values, frame(ids, {title: annotation(cells, missing) for title, cells in notes.items()})


def titled(cells: list[str], columns: Collection[int], taken: Collection[str] = ()) -> dict[int, str]:
    """Distinct titles for annotation columns. Any spelling of a description column is ``description``."""
    titles: dict[int, str] = {}
    for i in columns:
        title = cells[i] if i < len(cells) and cells[i] else f"column_{i + 1}"
        title = "description" if title.lower() in ("description", "gene description", "desc") else title
        while title in titles.values() or title in taken:
            title += "_"
        titles[i] = title
    return titles
