"""The samples that the discriminant learns from, in memory: all of them or, of a large study, enough."""

from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
import pandas as pd

from pcabga.classify.moments import Training
from pcabga.classify.nuisance import Nuisance
from pcabga.classify.selection import Selection, Variant
from pcabga.classify.shrunken import Discriminants
from pcabga.classify.tuning import Dealt, Tuned, by_turns, tune
from pcabga.data.labels import Factor
from pcabga.data.matrices import gene_slices, is_sparse, per_sample, ratio, row_totals, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums

_MOST_VALUES, _MOST_DOUBLES = 10**8, 2**25
_LEAST_ROWS, _MOST_ROWS, _ROWS_A_GROUP = 2000, 20_000, 10
_LARGEST_WHOLE_SET = 20


@dataclass(frozen=True)
class Sample:
    study: Study  # of the sample alone
    rows: Ints  # of the whole study
    training: Training
    origin: Floats  # what the training values are about

    @classmethod
    def of(cls, study: Study, total: float) -> "Sample":
        """With a ``total``, each sample is scaled to it."""
        rows = _drawn(study.design, study.table.n_genes)
        if len(rows) < study.table.n_samples:
            study = study.subset(rows)
        values, origin = study.table.gathered(), study.table.baseline
        factors = ratio(total, row_totals(values)) if total else np.ones(len(rows))
        if is_sparse(values):
            values = with_stored(values, stored(values) * per_sample(values, factors))
        else:
            values, mean = _centred(values, factors)
            origin = origin + mean
        return cls(study, rows, Training.of(values, study.design, study.gene_order), origin)

    def tuned(self, held_out: Mask, used: Mask, variant: Variant) -> Tuned:
        """Without some samples of the whole study, on the genes that the variant selected without them."""
        held = held_out[self.rows]
        training = self.training.without(np.flatnonzero(held)) if held.any() else self.training
        dealt = Dealt.of(training)
        if variant.ranking is None:
            return tune(training, dealt, used, repeat(used))
        fold = -held.astype(np.intp)
        for number, rows in enumerate(dealt.held_out, start=1):
            fold[rows] = number
        parts = self.study.summed([], fold, squares=True)
        selections = (Selection(self.study, Sums(parts, held | (fold == n + 1))) for n in range(len(dealt.held_out)))
        return tune(training, dealt, used, (selection.used(variant) for selection in selections))

    def nuisance(self, fit: Discriminants, design: Design) -> Nuisance:
        """The fit's, in true values and in the whole study's columns, whose numbers have another origin."""
        shift = design.covariates[self.rows[0]] - self.study.design.covariates[0]
        mean, covariate_mean = fit.nuisance.mean + self.origin[fit.genes], fit.nuisance.covariate_mean + shift
        return replace(fit.nuisance, mean=mean, covariate_mean=covariate_mean)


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
    turns, block = by_turns(design, design.groups.codes), design.blocks.codes
    if design.has_matched_sets and design.blocks.sizes.mean() <= _LARGEST_WHOLE_SET:
        sets = pd.unique(block[turns])
        n_sets = np.searchsorted(design.blocks.sizes[sets].cumsum(), n_rows)
        turns = np.flatnonzero(np.isin(block, sets[:n_sets]))
    drawn = np.union1d(turns[:n_rows], by_turns(design, design.groups.codes)[: design.n_groups])
    factors = [term for term in design.adjust.values() if isinstance(term, Factor)]
    for factor in factors + [design.blocks] * design.has_batches:
        drawn = np.union1d(drawn, by_turns(design, factor.codes)[: max(n_rows // 4, len(factor.levels))])
    return drawn


def at_total(table: Table, total: float) -> Table:
    def scaled(chunk: Matrix, _: slice) -> Matrix:
        return with_stored(chunk, stored(chunk) * per_sample(chunk, ratio(total, row_totals(chunk))))

    return table.then(scaled)
