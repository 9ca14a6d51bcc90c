"""GenePattern's GCT 1.2, and the Connectivity Map's GCT 1.3."""

import re
from itertools import islice

import xarray as xr

from pcabga.data.errors import InputError
from pcabga_adapters.labelled import frame, labelled_table, require_size
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation, titled

NO_ANNOTATION = ("-666", "-666.0")

_OPENING = re.compile(rb'(?m)^[ "]*#\s?1[.,][23]\b.*\n(?:\W*\n)*(.*)\n?')


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    name = source.name
    if (opening := source.opens_with(_OPENING)) is None:
        raise InputError(
            f"{name} does not open as a GCT file does, with a line '#1.2' and then the counts. "
            "If it is a plain table, name it .tsv or .csv."
        )
    counts_line = source.grid.text.count(b"\n", 0, opening.start(1)) + 1
    counts = re.findall(rb'[^\s,;|"]+', opening[1])
    if len(counts) not in (2, 4) or not all(count.isdigit() and len(count) < 19 for count in counts):
        raise InputError(
            f"{name}, line {counts_line}: expected the numbers of rows and columns, "
            f"found {opening[1][:60].decode(errors='replace')!r}."
        )
    # The number of counts tells the version: real files say 1.3 above the counts of 1.2.
    n_genes, n_samples, n_gene_notes, n_sample_notes = (*map(int, counts), 1, 0)[:4]
    grid = source.grid.tabbed(opening.end())
    if grid.later_blocks:
        require_size(n_genes, n_samples, name, bytes_each=4)
    row = header = grid.first_row(grid.start, "the header")
    first, width = 1 + n_gene_notes, len(header.cells)
    if width != first + n_samples:
        raise InputError(
            f"{name}: line {counts_line} announces {n_samples:,} samples, but the header on line {header.line} "
            f"names {max(width - first, 0):,}. Correct whichever is wrong."
        )
    missing = NO_ANNOTATION if len(counts) == 4 else ()
    notes = {}
    for _ in range(n_sample_notes):
        row = grid.first_row(row.end, "a sample annotation")
        if not len(row.cells) <= width <= row.width:
            raise InputError(f"{name}, line {row.line}: expected {width} cells but found {row.width}.")
        notes[row.cells[0]] = annotation(row.padded(width)[first:], missing)

    titles = titled(header.cells, range(1, first)) if len(counts) == 4 else {1: "description"}
    layout = Layout(width, 0, dict(islice(enumerate(header.cells), first, None)), titles, no_annotation=missing)
    values, genes, _ = read_body(grid, row.end, layout, options.decimal)
    require_rows(name, n_genes, len(genes), counts_line)
    return labelled_table(values, genes, frame(header.cells[first:], notes))


def require_rows(name: str, announced: int, found: int, line: int) -> None:
    if announced != found:
        cause = "The file may be cut short" if found < announced else "Correct the count if the rows are right"
        raise InputError(f"{name}: line {line} announces {announced} genes, but {found} were found. {cause}.")


FORMAT = Format("a GCT file", lambda source: source.ends_in(".gct") or source.opens_with(_OPENING), _read, ["decimal"])
