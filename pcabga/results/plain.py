"""A result as plain numbers and text, with all that NetCDF and h5ad cannot say kept in attributes."""

import json
import re
import unicodedata
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.types import AnyVariable

_RESTORE = "pcabga_restore"  # JSON: what `from_plain` needs to undo the changes


def to_plain(result: xr.Dataset) -> xr.Dataset:
    names = _legal_names(list(dict.fromkeys([*result.variables, *result.dims])))
    variables = {names[name]: _encoded(v, name, names) for name, v in result.variables.items()}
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


def _encoded(variable: AnyVariable, name: Hashable, legal: Mapping[Hashable, str]) -> AnyVariable:
    """A new variable, so that no encoding inherited from a loaded file can cut its text short."""
    restore: dict[str, Any] = {} if name == legal[name] else {"name": name}
    if (dims := tuple(legal[dim] for dim in variable.dims)) != variable.dims:
        restore["dims"] = variable.dims
    values = variable.data
    if isinstance(values.dtype, pd.api.extensions.ExtensionDtype) or values.dtype.kind in "OT":
        column = pd.Series(values if variable.ndim == 1 else values.ravel(), dtype=values.dtype)
        values = _plain_values(column, restore).reshape(variable.shape)
    elif values.dtype.kind in "Mm":
        restore["unit"] = str(values.dtype)
    elif values.dtype == np.float16:
        values, restore["unit"] = values.astype(np.float32), "float16"
    return xr.Variable(dims, values, _plain_attributes(variable.attrs, restore))


def _plain_values(column: pd.Series[Any], restore: dict[str, Any]) -> Any:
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
        return np.array(np.where(missing, np.nan, column.to_numpy(dtype=object)).tolist())
    text = np.asarray(column.astype(object).astype(str), dtype=object)
    if missing.any():
        restore["missing"] = ""
        while (text[~missing] == restore["missing"]).any():
            restore["missing"] += "<NA>"
        text = np.where(missing, restore["missing"], text)
    return text if len(text) else text.astype(str)


def _decoded(variable: AnyVariable, name: Hashable) -> tuple[Hashable, AnyVariable]:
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
    return restore.get("name", name), xr.Variable(restore.get("dims", variable.dims), values, attributes)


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
