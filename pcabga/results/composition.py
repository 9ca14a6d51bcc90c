"""Reading a composition, whether it has one contrast or several."""

import numpy as np
import xarray as xr

from pcabga.data.types import Floats
from pcabga.results.schema.significance import CellCounts, TypeChanges


def type_changes(result: xr.Dataset) -> TypeChanges:
    if "contrast" not in result.dims:
        result = result[["effect", "low", "high", "p_value", "q_value"]].expand_dims("contrast")
    return TypeChanges.of(result)


def type_shares(result: xr.Dataset) -> Floats:
    """Return samples x types: the share of each sample's cells."""
    counts = CellCounts.of(result).n_cells
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
