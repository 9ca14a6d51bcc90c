"""Result cubes: where labels go onto the kernels' plain arrays."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.indexes import Index, PandasIndex

from pcabga.data.errors import InputError, listing
from pcabga.data.types import Ints, Labels
from pcabga.version import __version__

FORMAT = 2

type Entries = dict[str, tuple[str, Any, str]]
"""For each variable: its dimensions, separated by spaces; its values; and its long name."""

_PREFIX = {"sample": "obs_", "gene": "var_"}


def assemble(command: str, entries: Entries, data: xr.DataArray | None, parameters: Mapping[str, Any]) -> xr.Dataset:
    """One flat Dataset: the entries, the data's ids and annotations, and a record of how it was made."""
    variables, coords = _variables(entries)
    labels = {} if data is None else _labels(data, "gene") | _labels(data, "sample")
    cube = xr.Dataset(variables, _coordinates(labels | coords))
    cube.attrs = {
        "pcabga_format": FORMAT,
        "pcabga_version": __version__,
        "command": command,
        "parameters": json.dumps(dict(parameters), default=lambda value: np.asarray(value).tolist()),
        "inputs": "[]",
    }
    if data is not None and "layer" in data.attrs:
        cube.attrs["layer"] = data.attrs["layer"]
    return cube


def extended(cube: xr.Dataset, entries: Entries, new_samples: xr.DataArray | None = None) -> xr.Dataset:
    """The cube with more entries, and with the ids and annotations of new samples as ``test_sample``."""
    variables, coords = _variables(entries)
    labels = {} if new_samples is None else _labels(new_samples, "sample", "test_")
    return cube.assign_coords(_coordinates(labels | coords)).assign(variables)


def _variables(entries: Entries) -> tuple[dict[str, Any], Entries]:
    """Data and coordinates. An entry that is named after its one dimension is that dimension's coordinate."""
    variables, coords = {}, {}
    for name, (dims, values, long_name) in entries.items():
        if dims == name:
            coords[name] = (name, values, long_name)
        else:
            variables[name] = (dims.split(), np.asarray(values), {"long_name": long_name})
    return variables, coords


def _labels(data: xr.DataArray, dim: str, prefix: str = "") -> Entries:
    labels = {}
    for key, coordinate in data.coords.variables.items():
        if key == dim:
            labels[prefix + dim] = (prefix + dim, data.get_index(dim), f"{dim} id")
        elif coordinate.dims == (dim,):
            labels[f"{prefix}{_PREFIX[dim]}{key}"] = (prefix + dim, coordinate, f"{dim} annotation {key}")
    return labels


def _coordinates(entries: Entries) -> xr.Coordinates:
    """With their indexes ready made, which spares xarray a look at every id."""
    variables: dict[Hashable, Any] = {}
    indexes: dict[Any, Index] = {}
    for name, (dim, values, long_name) in entries.items():
        if name != dim:
            variables[name] = annotation = values.to_base_variable()  # a copy, but not of the values
            annotation.dims, annotation.attrs, annotation.encoding = (dim,), {"long_name": long_name}, {}
            continue
        ids = values if isinstance(values, pd.Index) else np.asarray(values)
        dtype = np.dtype(object) if ids.dtype.kind in "UO" else ids.dtype  # so that a longer id is never cut short
        indexes[name] = PandasIndex(pd.Index(ids, dtype=dtype, name=name), name, dtype)
        variables |= indexes[name].create_variables()
        variables[name].attrs["long_name"] = long_name
    return xr.Coordinates(variables, indexes)


def parameters_of(result: xr.Dataset) -> dict[str, Any]:
    parameters: dict[str, Any] = json.loads(result.attrs["parameters"])
    return parameters


def require_variables(result: Any, names: list[str], source: str) -> None:
    """Refuse a result of the wrong kind. ``source`` says what makes the right kind."""
    if not isinstance(result, xr.Dataset):
        raise InputError(f"Expected the result of {source}, not a {type(result).__name__}.")
    if absent := [name for name in names if name not in result.variables]:
        raise InputError(f"This result has no {listing(absent)}. Pass the result of {source}.")


def on_all_genes(values: Labels, genes: Ints, n_genes: int, fill: Any = 0) -> Labels:
    """Values of the analysed genes, spread along their first axis over all genes of the input."""
    if len(genes) == n_genes:
        return values
    spread = np.full((n_genes, *values.shape[1:]), fill, dtype=values.dtype)
    spread[genes] = values
    return spread
