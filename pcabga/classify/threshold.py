"""Culhane et al.'s threshold between two groups, and made4's vote among more."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pcabga.classify.classifier import Calls
from pcabga.classify.on_axes import AxisClassifier, NearestCentroid
from pcabga.classify.training_set import TrainingSet
from pcabga.data.grouping import indicator
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.ordination.projection import fitted_scores
from pcabga.ordination.stored import stored_axes
from pcabga.ordination.study import Study
from pcabga.results.schema.calls import Thresholds
from pcabga.results.variables import Variables

_NO_SPREAD = 1e-12
_VOTES_AT_A_TIME = 2**18


@dataclass(frozen=True)
class ThresholdClassifier(AxisClassifier):
    thresholds: Thresholds

    def classify(self, score: Floats, nearest: Ints) -> Calls:
        cut, above, mean = self.thresholds.threshold, self.thresholds.threshold_share, self.thresholds.threshold_mean
        if cut.shape[-2] == 2:
            side = (score[..., 0] - cut[..., 0, :1]) * (mean[..., 0, :1] - mean[..., 1, :1])
            return Calls(np.where(side > 0, 0, np.where(side < 0, 1, nearest)))
        # A score votes for a group when it lies beyond the cut, as seen from the centre.
        cuts, worth = cut[..., None, :, :], np.where(cut > 0, above, 1 - above) * (cut != 0)
        pieces = np.array_split(score[..., None, :], 1 + score.shape[-2] * cuts.size // _VOTES_AT_A_TIME, axis=-3)
        beyond = ((piece > cuts) == (cuts > 0) for piece in pieces)
        votes = np.concatenate([np.einsum("...iga,...ga->...ig", piece, worth) for piece in beyond], axis=-2).round(12)
        most = votes.max(axis=-1)
        is_tied = np.count_nonzero(votes == most[..., None], axis=-1) > 1  # the groups' order must not decide
        decided = (most >= 1) & ~is_tied & ~np.isnan(cut[..., 0, :1])
        return Calls(np.where(decided, votes.argmax(axis=-1), nearest))

    def variables(self, study: Study) -> list[Variables]:
        return [self.thresholds]


class Threshold(NearestCentroid):
    def fit(self, training: TrainingSet) -> ThresholdClassifier:
        study, axes = training.study, training.axes(self.variant)
        score = fitted_scores(study.table, axes)[0].score
        thresholds = _thresholds(score, study.design.groups.codes, training.moments.included, study.design.n_groups)
        return ThresholdClassifier(training.selected(self.variant), axes, thresholds, frame=self.frame)

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> ThresholdClassifier:
        axes = stored_axes(model)
        return ThresholdClassifier(axes.weighting.used, axes, Thresholds.of(model))


def _thresholds(score: Floats, groups: Ints, counted: Mask, n_groups: int) -> Thresholds:
    """Cut each axis between each group and the rest. The cuts are NaN where any group has one sample."""
    members = indicator(groups, n_groups)

    def by_group(values: Floats | Mask) -> Floats:
        by_sample = np.moveaxis(values * counted[..., None], -2, 0)
        sums: Floats = members @ by_sample.reshape(len(groups), -1)
        return np.moveaxis(sums.reshape(-1, *by_sample.shape[1:]), 0, -2)

    count = by_group(np.ones((*counted.shape, 1)))
    mean = ratio(by_group(score), count)
    spread = by_group(np.square(score - mean[..., groups, :]))
    rest_count = _of_the_rest(count)
    rest_mean = ratio(_of_the_rest(count * mean), rest_count)
    rest_between = _of_the_rest(count * np.square(mean)) - rest_count * np.square(rest_mean)
    rest_between *= rest_between > _NO_SPREAD * (count * np.square(mean)).sum(axis=-2, keepdims=True)

    sd, rest_sd = (
        np.sqrt(ratio(spread, count - 1)),
        np.sqrt(ratio(_of_the_rest(spread) + rest_between, rest_count - 1)),
    )
    has_spread = sd + rest_sd > _NO_SPREAD * np.abs(mean - rest_mean)
    cut = np.where(has_spread, ratio(mean * rest_sd + rest_mean * sd, sd + rest_sd), (mean + rest_mean) / 2)
    above = ratio(by_group(score > cut[..., groups, :]), count)
    cut = np.where((count < 2).any(axis=-2, keepdims=True), np.nan, cut)
    return Thresholds(threshold=cut, threshold_share=above, threshold_mean=mean)


def _of_the_rest(by_group: Floats) -> Floats:
    return np.asarray(by_group.sum(axis=-2, keepdims=True) - by_group)
