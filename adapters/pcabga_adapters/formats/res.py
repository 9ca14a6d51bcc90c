"""The RES files of GenePattern and GSEA, in which each value is followed by its call."""

import re

import xarray as xr

from pcabga.data.errors import InputError
from pcabga_adapters.formats.gct import require_rows
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation

_OPENING = re.compile(rb'(?im)^[^\w\n]*description[^\w\n]+(?:accession|name)[^\w\n].*\n(?:.*\n){1,3}?[ "]*\d+[^\w\n]*$')


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    if (opening := source.opens_with(_OPENING)) is None:
        raise InputError(
            f"{source.name} does not open as a RES file does, with Description and Accession, and a count on line 3. "
            "If it is a plain table, name it .tsv or .csv."
        )
    grid = source.grid.tabbed(opening.start())
    header, *described, count = (row for row in grid.head if row.start < opening.end())
    measured = {i: header.cells[i] for i in range(2, len(header.cells), 2)}
    layout = Layout(2 + 2 * len(measured), 1, measured, {0: "description"})
    values, genes, _ = read_body(grid, count.end, layout, options.decimal)
    require_rows(source.name, int(re.sub(r"\D", "", count.cells[0]) or 0), len(genes), count.line)
    descriptions = [cell for row in described for cell in row.cells if cell]
    notes = {"sample_description": annotation(descriptions)} if len(descriptions) == len(measured) else {}
    return labelled_table(values, genes, frame(list(measured.values()), notes))


FORMAT = Format("a RES file", lambda source: source.ends_in(".res") or source.opens_with(_OPENING), _read, ["decimal"])
