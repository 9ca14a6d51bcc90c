"""Cells as counts, and their sums as a bulk study."""

from functools import partial
from typing import NamedTuple

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.grouping import sum_by
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, map_stored, per_sample, ratio, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.preprocess.survey import Survey

_CELLS_LOOKED_AT = 16
_NEARLY_WHOLE = 0.02
_LEAST_MEAN, _MARKER_FOLD = 10.0, 2
_HALF_COUNT = 0.5
_BIOLOGICAL_VARIANCE = 0.05  # of a natural log between subjects: a coefficient of variation of about a fifth
_LEAST_SHARE_OF_PRECISION = 0.1


def as_counts(table: Table, survey: Survey) -> Table | None:
    """Return cells' values with any log1p undone, or None if they were transformed beyond that.

    Where cells were scaled to one total first, a cell's smallest value is one count, which undoes the scaling too.
    """
    if survey.low < 0 or survey.has_missing:
        return None
    if not survey.could_be_log1p:
        return table
    unlogged = table.then(lambda chunk, _: map_stored(partial(np.expm1, dtype=np.float64), chunk))
    some = _in_smallest_steps(unlogged.samples(np.arange(min(_CELLS_LOOKED_AT, table.n_samples))).gathered())
    small = stored(some)[(stored(some) > 1.5) & (stored(some) < 10)]
    are_counts = small.size and np.mean(np.abs(small - small.round()) < _NEARLY_WHOLE) > 1 / 2
    return unlogged.then(lambda chunk, _: map_stored(np.round, _in_smallest_steps(chunk))) if are_counts else unlogged


def _in_smallest_steps(cells: Matrix) -> Matrix:
    inverse = map_stored(partial(ratio, 1.0), cells).max(axis=1)
    return with_stored(cells, stored(cells) * per_sample(cells, dense(inverse).ravel()))


class Pseudobulk(NamedTuple):
    """Log2 counts at one depth, for the sums and the genes that have enough of them."""

    logs: Floats
    rows: Ints
    genes: Ints
    precision: Floats

    @classmethod
    def of(cls, counts: Floats, groups: Factor, min_count: float | None) -> Pseudobulk:
        if not (genes := measured_genes(counts, min_count)).size:
            raise InputError(
                "No gene has enough counts in the subjects' sums of cells. Merge small groups or, of raw counts, "
                "lower `min_count`."
            )
        counts = counts[:, genes]
        depth = _size_factors(counts)
        precision = precision_of(depth * np.median(counts.mean(axis=0)))
        # A stray cell would add a degree of freedom, and no knowledge of how subjects differ.
        best = np.zeros(len(groups.levels))
        np.maximum.at(best, groups.codes, precision)
        rows = np.flatnonzero((precision >= _LEAST_SHARE_OF_PRECISION * best[groups.codes]) & (depth > 0))
        counts, depth, groups = counts[rows], depth[rows, None], groups.subset(rows)
        of_groups = sum_by(np.hstack([counts, depth]), groups.codes, len(groups.levels))
        expected = depth * (of_groups[:, :-1] / of_groups[:, -1:]).mean(axis=0)
        logs = log_counts(counts, expected) - np.log2(depth)
        return cls(logs, rows, genes, precision[rows] / precision[rows].mean())


def measured_genes(counts: Floats, min_count: float | None) -> Ints:
    """Find the genes that have a fair mean or, like the marker of a small group, a high count twice."""
    least = _LEAST_MEAN if min_count is None else min_count
    is_high_twice = np.count_nonzero(counts >= _MARKER_FOLD * least, axis=0) >= 2
    return np.flatnonzero(((counts.mean(axis=0) >= least) | is_high_twice) & counts.any(axis=0))


def log_counts(counts: Floats, expected: Floats) -> Floats:
    """Return log2(count + 1/2), less the bias that it has at the count that is expected if nothing differs."""
    return np.log2(counts + _HALF_COUNT) - _bias_of_log(expected)


def precision_of(counts: Floats | Ints) -> Floats:
    """Return the inverse variance of a log count: sampling adds to what subjects differ by."""
    return np.asarray(counts / (1 + _BIOLOGICAL_VARIANCE * counts))


def _size_factors(counts: Floats) -> Floats:
    """Add up the steadier half of the genes. Unlike a median of ratios, a sum is unbiased however few its counts."""
    depth = counts.sum(axis=1)
    for _ in range(2):
        expected = np.outer(depth, counts.sum(axis=0) / depth.sum())
        dispersion = (np.square(counts - expected) - counts).sum(axis=0) / np.square(expected).sum(axis=0)
        depth = counts @ (dispersion <= np.median(dispersion))
    return np.asarray(depth / depth.mean())


def _bias_of_log(expected: Floats) -> Floats:
    """Return how far log2(count + 1/2) lies above the log2 of a Poisson count's mean, on average.

    It is nil from a few counts up. Below that it would make every scarce gene higher in the shallower sums.
    """
    means, counts = np.geomspace(1e-6, 30, 200), np.arange(100)[:, None]
    chance = np.exp(counts * np.log(means) - means - np.cumsum(np.log(counts.clip(min=1)), axis=0))
    bias = (chance * np.log2(counts + _HALF_COUNT)).sum(axis=0) - np.log2(means)
    return np.asarray(np.interp(np.log(expected.clip(min=means[0])), np.log(means), bias, right=0.0))
