"""A part of a larger result, in the shape of an ordination, so that an ordination's figures and tables serve it."""

import json

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing, require_choice
from pcabga.data.labels import Factor, as_measurement
from pcabga.results.cube import parameters_of
from pcabga.results.wording import sample_notes

SIDES = ("first", "second")
_MOST_COLOURS = 10


def first_grouping(result: xr.Dataset) -> str | None:
    """An annotation to colour by, where no groups were named."""
    most = min(_MOST_COLOURS, result.sizes["sample"] // 2)
    for name, values in sample_notes(result).items():
        if as_measurement(values) is None and 1 < len(Factor.of(values).levels) <= most:
            return name
    return None


def of_term(partition: xr.Dataset, term: str) -> xr.Dataset:
    if term not in partition.indexes["term"]:
        raise InputError(f"This result has no term {term}. It has: {listing(partition.indexes['term'], 12)}.")
    own = partition.sel(term=term, drop=True)
    own = own.isel(axis=np.flatnonzero(own["eigenvalue"].notnull()))
    if not own.sizes["axis"]:
        raise InputError(f"{term} has no axis: the other terms leave nothing of it.")
    return own.assign(contribution=own["loading"] ** 2 * own["gene_weight"])


def of_table(coinertia: xr.Dataset, table: str) -> xr.Dataset:
    require_choice("table", table, SIDES)
    (other,) = set(SIDES) - {table}
    own = coinertia.drop_vars(["p_value", *(name for name in coinertia.variables if str(name).startswith(f"{other}_"))])
    own = own.rename({name: str(name).removeprefix(f"{table}_") for name in own.variables})
    own = own.set_coords([name for name in own.data_vars if str(name).startswith("var_")])
    return own.assign_attrs(parameters=json.dumps(parameters_of(coinertia)[table]))
