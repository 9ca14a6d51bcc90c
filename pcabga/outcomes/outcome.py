"""What the signature and its cross-validation need to know of an outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import scipy
import xarray as xr

from pcabga.classify.accuracy import OVERDISPERSION
from pcabga.data.labels import Factor
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.model.nuisance import NuisanceEffects
from pcabga.results.calls import Which
from pcabga.results.variables import Stored, Variables

_NEW_SAMPLES = {"sample": "test_sample"}


class Baseline(NamedTuple):
    """The outcome's model without genes."""

    intercept: float
    effects: NuisanceEffects  # on the prediction, which is their one response
    residual: Floats  # the working response, and zero for a sample that was held out


class Skill(NamedTuple):
    """A figure and what the genes add to it, each with its 95% interval."""

    value: float
    low: float
    high: float
    added: float
    added_low: float
    added_high: float


@dataclass(frozen=True)
class Outcome(ABC):
    """Its fields have a value for each sample. Predictions are compared only within ``sets``: blocks of one fold."""

    skill_name: ClassVar[str]
    chance: ClassVar[float]
    n_folds: ClassVar[int]
    known_as: ClassVar[type[Variables]]
    predicted_as: ClassVar[type[Variables]]
    skill_as: ClassVar[type[Variables]]

    @property
    @abstractmethod
    def working_response(self) -> Floats:
        """The number that stands for the outcome in a linear model."""

    @property
    @abstractmethod
    def strata(self) -> Factor:
        """The classes that every fold should have its share of."""

    @abstractmethod
    def baseline(self, design: Design, included: Mask) -> Baseline: ...

    @property
    @abstractmethod
    def n_observations(self) -> float:
        """What a loss is the mean over."""

    @abstractmethod
    def comparable_sets(self, block: Ints, fold: Ints) -> Ints:
        """Return the sets within which held-out predictions are judged against each other."""

    @abstractmethod
    def losses(self, predictions: Floats, sets: Ints) -> Floats:
        """Return the negative log likelihood, for one observation, of each column."""

    @abstractmethod
    def best_slopes(self, scores: Floats, offset: Floats, sets: Ints) -> Floats:
        """Return the factor on each column that, beside the offset, loses least."""

    @abstractmethod
    def credits(self, prediction: Floats, block: Ints, fold: Ints) -> tuple[Floats, Floats, int]:
        """Return what each sample earned and could have earned, and how many samples share each credit."""

    def margin(self, prediction: Floats) -> float:
        """Return half the width of a 95% prediction interval, where the outcome has one."""
        return np.nan

    @property
    def is_known(self) -> Mask:
        return np.asarray(np.isfinite(list(vars(self).values())).all(axis=0))

    def subset(self, rows: Ints | Mask) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def skill(self, parts: Floats, design: Design, fold: Ints, which: Which) -> Skill:
        """Judge samples x (baseline, genes). A subject's samples rise and fall together, and so count as one."""
        rows = np.flatnonzero(self.is_known & np.isfinite(parts).all(axis=1))
        if len(rows) < 2:
            return Skill(*[np.nan] * len(Skill._fields))
        judged, where, clusters = (
            self.subset(rows),
            (design.blocks.codes[rows], fold[rows]),
            design.subjects.codes[rows],
        )
        earned, possible, n_sharing = judged.credits(parts[rows].sum(axis=1), *where)
        n_clusters = max(len(np.unique(clusters)), 2)
        reach = (
            n_sharing * scipy.special.stdtrit(n_clusters - 1, 0.975) * np.sqrt(OVERDISPERSION if which == "cv" else 1)
        )

        def estimate(credits: Floats) -> tuple[float, float, float]:
            total = possible.sum() or np.nan
            value = credits.sum() / total
            margin = reach * np.linalg.norm(np.bincount(clusters, credits - value * possible)) / total
            return value, value - margin, np.minimum(value + margin, 1)

        return Skill(*estimate(earned), *estimate(earned - judged.credits(parts[rows, 0], *where)[0]))

    def variables(self, which: Which) -> Stored:
        return self.known_as(**vars(self)).stored(*(["test_"] if which == "test" else []), renamed=_renamed(which))

    @classmethod
    def prediction_variables(cls, parts: Floats, which: Which) -> Stored:
        return _filled(cls.predicted_as, [parts.sum(axis=1), parts[:, 0]]).stored(f"{which}_", renamed=_renamed(which))

    @classmethod
    def skill_variables(cls, skill: Skill, which: Which) -> Stored:
        return _filled(cls.skill_as, skill).stored(f"{which}_")

    @classmethod
    def stored_in(cls, result: xr.Dataset, which: Which = "cv") -> Self:
        return cls(*_read(cls.known_as, result, "test_" if which == "test" else ""))

    @classmethod
    def parts_in(cls, result: xr.Dataset, which: Which) -> Floats:
        """Read samples x (baseline, genes)."""
        prediction, baseline = _read(cls.predicted_as, result, f"{which}_")
        return np.column_stack([baseline, prediction - baseline])

    @classmethod
    def skill_in(cls, result: xr.Dataset, which: Which) -> Skill | None:
        return Skill(*_read(cls.skill_as, result, f"{which}_")) if cls.skill_as.is_in(result, f"{which}_") else None


def _renamed(which: Which) -> dict[str, str]:
    return _NEW_SAMPLES if which == "test" else {}


def _filled(kind: type[Variables], values: Iterable[Any]) -> Variables:
    return kind(**{declared.name: value for declared, value in zip(fields(kind), values, strict=True)})


def _read(kind: type[Variables], result: xr.Dataset, prefix: str) -> list[Any]:
    view = kind.of(result, prefix)
    return [getattr(view, declared.name) for declared in fields(kind)]
