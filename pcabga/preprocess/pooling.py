"""Cells summed into samples, with the annotations that all of a sample's cells share."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import only_samples, table_of
from pcabga.data.errors import InputError, counted
from pcabga.data.labels import combined, decode, factor, varying_annotations
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.notices import notice
from pcabga.data.table import totals_by
from pcabga.data.types import AnyVariable, Floats, Ints
from pcabga.preprocess.pseudobulk import as_counts
from pcabga.preprocess.survey import survey_of


def annotated_cells(cells: xr.DataArray, names: Sequence[str], role: str) -> xr.DataArray:
    """Leave out the cells that lack a value of any of some annotations."""
    known = np.all([factor(cells, name, role).codes >= 0 for name in names], axis=0)
    if not known.any():
        raise InputError(f"No cell has a value for {' and '.join(names)}. Check those annotations.")
    if not known.all():
        notice(f"Left out {counted(int((~known).sum()), 'cell')} with no {' or '.join(names)}.")
    return only_samples(cells, known)


def summed_counts(cells: xr.DataArray, pool: Ints) -> Floats:
    """Return pools x genes. Logs are undone first."""
    table = table_of(cells)
    if (n_pools := int(pool.max()) + 1) * table.n_genes > MAX_TABLE_VALUES:
        raise InputError(f"That would make {n_pools:,} sums of cells, too many to hold. Sum by what many cells share.")
    if (counts := as_counts(table, survey := survey_of(table, cells))) is None and survey.low < 0:
        raise InputError(
            f"These values were scaled or centred (the smallest is {survey.low:.3g}), so their sums would mean "
            "nothing. Pass the counts or their logs: raw, or one of the layers (`layer`)."
        )
    if counts is not None and survey.could_be_log1p:
        notice("The values look like log1p, which was undone before summing.")
        table = counts
    return totals_by(table, pool)


def pooled(cells: xr.DataArray, pool: Ints, named_by: Sequence[str], values: Floats) -> xr.DataArray:
    """Label pools x columns by their cells, with an id that joins some annotations."""
    first = np.unique(pool, return_index=True)[1]
    varying = {*varying_annotations(cells, pool), "sample"}
    coords = {
        name: each[first]
        for name, each in cells.coords.variables.items()
        if each.dims == ("sample",) and name not in varying
    }
    coords |= {"sample": xr.Variable("sample", _ids(cells, named_by, first))}
    return xr.DataArray(values, coords, ("sample", "gene"), name=cells.name)


def samples_of_cells(cells: xr.DataArray, named_by: Sequence[str], ids: pd.Index[Any]) -> Ints:
    """Return the place of each cell's pool among some ids, or -1."""
    pool, first = combined(*(factor(cells, name, "").codes for name in named_by))
    return ids.get_indexer(pd.Index(_ids(cells, named_by, first)))[pool]


def _ids(cells: xr.DataArray, named_by: Sequence[str], rows: Ints) -> list[str]:
    parts = (decode(each.levels, each.codes[rows]) for each in (factor(cells, name, "") for name in named_by))
    return ["_".join(map(str, words)) for words in zip(*parts, strict=True)]


def gene_labels(cells: xr.DataArray) -> dict[Hashable, AnyVariable]:
    return {name: each for name, each in cells.coords.variables.items() if set(each.dims) <= {"gene"}}
