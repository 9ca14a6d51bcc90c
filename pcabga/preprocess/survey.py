"""A first, cheap look at the raw values: their range, their totals, their zeros, and whether any are missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.matrices import dense, is_sparse, map_stored, row_totals, slabs, stored, with_stored
from pcabga.data.percentiles import Percentiles
from pcabga.data.table import Table
from pcabga.data.types import Floats, Matrix

_PROBED_VALUES = 2**13
_ON_A_FLOOR = 0.1
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_LARGEST_VALUE = 1e100  # its square, summed over a table, is still finite
_FEW = 0.01  # a share of the values that decides nothing
_WHOLE_IN_ESTIMATED_COUNTS = 0.3  # RSEM and salmon share out only the ambiguous reads
_HIGHEST_SCARCE_COUNT = 15  # a filtered count table need not reach down to zero
_LEAST_HIGHEST_COUNT = 2.5  # genotypes end at 2
HIGHEST_LOG_VALUE = 30.0


@dataclass(frozen=True)
class Survey:
    low: float
    high: float
    totals: Floats
    detected: Floats  # each sample's values that are not missing, nor the zeros of a table that starts at zero
    probe: Floats  # some thousand stored values from all over the table
    n_genes: int
    has_missing: bool
    whole_numbers: bool
    declared: str | None = None  # the kind of values, by the format of their file

    @cached_property
    def percentiles(self) -> Percentiles:
        return Percentiles.of(self.probe)

    @property
    def is_signed(self) -> bool:
        """Whether values below zero are more than a few stray ones."""
        return self.low < 0 and bool(np.count_nonzero(self.probe < 0) > _FEW * len(self.probe))

    @property
    def has_holes(self) -> bool:
        """Whether more than a few values are zero or missing."""
        return self.share_of_zeros > _FEW

    @property
    def are_whole_amounts(self) -> bool:
        """Whether the values are whole numbers from zero up, as those of counts, clipped arrays and intensities are."""
        return self.whole_numbers and self.low >= 0 and self.high > 1

    @property
    def are_indicators(self) -> bool:
        """Whether the values are 0, 1 or 2, as mutations and genotypes are."""
        return self.whole_numbers and self.high < _LEAST_HIGHEST_COUNT

    @cached_property
    def looks_like_counts(self) -> bool:
        """Whether the values are mostly whole numbers that reach down to a few reads."""
        positive, spread = self.probe[self.probe > 0], self.percentiles
        least_whole = _WHOLE_IN_ESTIMATED_COUNTS if spread.are_like_amounts else 1 - _FEW
        return bool(
            not self.is_signed
            and np.count_nonzero(positive == np.floor(positive)) > least_whole * len(positive)
            and spread.first <= _HIGHEST_SCARCE_COUNT
            and self.high > _LEAST_HIGHEST_COUNT
            and (self.has_holes or spread.are_like_amounts)
        )

    @property
    def rests_on_a_floor(self) -> bool:
        """Whether many values are the smallest, which is above zero."""
        return self.low > 0 and bool(np.mean(self.probe == self.low) > _ON_A_FLOOR)

    @property
    def share_of_zeros(self) -> float:
        return float(1 - self.detected.mean() / self.n_genes)

    @property
    def looks_logged(self) -> bool:
        """Whether the values lie as close together as logs and bounded values do."""
        return self.percentiles.are_like_logs and not self.looks_like_counts

    @property
    def could_be_log1p(self) -> bool:
        """Whether the values look logged, and are small enough for that to be undone."""
        return self.looks_logged and not self.whole_numbers and self.high < HIGHEST_LOG_VALUE


def survey_of(table: Table, data: xr.DataArray) -> Survey:
    n_probes = _PROBED_VALUES // len(table.chunks) + 1
    parts = list(table.map(lambda chunk, _: _survey_chunk(chunk, n_probes), "Checking values"))
    survey = Survey(
        low=float(np.fmin.reduce([part.low for part in parts])),
        high=float(np.fmax.reduce([part.high for part in parts])),
        totals=np.concatenate([part.totals for part in parts]),
        detected=np.concatenate([part.detected for part in parts]),
        probe=np.concatenate([part.probe for part in parts]),
        n_genes=table.n_genes,
        has_missing=any(part.has_missing for part in parts),
        whole_numbers=all(part.whole_numbers for part in parts),
        declared=data.attrs.get("values"),
    )
    if np.isnan(survey.low):
        raise InputError("Every value in the data is missing. Check that the right columns were read.")
    if np.isinf([survey.low, survey.high]).any():
        holes = list(table.map(lambda chunk, _: row_totals(map_stored(np.isinf, chunk)), "Checking values"))
        row = np.flatnonzero(np.concatenate(holes))[:1]
        gene = np.isinf(dense(table.samples(row).gathered())).argmax()
        raise InputError(
            f"Gene {data.indexes['gene'][gene]} is infinite in sample {data.indexes['sample'][row[0]]}. "
            "If it is the log of zero, pass the unlogged values with `floor` and `log2=True`."
        )
    if max(survey.high, -survey.low) > _LARGEST_VALUE:
        raise InputError(f"The data has a value beyond {_LARGEST_VALUE:g}, which no measurement gives. Correct it.")
    return survey


def _survey_chunk(chunk: Matrix, n_probes: int) -> Survey:
    ends = [0.0] if is_sparse(chunk) and chunk.nnz < chunk.shape[0] * chunk.shape[1] else []
    ends += [extreme(slab) for slab in slabs(chunk) for extreme in (np.min, np.max)]
    values = stored(chunk)
    if has_missing := bool(np.isnan(ends).any()):
        ends += [extreme.reduce(values, axis=None) for extreme in (np.fmin, np.fmax)]
        chunk = with_stored(chunk, np.where(np.isnan(values), 0, values))
    low, high = float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))
    n_samples, n_genes = chunk.shape
    with np.errstate(invalid="ignore", over="ignore"):  # infinities are refused later, by name
        totals = row_totals(chunk)
    probe = _probe(chunk, n_probes)
    # A few stray negative values do not make zero an ordinary value.
    starts_at_zero = low == 0 or (low < 0 and np.mean(probe < 0) <= _FEW and (is_sparse(chunk) or not probe.all()))
    detected = _count_detected(chunk) if starts_at_zero or has_missing else np.full(n_samples, float(n_genes))
    # Fractions that add up to a whole number in every sample, and hide from the probe too, do not occur.
    whole_numbers = low >= 0 and all(_are_whole(numbers) for numbers in (np.array(ends), probe, totals))
    return Survey(low, high, totals, detected, probe, n_genes, has_missing, whole_numbers)


def _probe(chunk: Matrix, count: int) -> Floats:
    values = stored(chunk)
    if values.size <= count:
        return np.asarray(values, dtype=np.float64).ravel()
    # Steps of the golden ratio fall evenly on rows and on columns, whatever the shape.
    places = (np.arange(count) * _GOLDEN_RATIO % 1 * values.size).astype(np.intp)
    return np.asarray(values[np.unravel_index(places, values.shape)], dtype=np.float64)


def _count_detected(chunk: Matrix) -> Floats:
    if is_sparse(chunk) and stored(chunk).all():
        return np.asarray(np.diff(chunk.indptr), dtype=np.float64)
    return np.asarray(with_stored(chunk, stored(chunk) != 0).sum(axis=1), dtype=np.float64)


def _are_whole(values: Floats) -> bool:
    return not (values > np.floor(values)).any()
