"""GEO series matrix files."""

import re
from collections import defaultdict
from dataclasses import replace

import xarray as xr

from pcabga.data.errors import InputError
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation
from pcabga_adapters.text.grid import Row

_OPENING = re.compile(rb'(?m)^[ "]*!(Series_|Sample_|series_matrix)')

_BEGIN = re.compile(rb"!series_matrix_table_begin.*\n")
_END = b"!series_matrix_table_end"
_SAMPLE_LINE = re.compile(rb'(?m)^[ "]*!Sample_')
_KEPT = re.compile(r"!Sample_(title|source_name|characteristics)(?:_ch(\d))?")


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    if (begin := _BEGIN.search(source.grid.text)) is None:
        raise InputError(f"{source.name} has no line !series_matrix_table_begin: it is cut short. Download it again.")
    grid = source.grid.tabbed(begin.end())
    header = grid.first_row(grid.start, "the header")
    if grid.first_row(header.end, "the table").cells[0].startswith(_END.decode()):
        raise InputError(
            f"{source.name} describes {len(header.cells) - 1} samples, but its table is empty. GEO keeps this series' "
            "values elsewhere, as is usual for sequencing: download them from the series' supplementary files."
        )
    layout = Layout(len(header.cells), 0, dict(enumerate(header.cells[1:], start=1)), closing_mark=_END)
    values, genes, _ = read_body(grid, header.end, layout, options.decimal)
    first_sample_line = _SAMPLE_LINE.search(grid.text, 0, begin.start())
    start = first_sample_line.start() if first_sample_line else begin.start()
    described = replace(grid, start=start, end=begin.start(), separator=grid.delimiter)
    notes = _sample_annotations(list(described.rows(start)), len(layout.measured))
    return labelled_table(values, genes, frame(header.cells[1:], notes))


def _sample_annotations(rows: list[Row], n_samples: int) -> dict[str, object]:
    """Characteristics go by their key, cell by cell: GEO shifts them between lines where a sample lacks one."""
    notes: dict[str, list[str]] = defaultdict(lambda: [""] * n_samples)
    for row in rows:
        if not (match := _KEPT.fullmatch(row.cells[0])):
            continue
        channel = "" if match[2] in (None, "1") else f"_ch{match[2]}"
        for sample, cell in enumerate(row.cells[1 : n_samples + 1]):
            key, value = cell.split(":", 1) if match[1] == "characteristics" and ":" in cell else (match[1], cell)
            if value := value.strip():
                column = notes[key.strip() + channel]
                column[sample] = f"{column[sample]}; {value}" if column[sample] else value
    return {key: annotation(cells) for key, cells in notes.items()}


FORMAT = Format("a GEO series matrix", lambda source: source.opens_with(_OPENING), _read, ["decimal"])
