"""Result cubes as flat NetCDF-4 files, with all that NetCDF cannot say kept in attributes."""

import json
import os
import re
import unicodedata
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.results.atomic import replacing
from pcabga.results.cube import FORMAT

_RESTORE = "pcabga_restore"  # JSON: what `load` needs to undo the writer's changes


def save(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a result as NetCDF-4. If the write fails, an earlier file of that name is left whole."""
    if not isinstance(result, xr.Dataset) or "pcabga_format" not in result.attrs:
        raise InputError("Only a result of pcabga can be saved this way. For other data, use to_netcdf.")
    plain = to_plain(result)
    with replacing(path) as partial:
        try:
            plain.to_netcdf(partial, engine="netcdf4")
        except RuntimeError as error:  # how the NetCDF library reports a failed write
            raise OSError(f"{error}; the disk may be full") from error


def load(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a saved result into memory, as it was when it was saved."""
    if not Path(path).expanduser().is_file():
        raise InputError(f"{path} does not exist, or is not a file.")
    try:
        stored = xr.load_dataset(path, engine="netcdf4")
    except (OSError, RuntimeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or is not a NetCDF file. Pass a result written with -o.") from error
    if "pcabga_format" not in stored.attrs:
        raise InputError(f"{path} is not a pcabga result. Pass a file written with -o or pcabga.save.")
    if stored.attrs["pcabga_format"] > FORMAT:
        raise InputError(
            f"{path} has format {stored.attrs['pcabga_format']}, from pcabga {stored.attrs.get('pcabga_version')}. "
            f"This version reads up to format {FORMAT}: upgrade pcabga."
        )
    return from_plain(stored)


def to_plain(result: xr.Dataset) -> xr.Dataset:
    names = _legal_names(list(result.variables))
    variables = {names[name]: _encoded(v, name, names[name]) for name, v in result.variables.items()}
    plain = xr.Dataset(variables, attrs=_plain_attributes(result.attrs, {}))
    return plain.set_coords([names[name] for name in result.coords])


def from_plain(stored: xr.Dataset) -> xr.Dataset:
    decoded = {name: _decoded(variable, name) for name, variable in stored.variables.items()}
    result = xr.Dataset(dict(decoded.values()), attrs=_restored_attributes(stored.attrs)[0])
    return result.set_coords([decoded[name][0] for name in stored.coords])


def _legal_names(names: list[Hashable]) -> dict[Hashable, str]:
    """No slash or control character, as NetCDF demands, and no space, which separates coordinates."""
    legal: dict[Hashable, str] = {}
    for name in names:
        text = re.sub(r"^\W|[/\s\x00-\x1f\x7f]", "_", unicodedata.normalize("NFC", str(name)))
        text = text.encode()[:200].decode(errors="ignore")
        while text != name and (text in names or text in legal.values()):
            text += "_"
        legal[name] = text
    return legal


def _encoded(variable: xr.Variable, name: Hashable, legal_name: str) -> xr.Variable:
    """A new variable, so that no encoding inherited from a loaded file can cut its text short."""
    restore: dict[str, Any] = {} if name == legal_name else {"name": name}
    values = variable.data
    if isinstance(values.dtype, pd.api.extensions.ExtensionDtype) or values.dtype.kind in "OT":
        column = pd.Series(values if variable.ndim == 1 else values.ravel(), dtype=values.dtype)
        values = _plain_values(column, restore).reshape(variable.shape)
    elif values.dtype.kind in "Mm":
        restore["unit"] = str(values.dtype)
    return xr.Variable(variable.dims, values, _plain_attributes(variable.attrs, restore))


def _plain_values(column: "pd.Series[Any]", restore: dict[str, Any]) -> Any:
    """Numbers with NaN for missing, or text with a marker for missing that no real value equals."""
    missing = column.isna().to_numpy()
    kind = pd.api.types.infer_dtype(column.astype(object)[~missing])
    numeric = kind in ("integer", "floating", "mixed-integer-float", "boolean")
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = column.dtype.categories
        restore["categories"] = (categories if numeric else categories.astype(str)).tolist()
        restore["ordered"] = bool(column.dtype.ordered)
    elif numeric:
        restore["dtype"] = str(column.dtype)
    if numeric:
        restore["boolean"] = kind == "boolean"
        return np.array([np.nan if gap else value for value, gap in zip(column, missing, strict=True)])
    text = np.asarray(column.astype(object).astype(str), dtype=object)
    if missing.any():
        restore["missing"] = ""
        while (text[~missing] == restore["missing"]).any():
            restore["missing"] += "<NA>"
        text = np.where(missing, restore["missing"], text)
    return text if len(text) else text.astype(str)


def _decoded(variable: xr.Variable, name: Hashable) -> tuple[Hashable, xr.Variable]:
    attributes, restore = _restored_attributes(variable.attrs)
    values: Any = variable.values.astype(restore["unit"]) if "unit" in restore else variable.values
    if "missing" in restore:
        values = np.where(values == restore["missing"], np.nan, values.astype(object))
    if restore.get("boolean"):
        values = np.where(pd.isna(values), np.nan, values.astype(bool).astype(object))
    if "categories" in restore:
        values = pd.Categorical(values, restore["categories"], restore["ordered"])
    elif "dtype" in restore:
        values = values.astype(object) if restore["dtype"] == "object" else pd.array(values, restore["dtype"])
    return restore.get("name", name), xr.Variable(variable.dims, values, attributes)


def _plain_attributes(attributes: Mapping[Any, Any], restore: dict[str, Any]) -> dict[Any, Any]:
    awkward = {key: value for key, value in attributes.items() if isinstance(value, bool | np.bool_ | dict | None)}
    plain = {key: value for key, value in attributes.items() if key not in awkward}
    if awkward:
        restore = {**restore, "attributes": awkward}
    if restore:
        plain[_RESTORE] = json.dumps(restore, default=lambda value: np.asarray(value).tolist())
    return plain


def _restored_attributes(attributes: Mapping[Any, Any]) -> tuple[dict[Any, Any], dict[str, Any]]:
    plain = dict(attributes)
    restore = json.loads(plain.pop(_RESTORE, "{}"))
    return plain | restore.get("attributes", {}), restore
