"""The samples that the discriminant learns from, in memory: all of them or, of a large study, enough."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcabga.classify.training_set import TrainingSet
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import is_sparse, per_sample, ratio, row_totals, stored, strips_of, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.model.moments import Moments
from pcabga.model.parts import SampleParts
from pcabga.ordination.study import Study

_MOST_VALUES, _MOST_DOUBLES = 10**8, 2**25
_LEAST_ROWS, _MOST_ROWS, _ROWS_A_GROUP = 2000, 20_000, 10
_LARGEST_WHOLE_SET = 20


class FurtherSamples(NamedTuple):
    """Training samples beyond the subsample, which only sharpen the groups' means."""

    totals: Floats
    sizes: Floats


@dataclass(frozen=True)
class Subsample:
    rows: Ints  # of the whole study
    training: TrainingSet
    total: float  # what each sample is scaled to, or 0
    takes_all_means: bool
    covariate_shift: Floats  # the study's covariates less the subsample's, whose numbers have another origin

    @classmethod
    def of(cls, whole: Study, total: float) -> Subsample:
        rows = _drawn(whole.design, whole.table.n_genes)
        is_part = len(rows) < whole.table.n_samples
        study = whole.subset(rows) if is_part else whole
        values, origin = study.table.gathered(), study.table.baseline
        factors = ratio(total, row_totals(values)) if total else np.ones(len(rows))
        if is_sparse(values):
            values = with_stored(values, stored(values) * per_sample(values, factors))
        else:
            values, mean = _centred(values, factors)
            origin = origin + mean
        study = replace(study, table=replace(Table.of(values), baseline=origin))
        parts = SampleParts(study.table, study.design, study.statistics([], squares=True), pivot=None)
        shift = whole.design.covariates[rows[0]] - study.design.covariates[0]
        return cls(rows, TrainingSet(study, Moments(parts)), total, is_part and _is_one_pool(whole.design), shift)

    def within(self, training: TrainingSet) -> tuple[TrainingSet, FurtherSamples | None]:
        """Return the part of the subsample that lies in a training set of the whole study, and the rest of that set."""
        held_out = ~training.moments.included[self.rows]
        own, moments = self.training.without(held_out) if held_out.any() else self.training, training.moments
        if not self.takes_all_means:
            return own, None
        means = ratio(moments.total, moments.count[:, None]) + moments.origin
        means *= ratio(self.total, means.sum(axis=1, keepdims=True)) if self.total else 1
        totals = moments.count[:, None] * (means - own.moments.origin)
        return own, FurtherSamples(totals - own.moments.total, moments.count - own.moments.count)


def _is_one_pool(design: Design) -> bool:
    """Tell whether the groups' plain means can serve every inner fold: subjects must cut across the groups."""
    n_subjects, n_units = len(design.subjects.levels), len(combined(design.subjects.codes, design.groups.codes)[1])
    are_crossed = n_subjects == len(design.samples) or n_units > 2 * n_subjects
    return are_crossed and not design.has_nuisance and design.hold_out is None


def _centred(values: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """Scale rows and remove their mean, which would swamp a small variance. A large copy is in single precision."""
    centred = np.empty(values.shape, np.float32 if values.size > _MOST_DOUBLES else np.float64)
    mean = np.empty(values.shape[1])
    for genes in strips_of(*values.shape):
        strip = values[:, genes] * factors[:, None]
        mean[genes] = strip.mean(axis=0)
        centred[:, genes] = strip - mean[genes]
    return centred, mean


def _drawn(design: Design, n_genes: int) -> Ints:
    """Draw rows from each group in turn, so that a small one is drawn whole; and likewise from other factors."""
    n_rows = max(min(max(_MOST_VALUES // n_genes, _LEAST_ROWS), _MOST_ROWS), _ROWS_A_GROUP * design.n_groups)
    if len(design.samples) <= n_rows:
        return np.arange(len(design.samples))
    turns, block = design.drawn_by_turns(design.groups.codes), design.blocks.codes
    if design.has_matched_sets and design.blocks.sizes.mean() <= _LARGEST_WHOLE_SET:
        sets = pd.unique(block[turns])
        n_sets = np.searchsorted(design.blocks.sizes[sets].cumsum(), n_rows)
        turns = np.flatnonzero(np.isin(block, sets[:n_sets]))
    drawn = np.union1d(turns[:n_rows], design.drawn_by_turns(design.groups.codes)[: design.n_groups])
    factors = [term for term in design.adjust.values() if isinstance(term, Factor)]
    for factor in factors + [design.blocks] * design.has_batches:
        drawn = np.union1d(drawn, design.drawn_by_turns(factor.codes)[: max(n_rows // 4, len(factor.levels))])
    return drawn
