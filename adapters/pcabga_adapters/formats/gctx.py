"""GCTX: the Connectivity Map's GCT in HDF5."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga_adapters.formats.gct import NO_ANNOTATION
from pcabga_adapters.labelled import damage_reported, frame, labelled_table, require_size
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.cells import annotation

_MATRIX = "0/DATA/0/matrix"


def _read(source: Source, _: ReadOptions) -> xr.DataArray:
    import h5py

    with damage_reported(source.path, "a GCTX file"), h5py.File(source.path) as file:
        n_samples, n_genes = file[_MATRIX].shape
        require_size(n_genes, n_samples, source.name, file[_MATRIX].dtype.itemsize)
        return labelled_table(file[_MATRIX][()].T, _annotations(file["0/META/ROW"]), _annotations(file["0/META/COL"]))


def _annotations(group: Any) -> pd.DataFrame:
    columns = {name: [cell.strip() for cell in _as_text(dataset)] for name, dataset in group.items()}
    return frame(columns.pop("id"), {name: annotation(cells, NO_ANNOTATION) for name, cells in columns.items()})


def _as_text(dataset: Any) -> list[str]:
    return list(dataset.asstr("utf-8")[()] if dataset.dtype.kind in "OS" else np.asarray(dataset).astype(str).tolist())


FORMAT = Format("a GCTX file", lambda source: source.has_hdf5_entry(_MATRIX), _read)
