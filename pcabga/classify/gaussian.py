"""Linear discriminant analysis of the cross-validated scores: group means, and one pooled covariance."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from pcabga.classify.classifier import Calls, Verdicts, cross_validated
from pcabga.classify.new_samples import NewSamples
from pcabga.classify.on_axes import AxisClassifier, NearestCentroid, usual_distance
from pcabga.classify.temperature import HeldOutLoss, softmax
from pcabga.classify.training_set import TrainingSet
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints
from pcabga.ordination.stored import stored_axes
from pcabga.ordination.study import Study
from pcabga.results.schema.calls import GaussianScores
from pcabga.results.variables import Variables

_RIDGE = 1e-12  # keeps the covariance invertible when groups have no spread along an axis


@dataclass(frozen=True)
class GaussianClassifier(AxisClassifier):
    gaussian: GaussianScores

    def classify(self, score: Floats, nearest: Ints) -> Calls:
        log_odds = _log_odds(self.gaussian, score)
        predicted = log_odds.argmax(axis=1) if self.gaussian.gaussian_has_evidence else nearest
        return Calls(predicted, softmax(self.gaussian.gaussian_gain * log_odds))

    def judge(self, new: NewSamples, table: Table, nearest: Calls) -> Verdicts:
        """Soften the probabilities of a sample that lies further out than held-out ones: its scores are noisier."""
        assert nearest.score is not None
        assert nearest.distance is not None
        noise = np.maximum(np.square(ratio(nearest.distance, self.gaussian.gaussian_usual_distance)), 1)
        softened = softmax(self.gaussian.gaussian_gain / noise[:, None] * _log_odds(self.gaussian, nearest.score))
        return Verdicts(self.classify(nearest.score, nearest.predicted)._replace(probability=softened))

    def variables(self, study: Study) -> list[Variables]:
        return [self.gaussian]


class Gaussian(NearestCentroid):
    has_probabilities = True
    fits_stacks = False
    needs_tuning_folds = True
    fewest_subjects = 3

    def fit(self, training: TrainingSet) -> GaussianClassifier:
        axes = training.axes(self.variant)
        (inner,) = cross_validated([NearestCentroid(self.variant, axes.centroid)], training, training.tuning_folds)
        gaussian = _estimated(inner.calls, training.study.design.groups.codes, axes.centroid)
        return GaussianClassifier(training.selected(self.variant), axes, gaussian, frame=self.frame)

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> GaussianClassifier:
        axes = stored_axes(model)
        return GaussianClassifier(axes.weighting.used, axes, GaussianScores.of(model))


def _estimated(held_out: Calls, groups: Ints, centroid: Floats) -> GaussianScores:
    judged, n_groups = held_out.predicted >= 0, len(centroid)
    score, groups = centroid[:0] if held_out.score is None else held_out.score[judged], groups[judged]
    count = np.bincount(groups, minlength=n_groups)[:, None]
    mean = np.where(count > 0, ratio(sum_by(score, groups, n_groups), count), centroid)
    residual = score - mean[groups]
    # On noise, held-out samples land away from their own group, and the model would learn just that.
    agreement = np.vdot(mean - mean.mean(axis=0), centroid - centroid.mean(axis=0))
    gaussian = GaussianScores(
        gaussian_mean=mean,
        gaussian_covariance=residual.T @ residual / max(len(groups) - n_groups, 1),
        gaussian_has_evidence=bool(judged.any() and agreement > 0),
        gaussian_gain=1.0,
        gaussian_usual_distance=usual_distance(held_out),
    )
    if not judged.any():
        return gaussian
    return replace(gaussian, gaussian_gain=HeldOutLoss(groups).calibrated(_log_odds(gaussian, score)))


def _log_odds(gaussian: GaussianScores, score: Floats) -> Floats:
    mean, covariance = gaussian.gaussian_mean, gaussian.gaussian_covariance
    if not gaussian.gaussian_has_evidence:
        return np.zeros((len(score), len(mean)))
    ridge = _RIDGE * (np.trace(covariance) + np.square(mean).sum())
    weights = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), mean.T)
    return np.asarray(score @ weights - np.vecdot(mean, weights.T) / 2)
