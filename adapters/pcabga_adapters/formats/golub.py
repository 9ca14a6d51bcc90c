"""The layouts in which Golub's leukaemia study was published."""

import re

import xarray as xr

from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import titled

SHEET_TITLE = b"LEUKEMIA SAMPLES INFORMATION"

_ID = "gene accession number"
_SAMPLE = re.compile(r"(?m)^(\d+)\s+(ALL|AML)\s+(BM|PB)\s")


def sheet_rows(text: bytes) -> list[list[str]]:
    """The patients' diagnoses, which the Broad Institute gives as free text."""
    return [["sample", "group", "tissue"], *map(list, _SAMPLE.findall(text.decode()))]


def _recognises(source: Source) -> bool:
    return {_ID, "call"} <= {title.lower() for title in source.header.titles}


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    """Each patient's values stand before their calls. The Broad's file also has a stray title at the end."""
    titles = source.header.titles
    lowered = [title.lower() for title in titles]
    ids, measured = (
        lowered.index(_ID),
        {i - 1: titles[i - 1] for i, title in enumerate(lowered) if i and title == "call"},
    )
    notes = titled(titles, (i for i in range(min(measured, default=0)) if i != ids))
    layout = Layout(len(titles), ids, measured, notes, max(measured, default=0) + 2)
    values, genes, _ = read_body(source.grid, source.header.row.end, layout, options.decimal)
    return labelled_table(values, genes, frame(list(measured.values())))


FORMAT = Format("one of Golub's tables", _recognises, _read, ["decimal"])
