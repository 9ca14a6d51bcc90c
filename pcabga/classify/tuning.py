"""One linear discriminant from many candidates, each weighed by how it does on inner folds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from pcabga.classify.calibration import HeldOutLoss, likelihoods
from pcabga.classify.shrunken import LIST_SIZES, SHRINKAGES, Discriminants, list_sizes
from pcabga.classify.training_set import TrainingSet
from pcabga.data.grouping import sum_by
from pcabga.data.labels import combined
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.folds import deal

_INNER_FOLDS = 5
_LEAST_SUBJECTS = 3
_ENOUGH_HELD_OUT, _MOST_HELD_OUT_VALUES = 1000, 2**22
_LONGEST_LIST, _WORTH_MORE_GENES = 30_000, 0.1
_MOST_EVIDENCE = 30  # more lets one candidate win outright, and an average carries over better to other batches
_NEGLIGIBLE_SHARE, _RANK_TOLERANCE = 0.01, 1e-6
_ENOUGH_TO_GUARD, _SHARE_FOR_A_TINY_GROUP = 30, 0.01


class InnerFold(NamedTuple):
    fit: Discriminants
    rows: Ints
    truth: Ints
    values: Floats  # of the held-out rows, as the fit scales them
    error: Floats  # see `TrainingSet.errors`
    leak: Floats  # rows x groups


class Tuned(NamedTuple):
    """Scores are ``fit.scaled(...)[:, : len(weights)] @ weights + intercept``, and their softmax is calibrated."""

    fit: Discriminants
    weights: Floats
    intercept: Floats  # minus infinity for a group with no sample
    folds: list[InnerFold]


@dataclass(frozen=True)
class Dealt:
    """A training set's inner folds. ``turns`` has its rows in the order in which any subsample draws them."""

    held_out: list[Ints]
    turns: Ints
    whole_sets: bool

    @classmethod
    def of(cls, training: TrainingSet) -> Dealt:
        """Subjects stay together where every group has three. Of a large set, only the first folds are needed."""
        rows = np.flatnonzero(training.included)
        design = training.design.subset(rows)
        groups = design.groups.codes
        n_subjects = np.bincount(groups[combined(design.subjects.codes, groups)[1]])
        if (n_subjects < np.minimum(design.groups.sizes, _LEAST_SUBJECTS)).any():
            design = design.with_role("subject", None).with_role("block", None)
        fold = deal(design, _INNER_FOLDS)
        n_folds = np.searchsorted(np.bincount(fold[fold >= 0]).cumsum(), _ENOUGH_HELD_OUT) + 1
        held_out = [rows[fold == number] for number in range(min(n_folds, fold.max() + 1))]
        return cls(
            held_out, rows[design.drawn_by_turns(groups)], design.has_matched_sets and training.design.has_matched_sets
        )


def tune(training: TrainingSet, dealt: Dealt, used: Mask, used_in_folds: list[Mask]) -> Tuned:
    """``used`` are the genes to choose among, which each inner fold must have selected for itself."""
    tuned, is_clear = _tuned(training, dealt, used, used_in_folds, LIST_SIZES[-1])
    if is_clear or not (len(tuned.weights) == len(tuned.fit.genes) < used.sum() and _is_diffuse(tuned.folds)):
        return tuned
    del tuned
    return _tuned(training, dealt, used, used_in_folds, _LONGEST_LIST)[0]


def _is_diffuse(folds: list[InnerFold]) -> bool:
    """Whether the genes past the longest list clearly add to the separation, as where thousands differ a little."""
    if not folds:
        return False
    listed: list[Floats] = []
    everywhere: list[Floats] = []
    for fold in folds:
        fit, values = fold.fit, fold.fit.training.values[fold.rows]
        for found, scores in (
            (listed, fit.training.block(fold.rows, fit.genes) @ fit.on_all_genes[:, fit.genes].T),
            (everywhere, values @ fit.on_all_genes.T.astype(values.dtype)),
        ):
            means = ratio(
                sum_by(scores, fold.truth, len(fit.sizes)), np.bincount(fold.truth, minlength=len(fit.sizes))[:, None]
            )
            own = (scores - scores.mean(axis=0))[np.arange(len(scores)), fold.truth]
            found.append(ratio(own, (scores - means[fold.truth]).std()))
    gain = np.concatenate(everywhere) - np.concatenate(listed)
    least = max(2 * gain.std() / np.sqrt(len(gain)), _WORTH_MORE_GENES * abs(np.concatenate(listed).mean()))
    return bool(gain.mean() > least)


def _are_clear(scores: Floats, truth: Ints) -> bool:
    """Whether all calls are right by margins so alike that none could plausibly be wrong."""
    is_own = truth[:, None] == np.arange(scores.shape[1])
    margin = scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1)
    return bool(scores.shape[1] > 1 and margin.min() > max(np.median(margin) / 2, 0))


def _tuned(
    training: TrainingSet, dealt: Dealt, used: Mask, used_in_folds: list[Mask], longest: int
) -> tuple[Tuned, bool]:
    """With whether its held-out calls are so clear that more genes could add nothing."""
    fit = Discriminants.of(training, used, dealt.turns, longest)
    folds, present = list(_inner_folds(fit, dealt, used_in_folds, longest)), fit.sizes > 0
    tried = list_sizes(len(fit.genes), int(present.sum()))
    if folds:
        scores, truth, optimism = _held_out_scores(folds, tried, present)
        amounts, handicap = _weighed(scores, truth, fit.sizes[present] < _LEAST_SUBJECTS)
        is_clear = _are_clear(np.tensordot(amounts, scores, 2), truth)
    else:  # the nearest mean, less its own sampling variance, with nothing to say how sure that is
        amounts, handicap, is_clear = np.zeros((len(tried), len(SHRINKAGES))), np.zeros(1), False
        amounts[-1, 0] = ratio(1.0, np.square(fit.deviation).sum())
        optimism = np.full((len(tried), 1, 1), fit.variance @ np.square(fit.scale))

    chosen = np.flatnonzero(amounts.any(axis=1))
    weights = np.zeros((max((tried[number] for number in chosen), default=1), len(present)))
    intercept, (error, leak) = np.full(len(present), -np.inf), training.errors()
    summed_optimism = np.zeros(len(present))
    summed_optimism[present] = (amounts[..., None] * optimism).sum(axis=(0, 1))
    intercept[present] = summed_optimism[present] * _of_intercept(error[present]) - handicap
    for number in chosen:
        parts, own = fit.weights(tried[number])
        weights[: tried[number]] += np.tensordot(amounts[number], parts, 1)
        intercept -= amounts[number] @ own / 2
    if training.design.has_nuisance:
        # What takes the leak out of the scores is added to the genes' own effects, so that it is removed with them.
        to_genes = np.zeros((len(present), len(fit.genes)))
        to_genes[:, : len(weights)] = np.linalg.pinv(weights, rtol=_RANK_TOLERANCE) / fit.scale[: len(weights)]
        fit = replace(fit, nuisance=fit.nuisance.plus(leak.times(summed_optimism[:, None] * to_genes)))
    return Tuned(fit, weights, intercept, folds), is_clear


def _inner_folds(whole: Discriminants, dealt: Dealt, used_in_folds: list[Mask], longest: int) -> Iterator[InnerFold]:
    """But for any that would take along a group's last sample, or all that varies within groups."""
    training, design, present = whole.training, whole.training.design, whole.sizes > 0
    n_rows = max(min(_ENOUGH_HELD_OUT, _MOST_HELD_OUT_VALUES // len(whole.genes)), len(present))
    for rows, used in zip(dealt.held_out, used_in_folds, strict=True):
        fit = Discriminants.of(training.without(rows), used, dealt.turns, longest)
        if not dealt.whole_sets:
            rows = dealt.turns[np.isin(dealt.turns, rows, kind="table")][:n_rows]
        if fit.sizes[present].all() and fit.variance.any():
            (error, leak), zeros = fit.training.errors(), np.zeros((len(rows), len(present)))
            leaked = -leak.removed_from_held_out(
                zeros, design.blocks.codes[rows], design.covariates[rows], dealt.whole_sets
            )
            yield InnerFold(
                fit, rows, design.groups.codes[rows], fit.scaled(rows, whole_sets=dealt.whole_sets), error, leaked
            )


def _weighed(scores: Floats, truth: Ints, is_tiny: Mask) -> tuple[Floats, Floats]:
    """What to multiply each candidate by, and to take from each group's score.

    A candidate's gains are weighed by their likelihood, and then the sum is calibrated as a whole.
    """
    loss = HeldOutLoss(truth)
    pieces = np.array_split(scores, min(1 + scores.size // _MOST_HELD_OUT_VALUES, len(scores)))  # each is copied
    gains = [loss.gains(piece) for piece in pieces]
    shares = likelihoods(
        np.concatenate(list(map(loss.losses, pieces, gains, strict=True))), min(loss.n_effective, _MOST_EVIDENCE)
    )
    amounts = np.vecdot(shares, np.concatenate(gains)) * (shares.sum(axis=-1) >= _NEGLIGIBLE_SHARE)
    summed, handicap = np.tensordot(amounts, scores, 2), np.zeros(len(is_tiny))
    if is_tiny.any() and len(others := summed[~is_tiny[truth]]) >= _ENOUGH_TO_GUARD:
        # One or two samples are too few to show that a group is real, so it may take only a few of the others' calls.
        lead = others[:, is_tiny] - others[:, ~is_tiny].max(axis=1, keepdims=True)
        handicap[is_tiny] = np.quantile(lead, 1 - _SHARE_FOR_A_TINY_GROUP, axis=0).clip(min=0)
    gain = loss.calibrated_gain(summed - handicap)
    return gain * amounts, gain * handicap


def _held_out_scores(folds: list[InnerFold], tried: list[int], present: Mask) -> tuple[Floats, Ints, Floats]:
    """Lists x shrinkages x rows x groups; the rows' groups; and each group's optimism.

    Weights share their errors with the means and nuisance effects that were fitted beside them. So a group's mean
    scores higher than its new members will, which would take calls from the small groups; and a sample's score
    follows any batch or covariate that goes with the groups, even on noise. Both biases are the optimism times a
    covariance that the design gives. It is measured on the held-out rows, with the estimate that all groups share
    counting as one more row, and never with the row that is being judged.
    """
    groups, shape = np.flatnonzero(present), (len(tried), len(SHRINKAGES))
    truth = np.searchsorted(groups, np.concatenate([fold.truth for fold in folds]))
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.truth) for fold in folds])
    rows, edges = np.arange(len(truth)), np.searchsorted(fold_of, np.arange(len(folds) + 1))
    scores, own = np.empty((*shape, len(truth), len(groups))), np.empty((*shape, len(folds), len(groups)))
    for (place, fold), (number, n_genes) in product(enumerate(folds), enumerate(tried)):
        weights, on_own_mean = fold.fit.weights(n_genes)
        scores[number, :, edges[place] : edges[place + 1]] = (fold.values[:, :n_genes] @ weights)[..., present]
        own[number, :, place] = on_own_mean[:, present]

    error = np.stack([fold.error[groups] for fold in folds])
    leak = np.concatenate([fold.leak[:, groups] for fold in folds])
    expected, seen = error[fold_of, truth] - leak[rows, truth], own[..., fold_of, truth] - scores[..., rows, truth]
    one_row, pooled = np.square(error).mean(axis=0), ratio(seen @ expected, expected @ expected)[..., None]
    products = sum_by((seen * expected).T, truth, len(groups)).T + one_row * pooled
    squares = np.bincount(truth, np.square(expected), len(groups)) + one_row
    optimism = ratio(products, squares)
    without_row = ratio(products[..., truth] - seen * expected, squares[truth] - np.square(expected))

    bias = _of_intercept(error)[fold_of] - leak
    for candidate in np.ndindex(shape):
        scores[candidate] += optimism[candidate] * bias - own[candidate][fold_of] / 2
    scores[..., rows, truth] += (without_row - optimism[..., truth]) * bias[rows, truth]
    return scores, truth, optimism


def _of_intercept(error: Floats) -> Floats:
    """Deviations are from the mean of the groups, which has drawn a share of each one's error after it."""
    n_groups: int = error.shape[-1]
    return error * n_groups / max(n_groups - 1, 1) / 2
