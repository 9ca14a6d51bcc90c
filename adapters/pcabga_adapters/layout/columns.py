"""A table with a header: which of its columns hold annotations, and which hold measurements."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga_adapters.labelled import NotATable, frame
from pcabga_adapters.layout import titles as kinds
from pcabga_adapters.layout.crossing import crossed_columns, long_columns
from pcabga_adapters.layout.evidence import stem
from pcabga_adapters.layout.long import read_long
from pcabga_adapters.layout.matrix import is_listed, sorted_out
from pcabga_adapters.layout.orientation import SHORT_TABLE, are_listed, has_samples_in_rows, sign_of_samples_in_rows
from pcabga_adapters.layout.row_ids import id_column, opens_with_row_numbers, repeats
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation, looks_numeric, share_of_numbers, titled
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header

OPTIONS = ("samples_in_rows", "annotations", "id_column", "decimal", "layer")

_PROSE = re.compile(r"^[#*]|: |\w \w+ \w+ \w")
_MEASUREMENTS_TO_AN_ANNOTATION, _MOST_ANNOTATIONS = 4, 50


def read_columns(grid: Grid, header: Header, options: ReadOptions) -> xr.DataArray:
    name = grid.name
    if len(header.titles) < 2:
        raise InputError(f"{name} is not a table: it has one column. Separate cells by tabs, commas or semicolons.")
    if pair := long_columns(header, options):
        return read_long(grid, header, *pair, options)
    said: list[str] = []  # which holds only if the table proves to be a wide one
    layout, in_rows = _layout(grid, header, options, said.append)
    values, rows, label_rows = body = read_body(grid, header.row.end, layout, options.decimal)
    if pair := crossed_columns(body, layout, header, options):
        return read_long(grid, header, *pair, options)
    for text in said:
        notice(text)
    if layout.id_column is None and not in_rows:
        _allow_numbered_genes(name, header, layout, options)
    options.refuse_all_but({*OPTIONS, "name"} - {"layer"}, name, "a plain table")

    end = len(rows)
    while end > 1 and np.isnan(values[end - 1]).all() and _PROSE.search(rows.index[end - 1]):
        end -= 1  # a spreadsheet pads a footnote to the table's width
    if end < len(rows):
        notice(f"Left out the text below the table in {name}: {rows.index[end][:60]!r}.")
        values, rows = values[:end], rows.iloc[:end]
    if label_rows := _labels_above(grid, header, layout) | label_rows:
        notice(f"Read the row {listing(label_rows)} of {name} as annotation: it holds text.")
    columns = frame(list(layout.measured.values()), label_rows)
    genes, samples = (columns, rows) if in_rows else (rows, columns)
    data = sorted_out(name, values.T if in_rows else values, genes, samples, options)
    ids = layout.id_column
    as_notes = [*layout.annotations.values(), *(title for title in layout.measured.values() if title in data.coords)]
    return data.assign_attrs(
        rows=f"{layout.nouns[0]}s",
        id_column="row numbers" if ids is None else header.titles[ids] or f"column {ids + 1}",
        annotation_columns="\n".join(as_notes),
    )


def _layout(grid: Grid, header: Header, options: ReadOptions, say: Callable[[str], None]) -> tuple[Layout, bool]:
    """What each column is, and whether the rows are samples."""
    name, titles, cells = grid.name, header.titles, header.columns
    first = int(opens_with_row_numbers(header))
    ids = id_column(name, header, first, options, say)
    others = [i for i in range(first, len(titles)) if i != ids and (titles[i] or (i and any(cells[i])))]
    texts = [i for i in others if _holds_text(titles[i], cells[i])]
    numeric = sorted(set(others) - set(texts))
    _refuse_sample_sheet(name, header, len(numeric), options)

    # Where the header says that rows are genes, a column that the groups name is no reason to turn the table.
    across = [titles[i] for i in (numeric if ids is not None and kinds.GENE.fullmatch(titles[ids]) else others)]
    sign = sign_of_samples_in_rows(grid, header, ids, others)
    in_rows = has_samples_in_rows(name, [] if ids is None else cells[ids], across, options, sign, say)
    if not in_rows and ids is not None and _is_unguided(options) and not len(options.known_genes):
        _query_title_of_genes(name, titles[ids], say)
    notes = {*texts, *_numeric_annotations(name, titles, numeric, in_rows, options, say)}
    if in_rows and (apart := _set_apart(titles, others, texts, notes, options)):
        say(
            f"Read {listing((titles[i] for i in apart), 10)} in {name} as annotation, since annotations stand between "
            "it and the measurements. If it is one of those, move it beside them."
        )
        notes.update(apart)
    measured = {i: titles[i] for i in numeric if i not in notes}
    if measured:
        _require_header(name, header, ids, measured, options)
        amid = [i for i in texts if min(measured) < i < max(measured) or share_of_numbers(cells[i]) > 0]
        if strays := [titles[i] for i in amid if not kinds.NOTE.search(titles[i])]:
            say(f"Read {listing(strays)} in {name} as annotation, not as measurements: it holds text.")
    nouns = ("sample", "gene") if in_rows else ("gene", "sample")
    return Layout(len(titles), ids, measured, titled(titles, sorted(notes)), nouns=nouns, has_label_rows=True), in_rows


def _holds_text(title: str, cells: list[str]) -> bool:
    """A column with some text among many numbers is a sample with a fault, which must be reported."""
    share = share_of_numbers(cells)
    return not share >= 0.75 if kinds.NOTE.search(title) else share < 0.2


def _is_unguided(options: ReadOptions) -> bool:
    return options.samples_in_rows is None and not (options.groups or options.listed)


def _query_title_of_genes(name: str, title: str, say: Callable[[str], None]) -> None:
    """Name the other reading of a first cell such as Sample, which may title the row beside it or the column below."""
    if kinds.SAMPLE.fullmatch(title) or kinds.OF_A_SAMPLE.fullmatch(title):
        say(
            f"Read the rows of {name} as genes, though their ids are titled {title}. If they are samples, pass "
            "`samples_in_rows=True`."
        )


def _refuse_sample_sheet(name: str, header: Header, n_numeric: int, options: ReadOptions) -> None:
    if _is_unguided(options) and len(header.below) < SHORT_TABLE and kinds.describes_samples(header.titles, n_numeric):
        raise NotATable(
            f"{name} looks like a sample sheet. Pass it as `samples` or, if its rows hold the samples' "
            "measurements, pass `samples_in_rows=True`."
        )


def _numeric_annotations(
    name: str, titles: list[str], numeric: list[int], in_rows: bool, options: ReadOptions, say: Callable[[str], None]
) -> set[int]:
    asked = {title_among(title, titles) for title in (*options.annotations, *(options.groups if in_rows else ()))}
    telling = (kinds.LABEL, kinds.COVARIATE, kinds.OF_A_SAMPLE) if in_rows else (kinds.OF_A_GENE, kinds.STATISTIC)
    by_title = [i for i in numeric if titles[i] not in asked and any(kind.fullmatch(titles[i]) for kind in telling)]
    by_title = [i for i in by_title if in_rows or not is_listed(i, titles, options)]
    if by_title and len(by_title) < len(numeric):
        say(f"Read {listing((titles[i] for i in by_title), 10)} in {name} as annotation, by its title.")
    return {*by_title, *(i for i in numeric if titles[i] in asked)}


def _set_apart(
    titles: list[str], columns: list[int], texts: list[int], notes: set[int], options: ReadOptions
) -> list[int]:
    """Return the few numeric columns at either end that belong to a block of the samples' annotations.

    Two neighbouring columns of text make such a block, and so do columns that the sample sheet has too.
    """
    measured = [i for i in columns if i not in notes]
    usual = {start for start, n in Counter(stem(titles[i]) for i in measured).items() if 2 * n > len(measured)}
    apart = []
    for side in (columns, columns[::-1]):
        outer = side[: len(measured) // _MEASUREMENTS_TO_AN_ANNOTATION + len(notes)][:_MOST_ANNOTATIONS]
        shared = list(takewhile(lambda i: titles[i] in options.sheet_titles, outer))
        ends = [at for at, i in enumerate(shared) if i in texts]
        ends += [at for at, pair in enumerate(pairwise(outer)) if set(pair) <= set(texts)]
        beyond = [i for i in outer[: max(ends, default=0)] if i not in notes]
        if _MEASUREMENTS_TO_AN_ANNOTATION * len(beyond) <= len(measured):
            apart += [i for i in beyond if stem(titles[i]) not in usual and titles[i] not in options.known_genes]
    return sorted(set(apart))


def _require_header(name: str, header: Header, ids: int | None, measured: dict[int, str], options: ReadOptions) -> None:
    if untitled := [i + 1 for i, title in measured.items() if not title]:
        raise InputError(f"{name}: column {listing(untitled)} holds numbers but has no title. Name it or remove it.")
    titles = list(measured.values())
    is_header = options.id_column or (ids is not None and kinds.could_head_ids(header.titles[ids]))
    if all(map(looks_numeric, titles)) and not (is_header or are_listed(titles, options)):
        raise InputError(
            f"{name} seems to have no header: its first row is {listing(header.titles)}. Add a row of ids above it "
            "or, if this is one, name its column of ids with `id_column`."
        )


def _allow_numbered_genes(name: str, header: Header, layout: Layout, options: ReadOptions) -> None:
    if options.samples_in_rows is None and not are_listed(list(layout.measured.values()), options):
        raise InputError(
            f"{name} has no column of ids: its first, {header.titles[0]}, holds measurements. Say whether its "
            "rows are samples (`samples_in_rows=True`) or genes (`samples_in_rows=False`), and they will be "
            "numbered. Or name the column of ids with `id_column`."
        )
    notice(f"{name} has no column of gene ids, so its genes are numbered from 1.")


def _labels_above(grid: Grid, header: Header, layout: Layout) -> dict[str, Any]:
    """A row of labels may stand over the header, as it does in many spreadsheets."""
    rows_above = (row for row in grid.head if row.start < header.row.start)
    above = [row.cells for row in rows_above if max(layout.measured) < len(row.cells) <= layout.width]
    rows = {cells[layout.id_column or 0] or "label": [cells[i] for i in layout.measured] for cells in above}
    return {title: annotation(cells) for title, cells in rows.items() if all(cells) and repeats(cells)}
