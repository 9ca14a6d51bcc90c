"""One linear discriminant from many candidates, each weighed by how it does on inner folds."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pcabga.classify.cross_validation import cross_validate
from pcabga.classify.discriminant.inner_folds import (
    LEAST_SUBJECTS,
    MOST_HELD_OUT_VALUES,
    Candidates,
    InnerFold,
    InnerFolds,
    held_out_scores,
)
from pcabga.classify.discriminant.optimism import intercept_bias
from pcabga.classify.discriminant.shrunken import LIST_SIZES, SHRINKAGES, Discriminants, list_sizes
from pcabga.classify.discriminant.subsample import FurtherSamples
from pcabga.classify.temperature import HeldOutLoss, likelihoods
from pcabga.classify.training_set import TrainingSet, Variant
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.pending import Pending
from pcabga.data.types import Floats, Ints, Mask
from pcabga.model.unseen import UnseenSamples

_LONGEST_LIST, _WORTH_MORE_GENES = 30_000, 0.1
_MOST_EVIDENCE = 30  # more lets one candidate win outright, and an average carries over better to other batches
_NEGLIGIBLE_SHARE, _RANK_TOLERANCE = 0.01, 1e-6
_ENOUGH_TO_GUARD, _SHARE_FOR_A_TINY_GROUP = 30, 0.01


class Averaged(NamedTuple):
    """The softmax of ``fit.scaled(...) @ weights + intercept`` is calibrated, on as many genes as have weights."""

    fit: Discriminants
    weights: Floats
    intercept: Floats  # minus infinity for a group with no sample
    folds: list[InnerFold]
    is_clear: bool  # whether the held-out calls leave more genes nothing to add

    @property
    def selected(self) -> Mask:
        return self.fit.selected

    def predict(self, samples: UnseenSamples) -> Pending[Floats]:
        return Pending.ready(self.fit.scaled(samples, len(self.weights)) @ self.weights + self.intercept)


@dataclass(frozen=True)
class Averaging:
    """The learner, on a subsample. Where ``variant`` ranks genes, each inner fold selects its own."""

    selected: Mask
    variant: Variant
    further: FurtherSamples | None = None

    fits_stacks = False

    def fit(self, training: TrainingSet) -> Averaged:
        folds = InnerFolds.of(training)
        averaged = self._averaged(training, folds, LIST_SIZES[-1])
        uses_whole_list = len(averaged.weights) == len(averaged.fit.genes) < self.selected.sum()
        if averaged.is_clear or not (uses_whole_list and _is_diffuse(averaged.folds)):
            return averaged
        del averaged
        return self._averaged(training, folds, _LONGEST_LIST)

    def _select(self, training: TrainingSet) -> Mask:
        return (
            training.selected(self.variant) if self.variant.ranking and not self.variant.ranked_once else self.selected
        )

    def _averaged(self, training: TrainingSet, folds: InnerFolds, longest: int) -> Averaged:
        fit = Discriminants.of(training, self.selected, folds.turns, longest, self.further)
        candidates, present = Candidates(self._select, folds, longest, self.further, fit), fit.sizes > 0
        held_out = cross_validate([candidates], training, folds.fold, in_matched_sets=folds.keep_sets_whole)
        inner, sizes = [fold.prediction for fold in held_out], list_sizes(len(fit.genes), int(present.sum()))
        if inner:
            scores, truth, optimism = held_out_scores(inner, sizes, present)
            multipliers, handicap = _weighed(scores, truth, fit.sizes[present] < LEAST_SUBJECTS)
            is_clear = _are_clear(np.tensordot(multipliers, scores, 2), truth)
        else:  # the nearest mean, less its own sampling variance, with nothing to say how sure that is
            multipliers, handicap, is_clear = np.zeros((len(sizes), len(SHRINKAGES))), np.zeros(1), False
            multipliers[-1, 0] = ratio(1.0, np.square(fit.deviation).sum())
            optimism = np.full((len(sizes), 1, 1), fit.variance @ np.square(fit.scale))
        fit, weights, intercept = _summed(fit, sizes, multipliers, (multipliers[..., None] * optimism).sum(axis=(0, 1)))
        intercept[present] -= handicap
        return Averaged(fit, weights, intercept, inner, is_clear)


def _summed(
    fit: Discriminants, sizes: list[int], multipliers: Floats, optimism: Floats
) -> tuple[Discriminants, Floats, Floats]:
    """Add up the candidates' weights and intercepts, less the biases that the optimism of their sum brings."""
    present, chosen = fit.sizes > 0, np.flatnonzero(multipliers.any(axis=1))
    weights = np.zeros((max((sizes[number] for number in chosen), default=1), len(present)))
    intercept, of_groups = np.full(len(present), -np.inf), np.zeros(len(present))
    of_groups[present] = optimism
    intercept[present] = optimism * intercept_bias(fit.errors.with_own_mean[present])
    for number in chosen:
        of_shrinkages, on_own_mean = fit.weights(sizes[number])
        weights[: sizes[number]] += np.tensordot(multipliers[number], of_shrinkages, 1)
        intercept -= multipliers[number] @ on_own_mean / 2
    if fit.moments.design.has_nuisance:
        # What takes the leak out of the scores is added to the genes' own effects, so that it is removed with them.
        to_genes = np.zeros((len(present), len(fit.genes)))
        to_genes[:, : len(weights)] = np.linalg.pinv(weights, rtol=_RANK_TOLERANCE) / fit.scale[: len(weights)]
        fit = replace(fit, nuisance=fit.nuisance + fit.errors.with_nuisance @ (of_groups[:, None] * to_genes))
    return fit, weights, intercept


def _weighed(scores: Floats, truth: Ints, is_tiny: Mask) -> tuple[Floats, Floats]:
    """Return what to multiply each candidate by, and what to take from each group's score.

    Candidates and temperatures are weighed by their held-out likelihood, and then the sum is calibrated as a whole.
    A multiplier is a share of the likelihood times an inverse temperature, so they need not add up to one.
    """
    loss = HeldOutLoss(truth)
    pieces = np.array_split(scores, min(1 + scores.size // MOST_HELD_OUT_VALUES, len(scores)))  # each is copied
    grids = [loss.grid(piece) for piece in pieces]
    shares = likelihoods(
        np.concatenate(list(map(loss.losses, pieces, grids, strict=True))), min(loss.n_effective, _MOST_EVIDENCE)
    )
    multipliers = np.vecdot(shares, np.concatenate(grids)) * (shares.sum(axis=-1) >= _NEGLIGIBLE_SHARE)
    summed, handicap = np.tensordot(multipliers, scores, 2), np.zeros(len(is_tiny))
    if is_tiny.any() and len(others := summed[~is_tiny[truth]]) >= _ENOUGH_TO_GUARD:
        # One or two samples are too few to show that a group is real, so it may take only a few of the others' calls.
        lead = others[:, is_tiny] - others[:, ~is_tiny].max(axis=1, keepdims=True)
        handicap[is_tiny] = np.quantile(lead, 1 - _SHARE_FOR_A_TINY_GROUP, axis=0).clip(min=0)
    inverse_temperature = loss.calibrated(summed - handicap)
    return inverse_temperature * multipliers, inverse_temperature * handicap


def _is_diffuse(folds: list[InnerFold]) -> bool:
    """Tell whether the genes past the longest list clearly add to the separation, as where thousands differ."""
    if not folds:
        return False
    listed: list[Floats] = []
    everywhere: list[Floats] = []
    for fold in folds:
        fit, values = fold.fit, fold.fit.moments.parts.table.gathered()[fold.rows]
        for found, scores in (
            (listed, fit.values(fold.rows) @ fit.on_all_genes[:, fit.genes].T),
            (everywhere, values @ fit.on_all_genes.T.astype(values.dtype)),
        ):
            means = ratio(
                sum_by(scores, fold.truth, len(fit.sizes)), np.bincount(fold.truth, minlength=len(fit.sizes))[:, None]
            )
            own = (scores - scores.mean(axis=0))[np.arange(len(scores)), fold.truth]
            found.append(ratio(own, (scores - means[fold.truth]).std()))
    added = np.concatenate(everywhere) - np.concatenate(listed)
    least = max(2 * added.std() / np.sqrt(len(added)), _WORTH_MORE_GENES * abs(np.concatenate(listed).mean()))
    return bool(added.mean() > least)


def _are_clear(scores: Floats, truth: Ints) -> bool:
    """Tell whether all calls are right by margins so alike that none could plausibly be wrong."""
    is_own = truth[:, None] == np.arange(scores.shape[1])
    margin = scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1)
    return bool(scores.shape[1] > 1 and margin.min() > max(np.median(margin) / 2, 0))
