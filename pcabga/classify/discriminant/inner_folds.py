"""Cross-validating the candidate discriminants within a training set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pcabga.classify.discriminant.optimism import debias_in_place
from pcabga.classify.discriminant.shrunken import SHRINKAGES, Discriminants
from pcabga.classify.discriminant.subsample import FurtherSamples
from pcabga.classify.training_set import TrainingSet
from pcabga.data.labels import combined
from pcabga.data.pending import Pending
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.folds import NEVER_HELD_OUT, deal
from pcabga.model.unseen import UnseenSamples

_INNER_FOLDS = 5
LEAST_SUBJECTS = 3
_ENOUGH_HELD_OUT, MOST_HELD_OUT_VALUES = 1000, 2**22
_MOST_ROWS_UNTHREADED = 300  # the systems of so few take less time than threads lose in waiting for each other


@dataclass(frozen=True)
class InnerFolds:
    fold: Ints
    turns: Ints  # the training rows, in the order in which any subsample draws them
    keep_sets_whole: bool

    @classmethod
    def of(cls, training: TrainingSet) -> InnerFolds:
        """Deal folds that keep subjects together where every group has three. A large set needs only the first."""
        whole, rows = training.study.design, np.flatnonzero(training.moments.included)
        design = whole.subset(rows)
        groups = design.groups.codes
        n_subjects = np.bincount(groups[combined(design.subjects.codes, groups)[1]])
        if (n_subjects < np.minimum(design.groups.sizes, LEAST_SUBJECTS)).any():
            design = replace(design, subject=None, block=None)
        dealt, fold = deal(design, _INNER_FOLDS), np.full(len(whole.samples), NEVER_HELD_OUT)
        last = np.searchsorted(np.bincount(dealt[dealt >= 0]).cumsum(), _ENOUGH_HELD_OUT)
        fold[rows] = np.where(dealt <= last, dealt, NEVER_HELD_OUT)
        return cls(fold, rows[design.drawn_by_turns(groups)], design.has_matched_sets and whole.has_matched_sets)


class InnerFold(NamedTuple):
    """A fold's candidates, and the held-out rows that they are judged on."""

    fit: Discriminants
    rows: Ints
    truth: Ints
    values: Floats  # as the fit scales them
    leak: Floats  # rows x groups: see `MeanErrors.with_nuisance`


@dataclass(frozen=True)
class Candidates:
    """The learner of all candidates at once."""

    select: Callable[[TrainingSet], Mask]
    folds: InnerFolds
    longest: int
    further: FurtherSamples | None
    whole: Discriminants

    fits_stacks = False

    def fit(self, training: TrainingSet) -> _FoldModel | None:
        """Skip a fold that leaves a group empty, or no residual variance."""
        fit = Discriminants.of(training, self.select(training), self.folds.turns, self.longest, self.further)
        present = self.whole.sizes > 0
        n_rows = max(min(_ENOUGH_HELD_OUT, MOST_HELD_OUT_VALUES // len(self.whole.genes)), len(present))
        return (
            _FoldModel(fit, fit.selected, self.folds.turns, n_rows)
            if fit.sizes[present].all() and fit.variance.any()
            else None
        )


class _FoldModel(NamedTuple):
    fit: Discriminants
    selected: Mask
    turns: Ints
    most_rows: int

    def predict(self, samples: UnseenSamples) -> Pending[InnerFold]:
        fit, parts = self.fit, self.fit.moments.parts
        if not samples.in_matched_sets:
            drawn = self.turns[np.isin(self.turns, samples.rows, kind="table")][: self.most_rows]
            samples = UnseenSamples.held_out(parts, drawn, in_matched_sets=False)
        zeros = np.zeros((len(samples.rows), len(fit.sizes)))
        leak, truth = -samples.adjusted(zeros, fit.errors.with_nuisance, zeros[0]), parts.group[samples.rows]
        return Pending.ready(InnerFold(fit, samples.rows, truth, fit.scaled(samples), leak))


def held_out_scores(folds: list[InnerFold], sizes: list[int], present: Mask) -> tuple[Floats, Ints, Floats]:
    """Return unbiased scores as lists x shrinkages x rows x groups, the rows' groups, and each group's optimism."""
    groups, shape = np.flatnonzero(present), (len(sizes), len(SHRINKAGES))
    truth = np.searchsorted(groups, np.concatenate([fold.truth for fold in folds]))
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.truth) for fold in folds])
    edges = np.searchsorted(fold_of, np.arange(len(folds) + 1))
    scores, own = np.empty((*shape, len(truth), len(groups))), np.empty((*shape, len(folds), len(groups)))

    def scored(job: tuple[int, int]) -> tuple[Floats, Floats]:
        size, fold = sizes[job[0]], folds[job[1]]
        weights, on_own_mean = fold.fit.weights(size)
        return (fold.values[:, :size] @ weights)[..., present], on_own_mean[:, present]

    jobs = list(np.ndindex(len(sizes), len(folds)))
    found = on_threads(scored, jobs) if len(truth) > _MOST_ROWS_UNTHREADED else map(scored, jobs)
    for (number, place), of_job in zip(jobs, found, strict=True):
        scores[number, :, edges[place] : edges[place + 1]], own[number, :, place] = of_job
    error = np.stack([fold.fit.errors.with_own_mean[groups] for fold in folds])
    leak = np.concatenate([fold.leak[:, groups] for fold in folds])
    return scores, truth, debias_in_place(scores, own, truth, fold_of, error, leak)
