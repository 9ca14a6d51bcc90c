"""Result cubes: where labels go onto the kernels' plain arrays."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from pcabga import __version__
from pcabga.core.errors import InputError, listing
from pcabga.core.types import Ints, Labels

FORMAT = 1

Entries: TypeAlias = dict[str, tuple[str, Any, str]]
"""For each variable: its dimensions, separated by spaces; its values; and its long name."""

_PREFIX = {"sample": "obs_", "gene": "var_"}


def assemble(command: str, entries: Entries, data: xr.DataArray, parameters: Mapping[str, Any]) -> xr.Dataset:
    """One flat Dataset: the entries, the data's ids and annotations, and a record of how it was made."""
    variables, coords = _variables(entries)
    cube = xr.Dataset(variables, _labels(data, "gene") | _labels(data, "sample") | coords)
    cube.attrs = {
        "pcabga_format": FORMAT,
        "pcabga_version": __version__,
        "command": command,
        "parameters": json.dumps(dict(parameters), default=lambda value: np.asarray(value).tolist()),
        "inputs": "[]",
    }
    if "layer" in data.attrs:
        cube.attrs["layer"] = data.attrs["layer"]
    return cube


def extended(cube: xr.Dataset, entries: Entries, new_samples: xr.DataArray | None = None) -> xr.Dataset:
    """The cube with more entries, and with the ids and annotations of new samples as ``test_sample``."""
    variables, coords = _variables(entries)
    if new_samples is not None:
        coords |= _labels(new_samples, "sample", "test_")
    return cube.assign_coords(coords).assign(variables)


def _variables(entries: Entries) -> tuple[dict[str, xr.Variable], dict[str, xr.Variable]]:
    """Data and coordinates. An entry that is named after its one dimension is that dimension's coordinate."""
    variables: dict[str, xr.Variable] = {}
    coords: dict[str, xr.Variable] = {}
    for name, (dims, values, long_name) in entries.items():
        variable = xr.Variable(dims.split(), np.asarray(values), {"long_name": long_name}, fastpath=True)
        (coords if dims == name else variables)[name] = variable
    return variables, coords


def _labels(data: xr.DataArray, dim: str, prefix: str = "") -> dict[str, xr.Variable]:
    labels = {}
    for key, coordinate in data.coords.variables.items():
        if coordinate.dims == (dim,):
            label = coordinate.copy(deep=False)
            label.dims, label.encoding = (prefix + dim,), {}
            label.attrs = {"long_name": f"{dim} id" if key == dim else f"{dim} annotation {key}"}
            labels[prefix + (dim if key == dim else f"{_PREFIX[dim]}{key}")] = label
    return labels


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
