"""Calling a sample by its scores on the between-group axes: the nearest centroid, and the base of other such rules."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from pcabga.classify.classifier import Calls, Classifier, Rule, Verdicts
from pcabga.classify.new_samples import NewSamples
from pcabga.classify.training_set import TrainingSet
from pcabga.data.grouping import sum_by
from pcabga.data.pending import Pending
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.projection import Scores, unseen_scores
from pcabga.ordination.stored import stored_axes
from pcabga.ordination.study import Study
from pcabga.results.variables import Variables

_USUAL_QUANTILE = 0.95


@dataclass(frozen=True)
class AxisClassifier(Classifier):
    """The nearest centroid, which the other rules fall back on where they cannot tell."""

    axes: GroupAxes
    frame: Floats | None = field(default=None, kw_only=True)

    def classify(self, score: Floats, nearest: Ints) -> Calls:
        return Calls(nearest)

    def predict(self, samples: UnseenSamples) -> Pending[Calls]:
        def called(scores: Scores) -> Calls:
            nearest, distance = nearest_centroid(scores, self.axes)
            calls = self.classify(scores.score, nearest)
            if self.frame is None:
                return calls
            return calls._replace(score=scores.score @ procrustes(self.axes.centroid, self.frame), distance=distance)

        return unseen_scores(samples, self.axes, lengths=self.frame is not None).then(called)

    def judge(self, new: NewSamples, table: Table, nearest: Calls) -> Verdicts:
        assert nearest.score is not None
        return Verdicts(self.classify(nearest.score, nearest.predicted))

    def variables(self, study: Study) -> list[Variables]:
        return []


@dataclass(frozen=True)
class NearestCentroid(Rule):
    """With the centroids of a ``frame``, calls come with their distances, and with scores turned onto those axes."""

    frame: Floats | None = None

    fits_stacks = True

    def fit(self, training: TrainingSet) -> AxisClassifier:
        return AxisClassifier(training.selected(self.variant), training.axes(self.variant), frame=self.frame)

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> AxisClassifier:
        axes = stored_axes(model)
        return AxisClassifier(axes.weighting.used, axes)


def centroid_gaps(score: Floats, centroid: Floats) -> Floats:
    """Return the squared distances of samples to centroids, less each sample's own squared length."""
    gaps: Floats = score @ (-2 * centroid.mT)
    gaps += np.square(centroid).sum(axis=-1)[..., None, :]
    return gaps


def nearest_centroid(scores: Scores, axes: GroupAxes) -> tuple[Ints, Floats]:
    """Return the nearest group, and the distance to it over all genes: the centroids lie within the axes."""
    gaps = centroid_gaps(scores.score, axes.centroid)
    gaps += np.where(axes.present, 0, np.inf)[..., None, :]
    return gaps.argmin(axis=-1), np.sqrt(np.maximum(scores.squared_length + gaps.min(axis=-1), 0))


def usual_distance(held_out: Calls) -> float:
    """Return the distance to the nearest centroid that few held-out samples exceed, or NaN if there are none."""
    if held_out.distance is None or not (held_out.predicted >= 0).any():
        return np.nan
    return float(np.quantile(held_out.distance[held_out.predicted >= 0], _USUAL_QUANTILE, method="higher"))


def procrustes(centroids: Floats, target: Floats) -> Floats:
    """Find the rotation or reflection that brings a fit's centroids closest to the target's."""
    left, _, right = np.linalg.svd(centroids.mT @ target, full_matrices=False)
    return np.asarray(left @ right)


def spurious_separation(score: Floats, centroid: Floats, cv_score: Floats, groups: Ints) -> float:
    """Measure how much more the groups overlap once cross-validated (Thioulouse et al. 2021), from 0 to 100."""
    scored = ~np.isnan(cv_score[:, 0])
    if not scored.all():
        score, cv_score, groups = score[scored], cv_score[scored], groups[scored]
    levels, codes = np.unique(groups, return_inverse=True)
    if len(levels) < 2:
        return np.nan
    sizes = np.bincount(codes)

    def overlap(points: Floats, centres: Floats) -> float:
        n_nearer = np.empty(len(codes))
        for rows in np.array_split(np.arange(len(codes)), 1 + len(codes) * len(levels) // 2**20):
            gaps = centroid_gaps(points[rows], centres)
            n_nearer[rows] = (gaps < gaps[np.arange(len(rows)), codes[rows], None]).sum(axis=1)
        return float((n_nearer / sizes[codes]).sum() / len(levels) ** 2)

    cv_centres = sum_by(cv_score, codes, len(levels)) / sizes[:, None]
    return 200 * (overlap(cv_score, cv_centres) - overlap(score, centroid[levels]))
