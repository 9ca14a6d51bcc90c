"""An analysis' call, narrowed to some of the samples that it was made for."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from pcabga.data.labels import annotation_names, factor
from pcabga.data.types import Ints


def restricted(data: xr.DataArray, options: Mapping[str, Any], rows: Ints) -> tuple[xr.DataArray, dict[str, Any]]:
    """Groups, subjects and blocks that were given as values, and not by name, lose the same samples."""
    narrowed = dict(options)
    if len(rows) == data.sizes["sample"]:
        return data, narrowed
    for role in ("groups", "subject", "block", "hold_out"):
        given = options.get(role)
        if given is not None and given is not False and not annotation_names(data, given):
            narrowed[role] = factor(data, given, f"`{role}`").values[rows]
    return data.isel(sample=rows), narrowed
