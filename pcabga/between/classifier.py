"""A learned rule: written to a cube, read back, and applied to new samples."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pcabga.between.axes import Axes
from pcabga.between.projection import Scores
from pcabga.between.rules import Gaussian, Thresholds, nearest_centroid
from pcabga.data.labels import Factor
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import Entries


@dataclass(frozen=True)
class Classifier:
    axes: Axes
    rule: Thresholds | Gaussian | None

    @classmethod
    def learn(
        cls, name: str, axes: Axes, groups: Factor, score: Floats | None, cv_score: Floats | None
    ) -> "Classifier":
        """The threshold rule needs the fitted scores, and the gaussian rule the cross-validated ones."""
        if name == "threshold":
            assert score is not None
            everyone = np.ones((len(score), 1), dtype=bool)
            return cls(axes, Thresholds.learn(score, groups.codes, len(groups.levels), everyone))
        if name == "gaussian":
            assert cv_score is not None
            return cls(axes, Gaussian.learn(cv_score, groups.codes, axes.centroid[0]))
        return cls(axes, None)

    @classmethod
    def stored_in(cls, model: xr.Dataset, axes: Axes) -> "Classifier":
        def by_group(name: str) -> Floats:
            return model[name].transpose("group", "axis").values

        if "threshold" in model:
            return cls(axes, Thresholds(*(by_group(f"threshold{part}")[None] for part in ("", "_share", "_mean"))))
        if "gaussian_mean" in model:
            covariance, has_evidence = (model["gaussian_covariance"].values, bool(model["gaussian_has_evidence"]))
            return cls(axes, Gaussian(by_group("gaussian_mean"), covariance, has_evidence))
        return cls(axes, None)

    def entries(self) -> Entries:
        rule = self.rule
        if isinstance(rule, Thresholds):
            return {
                "threshold": ("group axis", rule.cut[0], "threshold between the group and the rest"),
                "threshold_share": ("group axis", rule.above[0], "share of the group above its threshold"),
                "threshold_mean": ("group axis", rule.mean[0], "unweighted mean score of the group"),
            }
        if isinstance(rule, Gaussian):
            return {
                "gaussian_mean": ("group axis", rule.mean, "group mean of the cross-validated scores"),
                "gaussian_covariance": ("axis other_axis", rule.covariance, "their pooled covariance"),
                "gaussian_has_evidence": ("", rule.has_evidence, "whether those means side with the centroids"),
            }
        return {}

    def classify(self, scores: Scores) -> tuple[Ints, Floats]:
        """Each sample's group, and its distance to the nearest centroid."""
        nearest, distance = nearest_centroid(scores.score, self.axes.centroid, self.axes.present, scores.squared_length)
        calls = nearest if self.rule is None else self.rule.classify(scores.score, nearest)
        return calls[:, 0], distance[:, 0]
