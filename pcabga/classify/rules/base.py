"""What every rule does: it learns from scores, calls samples, and stores itself."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import xarray as xr

from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.cube import Entries


class Rule(ABC):
    needs_fitted_scores: ClassVar[bool] = False
    needs_held_out_scores: ClassVar[bool] = False
    fewest_subjects: ClassVar[int] = 1

    @classmethod
    @abstractmethod
    def learn(cls, score: Floats, groups: Ints, counted: Mask, centroid: Floats) -> Self:
        """From the counted samples' scores, of the kind that the rule needs."""

    @classmethod
    @abstractmethod
    def stored_in(cls, model: xr.Dataset) -> Self: ...

    @abstractmethod
    def classify(self, score: Floats, nearest: Ints) -> Ints:
        """Each sample's group. Where the rule cannot tell, it is that of the nearest centroid."""

    def probabilities(self, score: Floats) -> Floats | None:
        return None

    def entries(self) -> Entries:
        return {}


def by_group_and_axis(model: xr.Dataset, name: str) -> Floats:
    return model[name].transpose("group", "axis").values
