"""Plain tables: CSV, TSV and spreadsheets. Any text that no other format has claimed is one."""

import re

import xarray as xr

from pcabga_adapters.formats.cls import is_cls
from pcabga_adapters.formats.golub import SHEET_TITLE
from pcabga_adapters.labelled import NotATable
from pcabga_adapters.layout.columns import OPTIONS, read_columns
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source

# Spectronaut's word for a protein that it did not measure, for which it also writes zero.
_FILTERED_VALUE = re.compile(rb'\d"?[\t,;]"?Filtered"?[\t,;]"?\d')


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    if is_cls(source) or source.grid.text.startswith(SHEET_TITLE) or source.ends_in(".gmt", ".gmx", ".chip"):
        raise NotATable(
            f"{source.name} annotates an expression table, and is not one. Pass it as `groups`, `samples`, "
            "`gene_sets` or `chip`."
        )
    data = read_columns(source.grid, source.header, options)
    if b"Filtered" in source.grid.text and _FILTERED_VALUE.search(source.grid.text) and data.isnull().any():
        return data.where(data != 0).assign_attrs(data.attrs, values="intensity")
    return data


FORMAT = Format("a plain table", lambda _: True, _read, OPTIONS)
