"""Perseus's matrices, in which rows that start with #!{...} give each column's type and its sample's annotations."""

import re
from itertools import takewhile

import xarray as xr

from pcabga_adapters.formats.proteins import quantified
from pcabga_adapters.labelled import frame
from pcabga_adapters.layout.titles import names_rows
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation, titled

_TYPES = re.compile(rb'(?m)^"?#!\{Type\}')
_ROW_NAME = re.compile(r"#!\{(.*?)\}")


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    grid = source.grid.tabbed()
    header = grid.first_row(0, "the header")
    titles = header.cells
    comments = list(takewhile(lambda row: row.cells[0].startswith("#"), grid.rows(header.end)))
    about = {
        name[1]: [row.cells[0][name.end() :], *row.padded(len(titles))[1 : len(titles)]]
        for row in comments
        if (name := _ROW_NAME.match(row.cells[0]))
    }
    types = about.get("Type", [])
    measured = {i: titles[i] for i, kind in enumerate(types) if kind == "E"}
    texts = [i for i, kind in enumerate(types) if kind == "T"]
    ids = min(texts, key=lambda i: not names_rows(titles[i]), default=None)
    notes = titled(titles, (i for i, kind in enumerate(types) if i != ids and kind in ("T", "C", "N")))
    layout = Layout(len(titles), ids, measured, notes, max(measured, default=0) + 1)
    values, proteins, _ = read_body(grid, [header, *comments][-1].end, layout, options.decimal)
    columns = {
        name[2:]: annotation([row[i] for i in measured]) for name, row in about.items() if name[:2] in ("C:", "N:")
    }
    return quantified(source.name, values, proteins, frame(list(measured.values()), columns))


FORMAT = Format("a Perseus matrix", lambda source: source.opens_with(_TYPES), _read, ["decimal"])
