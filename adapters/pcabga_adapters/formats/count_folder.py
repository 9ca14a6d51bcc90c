"""A folder of per-sample htseq or salmon files, as one table."""

import re
from pathlib import Path

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.notices import notice, progress
from pcabga_adapters.formats.table import read_table
from pcabga_adapters.labelled import frame, labelled_table, require_size
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.cells import looks_numeric
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.source import read_text

_ENDINGS = re.compile(r"(?i)([._-](htseq|counts?|quant))*(\.(txt|tsv|csv|tab|out|sf|htseq|counts?))(\.gz)?$")
_ABOUT_THE_STUDY = re.compile(r"(?i)readme|sample_?(sheet|info|table|s\b)|metadata|coldata|design")


def sample_name(path: Path) -> str:
    """salmon names every file quant.sf, and the folder after the sample."""
    return path.absolute().parent.name if path.name.startswith("quant.sf") else _ENDINGS.sub("", path.name)


def read_count_folder(folder: Path, options: ReadOptions) -> xr.DataArray:
    found = sorted([*folder.glob("*"), *folder.glob("*/quant.sf*")])
    files = [path for path in found if path.is_file() and _ENDINGS.search(path.name) and not path.name.startswith(".")]
    tables: dict[Path, xr.DataArray] = {}
    for path in progress(files, "Reading"):
        grid = Grid(str(path.relative_to(folder)), read_text(path))
        if _ABOUT_THE_STUDY.match(path.name) or not any(looks_numeric(row.cells[-1]) for row in grid.head):
            notice(f"Skipped {grid.name} in {folder.name}: it is not a file of counts.")
            continue
        tables[path] = read_table(grid, options, sample_name(path))
        if tables[path].sizes["sample"] != 1:
            raise InputError(
                f"{path} holds several samples. A folder is read as one file for each: pass this file itself."
            )
        require_size(tables[path].sizes["gene"], len(files), folder.name)
    if not tables:
        raise InputError(f"{folder} holds no htseq or salmon count files, and is not a zarr store. Pass a file.")

    first, genes = next((path, table.indexes["gene"]) for path, table in tables.items())
    values = np.empty((len(tables), len(genes)))
    for row, (path, table) in zip(values, tables.items(), strict=True):
        if len(odd := genes.symmetric_difference(table.indexes["gene"])):
            raise InputError(
                f"{path} and {first} do not list the same genes ({listing(odd)}). One may be cut short, or "
                "counted against another annotation."
            )
        row[:] = table.values[positions(genes, table.indexes["gene"]), 0]
    return labelled_table(values.T, frame(genes), frame([sample_name(path) for path in tables]))
