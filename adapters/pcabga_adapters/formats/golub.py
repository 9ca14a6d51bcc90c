"""The layouts in which Golub's leukaemia study was published."""

import re

import xarray as xr

from pcabga_adapters.labelled import frame
from pcabga_adapters.layout.matrix import sorted_out
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import share_of_numbers, titled

SHEET_TITLE = b"LEUKEMIA SAMPLES INFORMATION"

_ID = "gene accession number"
_CALL = re.compile(r"(?i)call[._\d]*")  # pandas and R number the titles that repeat
_SAMPLE = re.compile(r"(?m)^(\d+)\s+(ALL|AML)\s+(BM|PB)\s")


def sheet_rows(text: bytes) -> list[list[str]]:
    """The patients' diagnoses, which the Broad Institute gives as free text."""
    return [["sample", "group", "tissue"], *map(list, _SAMPLE.findall(text.decode()))]


def _recognises(source: Source) -> bool:
    titles = source.header.titles
    return _ID in map(str.lower, titles) and any(map(_CALL.fullmatch, titles))


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    """Read each titled column of numbers as a patient. The Broad's file has a stray title, with nothing below it."""
    titles, cells = source.header.titles, source.header.columns
    ids = [title.lower() for title in titles].index(_ID)
    calls = {i for i, title in enumerate(titles) if _CALL.fullmatch(title)}
    others = [i for i, title in enumerate(titles) if title and i not in {ids, *calls} and any(cells[i])]
    notes = titled(titles, (i for i in others if share_of_numbers(cells[i]) < 0.2))
    measured = {i: titles[i] for i in others if i not in notes}
    layout = Layout(len(titles), ids, measured, notes, max(ids, *calls, *measured) + 1)
    values, genes, _ = read_body(source.grid, source.header.row.end, layout, options.decimal)
    return sorted_out(source.name, values, genes, frame(list(measured.values())), options)


FORMAT = Format("one of Golub's tables", _recognises, _read, ["decimal"])
