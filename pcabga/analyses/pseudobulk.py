"""Single cells summed by sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.admit import admit, only_samples, table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import with_unique_ids
from pcabga.data.labels import combined, factor, varying_annotations
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.notices import notice
from pcabga.data.table import totals_by
from pcabga.preprocess.pseudobulk import as_counts
from pcabga.preprocess.survey import survey_of


def pseudobulk(data: Any, by: str | Sequence[str]) -> xr.DataArray:
    """Sum the cells that share their values of some annotations, such as ``["donor", "cell_type"]``.

    Logs are undone first, so the sums are counts. This is the way to run the component analyses, or `ordinate`, on
    single-cell data.

    Parameters
    ----------
    data
        A DataArray, an AnnData, or a file.
    by
        The name of a sample annotation, or several.

    Returns
    -------
    A dense DataArray of (gene, sample) with ``n_cells``, and with the annotations that are constant within
    every sum. Its sample ids are the annotations' values, joined by underscores.
    """
    array, names = admit(data), [by] if isinstance(by, str) else list(by)
    known = np.all([factor(array, name, "`pcabga.pseudobulk`").codes >= 0 for name in names], axis=0)
    if not known.any():
        raise InputError("No cell has a value for every annotation given to `pcabga.pseudobulk`.")
    if not known.all():
        notice(f"Left out {counted(int((~known).sum()), 'cell')} with no {' or '.join(names)}.")
    array = only_samples(array, known)
    factors = [factor(array, name, "`pcabga.pseudobulk`") for name in names]
    owner, first = combined(*(part.codes for part in factors))
    table = table_of(array)
    if (counts := as_counts(table, survey := survey_of(table, array))) is None and survey.low < 0:
        raise InputError(
            f"These values were scaled or centred (the smallest is {survey.low:.3g}), so their sums would mean "
            "nothing. Pass the counts or their logs: raw, or one of the layers (`layer`)."
        )
    if counts is not None and survey.could_be_log1p:
        notice("The values look like log1p, which was undone before summing.")
        table = counts
    if len(first) * table.n_genes > MAX_TABLE_VALUES:
        raise InputError(f"Summing by {listing(names)} would make {len(first):,} sums. Choose what many cells share.")

    sums = totals_by(table, owner)
    ids = ["_".join(map(str, values)) for values in zip(*(part.values[first] for part in factors), strict=True)]
    template = array.drop_vars([*varying_annotations(array, owner), "replicate"], errors="ignore")
    coords = {name: c.isel(sample=first) if "sample" in c.dims else c for name, c in template.coords.variables.items()}
    coords |= {"sample": xr.Variable("sample", ids), "n_cells": xr.Variable("sample", np.bincount(owner))}
    return with_unique_ids(xr.DataArray(sums.T, coords, ("gene", "sample"), name=array.name, attrs=array.attrs))
