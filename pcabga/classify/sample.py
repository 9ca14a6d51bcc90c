"""The samples that the discriminant learns from, in memory: all of them or, of a large study, enough."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pcabga.classify.calibration import HeldOutLoss
from pcabga.classify.nuisance import Nuisance
from pcabga.classify.selection import Selection, Variant
from pcabga.classify.shrunken import Discriminants
from pcabga.classify.training_set import TrainingSet
from pcabga.classify.tuning import Dealt, Tuned, tune
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import gene_slices, is_sparse, per_sample, ratio, row_totals, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.ordination.parts import Parts
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums

_MOST_VALUES, _MOST_DOUBLES = 10**8, 2**25
_LEAST_ROWS, _MOST_ROWS, _ROWS_A_GROUP = 2000, 20_000, 10
_LARGEST_WHOLE_SET = 20
_MOST_VALUES_HELD_OUT = 5


@dataclass(frozen=True)
class Sample:
    study: Study  # of the sample alone
    rows: Ints  # of the whole study
    training: TrainingSet
    origin: Floats  # what the training values are about
    total: float
    takes_all_means: bool  # from the sums of the whole study
    single_parts: Parts | None  # the study's, if each is one sample, so that they can serve any inner fold

    @classmethod
    def of(cls, whole: Selection, total: float) -> Sample:
        """With a ``total``, each sample is scaled to it."""
        study, parts = whole.study, whole.sums.parts
        rows = _drawn(study.design, study.table.n_genes)
        takes_all_means = len(rows) < study.table.n_samples and _is_one_pool(study.design)
        if len(rows) < study.table.n_samples:
            study = study.subset(rows)
        values, origin = study.table.gathered(), study.table.baseline
        factors = ratio(total, row_totals(values)) if total else np.ones(len(rows))
        if is_sparse(values):
            values = with_stored(values, stored(values) * per_sample(values, factors))
        else:
            values, mean = _centred(values, factors)
            origin = origin + mean
        training = TrainingSet.of(values, study.design, study.gene_order)
        are_single = len(parts.first) == len(rows) == parts.table.n_samples
        return cls(study, rows, training, origin, total, takes_all_means, parts if are_single else None)

    def tuned(self, selection: Selection, variant: Variant) -> Tuned:
        """On the part of the sample that is in a training set of the whole study, and on the genes that it uses."""
        held, used = ~selection.sums.included[self.rows], selection.used(variant)
        tuned = self._tuned(held, used, variant, selection.sums if self.takes_all_means else None)
        if (hold_out := self.study.design.hold_out) is None:
            return tuned
        gain = self._gain_on_unseen(hold_out, held, used, variant)
        return tuned._replace(weights=gain * tuned.weights, intercept=gain * tuned.intercept)

    def _gain_on_unseen(self, hold_out: Factor, held: Mask, used: Mask, variant: Variant) -> float:
        """By how much to soften the probabilities for a value of ``hold_out`` that the training set does not have."""
        design, scores, truth = self.study.design, [], []
        groups = np.unique(design.groups.codes[~held])
        for value in np.unique(hold_out.codes[~held])[:_MOST_VALUES_HELD_OUT]:
            unseen = (hold_out.codes == value) & ~held
            if len(np.unique(design.groups.codes[~(held | unseen)])) == len(groups):
                fit, weights, intercept, _ = self._tuned(held | unseen, used, variant)
                values = fit.scaled(np.flatnonzero(unseen), len(weights), design.has_matched_sets)
                scores.append((values @ weights + intercept)[:, groups])
                truth.append(np.searchsorted(groups, design.groups.codes[unseen]))
        gain = HeldOutLoss(np.concatenate(truth)).calibrated_gain(np.concatenate(scores)) if scores else 1.0
        return gain if 0 < gain < 1 else 1.0

    def _tuned(self, held: Mask, used: Mask, variant: Variant, sums: Sums | None = None) -> Tuned:
        training = self.training.without(np.flatnonzero(held)) if held.any() else self.training
        if sums is not None:
            means = ratio(sums.total, sums.count[:, None]) + sums.parts.origin
            means *= ratio(self.total, means.sum(axis=1, keepdims=True)) if self.total else 1
            training = training.within(sums.count[:, None] * (means - self.origin), sums.count)
        dealt = Dealt.of(training)
        if variant.ranking is None:
            return tune(training, dealt, used, [used] * len(dealt.held_out))
        fold = -held.astype(np.intp)
        for number, rows in enumerate(dealt.held_out, start=1):
            fold[rows] = number
        parts = self.single_parts or self.study.summed([], fold, squares=True)
        selections = (Selection(self.study, Sums(parts, held | (fold == n + 1))) for n in range(len(dealt.held_out)))
        return tune(training, dealt, used, [selection.used(variant) for selection in selections])

    def nuisance(self, fit: Discriminants, design: Design) -> Nuisance:
        """The fit's, in true values and in the whole study's columns, whose numbers have another origin."""
        shift = design.covariates[self.rows[0]] - self.study.design.covariates[0]
        mean, covariate_mean = fit.nuisance.mean + self.origin[fit.genes], fit.nuisance.covariate_mean + shift
        return replace(fit.nuisance, mean=mean, covariate_mean=covariate_mean)


def _is_one_pool(design: Design) -> bool:
    """Whether the groups' plain means can stand in every inner fold: subjects must cut across the groups."""
    n_subjects, n_units = len(design.subjects.levels), len(combined(design.subjects.codes, design.groups.codes)[1])
    are_crossed = n_subjects == len(design.samples) or n_units > 2 * n_subjects
    return are_crossed and not design.has_nuisance and design.hold_out is None


def _centred(values: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """Scaled rows about their mean, which would swamp a small variance. A large copy is in single precision."""
    centred = np.empty(values.shape, np.float32 if values.size > _MOST_DOUBLES else np.float64)
    mean = np.empty(values.shape[1])
    for genes in gene_slices(*values.shape):
        strip = values[:, genes] * factors[:, None]
        mean[genes] = strip.mean(axis=0)
        centred[:, genes] = strip - mean[genes]
    return centred, mean


def _drawn(design: Design, n_genes: int) -> Ints:
    """Groups take turns, so that a small one is drawn whole. So do batches, and the levels of other factors."""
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


def at_total(table: Table, total: float) -> Table:
    def scaled(chunk: Matrix, _: slice) -> Matrix:
        return with_stored(chunk, stored(chunk) * per_sample(chunk, ratio(total, row_totals(chunk))))

    return table.then(scaled)
