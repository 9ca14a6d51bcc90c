"""RNA-seq counts: median-of-ratios size factors (Anders and Huber 2010, Genome Biol 11:R106)."""

from dataclasses import dataclass

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.matrices import dense, map_stored, per_sample, stored, with_stored
from pcabga.data.notices import notice
from pcabga.data.table import Table, take_genes
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import Survey

_BULK_MIN_COUNT = 10.0
_MARKER_FOLD = 5
_ENOUGH_COMPLETE_GENES = 100
_ENOUGH_COMPLETE_SHARE = 0.1


@dataclass(frozen=True)
class Reference:
    """The typical sample that depth is measured against. A gene whose value is zero has no part in it."""

    values: Floats
    by_totals: bool

    def size_factors(self, table: Table) -> Floats:
        genes = np.flatnonzero(self.values)
        typical, by_totals = self.values[genes], self.by_totals

        def factors(chunk: Matrix, _: slice) -> Floats:
            counts = take_genes(chunk, genes)
            totals: Floats = map_stored(np.nan_to_num, counts).sum(axis=1, dtype=np.float64) / typical.sum()
            if by_totals:
                return totals
            medians = _median_of_logs(dense(counts) / typical)
            return np.where(medians > 0, medians, totals)  # a new sample may lack half the reference genes

        return np.concatenate(list(table.map(factors, "Size factors")))


def check_counts(survey: Survey) -> None:
    if survey.low < 0 or survey.looks_logged:
        raise InputError(
            f"--counts needs raw counts, but these values run from {survey.low:.4g} to {survey.high:.4g} and "
            "look already transformed. Pass the raw counts (with --layer for AnnData), or leave out --counts."
        )


def learn_reference(table: Table, recipe: Recipe) -> tuple[Reference, Mask]:
    """The reference sample, and which genes are detected well enough to analyse.

    The log of a low count depends on depth even after scaling, and thousands of such genes add up to a false
    separation. So a gene needs a fair mean count or, like the marker of a small group, a high one twice.
    """
    min_count = _BULK_MIN_COUNT if recipe.min_count is None else recipe.min_count

    def tally(chunk: Matrix, _: slice) -> Floats:
        values = stored(chunk)
        seen = with_stored(chunk, values > 0).sum(axis=0)
        reached = with_stored(chunk, values >= _MARKER_FOLD * min_count).sum(axis=0)
        everywhere = np.flatnonzero(seen == chunk.shape[0])
        log_total = np.zeros(chunk.shape[1])
        log_total[everywhere] = np.log(dense(take_genes(chunk, everywhere))).sum(axis=0)
        total = with_stored(chunk, np.fmax(values, 0)).sum(axis=0, dtype=np.float64)
        return np.stack([seen, reached, log_total, total])

    seen, reached, log_total, total = sum(table.map(tally, "Reference counts"), np.zeros((4, table.n_genes)))
    detected = (total >= min_count * table.n_samples) | (reached >= 2)
    complete = seen == table.n_samples
    if complete.sum() >= max(min(_ENOUGH_COMPLETE_GENES, _ENOUGH_COMPLETE_SHARE * np.count_nonzero(seen)), 1):
        return Reference(np.where(complete, np.exp(log_total / table.n_samples), 0), False), detected
    notice("Too few genes are non-zero in every sample for the median of ratios: size factors are totals.")
    return Reference(total / table.n_samples, True), seen >= 2 if recipe.min_count is None else detected


def normalised(table: Table, size_factors: Floats) -> Table:
    divisors = np.where(size_factors > 0, size_factors, 1.0)
    return table.then(lambda chunk, rows: with_stored(chunk, stored(chunk) / per_sample(chunk, divisors[rows])))


def _median_of_logs(ratios: Floats) -> Floats:
    """Each row's median on the log scale, so the geometric mean of the middle two. NaN does not count."""
    ordered = np.sort(ratios, axis=1)
    n_present = (~np.isnan(ordered)).sum(axis=1)
    rows = np.arange(len(ordered))
    middle: Floats = np.sqrt(ordered[rows, (n_present - 1) // 2] * ordered[rows, n_present // 2])
    return middle
