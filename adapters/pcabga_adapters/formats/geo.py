"""GEO series matrix files."""

import re
from collections import defaultdict

import xarray as xr

from pcabga.data.errors import InputError
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation
from pcabga_adapters.text.grid import Grid, Row

GEO_START = re.compile(rb'(?m)^[ "]*!(Series_|Sample_|series_matrix)')

_BEGIN = re.compile(rb"!series_matrix_table_begin.*\n")
_KEPT = re.compile(r"!Sample_(title|source_name|characteristics)(?:_ch(\d))?")


def read_series_matrix(name: str, text: bytes, opening: re.Match[bytes], options: ReadOptions) -> xr.DataArray:
    begin, end = _BEGIN.search(text), text.rfind(b"!series_matrix_table_end")
    if begin is None or end < begin.end():
        raise InputError(f"{name} has no line !series_matrix_table_end: it is cut short. Download it again.")
    grid = Grid(name, text, begin.end(), text.rfind(b"\n", 0, end) + 1)
    header = grid.head[0]
    if len(grid.head) == 1:
        raise InputError(
            f"{name} describes {len(header.cells) - 1} samples, but its table is empty. GEO keeps this series' values "
            "elsewhere, as is usual for sequencing: download them from the series' supplementary files."
        )
    layout = Layout(len(header.cells), 0, dict(enumerate(header.cells[1:], start=1)))
    values, genes = read_body(grid, header.end, layout, options.decimal)
    first_sample_line = re.search(rb'(?m)^[ "]*!Sample_', text[: begin.start()])
    described = Grid(name, text, first_sample_line.start() if first_sample_line else 0, begin.start())
    notes = _sample_annotations(list(described.rows(described.start)), len(layout.measured))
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
