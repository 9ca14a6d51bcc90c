"""Rules that call a sample by its scores on the between-group axes."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import xarray as xr

from pcabga.classify.rules.base import Calls, Query, Rule
from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.cube import Entries

if TYPE_CHECKING:
    from pcabga.classify.crossval import HeldOut
    from pcabga.classify.training import Trained


class AxisRule(Rule):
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

    @classmethod
    def of_study(cls, centroid: Floats, groups: Ints, score: Floats, held_out: HeldOut | None) -> Self:
        """From the fitted scores or, if the rule needs them, from the held-out ones."""
        if cls.needs_held_out_scores and held_out is not None:
            return cls.learn(held_out.score, groups, held_out.nearest >= 0, centroid)
        return cls.learn(score, groups, np.ones(len(groups), dtype=bool), centroid)

    @classmethod
    def on_axes(cls) -> type[Self]:
        return cls

    @classmethod
    def model_entries(cls, trained: Trained, score: Floats, cross_validated: bool) -> tuple[Entries, Calls | None]:
        held_out, groups = trained.held_out, trained.study.design.groups.codes
        entries = cls.of_study(trained.fit.centroid, groups, score, held_out).entries()
        return entries, Calls(held_out.predicted, held_out.probability, {}) if held_out and cross_validated else None

    @classmethod
    def call(cls, model: xr.Dataset, query: Query) -> Calls:
        rule = cls.stored_in(model)
        return Calls(rule.classify(query.score, query.nearest), rule.probabilities(query.score), {})


def by_group_and_axis(model: xr.Dataset, name: str) -> Floats:
    return model[name].transpose("group", "axis").values
