"""The rows below a header, once a format has said what each column is."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pcabga.data.errors import InputError, counted
from pcabga.data.notices import notice, progress
from pcabga.data.types import Floats, Labels, Mask
from pcabga_adapters.labelled import NotATable, counted_off, frame, is_summary, require_size
from pcabga_adapters.text.cells import annotation
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.numbers import as_numbers, shown_mark, trimmed, unshown_mark

_MOST_VALUES_IN_64_BITS = 2**26
_CELLS_TO_SHOW_THE_MARK = 2000
_MOST_LABEL_ROWS = 50


@dataclass(frozen=True)
class Layout:
    """Columns by position. Any that are not named here are skipped."""

    width: int
    id_column: int | None  # without one, rows are numbered
    measured: Mapping[int, str]
    annotations: Mapping[int, str] = field(default_factory=dict)
    least_width: int | None = None
    nouns: tuple[str, str] = ("gene", "sample")  # what rows and columns are
    no_annotation: Collection[str] = ()  # the format's own spellings of a missing one
    closing_mark: bytes | None = None
    has_label_rows: bool = False  # whether rows of text may stand above or below the numbers


class Body(NamedTuple):
    values: NDArray[Any]  # rows x measured columns
    rows: pd.DataFrame  # their ids and annotations
    label_rows: dict[str, Labels]


class _Block(NamedTuple):
    values: Floats
    texts: dict[int, Labels]  # by column
    label_rows: dict[str, Labels]
    mark: str | None  # the decimal mark, if it is known by now


def read_body(grid: Grid, start: int, layout: Layout, decimal: str | None) -> Body:
    if not layout.measured:
        raise NotATable(f"{grid.name} has no column of numbers. If it is a sample sheet, pass it as `samples`.")
    values: NDArray[Any] = np.empty((0, len(layout.measured)))
    label_rows: dict[str, Labels] = {}
    texts = []
    blocks = _blocks(grid, start, layout, decimal)
    for block in progress(blocks, "Reading") if grid.later_blocks else blocks:
        values = _extended(values, block.values, grid.name) if len(values) else block.values
        texts.append(block.texts)
        label_rows |= block.label_rows
    if grid.later_blocks:
        pa.default_memory_pool().release_unused()
    if not len(values):
        raise InputError(f"{grid.name} has a header but no rows of numbers. The file may be cut short.")
    columns = {i: np.concatenate([part[i] for part in texts]) for i in texts[0]}
    if layout.id_column and 0 in columns:  # a row of totals is called so in the first column, wherever the ids stand
        is_total = (columns[layout.id_column] == "") & is_summary(pd.Index(columns[0], dtype=object))
        columns[layout.id_column] = np.where(is_total, columns[0], columns[layout.id_column])
    ids = counted_off(len(values)) if layout.id_column is None else _named(columns[layout.id_column], layout, grid.name)
    notes = {title: annotation(columns[i], layout.no_annotation) for i, title in layout.annotations.items()}
    return Body(values, frame(ids, notes), {title: annotation(row) for title, row in label_rows.items()})


def _blocks(grid: Grid, start: int, layout: Layout, mark: str | None) -> Iterator[_Block]:
    for part in grid.blocks(start, layout.closing_mark):
        if next(part.rows(part.start), None) is not None:
            mark = mark or _mark_of_first_rows(part, layout)
            block = _plainly_written(part, layout, mark) or _cell_by_cell(part, layout, mark)
            _require_finite(block, layout, grid.name)
            mark = block.mark
            yield _without_blank_rows(block, layout)


def _mark_of_first_rows(grid: Grid, layout: Layout) -> str | None:
    rows = islice(grid.rows(grid.start), 1 + _CELLS_TO_SHOW_THE_MARK // layout.width)
    cells = [row.cells[i] for row in rows for i in layout.measured if i < len(row.cells)]
    return shown_mark(pa.chunked_array([cells], pa.string()))


def _plainly_written(grid: Grid, layout: Layout, mark: str | None) -> _Block | None:
    """The parser's own numbers, unless it refuses a cell, or 1.234 could be a thousand and more."""
    if (table := grid.as_typed(layout.width, layout.measured, mark or ".")) is None:
        return None
    values = table.select(list(layout.measured)).to_tensor(null_to_nan=True, row_major=False).to_numpy()
    if mark is None and (values > np.floor(values)).any():
        return None
    return _Block(values, _texts(table, layout, grid), {}, mark)


def _cell_by_cell(grid: Grid, layout: Layout, mark: str | None) -> _Block:
    table = grid.as_text(layout.width, layout.least_width)
    written = pa.chunked_array([chunk for i in layout.measured for chunk in table.column(i).chunks], pa.string())
    cells = trimmed(written)
    mark = mark or shown_mark(cells) or unshown_mark(cells, grid.delimiter, grid.name)
    shape = (len(layout.measured), table.num_rows)
    values = as_numbers(cells, mark or ".").to_numpy().reshape(shape).T
    is_text = cells.is_valid().to_numpy().reshape(shape).T & np.isnan(values)
    block = _Block(values, _texts(table, layout, grid), {}, mark)
    is_label = _label_rows(is_text) & (layout.has_label_rows and layout.id_column is not None)
    if len(faults := np.argwhere(is_text & ~is_label[:, None])):
        row, column = faults[0]
        raise InputError(
            f"{grid.name}: {_place(block, layout, row, column)} holds {str(cells[column * shape[1] + row])[:60]!r}, "
            "which is not a finite number. Correct it, or write NA if the value is missing."
        )
    for row in np.flatnonzero(is_label):
        title = block.texts[layout.id_column or 0][row] or "label"
        block.label_rows[title] = grid.texts(written.take(np.arange(row, len(written), shape[1])))
    return _only(block, ~is_label)


def _label_rows(is_text: Mask) -> Mask:
    """Rows that are mostly text, near the top or the bottom."""
    row = np.arange(len(is_text))
    is_mostly_text: Mask = is_text.sum(axis=1) > max(is_text.shape[1] / 2, 1)
    return is_mostly_text & (np.minimum(row, row[::-1]) < _MOST_LABEL_ROWS)


def _texts(table: pa.Table, layout: Layout, grid: Grid) -> dict[int, Labels]:
    return {i: grid.texts(table.column(i)) for i in (layout.id_column, *layout.annotations) if i is not None}


def _place(block: _Block, layout: Layout, row: int, column: int) -> str:
    row_id = row + 1 if layout.id_column is None else block.texts[layout.id_column][row] or "without id"
    return f"{layout.nouns[0]} {row_id}, {layout.nouns[1]} {list(layout.measured.values())[column]}"


def _require_finite(block: _Block, layout: Layout, name: str) -> None:
    if (infinite := np.isinf(block.values)).any():
        raise InputError(
            f"{name}: {_place(block, layout, *np.argwhere(infinite)[0])} is infinite. If it is the log of zero, pass "
            "the unlogged values, or write NA."
        )


def _without_blank_rows(block: _Block, layout: Layout) -> _Block:
    blank = np.ones(len(block.values), dtype=bool) if layout.id_column is None else block.texts[layout.id_column] == ""
    blank[blank] = np.isnan(block.values[blank]).all(axis=1)
    return _only(block, ~blank)


def _only(block: _Block, kept: Mask) -> _Block:
    if kept.all():
        return block
    return block._replace(values=block.values[kept], texts={i: cells[kept] for i, cells in block.texts.items()})


def _named(ids: Labels, layout: Layout, name: str) -> Labels:
    unnamed = ids == ""
    if unnamed.all():
        raise InputError(f"The column of {layout.nouns[0]} ids in {name} is empty. Fill it in, or remove it.")
    if unnamed.any():
        notice(f"{counted(int(unnamed.sum()), 'row')} of {name} had no id, and got the id 'unnamed'.")
    return np.where(unnamed, "unnamed", ids)


def _compact(values: NDArray[Any]) -> NDArray[Any]:
    """In 32 bits, where that changes no value."""
    for kind in (np.int32, np.float32):
        with np.errstate(invalid="ignore", over="ignore"):
            smaller = values.astype(kind, copy=False)
        if np.array_equal(smaller, values, equal_nan=kind is np.float32):
            return smaller
    return values


def _extended(values: NDArray[Any], more: NDArray[Any], name: str) -> NDArray[Any]:
    """The table grows in place, so it is never in memory twice. A large one takes the smallest type that holds it."""
    if values.size + more.size > _MOST_VALUES_IN_64_BITS:
        values, more = _compact(values) if values.size <= _MOST_VALUES_IN_64_BITS else values, _compact(more)
    n_rows, kind = len(values), np.result_type(values, more)
    require_size(n_rows + len(more), values.shape[1], name, kind.itemsize)
    values = np.require(values, kind, ["C_CONTIGUOUS", "OWNDATA"])
    values.resize((n_rows + len(more), values.shape[1]), refcheck=False)
    values[n_rows:] = more
    return values
