"""GCTX: the Connectivity Map's GCT in HDF5."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from pcabga_adapters.formats.gct import NO_ANNOTATION
from pcabga_adapters.labelled import frame, labelled_table, require_size
from pcabga_adapters.text.cells import annotation

MATRIX = "0/DATA/0/matrix"


def read_gctx(file: h5py.File, path: Path) -> xr.DataArray:
    n_samples, n_genes = file[MATRIX].shape
    require_size(n_genes, n_samples, path.name)
    return labelled_table(file[MATRIX][()].T, _annotations(file["0/META/ROW"]), _annotations(file["0/META/COL"]))


def _annotations(group: h5py.Group) -> pd.DataFrame:
    columns = {name: [cell.strip() for cell in _as_text(dataset)] for name, dataset in group.items()}
    return frame(columns.pop("id"), {name: annotation(cells, NO_ANNOTATION) for name, cells in columns.items()})


def _as_text(dataset: h5py.Dataset) -> list[str]:
    is_text = h5py.check_string_dtype(dataset.dtype) is not None
    return list(dataset.asstr("utf-8")[()] if is_text else np.asarray(dataset).astype(str).tolist())
