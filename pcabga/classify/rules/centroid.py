"""The nearest centroid, over all axes."""

from typing import Self

import numpy as np
import xarray as xr

from pcabga.classify.rules.on_axes import AxisRule
from pcabga.data.types import Floats, Ints, Mask
from pcabga.ordination.fit import Fit
from pcabga.ordination.projection import Scores


class NearestCentroid(AxisRule):
    @classmethod
    def learn(cls, score: Floats, groups: Ints, counted: Mask, centroid: Floats) -> Self:
        return cls()

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        return cls()

    def classify(self, score: Floats, nearest: Ints) -> Ints:
        return nearest


def centroid_gaps(score: Floats, centroid: Floats) -> Floats:
    """Samples x groups: squared distances to the centroids, less the sample's own squared length."""
    gaps: Floats = score @ (-2 * centroid.mT)
    gaps += np.square(centroid).sum(axis=-1)[..., None, :]
    return gaps


def nearest_centroid(scores: Scores, fit: Fit) -> tuple[Ints, Floats]:
    """The nearest group, and the distance to it over all genes: the centroids lie within the axes."""
    gaps = centroid_gaps(scores.score, fit.centroid)
    gaps += np.where(fit.present, 0, np.inf)[..., None, :]
    return gaps.argmin(axis=-1), np.sqrt(np.maximum(scores.squared_length + gaps.min(axis=-1), 0))
