"""Several tables of the same samples, as a dict by name or a MuData."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import pandas as pd
import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import sample_annotations

is_one_of_several = ContextVar("is_one_of_several", default=False)

_UNSET = {"values": "auto", "log2": False, "counts": False}


def as_tables(data: Any) -> dict[str, xr.DataArray] | None:
    """Admit each table, with the sample annotations of all. Return None for one table by itself."""
    is_mudata = isinstance(getattr(data, "mod", None), Mapping)
    if not is_mudata and (not isinstance(data, Mapping) or isinstance(data, xr.Dataset)):
        return None
    if not (given := data.mod if is_mudata else data):
        raise InputError("There is no table in this dict. Give each table by its name.")
    tables = {str(name): in_table(name, admit, table) for name, table in given.items()}
    sheets = {name: sheet_of(table) for name, table in tables.items()}
    if is_mudata:
        sheets["the MuData"] = data.obs.drop(columns=[title for title in data.obs if title.partition(":")[0] in given])
    sheet = (
        pd.concat([sheet.astype(object).replace("", None) for sheet in sheets.values()])
        .groupby(level=0, sort=False)
        .first()
    )
    return {name: _with_annotations(table, sheet) for name, table in tables.items()}


def in_table[**P, R](name: object, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a function for one table of several, and name that table in any refusal."""
    try:
        with is_one_of_several.set(True):
            return function(*args, **kwargs)
    except InputError as error:
        raise InputError(f"In the {name} table: {error}") from None


def options_by_table(tables: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Give each table the options, of which any that is a dict by table has a value for each."""
    own: dict[str, dict[str, Any]] = {name: dict(options) for name in tables}
    for option, value in options.items():
        by_table = as_tables(value) if option == "test" else value
        if option == "test" and value is not None and by_table is None:
            raise InputError(f"`test` must have its tables by name too: {listing(tables)}.")
        if isinstance(by_table, Mapping) and by_table and (by_table.keys() <= tables.keys() or option == "test"):
            for name in tables:
                own[name][option] = by_table.get(name, _UNSET.get(option))
    return own


def sheet_of(table: xr.DataArray) -> pd.DataFrame:
    return pd.DataFrame({name: table[name].data for name in sample_annotations(table)}, table.indexes["sample"])


def _with_annotations(table: xr.DataArray, sheet: pd.DataFrame) -> xr.DataArray:
    """Add what only other tables say of the samples. A table's own annotations stand, to be checked against theirs."""
    rows = sheet.reindex(table.indexes["sample"]).infer_objects()
    return table.assign_coords(
        {title: ("sample", rows[title].to_numpy()) for title in rows if title not in table.coords}
    )
