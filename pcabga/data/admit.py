"""Input of any kind as the one kind of DataArray that the analyses take."""

import os
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import with_unique_ids
from pcabga.data.labels import Annotation, Keep, kept_samples
from pcabga.data.matrices import is_sparse
from pcabga.data.notices import notice
from pcabga.data.plugins import plugins
from pcabga.data.replicates import replicate_means, stack_replicates
from pcabga.data.sparse import SparseValues
from pcabga.data.table import Table
from pcabga.data.types import Mask

_DIMS = ("sample", "gene", "replicate")


def admit(
    data: Any, *, keep: Keep | None = None, replicates: str | None = None, naming: Annotation | None = None
) -> xr.DataArray:
    """The input as a numeric DataArray of (sample, gene[, replicate]) with unique ids.

    Anything but a DataArray is offered to the ``pcabga.converters`` entry points. ``naming`` is the analysis's
    groups, which may name a row or a column of a file that has yet to be read.
    """
    array = data if isinstance(data, xr.DataArray) else _converted(data, naming)
    for given_in_reading in array.attrs.get("notices", "").splitlines():
        notice(given_in_reading, aloud=False)
    if not {"sample", "gene"} <= set(array.dims) <= set(_DIMS):
        raise InputError(
            f"The data has the dimensions {listing(array.dims)}, but needs gene and sample, and may have "
            "replicate. Rename them with DataArray.rename."
        )
    if array.dtype.kind not in "biuf":
        raise InputError(f"The data holds {array.dtype} values, not numbers. Convert it with astype(float).")
    if array.size == 0:
        raise InputError(f"The data is empty: {array.sizes['gene']} genes x {array.sizes['sample']} samples.")
    if unlabelled := [dim for dim in array.dims if dim not in array.xindexes]:
        array = array.assign_coords({dim: np.arange(array.sizes[dim]) for dim in unlabelled})
    if any(isinstance(array.get_index(dim), pd.MultiIndex) for dim in array.dims):
        raise InputError("Genes and samples need one id each, not a MultiIndex. Undo it with DataArray.reset_index.")
    if chunked := {name: values.compute() for name, values in array.coords.variables.items() if values.chunks}:
        array = array.assign_coords(chunked)
    order = tuple(dim for dim in _DIMS if dim in array.dims)
    array = with_unique_ids(array if array.dims == order else array.transpose(*order))
    if has_sparse_blocks(array.data):
        array = array.copy(deep=False, data=SparseValues(array.data))
    array = only_samples(array, kept_samples(array, keep))
    return array if replicates is None else stack_replicates(array, replicates)


def has_sparse_blocks(values: Any) -> bool:
    if not hasattr(values, "dask"):
        return False
    from dask.array.utils import meta_from_array

    return is_sparse(meta_from_array(values))


def only_samples(data: xr.DataArray, kept: Mask) -> xr.DataArray:
    return data if kept.all() else data.isel(sample=np.flatnonzero(kept))


def table_of(data: xr.DataArray) -> Table:
    """The admitted data's values, with replicates averaged."""
    values = replicate_means(data) if "replicate" in data.dims else data.data
    if isinstance(values, SparseValues):
        return Table.of(values.by_rows())
    return Table.of(values if hasattr(values, "dask") else np.asarray(values))


def _converted(data: Any, naming: Annotation | None) -> xr.DataArray:
    converters = plugins("pcabga.converters")
    is_path = isinstance(data, str | os.PathLike)
    for array in [converters["path"].load()(data, naming)] if is_path else (c.load()(data) for c in converters):
        if isinstance(array, xr.DataArray):
            return array
    raise InputError(
        f"A {type(data).__name__} does not say which way its genes and samples run. Pass an AnnData, a file, "
        'or xarray.DataArray(values, dims=("gene", "sample")).'
    )
