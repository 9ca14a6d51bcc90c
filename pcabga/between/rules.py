"""From scores to groups: the nearest centroid, the paper's threshold, and a Gaussian model.

Scores are rows x fits x axes, and centroids are fits x groups x axes.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask

RuleName = Literal["centroid", "threshold", "gaussian"]

_RIDGE = 1e-12  # keeps the covariance invertible when groups have no spread along an axis


def centroid_gaps(score: Floats, centroid: Floats) -> Floats:
    """Rows x fits x groups: squared distances to the centroids, less the sample's own squared length."""
    gaps: Floats = np.square(centroid).sum(axis=-1) - 2 * (score.swapaxes(0, 1) @ centroid.mT).swapaxes(0, 1)
    return gaps


def nearest_centroid(score: Floats, centroid: Floats, present: Mask, squared_length: Floats) -> tuple[Ints, Floats]:
    """The nearest group, and the distance to it over all genes: the centroids lie within the axes."""
    gaps = np.where(present, centroid_gaps(score, centroid), np.inf)
    return gaps.argmin(axis=-1), np.sqrt(np.maximum(squared_length + gaps.min(axis=-1), 0))


@dataclass(frozen=True)
class Thresholds:
    """For each group against the rest, as fits x groups x axes. NaN where a group has one sample."""

    cut: Floats
    above: Floats  # the fraction of the group's own scores above the cut
    mean: Floats

    @classmethod
    def learn(cls, score: Floats, groups: Ints, n_groups: int, training: Mask) -> "Thresholds":
        def by_group(values: Floats | Mask) -> Floats:
            return sum_by(values * training[..., None], groups, n_groups)

        count = by_group(np.ones((*training.shape, 1)))
        mean = ratio(by_group(score), count)
        spread = by_group(np.square(score - mean[groups]))

        rest_count = count.sum(axis=0) - count
        rest_mean = ratio((count * mean).sum(axis=0) - count * mean, rest_count)
        others = ~np.eye(n_groups, dtype=bool)[..., None, None]
        rest_spread = (others * (spread + count * np.square(mean - rest_mean[:, None]))).sum(axis=1)

        sd, rest_sd = np.sqrt(ratio(spread, count - 1)), np.sqrt(ratio(rest_spread, rest_count - 1))
        sd_sum = sd + rest_sd
        has_spread = sd_sum > _RIDGE * np.abs(mean - rest_mean)
        cut = np.where(has_spread, ratio(mean * rest_sd + rest_mean * sd, sd_sum), (mean + rest_mean) / 2)
        above = ratio(by_group(score > cut[groups]), count)
        cut = np.where((count < 2).any(axis=0), np.nan, cut)
        return cls(cut.swapaxes(0, 1), above.swapaxes(0, 1), mean.swapaxes(0, 1))

    def classify(self, score: Floats, nearest: Ints) -> Ints:
        n_groups = self.cut.shape[1]
        if n_groups == 2:
            side = (score[..., 0] - self.cut[:, 0, 0]) * (self.mean[:, 0, 0] - self.mean[:, 1, 0])
            return np.where(side > 0, 0, np.where(side < 0, 1, nearest))
        votes = np.empty((*nearest.shape, n_groups))
        for group in range(n_groups):
            cut, above = self.cut[:, group], self.above[:, group]
            beyond_high, beyond_low = (cut > 0) & (score > cut), (cut < 0) & (score < cut)
            votes[..., group] = (beyond_high * above + beyond_low * (1 - above)).sum(axis=-1)
        votes = votes.round(12)
        return np.where(votes.max(axis=-1) >= 1, votes.argmax(axis=-1), nearest)


@dataclass(frozen=True)
class Gaussian:
    """Group means and one pooled covariance of the cross-validated scores, for a single fit."""

    mean: Floats
    covariance: Floats
    has_evidence: bool

    @classmethod
    def learn(cls, cv_score: Floats, groups: Ints, centroid: Floats) -> "Gaussian":
        scored = ~np.isnan(cv_score[:, 0])
        cv_score, groups, n_groups = cv_score[scored], groups[scored], len(centroid)
        count = np.bincount(groups, minlength=n_groups)[:, None]
        if not len(groups):
            return cls(centroid, np.eye(centroid.shape[1]), False)
        mean = np.where(count > 0, sum_by(cv_score, groups, n_groups) / np.maximum(count, 1), centroid)
        residual = cv_score - mean[groups]
        covariance = residual.T @ residual / max(len(groups) - n_groups, 1)
        # On noise, held-out samples land away from their own group, and the model would learn just that.
        agreement = np.vdot(mean - mean.mean(axis=0), centroid - centroid.mean(axis=0))
        return cls(mean, covariance, bool(agreement > 0))

    def probabilities(self, score: Floats) -> Floats:
        n_groups, n_axes = self.mean.shape
        if not self.has_evidence:
            return np.full((len(score), n_groups), 1 / n_groups)
        ridge = _RIDGE * (np.trace(self.covariance) + np.square(self.mean).sum())
        weights = np.linalg.solve(self.covariance + ridge * np.eye(n_axes), self.mean.T)
        log_odds = score @ weights - np.vecdot(self.mean, weights.T) / 2
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def classify(self, score: Floats, nearest: Ints) -> Ints:
        if not self.has_evidence:
            return nearest
        return np.asarray(self.probabilities(score[:, 0]).argmax(axis=1, keepdims=True))
