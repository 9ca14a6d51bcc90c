"""A table with a header: which column holds its ids, which hold annotations, and which hold measurements."""

import math
from itertools import pairwise

import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga_adapters.labelled import NotATable, frame
from pcabga_adapters.layout import titles as kinds
from pcabga_adapters.layout.long import long_columns, read_long
from pcabga_adapters.layout.matrix import is_listed, sorted_out
from pcabga_adapters.layout.orientation import has_samples_in_rows
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import looks_numeric, share_of_numbers, titled
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header

OPTIONS = ("samples_in_rows", "annotations", "id_column", "decimal", "layer")

_MOST_LABELS = 12
_SHORT_TABLE = 100


def read_columns(grid: Grid, header: Header, options: ReadOptions) -> xr.DataArray:
    titles, cells = header.titles, header.columns
    if len(titles) < 2:
        raise InputError(
            f"{grid.name} is not a table: it has one column. Separate cells by tabs, commas or semicolons."
        )
    if pair := long_columns(header, options):
        return read_long(grid, header, *pair, options)
    options.refuse_all_but({*OPTIONS, "name"} - {"layer"}, grid.name, "a plain table")

    row_numbers = int(counts_rows(titles[0], cells[0]) and _could_be_ids(titles[1], cells[1]))
    ids = _id_column(grid.name, header, row_numbers, options)
    others = [i for i in range(row_numbers, len(titles)) if i != ids and (titles[i] or (i and any(cells[i])))]
    texts = _text_columns(header, others)
    is_unguided = options.samples_in_rows is None and not (options.groups or options.listed)
    if is_unguided and len(header.below) < _SHORT_TABLE and kinds.describes_samples(titles, len(others) - len(texts)):
        raise NotATable(
            f"{grid.name} looks like a sample sheet. Pass it as `samples` or, if its rows hold the samples' "
            "measurements, pass `samples_in_rows=True`."
        )
    row_ids = [] if ids is None else cells[ids]
    label = _label_column(grid, header, ids, others)
    in_rows = has_samples_in_rows(grid.name, row_ids, [titles[i] for i in others], options, label)
    notes = sorted({*texts, *_numeric_annotations(grid.name, header, set(others) - set(texts), in_rows, options)})
    measured = {i: titles[i] for i in sorted(set(others) - set(notes))}
    _require_labels(grid.name, header, ids, measured, in_rows, options)
    amid = [i for i in texts if (measured and min(measured) < i < max(measured)) or share_of_numbers(cells[i]) > 0]
    if strays := [titles[i] for i in amid if not kinds.NOTE.search(titles[i])]:
        notice(f"Read {listing(strays)} in {grid.name} as annotation, not as measurements: it holds text.")

    nouns = ("sample", "gene") if in_rows else ("gene", "sample")
    layout = Layout(len(titles), ids, measured, titled(titles, notes), nouns=nouns, has_label_rows=True)
    values, rows, label_rows = read_body(grid, header.row.end, layout, options.decimal)
    if label_rows:
        notice(f"Read the row {listing(label_rows)} of {grid.name} as annotation: it holds text.")
    columns = frame(list(measured.values()), label_rows)
    genes, samples = (columns, rows) if in_rows else (rows, columns)
    data = sorted_out(grid.name, values.T if in_rows else values, genes, samples, options)
    id_title = "row numbers" if ids is None else titles[ids] or f"column {ids + 1}"
    as_notes = [*layout.annotations.values(), *(title for title in measured.values() if title in data.coords)]
    return data.assign_attrs(rows=f"{nouns[0]}s", id_column=id_title, annotation_columns="\n".join(as_notes))


def counts_rows(title: str, cells: list[str]) -> bool:
    """The row numbers that R and pandas write, which have gaps if rows were taken out."""
    if not kinds.UNTITLED.fullmatch(title) or not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    numbers = [int(cell) for cell in cells]
    return min(numbers, default=2) <= 1 or all(0 < after - before < 100 for before, after in pairwise([0, *numbers]))


def _could_be_ids(title: str, cells: list[str]) -> bool:
    return (kinds.names_rows(title) or share_of_numbers(cells) < 0.5) and 2 * len(set(cells)) > len(cells)


def _id_column(name: str, header: Header, first: int, options: ReadOptions) -> int | None:
    """The first column, unless that holds measurements. Then it is one that is titled as ids, or of text."""
    titles, cells = header.titles, header.columns
    if options.id_column is not None:
        if (title := title_among(options.id_column, titles)) is None:
            raise InputError(f"{name} has no column {options.id_column!r}. Its columns are: {listing(titles, 20)}.")
        return titles.index(title)
    title = titles[first]
    is_titled = kinds.names_rows(title) or kinds.UNTITLED.fullmatch(title) or kinds.NAMES_OF_THINGS.fullmatch(title)
    if is_titled or not (share_of_numbers(cells[first]) > 0.5 or kinds.LABEL.fullmatch(title)):
        return first
    candidates = [i for i in range(first + 1, len(titles)) if _could_be_ids(titles[i], cells[i])]
    return min(candidates, key=lambda i: not kinds.names_rows(titles[i]), default=None)


def _text_columns(header: Header, columns: list[int]) -> list[int]:
    """A column with some text among many numbers is a sample with a fault, which must be reported."""

    def is_text(i: int) -> bool:
        share = share_of_numbers(header.columns[i])
        return not share >= 0.75 if kinds.NOTE.search(header.titles[i]) else share < 0.2

    return list(filter(is_text, columns))


def _label_column(grid: Grid, header: Header, ids: int | None, columns: list[int]) -> str | None:
    """A column that looks like the classes of samples.

    Genes have classes too. But they outnumber the columns, and in a short table their annotations come first.
    """
    titles, most = header.titles, min(_MOST_LABELS, len(header.below) // 2)
    labels = [i for i in columns if kinds.LABEL.fullmatch(titles[i]) and len(set(header.columns[i])) <= most]
    id_title = "sample" if ids is None else titles[ids]
    if not labels or kinds.GENE.fullmatch(id_title):
        return None
    n_rows = math.inf if grid.later_blocks else grid.text.count(b"\n")
    of_samples = kinds.SAMPLE.fullmatch(id_title) or kinds.OF_A_SAMPLE.fullmatch(id_title) or len(columns) > n_rows
    return titles[labels[0]] if of_samples or (labels[-1] == columns[-1] and n_rows <= _SHORT_TABLE) else None


def _numeric_annotations(
    name: str, header: Header, columns: set[int], in_rows: bool, options: ReadOptions
) -> list[int]:
    titles = header.titles
    asked = {title_among(title, titles) for title in (*options.annotations, *(options.groups if in_rows else ()))}
    telling = (kinds.LABEL, kinds.COVARIATE, kinds.OF_A_SAMPLE) if in_rows else (kinds.OF_A_GENE, kinds.STATISTIC)
    by_title = [i for i in sorted(columns) if titles[i] not in asked and any(t.fullmatch(titles[i]) for t in telling)]
    by_title = [i for i in by_title if in_rows or not is_listed(i, titles, options)]
    if by_title and len(by_title) < len(columns):
        notice(f"Read {listing((titles[i] for i in by_title), 10)} in {name} as annotation, by its title.")
    return [*by_title, *(i for i in columns if titles[i] in asked)]


def _require_labels(
    name: str, header: Header, ids: int | None, measured: dict[int, str], in_rows: bool, options: ReadOptions
) -> None:
    if untitled := [i + 1 for i, title in measured.items() if not title]:
        raise InputError(f"{name}: column {listing(untitled)} holds numbers but has no title. Name it or remove it.")
    id_title = "?" if ids is None else header.titles[ids]
    is_titled = kinds.names_rows(id_title) or kinds.UNTITLED.fullmatch(id_title) or options.id_column
    if measured and all(map(looks_numeric, measured.values())) and not is_titled:
        raise InputError(
            f"{name} seems to have no header: its first row is {listing(header.titles)}. Add a row of ids above it "
            "or, if this is one, name its column of ids with `id_column`."
        )
    if ids is None and measured and not in_rows:
        raise InputError(
            f"{name} has no column of ids: its first, {header.titles[0]}, holds measurements. If its rows are samples, "
            "pass `samples_in_rows=True`. If they are genes, add their ids, or name their column with `id_column`."
        )
