"""GenePattern's GCT 1.2 and RES, and the Connectivity Map's GCT 1.3."""

import re
from collections.abc import Iterator
from itertools import islice

import xarray as xr

from pcabga.data.errors import InputError
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body, titled
from pcabga_adapters.text.cells import annotation
from pcabga_adapters.text.grid import Grid, Row

GCT_START = re.compile(rb'(?m)^[ "]*#\s?1[.,][23]\b.*\n(?:\W*\n)*(.*)\n?')
RES_START = re.compile(rb'(?im)^[^\w\n]*description[^\w\n]+accession[^\w\n].*\n(?:.*\n){1,3}?[ "]*\d+[^\w\n]*$')

NO_ANNOTATION = ("-666", "-666.0")


def read_gct(name: str, text: bytes, opening: re.Match[bytes], options: ReadOptions) -> xr.DataArray:
    counts_line = text.count(b"\n", 0, opening.start(1)) + 1
    counts = re.findall(rb'[^\s,;|"]+', opening[1])
    if len(counts) not in (2, 4) or not all(count.isdigit() and len(count) < 19 for count in counts):
        raise InputError(
            f"{name}, line {counts_line}: expected the numbers of rows and columns, "
            f"found {opening[1][:60].decode(errors='replace')!r}."
        )
    # The number of counts tells the version: real files say 1.3 above the counts of 1.2.
    n_genes, n_samples, n_gene_notes, n_sample_notes = (*map(int, counts), 1, 0)[:4]
    grid = Grid(name, text, opening.end())
    rows = grid.rows(grid.start)
    header = _next(rows, name, "the header")
    first = 1 + n_gene_notes
    if len(header.cells) != first + n_samples:
        raise InputError(
            f"{name}: line {counts_line} announces {n_samples:,} samples, but the header on line {header.line} "
            f"names {max(len(header.cells) - first, 0):,}. Correct whichever is wrong."
        )
    notes = [_next(rows, name, "a sample annotation") for _ in range(n_sample_notes)]
    missing = NO_ANNOTATION if len(counts) == 4 else ()
    samples = frame(
        header.cells[first:], {row.cells[0]: annotation(_padded(row, header, name)[first:], missing) for row in notes}
    )

    titles = titled(header.cells, range(1, first)) if len(counts) == 4 else {1: "description"}
    layout = Layout(len(header.cells), 0, dict(islice(enumerate(header.cells), first, None)), titles)
    values, genes = read_body(grid, [header, *notes][-1].end, layout, options.decimal, missing)
    _require_rows(grid, n_genes, len(genes), counts_line)
    return labelled_table(values, genes, samples)


def read_res(name: str, text: bytes, opening: re.Match[bytes], options: ReadOptions) -> xr.DataArray:
    grid = Grid(name, text, opening.start())
    header, *described, count = (row for row in grid.head if row.start < opening.end())
    measured = {i: header.cells[i] for i in range(2, len(header.cells), 2)}
    layout = Layout(2 + 2 * len(measured), 1, measured, {0: "description"})
    values, genes = read_body(grid, count.end, layout, options.decimal)
    _require_rows(grid, int(count.cells[0]), len(genes), count.line)
    descriptions = [cell for row in described for cell in row.cells if cell]
    notes = {"sample_description": annotation(descriptions)} if len(descriptions) == len(measured) else {}
    return labelled_table(values, genes, frame(list(measured.values()), notes))


def _next(rows: Iterator[Row], name: str, what: str) -> Row:
    row = next(rows, None)
    if row is None:
        raise InputError(f"{name} ends where {what} was expected. The file may be cut short.")
    return row


def _padded(row: Row, header: Row, name: str) -> list[str]:
    width = len(header.cells)
    if len(row.cells) > width or row.width < width:
        raise InputError(f"{name}, line {row.line}: expected {width} cells but found {row.width}.")
    return row.cells + [""] * (width - len(row.cells))


def _require_rows(grid: Grid, announced: int, found: int, line: int) -> None:
    if announced != found:
        cause = "The file may be cut short" if found < announced else "Correct the count if the rows are right"
        raise InputError(f"{grid.name}: line {line} announces {announced} genes, but {found} were found. {cause}.")
