"""Several tables' results in one flat cube, where a table's variables and dimensions have its name as a prefix."""

import json
from collections.abc import Mapping

import xarray as xr

from pcabga.data.errors import InputError, listing


def nested(whole: xr.Dataset, results: Mapping[str, xr.Dataset]) -> xr.Dataset:
    record = {}
    for name, result in results.items():
        own = [str(key) for key in dict.fromkeys([*result.variables, *result.dims])]
        renamed = {key: f"{name}_{key}" for key in own}
        if clashes := sorted(set(renamed.values()) & {*map(str, whole.variables)}):
            raise InputError(f"A table called {name!r} would give two variables the name {clashes[0]}. Rename it.")
        whole = whole.merge(result.rename(renamed).drop_attrs(deep=False), compat="override", join="exact")
        record[name] = {"names": own, "attrs": result.attrs}
    return whole.assign_attrs(tables=json.dumps(record, default=int))


def table_results(result: xr.Dataset) -> dict[str, xr.Dataset]:
    """Return each table's own result, and none for the result of one table."""
    found = {}
    for name, record in json.loads(result.attrs.get("tables", "{}")).items():
        renamed = {f"{name}_{key}": key for key in record["names"]}
        own = result[[key for key in renamed if key in result.variables]].rename(renamed)
        found[name] = own.drop_attrs(deep=False).assign_attrs(record["attrs"])
    return found


def without_tables(result: xr.Dataset) -> xr.Dataset:
    record = json.loads(result.attrs["tables"])
    return result.drop_vars([f"{name}_{key}" for name, own in record.items() for key in own["names"]], errors="ignore")


def of_table(result: xr.Dataset, name: str) -> xr.Dataset:
    """One table's own result, out of that of several, for the figures and all else that takes a result.

    Parameters
    ----------
    result
        The result of `bga`, `regress` or `survival` on several tables.
    name
        The table's name.
    """
    if name not in (results := table_results(result)):
        raise InputError(f"This result has no table {name!r}. It has: {listing(results) or 'only one'}.")
    return results[name]
