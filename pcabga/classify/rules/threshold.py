"""Culhane et al.'s threshold between two groups, and made4's vote among more."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from pcabga.classify.rules.on_axes import AxisRule, by_group_and_axis
from pcabga.data.grouping import indicator
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.cube import Entries

_NO_SPREAD = 1e-12
_VOTES_AT_A_TIME = 2**18


@dataclass(frozen=True)
class Thresholds(AxisRule):
    """For each group against the rest, as groups x axes. The cuts are NaN where any group has one sample."""

    needs_fitted_scores = True

    cut: Floats
    above: Floats  # the fraction of the group's own scores above the cut
    mean: Floats

    @classmethod
    def learn(cls, score: Floats, groups: Ints, counted: Mask, centroid: Floats) -> Self:
        members = indicator(groups, centroid.shape[-2])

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
        return cls(np.where((count < 2).any(axis=-2, keepdims=True), np.nan, cut), above, mean)

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        return cls(*(by_group_and_axis(model, f"threshold{part}") for part in ("", "_share", "_mean")))

    def classify(self, score: Floats, nearest: Ints) -> Ints:
        if self.cut.shape[-2] == 2:
            side = (score[..., 0] - self.cut[..., 0, :1]) * (self.mean[..., 0, :1] - self.mean[..., 1, :1])
            return np.where(side > 0, 0, np.where(side < 0, 1, nearest))
        # A score votes for a group when it lies beyond the cut, as seen from the centre.
        cut, worth = self.cut[..., None, :, :], np.where(self.cut > 0, self.above, 1 - self.above) * (self.cut != 0)
        pieces = np.array_split(score[..., None, :], 1 + score.shape[-2] * cut.size // _VOTES_AT_A_TIME, axis=-3)
        beyond = ((piece > cut) == (cut > 0) for piece in pieces)
        votes = np.concatenate([np.einsum("...iga,...ga->...ig", piece, worth) for piece in beyond], axis=-2).round(12)
        decided = (votes.max(axis=-1) >= 1) & ~np.isnan(self.cut[..., 0, :1])
        return np.where(decided, votes.argmax(axis=-1), nearest)

    def entries(self) -> Entries:
        return {
            "threshold": ("group axis", self.cut, "threshold between the group and the rest"),
            "threshold_share": ("group axis", self.above, "share of the group above its threshold"),
            "threshold_mean": ("group axis", self.mean, "unweighted mean score of the group"),
        }


def _of_the_rest(by_group: Floats) -> Floats:
    return np.asarray(by_group.sum(axis=-2, keepdims=True) - by_group)
