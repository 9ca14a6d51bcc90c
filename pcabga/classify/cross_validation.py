"""Cross-validation of any learner.

A fold relearns the variation filter, the ranking, the weights and the rule. Size factors, fills and the filter of rare
genes are learned once, from all samples.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from pcabga.classify.training_set import TrainingSet
from pcabga.data.notices import progress
from pcabga.data.pending import Pending, answered
from pcabga.data.types import Ints, Mask
from pcabga.design.folds import NEVER_HELD_OUT
from pcabga.model.unseen import UnseenSamples

_STACK_VALUES = 2**17  # enough to repay the calls, and few enough to stay in the cache


class Model[P](Protocol):
    @property
    def selected(self) -> Mask:
        """The genes that the model was free to use."""

    def predict(self, samples: UnseenSamples) -> Pending[P]: ...


class Learner[P](Protocol):
    @property
    def fits_stacks(self) -> bool:
        """Whether it can fit several training sets along a leading axis, in one round of calls."""

    def fit(self, training: TrainingSet) -> Model[P] | None:
        """Learn a model, unless the training set has too little in it."""


class HeldOut[P](NamedTuple):
    """What one learner predicted for a fold, or for a stack of folds, whose models have each predicted all its rows."""

    learner: int
    rows: Ints
    is_judged: Mask  # whether the row was held out of that training set, and its group was not
    selected: Mask
    prediction: P


def cross_validate[P](
    learners: Sequence[Learner[P]], training: TrainingSet, fold: Ints, *, in_matched_sets: bool | None = None
) -> Iterator[HeldOut[P]]:
    """Hold out each fold of a training set in turn. Matched sets come whole, unless the caller says otherwise."""
    design, parts = training.study.design, training.moments.parts
    in_matched_sets = design.has_matched_sets if in_matched_sets is None else in_matched_sets
    can_stack = all(learner.fits_stacks for learner in learners) and not design.has_nuisance

    def jobs() -> Iterator[Pending[HeldOut[P]]]:
        for held_out in _held_out_masks(training, fold, can_stack):
            rest, rows = training.without(held_out), np.flatnonzero(np.atleast_2d(held_out).any(axis=0))
            is_judged = held_out[..., rows] & (rest.moments.count > 0)[..., design.groups.codes[rows]]
            samples = UnseenSamples.held_out(parts, rows, in_matched_sets)
            for number, learner in enumerate(learners):
                if (model := learner.fit(rest)) is not None:
                    yield model.predict(samples).then(partial(HeldOut, number, rows, is_judged, model.selected))

    return answered(parts.table, jobs())


def _held_out_masks(training: TrainingSet, fold: Ints, can_stack: bool) -> Iterator[Mask]:
    """Yield a mask for each fold, or stack of folds, that leaves something to train on."""
    study, included = training.study, training.moments.included
    fold = np.where(included, fold, NEVER_HELD_OUT)
    sizes = np.bincount(fold[fold >= 0])
    folds = np.flatnonzero((sizes > 0) & (sizes < np.count_nonzero(included)))
    per_fold = (study.design.n_groups + int(sizes.max(initial=0))) * max(study.table.n_genes, 1024)
    height = max(_STACK_VALUES // per_fold, 1) if can_stack else 1
    stacks = [folds[start : start + height, None] for start in range(0, len(folds), height)]
    return (fold == (stack if height > 1 else stack[0]) for stack in progress(stacks, "Cross-validation"))
