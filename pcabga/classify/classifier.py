"""What every rule is: a learner whose models call a sample's group, and can be stored in a result."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import xarray as xr

from pcabga.classify.cross_validation import Learner, cross_validate
from pcabga.classify.new_samples import NewSamples
from pcabga.classify.temperature import softmax
from pcabga.classify.training_set import TrainingSet, Variant
from pcabga.data.pending import Pending
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.study import Study
from pcabga.results.variables import Variables

_MANY_PROBABILITIES = 2**26


class Calls(NamedTuple):
    """Each sample's group, or -1, with whatever else the rule can say of it."""

    predicted: Ints
    probability: Floats | None = None
    score: Floats | None = None  # on the between-group axes
    distance: Floats | None = None  # to the nearest centroid

    @classmethod
    def of_log_odds(cls, scores: Floats) -> Calls:
        return cls(scores.argmax(axis=1), softmax(scores))


class Verdicts(NamedTuple):
    """Calls for new samples. Under a rule with no measure of novelty, the distance to the centroid stands for it."""

    calls: Calls
    novelty: Floats | None = None
    novelty_p: Floats | None = None
    shift: float | None = None


@dataclass(frozen=True)
class Classifier(ABC):
    selected: Mask

    @abstractmethod
    def predict(self, samples: UnseenSamples) -> Pending[Calls]: ...

    @abstractmethod
    def judge(self, new: NewSamples, table: Table, nearest: Calls) -> Verdicts:
        """Call new samples, which have been placed on the axes, with all that guards against unfamiliar ones."""

    @abstractmethod
    def variables(self, study: Study) -> list[Variables]: ...


@dataclass(frozen=True)
class Rule(ABC):
    variant: Variant

    has_probabilities: ClassVar[bool] = False
    imputes_absent_genes: ClassVar[bool] = False
    fits_stacks: ClassVar[bool] = False
    needs_tuning_folds: ClassVar[bool] = False
    fewest_subjects: ClassVar[int] = 1

    @classmethod
    def learners(cls, variants: Sequence[Variant], whole: TrainingSet) -> Sequence[Rule]:
        """Make a learner for each variant of one study."""
        return [cls(variant) for variant in variants]

    @abstractmethod
    def fit(self, training: TrainingSet) -> Classifier | None: ...

    @classmethod
    @abstractmethod
    def stored_in(cls, model: xr.Dataset) -> Classifier:
        """Read the classifier that a model holds."""


class CrossValidated(NamedTuple):
    calls: Calls  # NaN or -1 for a sample that was not judged
    times_selected: Ints


def cross_validated(learners: Sequence[Learner[Calls]], training: TrainingSet, fold: Ints) -> list[CrossValidated]:
    """Gather, for each learner, what every sample got from the fold that did not see it."""
    n_samples, n_genes = training.study.table.n_samples, training.study.table.n_genes
    gathered: list[dict[str, Any]] = [{"predicted": np.full(n_samples, -1)} for _ in learners]
    times_selected = np.zeros((len(learners), n_genes), dtype=np.intp)
    for learner, rows, is_judged, selected, calls in cross_validate(learners, training, fold):
        times_selected[learner] += np.broadcast_to(selected, (len(np.atleast_2d(is_judged)), n_genes)).sum(axis=0)
        judged, known = np.nonzero(is_judged), gathered[learner]
        for name, values in calls._asdict().items():
            if values is None:
                continue
            if name not in known:
                shape = (n_samples, *values.shape[is_judged.ndim :])
                is_large = name == "probability" and math.prod(shape) > _MANY_PROBABILITIES
                known[name] = np.full(shape, np.nan, np.float32 if is_large else np.float64)
            known[name][rows[judged[-1]]] = values if is_judged.ndim == 1 and is_judged.all() else values[judged]
    return [CrossValidated(Calls(**known), times) for known, times in zip(gathered, times_selected, strict=True)]
