"""Sample annotations from a file: a CLS file by position, or a sheet joined on sample id."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.ids import aligned_to_samples
from pcabga.results.spreadsheet import unguarded
from pcabga_adapters.formats.cls import is_cls, read_cls
from pcabga_adapters.labelled import frame
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import titled
from pcabga_adapters.text.cells import annotation, texts
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import find_header
from pcabga_adapters.text.source import read_text

BROAD_TITLE = b"LEUKEMIA SAMPLES INFORMATION"
_BROAD_SAMPLE = re.compile(r"(?m)^(\d+)\s+(ALL|AML)\s+(BM|PB)\s")


def read_samples(
    source: str | os.PathLike[str] | pd.DataFrame, data: xr.DataArray, options: ReadOptions, data_name: str
) -> pd.DataFrame:
    """One row for each of the data's samples, in their order."""
    if isinstance(source, pd.DataFrame):
        return aligned_to_samples(source, data, "the sample sheet")
    path = Path(source).expanduser()
    ids = {str(sample) for sample in data.indexes["sample"]}
    text = read_text(path, ids=ids)
    if not is_cls(path, text):
        return aligned_to_samples(read_sheet(path.name, text, ids), data, path.name)
    labels = read_cls(path.name, text, options.cls_order)
    if len(labels) != data.sizes["sample"]:
        raise InputError(
            f"{path.name} lists {len(labels)} samples, but {data_name} has {data.sizes['sample']}. "
            "Pass the CLS file that belongs to this table."
        )
    return labels.set_axis(data.indexes["sample"])


def read_sheet(name: str, text: bytes, samples: set[str]) -> pd.DataFrame:
    """A table of annotations, indexed by the column that holds the most of the given sample ids."""
    if text.startswith(BROAD_TITLE):
        rows = np.array(_BROAD_SAMPLE.findall(text.decode()), dtype=object).reshape(-1, 3)
        return frame(rows[:, 0], {"group": rows[:, 1], "tissue": rows[:, 2]})
    grid = Grid(name, text)
    header, titles, below = find_header(grid)
    width = len(titles)
    if len(titles) < 2:
        raise InputError(f"{name} has one column. A sample sheet needs a column of sample ids, and one of labels.")
    has_header = samples.isdisjoint(titles) or any(
        cell in row.cells for row in below for cell in samples.intersection(titles)
    )
    parsed = grid.columns(header.end if has_header else header.start, width, range(width), least=1)
    columns = [[unguarded(cell) for cell in texts(column, grid)] for column in parsed]
    key = max(range(width), key=lambda i: (len(samples.intersection(columns[i])), -i))
    others = [i for i in range(width) if i != key and (any(columns[i]) or titles[i])]
    names = titled([unguarded(title) for title in titles] if has_header else [], others)
    if not has_header and len(others) == 1:
        names = {others[0]: "group"}
    listed = [row for row, sample in enumerate(columns[key]) if sample]
    notes = {title: annotation([columns[i][row] for row in listed]) for i, title in names.items()}
    return frame([columns[key][row] for row in listed], notes)
