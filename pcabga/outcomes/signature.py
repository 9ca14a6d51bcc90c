"""One linear signature for a number or a survival time: ridge regressions on nested lists of genes, averaged.

Genes are standardised, and ranked by their inner product with the working response: what the blocks
and covariates leave of the outcome. Each list and ridge is a candidate. Inner folds give each its best slope, and weigh
it by its likelihood there.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
import xarray as xr

from pcabga.classify.cross_validation import cross_validate
from pcabga.classify.discriminant.shrunken import LEAST_STEP
from pcabga.classify.discriminant.subsample import Subsample
from pcabga.classify.temperature import likelihoods
from pcabga.classify.training_set import TrainingSet
from pcabga.data.labels import Factor
from pcabga.data.matrices import ratio
from pcabga.data.order import coarsened
from pcabga.data.pending import Pending
from pcabga.data.table import Request
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design, linked
from pcabga.design.folds import NEVER_HELD_OUT, deal
from pcabga.model.linear_fit import LinearFit
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import SampleParts
from pcabga.model.ridge import ridge_weights
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.study import Study
from pcabga.outcomes.outcome import Baseline, Outcome
from pcabga.results.schema.outcomes import LinearSignature
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.variables import Variables

_LIST_SIZES = (10, 30, 100, 500, 2000)
_LONGEST_LIST = 8000
_RIDGES = np.array([2.0, 0.4, 0.04])
_INNER_FOLDS = 5
_MOST_EVIDENCE = 10  # more lets one candidate win outright, by what is mostly luck
_LONGEST_SHORT_LIST, _ROWS_FOR_A_SHORT_LIST, _ROWS_FOR_A_LONG_LIST = 500, 5000, 1000


@dataclass(frozen=True)
class Predictor:
    """Its predictions are samples x parts: the baseline, and what the genes add."""

    selected: Mask
    genes: Ints
    weights: Floats
    sd: Floats
    intercept: Floats
    nuisance: NuisanceEffects  # what is taken off each part
    margin: float

    def predict(self, samples: UnseenSamples) -> Pending[Floats]:
        def completed(scores: Floats) -> Floats:
            parts = np.column_stack([np.zeros(len(scores)), scores + samples.table.baseline[self.genes] @ self.weights])
            return self.nuisance.removed(parts + self.intercept, samples.block, samples.covariates)

        return Pending(
            [Request(samples.rows, self.genes, lambda chunk, _: np.asarray(chunk @ self.weights))], completed
        )

    def variables(self, study: Study) -> LinearSignature:
        return LinearSignature(
            signature_weight=_spread(self.weights, self.genes, study),
            signature_sd=_spread(self.sd, self.genes, study),
            signature_intercept=self.intercept,
            signature_batch=self.nuisance.blocks,
            signature_covariate=self.nuisance.covariates,
            signature_covariate_mean=self.nuisance.covariate_mean,
            prediction_margin=self.margin,
        )

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Predictor:
        """Read a model's signature, on its selected genes."""
        stored, selected = LinearSignature.of(model), SelectedGenes.of(model).selected
        nuisance = NuisanceEffects(stored.signature_batch, stored.signature_covariate, stored.signature_covariate_mean)
        weights, sd = stored.signature_weight[selected], stored.signature_sd[selected]
        return cls(
            selected[selected],
            np.arange(len(weights)),
            weights,
            sd,
            stored.signature_intercept,
            nuisance,
            stored.prediction_margin,
        )


def _spread(values: Floats, genes: Ints, study: Study) -> Floats:
    return study.on_all_genes(np.bincount(genes, values, study.table.n_genes))


@dataclass(frozen=True)
class Regression:
    """The learner. It works on a subsample in memory, whose ``outcome`` this is."""

    subsample: Subsample
    outcome: Outcome

    fits_stacks = False

    @classmethod
    def of(cls, study: Study, outcome: Outcome) -> Regression:
        subsample = Subsample.of(study, total=0.0)
        return cls(subsample, outcome.subset(subsample.rows))

    def fit(self, training: TrainingSet) -> Predictor:
        held_out = ~training.moments.included[self.subsample.rows]
        own = self.subsample.training.without(held_out) if held_out.any() else self.subsample.training
        learner = _Ridges(self.outcome, training.passes)
        fit, (multipliers, margin) = learner.fit(own), self._weighed(learner, own)
        weights, baseline = fit.scale * (fit.weights @ multipliers), fit.baseline
        of_genes = fit.nuisance @ weights[:, None]
        nuisance = NuisanceEffects(
            np.hstack([-baseline.effects.blocks, of_genes.blocks]),
            np.hstack([-baseline.effects.covariates, of_genes.covariates]),
            of_genes.covariate_mean + self.subsample.covariate_shift,
        )
        intercept = np.array([baseline.intercept, -(fit.mean + own.moments.origin[fit.genes]) @ weights])
        return Predictor(fit.selected, fit.genes, weights, fit.sd, intercept, nuisance, margin)

    def _weighed(self, learner: _Ridges, training: TrainingSet) -> tuple[Floats, float]:
        """Return what to multiply each candidate by, and the margin of error that the inner folds show."""
        design, fold = training.study.design, inner_folds(training, self.outcome)
        if not (folds := list(cross_validate([learner], training, fold, in_matched_sets=False))):
            return np.zeros(len(learner.sizes) * (1 + len(_RIDGES))), np.nan
        rows, found = np.concatenate([each.rows for each in folds]), np.vstack([each.prediction for each in folds])
        outcome, sets = self.outcome.subset(rows), self.outcome.comparable_sets(design.blocks.codes[rows], fold[rows])
        offset, scores = found[:, 0], found[:, 1:]
        slopes = outcome.best_slopes(scores, offset, sets).clip(min=0)
        losses = outcome.losses(offset[:, None] + scores * slopes, sets)
        multipliers = slopes * likelihoods(losses, min(len(rows), _MOST_EVIDENCE))
        multipliers *= outcome.best_slopes((scores @ multipliers)[:, None], offset, sets).clip(min=0)
        multipliers *= _probability_of_signal(outcome.losses(offset[:, None], sets) - losses, outcome.n_observations)
        return multipliers, outcome.margin(offset + scores @ multipliers)


def _probability_of_signal(gains: Floats, n_observations: float) -> float:
    """Set the candidates together against no genes at all, at even odds. Each pays for its slope as in BIC.

    The best of some dozen candidates always seems to gain, and in a small study would be given a steep slope.
    """
    log_factors = n_observations * gains - np.log(n_observations) / 2
    return float(scipy.special.expit(scipy.special.logsumexp(log_factors, b=1 / len(gains))))


def train_signature(whole: TrainingSet, outcome: Outcome, fold: Ints | None) -> tuple[Floats | None, list[Variables]]:
    """Return the held-out parts, and the signature of all samples."""
    study, parts = whole.study, None
    learner = Regression.of(study, outcome)
    if fold is not None:
        parts = np.full((len(fold), 2), np.nan)
        for each in cross_validate([learner], whole, fold, in_matched_sets=False):
            parts[each.rows] = each.prediction
    return parts, [learner.fit(whole).variables(study), *filter(None, [study.training_values()])]


def inner_folds(training: TrainingSet, outcome: Outcome) -> Ints:
    design, rows = training.study.design, np.flatnonzero(training.moments.included)
    fold = np.full(len(design.samples), NEVER_HELD_OUT)
    fold[rows] = deal(for_dealing(design.subset(rows), outcome.subset(rows)), _INNER_FOLDS)
    return fold


def for_dealing(design: Design, outcome: Outcome) -> Design:
    """Return a design whose groups are the outcome's strata.

    Blocks too small to be spread over the folds are matched sets, which are held out whole.
    """
    if design.n_blocks > 1 and design.blocks.sizes.mean() < _INNER_FOLDS:
        design = replace(design, subject=Factor.of(linked(design.subjects.codes, design.blocks.codes)))
    return replace(design, block=None).with_groups(outcome.strata)


@dataclass(frozen=True)
class _Candidates:
    """Arrays are over ``genes``, the longest list, best first."""

    selected: Mask
    genes: Ints
    mean: Floats
    sd: Floats
    scale: Floats
    nuisance: NuisanceEffects
    baseline: Baseline
    weights: Floats  # genes x candidates

    def scaled(self, samples: UnseenSamples, size: int | None = None) -> Floats:
        assert isinstance(samples.parts, SampleParts)
        values = samples.parts.take(samples.rows, self.genes[:size]) - self.mean[:size]
        values = self.nuisance.on(slice(size)).removed(values, samples.block, samples.covariates)
        values *= self.scale[:size]
        return values

    def predict(self, samples: UnseenSamples) -> Pending[Floats]:
        """Give samples x the baseline and then every candidate."""
        zeros = np.zeros((len(samples.rows), 1))
        offset = self.baseline.intercept - self.baseline.effects.removed(zeros, samples.block, samples.covariates)
        return Pending.ready(np.hstack([offset, self.scaled(samples) @ self.weights]))


@dataclass(frozen=True)
class _Ridges:
    """The learner of all candidates at once."""

    outcome: Outcome
    selected: Mask

    fits_stacks = False

    @property
    def sizes(self) -> list[int]:
        longest = min(int(self.selected.sum()), _LONGEST_LIST)
        return [*(size for size in _LIST_SIZES if size <= longest / LEAST_STEP), longest]

    def fit(self, training: TrainingSet) -> _Candidates:
        moments, design, sizes = training.moments, training.study.design, self.sizes
        parts = moments.parts
        assert isinstance(parts, SampleParts)
        fit, baseline = LinearFit(moments, keep_blocks=False), self.outcome.baseline(design, moments.included)
        variance, response = fit.residual_squares / max(fit.residual_df, 1), baseline.residual
        if design.has_nuisance:  # a martingale residual is free of them only on Cox's scale
            response = fit.model.nuisance.residuals(response[:, None])[:, 0] * moments.included
        scale = ratio(self.selected, np.sqrt(variance))
        products = scale * (response @ parts.rows) / moments.count.sum()
        rank = training.study.prepared.gene_order
        genes = np.lexsort((rank, -coarsened(np.abs(products)), ~self.selected))[: sizes[-1]]
        weights = np.zeros((len(genes), len(sizes), 1 + len(_RIDGES)))
        on_list = fit.mean[genes], np.sqrt(variance[genes]), scale[genes], fit.on(genes).nuisance
        found = _Candidates(self.selected, genes, *on_list, baseline, weights.reshape(len(genes), -1))

        drawn = np.flatnonzero(moments.included)[np.argsort(design.tie_break[moments.included])]
        long = short = found.scaled(UnseenSamples.held_out(parts, drawn[:_ROWS_FOR_A_LONG_LIST], False))
        if len(drawn) > _ROWS_FOR_A_LONG_LIST:
            short = found.scaled(
                UnseenSamples.held_out(parts, drawn[:_ROWS_FOR_A_SHORT_LIST], False), _LONGEST_SHORT_LIST
            )
        for place, size in enumerate(sizes):
            rows = (short if size <= _LONGEST_SHORT_LIST else long)[:, :size]
            weights[:size, place] = ridge_weights(rows, products[genes[:size], None], _RIDGES)[..., 0].T
        return found
