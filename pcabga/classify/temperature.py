"""Temperature scaling (Guo et al. 2017): from scores to probabilities that mean what they say.

An inverse temperature multiplies the scores before the softmax. It is judged by the log loss of held-out samples, with
every group weighing the same. Scores are ... x rows x groups.
"""

import numpy as np

from pcabga.classify.balance import Balance
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints

_GRID = 2.0 ** np.arange(-4, 4)  # for scores whose spread within groups is one
_FINE_STEPS = 2.0 ** (np.arange(3) / 3)
_FEW_SAMPLES, _MOST_SMOOTHING = 7, 0.25


def softmax(scores: Floats) -> Floats:
    odds: Floats = scores - scores.max(axis=-1, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


class HeldOutLoss:
    """The log loss of held-out samples with known groups."""

    def __init__(self, truth: Ints) -> None:
        self.truth, self.weight = truth, Balance.of(truth).weight
        self.n_effective = float(1 / (self.weight @ self.weight))

    def grid(self, scores: Floats) -> Floats:
        """Return the inverse temperatures that are worth trying, each twice the last, along a last axis."""
        group = np.unique(self.truth, return_inverse=True)[1]
        centred = scores - scores.mean(axis=-1, keepdims=True)
        means = sum_by(np.moveaxis(centred, -2, 0), group, int(group.max()) + 1)
        total = np.einsum("...ig,...ig,i->...", centred, centred, self.weight)
        between = np.einsum("h...g,h...g,h->...", means, means, 1 / np.bincount(group) ** 2.0) / len(means)
        variance = (total - between + total / len(group)) / scores.shape[-1]
        return ratio(_GRID, np.sqrt(variance)[..., None])

    def losses(self, scores: Floats, grid: Floats, label_smoothing: float = 0.0) -> Floats:
        """Return the loss at each point of a grid. Smoothing spreads that share of every label over all groups."""
        scores = scores - scores.max(axis=-1, keepdims=True)
        own, ones = scores[..., np.arange(len(self.truth)), self.truth], np.ones(scores.shape[-1])
        expected = ((1 - label_smoothing) * own + label_smoothing * (scores @ ones) / len(ones)) @ self.weight
        odds = np.exp(grid[..., :1, None] * scores)
        normalisers = []
        for _ in _GRID:
            normalisers.append(np.log(odds @ ones) @ self.weight)
            np.square(odds, out=odds)
        return np.asarray(np.stack(normalisers, axis=-1) - grid * expected[..., None])

    def calibrated(self, scores: Floats) -> float:
        """Return the geometric mean of the inverse temperatures, each weighed by its likelihood.

        A dozen held-out calls can all be right by chance, the more so when they chose the rule as well. So, as in
        Platt's scaling, their labels are smoothed a little, and less the more there are.
        """
        grid = _FINE_STEPS[:, None] * self.grid(scores)
        if not grid.any():
            return 0.0
        label_smoothing = min((_FEW_SAMPLES / self.n_effective) ** 2, _MOST_SMOOTHING)
        shares = likelihoods(self.losses(scores, grid, label_smoothing), self.n_effective)
        return float(np.exp(np.vdot(shares, np.log(grid))))


def likelihoods(losses: Floats, n_samples: float) -> Floats:
    """Turn mean losses over so many samples into likelihoods that add up to one."""
    likelihood = np.exp(-n_samples * (losses - losses.min()))
    return np.asarray(likelihood / likelihood.sum())
