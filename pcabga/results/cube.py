"""Result cubes: where labels go onto the kernels' plain arrays."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from xarray.indexes import Index, PandasIndex

from pcabga.data.errors import InputError, listing
from pcabga.data.types import Ints, Labels
from pcabga.results.variables import Stored, Variables, coordinate
from pcabga.version import __version__

FORMAT = 3

type Contents = Iterable[Variables | Stored | None]
"""What goes into a cube, in order: the answers first, and what only `predict` needs last."""

_PREFIX = {"sample": "obs_", "gene": "var_"}


def assemble(command: str, contents: Contents, data: xr.DataArray | None, parameters: Mapping[str, Any]) -> xr.Dataset:
    """Make one flat Dataset of the variables, the data's ids and annotations, and a record of how it was made."""
    labels = {} if data is None else labels_of(data, "gene") | labels_of(data, "sample")
    cube = _dataset(merged(contents), labels)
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


def extended(cube: xr.Dataset, contents: Contents, new_samples: xr.DataArray | None = None) -> xr.Dataset:
    """Put more answers at the head of a cube, with the ids and annotations of new samples as ``test_sample``."""
    labels = {} if new_samples is None else labels_of(new_samples, "sample", "test_")
    coords = {str(name): cube.variables[name] for name in cube.coords}
    variables = merged(contents)
    variables |= {str(name): cube.variables[name] for name in cube.data_vars if name not in variables}
    return _dataset(variables, coords | labels).assign_attrs(cube.attrs)


def merged(contents: Contents) -> Stored:
    variables: Stored = {}
    for part in filter(None, contents):
        variables |= part.stored() if isinstance(part, Variables) else part
    return variables


def labels_of(data: xr.DataArray, dim: str, prefix: str = "") -> Stored:
    """Return the data's ids along a dimension, and its annotations there."""
    labels: Stored = {}
    for key, values in data.coords.variables.items():
        if key == dim:
            labels[prefix + dim] = coordinate(prefix + dim, data.get_index(dim), f"{dim} id")
        elif values.dims == (dim,):
            labels[f"{prefix}{_PREFIX[dim]}{key}"] = annotation = values.to_base_variable()  # shares the values
            annotation.dims, annotation.encoding = (prefix + dim,), {}
            annotation.attrs = {"long_name": f"{dim} annotation {key}"}
    return labels


def _dataset(variables: Stored, labels: Stored) -> xr.Dataset:
    """Build a Dataset with its indexes ready made, which spares xarray a look at every id."""
    coords = labels | {name: values for name, values in variables.items() if values.dims == (name,)}
    indexes: dict[Any, Index] = {
        name: PandasIndex(values.to_index(), name, values.dtype)
        for name, values in coords.items()
        if values.dims == (name,)
    }
    data = {name: values for name, values in variables.items() if name not in indexes}
    return xr.Dataset(data, xr.Coordinates(coords, indexes))


def parameters_of(result: xr.Dataset) -> dict[str, Any]:
    parameters: dict[str, Any] = json.loads(result.attrs["parameters"])
    return parameters


def method_of(result: xr.Dataset, topic: str, today: list[str]) -> list[str]:
    """Return the sentences on how something was computed: the result's own, if it was made in another way."""
    recorded: dict[str, list[str]] = json.loads(result.attrs.get("methods", "{}"))
    return recorded.get(topic, today)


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


def without_predictions(model: xr.Dataset) -> xr.Dataset:
    model = model.drop_dims("test_sample", errors="ignore")
    return model.drop_vars([name for name in model.variables if str(name).startswith("test_")])
