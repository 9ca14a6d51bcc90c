"""Group means and one pooled covariance of the cross-validated scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from pcabga.classify.rules.base import Rule, by_group_and_axis
from pcabga.data.grouping import sum_by
from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.cube import Entries

_RIDGE = 1e-12  # keeps the covariance invertible when groups have no spread along an axis


@dataclass(frozen=True)
class Gaussian(Rule):
    needs_held_out_scores = True
    fewest_subjects = 3

    mean: Floats
    covariance: Floats
    has_evidence: bool

    @classmethod
    def learn(cls, score: Floats, groups: Ints, counted: Mask, centroid: Floats) -> Self:
        score, groups, n_groups = score[counted], groups[counted], len(centroid)
        if not len(groups):
            return cls(centroid, np.eye(centroid.shape[1]), False)
        count = np.bincount(groups, minlength=n_groups)[:, None]
        mean = np.where(count > 0, sum_by(score, groups, n_groups) / np.maximum(count, 1), centroid)
        residual = score - mean[groups]
        covariance = residual.T @ residual / max(len(groups) - n_groups, 1)
        # On noise, held-out samples land away from their own group, and the model would learn just that.
        agreement = np.vdot(mean - mean.mean(axis=0), centroid - centroid.mean(axis=0))
        return cls(mean, covariance, bool(agreement > 0))

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        covariance, has_evidence = model["gaussian_covariance"].values, bool(model["gaussian_has_evidence"])
        return cls(by_group_and_axis(model, "gaussian_mean"), covariance, has_evidence)

    def probabilities(self, score: Floats) -> Floats:
        n_groups, n_axes = self.mean.shape
        if not self.has_evidence:
            return np.full((len(score), n_groups), 1 / n_groups)
        ridge = _RIDGE * (np.trace(self.covariance) + np.square(self.mean).sum())
        weights = np.linalg.solve(self.covariance + ridge * np.eye(n_axes), self.mean.T)
        log_odds = score @ weights - np.vecdot(self.mean, weights.T) / 2
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def classify(self, score: Floats, nearest: Ints) -> Ints:
        return self.probabilities(score).argmax(axis=1) if self.has_evidence else nearest

    def entries(self) -> Entries:
        return {
            "gaussian_mean": ("group axis", self.mean, "group mean of the cross-validated scores"),
            "gaussian_covariance": ("axis other_axis", self.covariance, "their pooled covariance"),
            "gaussian_has_evidence": ("", self.has_evidence, "whether those means side with the centroids"),
        }
