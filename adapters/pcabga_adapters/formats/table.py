"""Plain tables: CSV, TSV and spreadsheets, and the Golub, featureCounts and salmon layouts among them."""

import re

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.notices import notice
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body, titled
from pcabga_adapters.text.cells import is_missing, looks_numeric
from pcabga_adapters.text.grid import Grid, Row
from pcabga_adapters.text.header import ID_TITLE, find_header

_LIKE_AN_ID_TITLE = re.compile(
    r"(?i)\D*(gene|id|name|probe|symbol|feature|protein|patient|accession|transcript|entrez|locus)\D*|samples?|[x#]?"
)  # R reads an untitled column as X
_NUMERIC_ANNOTATION = re.compile(
    r"(?i)chr|chrom|chromosome|start|end|strand|(gene|effective)?[ _.]?length|entrez.*|gene[ _.]?id"
)
_NOT_A_GENE = re.compile(r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)")
_NOTE_TITLE = re.compile(r"(?i)descr|note|comment|remark|symbol|name")
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum")
_GOLUB_ID = "gene accession number"
_SALMON = ["Name", "Length", "EffectiveLength", "TPM", "NumReads"]


def read_table(grid: Grid, options: ReadOptions, sample_name: str) -> xr.DataArray:
    """``sample_name`` is for a file of one sample, which does not name it."""
    header, titles, below = find_header(grid)
    start = header.end
    if titles == _SALMON:
        layout = Layout(len(titles), 0, {4: sample_name}, {1: "Length"})
    elif _is_htseq(titles):
        layout, start = Layout(2, 0, {1: sample_name}), header.start
    else:
        layout = _layout(grid, titles, below, options)
    values, rows = read_body(grid, start, layout, options.decimal)

    summaries = np.array([_NOT_A_GENE.fullmatch(name) is not None for name in rows.index[-5:]], dtype=bool)
    summaries[-1] |= _TOTAL.fullmatch(rows.index[-1]) is not None
    if summaries.any():
        kept = np.append(np.ones(len(rows) - len(summaries), dtype=bool), ~summaries)
        if _TOTAL.fullmatch(rows.index[-1]):
            notice(f"Left out the row {rows.index[-1]!r} at the end of {grid.name}.")
        values, rows = values[kept], rows[kept]
    columns = frame(list(layout.measured.values()))
    return labelled_table(values.T, columns, rows) if options.samples_in_rows else labelled_table(values, rows, columns)


def _is_htseq(titles: list[str]) -> bool:
    return len(titles) == 2 and looks_numeric(titles[1]) and not _LIKE_AN_ID_TITLE.fullmatch(titles[0])


def _layout(grid: Grid, titles: list[str], below: list[Row], options: ReadOptions) -> Layout:
    if len(titles) < 2:
        raise InputError(
            f"{grid.name} is not a table: it has one column. Separate cells by tabs, commas or semicolons."
        )
    if unknown := [name for name in options.annotations if name not in titles]:
        raise InputError(f"{grid.name} has no column {listing(unknown)}. Its columns are: {listing(titles, 20)}.")
    cells = [[row.cells[i] if i < len(row.cells) else "" for row in below] for i in range(len(titles))]
    lowered = [title.lower() for title in titles]
    if _GOLUB_ID in lowered and "call" in lowered:
        # Each patient's values stand before their calls. The Broad's file also has a stray title at the end.
        ids, valued = lowered.index(_GOLUB_ID), [i - 1 for i, title in enumerate(lowered) if title == "call"]
        notes = [i for i in range(valued[0]) if i != ids]
        return Layout(len(titles), ids, {i: titles[i] for i in valued}, titled(titles, notes), valued[-1] + 2)

    ids = _id_column(titles, cells)
    named = {*options.annotations}
    if not options.samples_in_rows:
        named |= {title for title in titles if _NUMERIC_ANNOTATION.fullmatch(title)}
    others = [i for i in range(len(titles)) if i != ids and (titles[i] or (i > ids and any(cells[i])))]
    notes = [i for i in others if titles[i] in named or _is_annotation(titles[i], cells[i])]
    measured = {i: titles[i] for i in sorted(set(others) - set(notes))}
    _require_labels(grid, titles[ids], cells[ids], measured)
    doubtful = [i for i in notes if measured and (min(measured) < i or _share_of_numbers(cells[i]) > 0)]
    if strays := [titles[i] for i in doubtful if titles[i] not in named and not _NOTE_TITLE.search(titles[i])]:
        notice(f"Read {listing(strays)} in {grid.name} as annotation, not as measurements: it holds text.")
    nouns = ("sample", "gene") if options.samples_in_rows else ("gene", "sample")
    return Layout(len(titles), ids, measured, titled(titles, notes), nouns=nouns)


def _share_of_numbers(cells: list[str]) -> float:
    """Of the cells that are not missing; NaN if all are."""
    known = [cell for cell in cells if not is_missing(cell)]
    n_numbers = sum(looks_numeric(cell) or cell.lstrip("+-").lower() in ("inf", "infinity") for cell in known)
    return n_numbers / len(known) if known else np.nan


def _is_annotation(title: str, cells: list[str]) -> bool:
    """A column with some text among many numbers is a sample with a fault, which must be reported."""
    share = _share_of_numbers(cells)
    return not share >= 0.75 if _NOTE_TITLE.search(title) else share < 0.2


def _id_column(titles: list[str], cells: list[list[str]]) -> int:
    """The first, unless that holds row numbers, or holds values while another is titled as ids."""
    if not titles[0] and _counts_rows(cells[0]) and _share_of_numbers(cells[1]) < 0.5:
        return 1
    titled_as_ids = [i for i, title in enumerate(titles) if ID_TITLE.fullmatch(title)]
    return titled_as_ids[0] if titled_as_ids and _holds_values(titles[0], cells[0]) else 0


def _holds_values(title: str, cells: list[str]) -> bool:
    return _share_of_numbers(cells) > 0.5 and not _LIKE_AN_ID_TITLE.fullmatch(title)


def _counts_rows(cells: list[str]) -> bool:
    return all(cell.isdigit() for cell in cells) and len(set(cells)) == len(cells) and cells[:1] in (["0"], ["1"])


def _require_labels(grid: Grid, id_title: str, ids: list[str], measured: dict[int, str]) -> None:
    if untitled := [i + 1 for i, title in measured.items() if not title]:
        raise InputError(
            f"{grid.name}: column {listing(untitled)} holds numbers but has no title. Name it or remove it."
        )
    if (
        measured
        and all(looks_numeric(title) for title in measured.values())
        and not _LIKE_AN_ID_TITLE.fullmatch(id_title)
    ):
        raise InputError(
            f"{grid.name} seems to have no header: its first row is {listing([id_title, *measured.values()])}. "
            "Add a row of sample ids or, if these are the ids, title the first column 'gene'."
        )
    if _holds_values(id_title, ids):
        raise InputError(
            f"The first column of {grid.name}, {id_title}, holds measurements. Add a column of ids before it or, "
            "if these are the ids, title it 'id'."
        )
