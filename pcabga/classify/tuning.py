"""One linear discriminant from many candidates, each weighed by how it does on inner folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcabga.classify.calibration import HeldOutLoss, likelihoods
from pcabga.classify.shrunken import Candidate, Discriminants, Training, candidates
from pcabga.data.grouping import sum_by
from pcabga.data.labels import combined
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.design.folds import deal_folds

_INNER_FOLDS = 5
_LEAST_SUBJECTS = 3
_ENOUGH_HELD_OUT = 1000
_MOST_EVIDENCE = 30  # more lets one candidate win outright, and an average carries over better to other batches
_NEGLIGIBLE_SHARE = 0.01


@dataclass(frozen=True)
class InnerFolds:
    """How a training set is dealt. ``turns`` has its rows in the order in which any subsample draws them."""

    held_out: list[Ints]
    turns: Ints
    of_matched_sets: bool

    @classmethod
    def of(cls, training: Training) -> "InnerFolds":
        """Subjects stay together where every group has three. Of a large set, only the first folds are needed."""
        rows = np.flatnonzero(training.included)
        design = training.design.subset(rows)
        groups = design.groups.codes
        if np.bincount(groups[combined(design.subjects.codes, groups)[1]]).min() < _LEAST_SUBJECTS:
            design = design.with_role("subject", None).with_role("block", None)
        fold = deal_folds(design.with_role("hold_out", None), _INNER_FOLDS).outer
        n_folds = np.searchsorted(np.bincount(fold[fold >= 0]).cumsum(), _ENOUGH_HELD_OUT) + 1
        held_out = [rows[fold == number] for number in range(min(n_folds, fold.max() + 1))]
        return cls(held_out, rows[by_turns(design, groups)], design.has_matched_sets)


class Tuned(NamedTuple):
    """Scores are ``fit.scaled(...)[:, : len(weights)] @ weights + intercept``, and their softmax is calibrated."""

    fit: Discriminants
    weights: Floats
    intercept: Floats


def by_turns(design: Design, codes: Ints) -> Ints:
    """The rows as the codes take turns to draw them, at random but by label, so that any first few are balanced."""
    luck = np.random.default_rng(0).permutation(len(codes))[design.order]
    queue, sizes = np.lexsort((luck, codes)), np.bincount(codes)
    turn = np.arange(len(queue)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return queue[np.argsort(turn, kind="stable")]


def tune(training: Training, used: Mask, folds: InnerFolds) -> Tuned:
    fit = Discriminants.of(training, used, folds.turns)
    tried = candidates(len(fit.genes), np.count_nonzero(fit.sizes))
    if not folds.held_out:  # one sample a group: the nearest of them, with nothing to say how sure that is
        weights, own = fit.weights(Candidate(len(fit.genes), 1.0))
        return Tuned(fit, *(ratio(part, own.sum()) for part in (weights, -own / 2)))
    scores, truth, optimism = _held_out_scores(training, used, folds, tried)
    loss = HeldOutLoss(truth)
    gains = loss.gains(scores)
    shares = likelihoods(loss.losses(scores, gains), min(loss.n_effective, _MOST_EVIDENCE))
    chosen = np.flatnonzero(shares.sum(axis=1) >= _NEGLIGIBLE_SHARE)
    amounts = np.vecdot(shares, gains)[chosen]
    amounts *= loss.calibrated_gain(np.tensordot(amounts, scores[chosen], 1))

    weights, intercept = np.zeros((tried[chosen[-1]].size, len(fit.sizes))), np.zeros(len(fit.sizes))
    for number, amount in zip(chosen, amounts, strict=True):
        part, own = fit.weights(tried[number])
        weights[: len(part)] += amount * part
        intercept[fit.sizes > 0] -= amount * (own[fit.sizes > 0] - optimism[number] / fit.sizes[fit.sizes > 0]) / 2
    return Tuned(fit, weights, intercept)


def _held_out_scores(
    training: Training, used: Mask, folds: InnerFolds, tried: list[Candidate]
) -> tuple[Floats, Ints, Floats]:
    """Candidates x rows x groups; the rows' groups; and candidates x groups, the optimism of a group of one.

    A group's mean scores higher on its own discriminant than its new members will, by its optimism over its size.
    Left in the intercept, that would take calls from the small groups. So it is measured on the held-out rows,
    with the estimate that all groups share counting as one more row, and never with the row that is being judged.
    """
    parts = zip(*_fold_scores(training, used, folds, tried), strict=True)
    linear, own, sizes = (np.concatenate(part, axis=-2) for part in parts)
    present = np.flatnonzero(sizes[0])
    truth = np.searchsorted(present, training.design.groups.codes[np.concatenate(folds.held_out)])
    rows, n_groups = np.arange(len(truth)), len(present)
    if n_groups < sizes.shape[1]:
        linear, own, sizes = linear[..., present], own[..., present], sizes[:, present]

    size = sizes[rows, truth]
    # Deviations are from the mean of the groups, which has drawn a share of each one's optimism after it.
    seen = (own[:, rows, truth] - linear[:, rows, truth]) * size * n_groups / max(n_groups - 1, 1)
    total = sum_by(seen.T, truth, n_groups).T + np.average(seen, axis=1, weights=size**-2.0)[:, None]
    count = np.bincount(truth, minlength=n_groups) + 1
    optimism = total / count
    own -= optimism[:, None] / sizes
    own[:, rows, truth] += (optimism[:, truth] - (total[:, truth] - seen) / (count[truth] - 1)) / size
    return linear - own / 2, truth, optimism


def _fold_scores(
    training: Training, used: Mask, folds: InnerFolds, tried: list[Candidate]
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each fold's rows and each group: weights . x and weights . d of every candidate, and the group's size."""
    for rows in folds.held_out:
        fit = Discriminants.of(training.without(rows), used, folds.turns)
        values = fit.scaled(rows, new_sets=folds.of_matched_sets)
        weights, own = zip(*map(fit.weights, tried), strict=True)
        linear = np.stack([values[:, : len(part)] @ part for part in weights])
        yield linear, np.broadcast_to(np.stack(own)[:, None], linear.shape), np.broadcast_to(fit.sizes, linear.shape[1:])
