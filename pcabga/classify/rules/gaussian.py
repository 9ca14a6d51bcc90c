"""Group means and one pooled covariance of the cross-validated scores."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from pcabga.classify.calibration import HeldOutLoss, softmax
from pcabga.classify.rules.base import Calls, Query
from pcabga.classify.rules.on_axes import AxisRule, by_group_and_axis
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.cube import Entries

_OUTLIER_OVER_USUAL = 1.5
_RIDGE = 1e-12  # keeps the covariance invertible when groups have no spread along an axis


@dataclass(frozen=True)
class Gaussian(AxisRule):
    has_probabilities = True
    needs_held_out_scores = True
    fewest_subjects = 3

    mean: Floats
    covariance: Floats
    has_evidence: bool
    gain: float = 1.0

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
        rule = cls(mean, covariance, bool(agreement > 0))
        return replace(rule, gain=HeldOutLoss(groups).calibrated_gain(rule._log_odds(score)))

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        covariance, has_evidence = model["gaussian_covariance"].values, bool(model["gaussian_has_evidence"])
        gain = float(model.get("gaussian_gain", 1.0))  # format 1 was not calibrated
        return cls(by_group_and_axis(model, "gaussian_mean"), covariance, has_evidence, gain)

    def probabilities(self, score: Floats) -> Floats:
        return softmax(self.gain * self._log_odds(score))

    @classmethod
    def call(cls, model: xr.Dataset, query: Query) -> Calls:
        """A sample that lies further out than held-out ones do has scores that are as much noisier."""
        rule, calls = cls.stored_in(model), super().call(model, query)
        if "gaussian_gain" not in model:
            return calls
        usual = float(model["outlier_distance"]) / _OUTLIER_OVER_USUAL
        noise = np.maximum(np.square(ratio(query.distance, usual)), 1)
        return calls._replace(probability=softmax(rule.gain / noise[:, None] * rule._log_odds(query.score)))

    def _log_odds(self, score: Floats) -> Floats:
        n_groups, n_axes = self.mean.shape
        if not self.has_evidence:
            return np.zeros((len(score), n_groups))
        ridge = _RIDGE * (np.trace(self.covariance) + np.square(self.mean).sum())
        weights = np.linalg.solve(self.covariance + ridge * np.eye(n_axes), self.mean.T)
        return np.asarray(score @ weights - np.vecdot(self.mean, weights.T) / 2)

    def classify(self, score: Floats, nearest: Ints) -> Ints:
        return self._log_odds(score).argmax(axis=1) if self.has_evidence else nearest

    def entries(self) -> Entries:
        return {
            "gaussian_mean": ("group axis", self.mean, "group mean of the cross-validated scores"),
            "gaussian_covariance": ("axis other_axis", self.covariance, "their pooled covariance"),
            "gaussian_has_evidence": ("", self.has_evidence, "whether those means side with the centroids"),
            "gaussian_gain": ("", self.gain, "factor on the log odds that calibrates the probabilities"),
        }
