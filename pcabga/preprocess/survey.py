"""A first, cheap look at the raw values: their range, their totals, and whether any are missing."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.matrices import dense, is_sparse, map_stored, row_totals, slabs, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Matrix

_WHOLE_NUMBER_PROBES = 64
_LARGEST_VALUE = 1e100  # its square, summed over a table, is still finite
HIGHEST_LOG_VALUE = 30.0


@dataclass(frozen=True)
class Survey:
    low: float
    high: float
    totals: Floats  # of each sample that could be counts or could be empty; NaN for the others
    has_missing: bool
    whole_numbers: bool

    @property
    def looks_like_counts(self) -> bool:
        return self.whole_numbers and self.low >= 0 and self.high > 1

    @property
    def looks_logged(self) -> bool:
        return not self.whole_numbers and self.high < HIGHEST_LOG_VALUE


def survey_of(table: Table, data: xr.DataArray) -> Survey:
    parts = list(table.map(_survey_chunk, "Checking values"))
    survey = Survey(
        low=float(np.fmin.reduce([part.low for part in parts])),
        high=float(np.fmax.reduce([part.high for part in parts])),
        totals=np.concatenate([part.totals for part in parts]),
        has_missing=any(part.has_missing for part in parts),
        whole_numbers=all(part.whole_numbers for part in parts),
    )
    if np.isnan(survey.low):
        raise InputError("Every value in the data is missing. Check that the right columns were read.")
    if np.isinf([survey.low, survey.high]).any():
        holes = list(table.map(lambda chunk, _: row_totals(map_stored(np.isinf, chunk)), "Checking values"))
        row = np.flatnonzero(np.concatenate(holes))[:1]
        gene = np.isinf(dense(table.samples(row).gathered())).argmax()
        raise InputError(
            f"Gene {data.indexes['gene'][gene]} is infinite in sample {data.indexes['sample'][row[0]]}. "
            "If it is the log of zero, pass the unlogged values with --floor and --log2."
        )
    if max(survey.high, -survey.low) > _LARGEST_VALUE:
        raise InputError(f"The data has a value beyond {_LARGEST_VALUE:g}, which no measurement gives. Correct it.")
    return survey


def _survey_chunk(chunk: Matrix, _: slice) -> Survey:
    ends = [0.0] if is_sparse(chunk) and chunk.nnz < chunk.shape[0] * chunk.shape[1] else []
    ends += [extreme(slab) for slab in slabs(chunk) for extreme in (np.min, np.max)]
    values = stored(chunk)
    if has_missing := bool(np.isnan(ends).any()):
        ends += [extreme.reduce(values, axis=None) for extreme in (np.fmin, np.fmax)]
        chunk = with_stored(chunk, np.where(np.isnan(values), 0, values))
    low, high = float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))
    # Fractions that add up to a whole number in every sample, and hide from the probes too, do not occur.
    may_be_counts = _are_whole(np.append(ends, values.flat[:: max(values.size // _WHOLE_NUMBER_PROBES, 1)]))
    totals = row_totals(chunk) if low >= 0 and (may_be_counts or low == 0) else np.full(chunk.shape[0], np.nan)
    return Survey(low, high, totals, has_missing, whole_numbers=may_be_counts and _are_whole(totals))


def _are_whole(values: Floats) -> bool:
    return not (values > np.floor(values)).any()
