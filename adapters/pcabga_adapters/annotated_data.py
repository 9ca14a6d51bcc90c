"""AnnData objects to DataArrays and back. Nothing is copied, and nothing sparse is made dense."""

from collections.abc import Collection
from typing import Any

import anndata
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from pcabga.data.admit import admit, has_sparse_blocks
from pcabga.data.errors import InputError, listing
from pcabga.data.sparse import SparseValues
from pcabga_adapters.labelled import labelled_table
from pcabga_adapters.streaming import streamed


def from_anndata(adata: anndata.AnnData, *, layer: str | None = None, raw: bool = False) -> xr.DataArray:
    """``.X``, a layer or ``.raw`` as a DataArray of (gene, sample), with ``obs`` and ``var`` as coordinates."""
    layers = [name for name in adata.layers if name is not None]
    has_x = adata.isbacked or adata.X is not None
    key = choose_slot(layer, raw, layers, has_raw=adata.raw is not None, has_x=has_x, name="The AnnData")
    holder: Any = adata.raw if key == "raw/X" else adata
    matrix = adata.layers[layer] if key.startswith("layers/") else holder.X
    return as_data_array(matrix, _in_memory(holder.var), _in_memory(adata.obs), key)


def choose_slot(layer: str | None, raw: bool, layers: Collection[str], *, has_raw: bool, has_x: bool, name: str) -> str:
    """The matrix's place in an h5ad file. A layer that is called X or raw is only ever meant by ``layer``."""
    if raw and layer is not None:
        raise InputError("Choose either `raw` or `layer`, not both.")
    if layer in layers:
        return f"layers/{layer}"
    slots = dict([("X", "X")] * has_x + [("raw", "raw/X")] * has_raw)
    if (slot := "raw" if raw else layer or "X") not in slots:
        known = listing([*slots, *layers], 20)
        held = f"It has: {known}. Choose one with `layer`." if known else "It holds no values at all."
        raise InputError(f"{name} has no {slot if slot in ('X', 'raw') else f'layer {slot!r}'}. {held}")
    return slots[slot]


def as_data_array(matrix: Any, var: pd.DataFrame, obs: pd.DataFrame, key: str) -> xr.DataArray:
    if isinstance(matrix, anndata.abc.CSRDataset | anndata.abc.CSCDataset):
        matrix = streamed(matrix.group)
    elif type(matrix).__module__.startswith(("h5py", "zarr")):
        matrix = streamed(matrix)
    if sparse.issparse(matrix):
        values: Any = SparseValues(sparse.csr_array(matrix), transposed=True)
    elif hasattr(matrix, "dask"):
        values = SparseValues(matrix, transposed=True) if has_sparse_blocks(matrix) else matrix.T
    else:
        values = np.asarray(matrix).T
    return labelled_table(values, var, obs, layer="raw" if key == "raw/X" else key.removeprefix("layers/"))


def to_anndata(data: Any) -> anndata.AnnData:
    """A DataArray as an AnnData of samples x genes, with its coordinates as ``obs`` and ``var``."""
    array = admit(data)
    if "replicate" in array.dims:
        raise InputError("An AnnData has no replicate dimension. Average it first: data.mean('replicate').")
    values = array.data
    matrix = values.by_rows() if isinstance(values, SparseValues) else values
    return anndata.AnnData(matrix, obs=_annotations(array, "sample"), var=_annotations(array, "gene"))


def _annotations(data: xr.DataArray, dim: str) -> pd.DataFrame:
    coords = {key: c for key, c in data.coords.variables.items() if c.dims == (dim,) and key != dim}
    columns = {c.attrs.get("column", key): c.data for key, c in coords.items()}
    return pd.DataFrame(columns, index=data.indexes[dim].astype(str).rename(None))


def _in_memory(annotations: Any) -> pd.DataFrame:
    table: pd.DataFrame = annotations if isinstance(annotations, pd.DataFrame) else annotations.to_memory()
    return table
