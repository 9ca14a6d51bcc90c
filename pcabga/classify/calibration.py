"""From scores to probabilities that mean what they say.

A *gain*, the inverse of a temperature, multiplies the scores before the softmax. It is judged by the log loss of
held-out samples, with every group weighing the same. Scores are ... x rows x groups.
"""

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.design.balance import Balance

_GAINS = 2.0 ** np.arange(-4, 4)  # for scores whose spread within groups is one
_FINE_STEPS = 2.0 ** (np.arange(3) / 3)
_FEW_SAMPLES, _MOST_DOUBT = 7, 0.25


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class HeldOutLoss:
    """The log loss of held-out samples with known groups."""

    def __init__(self, truth: Ints) -> None:
        self.truth, self.weight = truth, Balance.of(truth).weight
        self.n_effective = float(1 / (self.weight @ self.weight))

    def gains(self, scores: Floats) -> Floats:
        """... x gains: those worth trying, each twice the last."""
        group = np.unique(self.truth, return_inverse=True)[1]
        centred = scores - scores.mean(axis=-1, keepdims=True)
        means = sum_by(np.moveaxis(centred, -2, 0), group, group.max() + 1)
        total = np.einsum("...ig,...ig,i->...", centred, centred, self.weight)
        between = np.einsum("h...g,h...g,h->...", means, means, 1 / np.bincount(group) ** 2.0) / len(means)
        variance = (total - between + total / len(group)) / scores.shape[-1]
        return ratio(_GAINS, np.sqrt(variance)[..., None])

    def losses(self, scores: Floats, gains: Floats, doubt: float = 0.0) -> Floats:
        """At each gain. ``doubt`` is the share of every label that is spread over all groups."""
        scores = scores - scores.max(axis=-1, keepdims=True)
        own, ones = scores[..., np.arange(len(self.truth)), self.truth], np.ones(scores.shape[-1])
        expected = ((1 - doubt) * own + doubt * (scores @ ones) / len(ones)) @ self.weight
        odds = np.exp(gains[..., :1, None] * scores)
        normalisers = []
        for _ in _GAINS:
            normalisers.append(np.log(odds @ ones) @ self.weight)
            np.square(odds, out=odds)
        return np.asarray(np.stack(normalisers, axis=-1) - gains * expected[..., None])

    def calibrated_gain(self, scores: Floats) -> float:
        """The geometric mean of the gains, each weighed by its likelihood.

        A dozen held-out calls can all be right by luck, the more so when they chose the rule as well. So, as in
        Platt's scaling, their labels are doubted a little, and less the more there are.
        """
        gains = _FINE_STEPS[:, None] * self.gains(scores)
        if not gains.any():
            return 0.0
        doubt = min((_FEW_SAMPLES / self.n_effective) ** 2, _MOST_DOUBT)
        shares = likelihoods(self.losses(scores, gains, doubt), self.n_effective)
        return float(np.exp(np.vdot(shares, np.log(gains))))


def likelihoods(losses: Floats, n_samples: float) -> Floats:
    """Shares that add up to one: how likely each loss makes the labels of that many samples."""
    likelihood = np.exp(-n_samples * (losses - losses.min()))
    return np.asarray(likelihood / likelihood.sum())
