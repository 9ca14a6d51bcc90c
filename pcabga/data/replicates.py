"""Repeat measurements of a sample, on the ``replicate`` dimension. NaN pads the ragged ones."""

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, factor, varying_annotations
from pcabga.data.notices import notice
from pcabga.data.sparse import SparseValues
from pcabga.data.types import Floats, Ints


def replicate_means(data: xr.DataArray) -> Floats:
    """Samples x genes; missing only where every replicate is."""
    values = np.asarray(data.values, dtype=np.float64)
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means: Floats = np.where(present, values, 0.0).sum(axis=2) / present.sum(axis=2)
    return means


def flattened(data: xr.DataArray) -> tuple[xr.DataArray, Ints, Ints]:
    """Every replicate as a sample, and which sample and replicate each is. A hole takes the others' mean."""
    values = np.asarray(data.values, dtype=np.float64)
    sample, replicate = np.nonzero(~np.isnan(values).all(axis=1))
    rows = values[sample, :, replicate]
    rows = np.where(np.isnan(rows), replicate_means(data)[sample], rows)
    return xr.DataArray(rows, {"gene": data.indexes["gene"]}, ("sample", "gene")), sample, replicate


def stack_replicates(data: xr.DataArray, name: str) -> xr.DataArray:
    """Make the columns that share a value of the annotation into the replicates of one sample."""
    if "replicate" in data.dims:
        raise InputError("The data already has a replicate dimension. Leave out `replicates`.")
    if isinstance(data.data, SparseValues):
        raise InputError("Replicates need a dense table. For cells, use `subject` or `pcabga.pseudobulk`.")
    owner = factor(data, name, "`replicates`")
    if (owner.codes < 0).any():
        raise InputError(f"{name} is missing for {listing(data.indexes['sample'][owner.codes < 0])}. Fill it in.")
    turn = pd.Series(owner.codes).groupby(owner.codes).cumcount().to_numpy()
    values = np.full((len(owner.levels), data.sizes["gene"], turn.max() + 1), np.nan)
    values[owner.codes, :, turn] = data.values

    first = np.unique(owner.codes, return_index=True)[1]
    varying = varying_annotations(data, owner.codes)
    if varying:
        notice(f"Annotations that differ between the replicates of a sample were left out: {listing(varying)}.")
    coords = data.drop_vars(varying).isel(sample=first).assign_coords(sample=owner.levels).coords
    stacked = xr.DataArray(values, dims=("sample", "gene", "replicate"), coords=coords, attrs=data.attrs)
    return stacked.assign_coords(replicate=np.arange(1, values.shape[2] + 1))


def of_owners(known: Factor, data: xr.DataArray, name: str, role: str) -> Factor:
    """A factor of the columns, as one of the samples that ``stack_replicates`` makes of them."""
    owner = factor(data, name, "`replicates`")
    first = np.unique(owner.codes, return_index=True)[1]
    if (differs := known.codes != known.codes[first][owner.codes]).any():
        raise InputError(
            f"The replicates of {listing(np.unique(owner.values[differs]))} differ in {role}, so they are not "
            "repeat measurements of one sample. For several samples of a patient, use `subject` or `block`."
        )
    return known.subset(first)
