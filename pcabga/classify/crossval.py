"""Cross-validation: every fold relearns the filter, ranking, offset, weights, nuisance effects, axes and rule.

A fold of a small study is a few short NumPy calls, so folds are fitted in *stacks*: the masks of the held-out
samples get a leading axis, which the sums, the fit and the scores carry along.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pcabga.classify.rules.centroid import NearestCentroid, nearest_centroid
from pcabga.classify.rules.on_axes import AxisRule
from pcabga.classify.selection import Selection, Variant
from pcabga.data.notices import progress
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.balance import balanced_accuracy
from pcabga.design.folds import NEVER_HELD_OUT, Folds
from pcabga.ordination.fit import Fit
from pcabga.ordination.projection import Projection, Scores, projected
from pcabga.ordination.sums import Sums

_STACK_VALUES = 2**17  # enough to repay the calls, and few enough to stay in the cache


@dataclass
class HeldOut:
    """What each sample got from the fold that did not see it. NaN or -1 where there is none."""

    score: Floats
    distance: Floats
    nearest: Ints
    predicted: Ints
    times_selected: Ints
    centroids: dict[int, Floats] = field(default_factory=dict)  # each fold's, on the same axes as the scores
    probability: Floats | None = None

    @classmethod
    def empty(cls, n_samples: int, n_genes: int, n_axes: int) -> HeldOut:
        return cls(
            score=np.full((n_samples, n_axes), np.nan),
            distance=np.full(n_samples, np.nan),
            nearest=np.full(n_samples, -1),
            predicted=np.full(n_samples, -1),
            times_selected=np.zeros(n_genes, dtype=np.intp),
        )


class _Stack(NamedTuple):
    folds: Ints
    held_out: Mask
    training: Selection


@dataclass(frozen=True)
class CrossValidator:
    whole: Selection
    folds: Folds

    def run(
        self,
        centroids: Mapping[Variant, Floats],
        rule: type[AxisRule],
        *,
        choosing: bool = False,
        distances: bool = False,
    ) -> tuple[dict[Variant, HeldOut], dict[int, Variant]]:
        """Results for each variant, on the axes of the given centroids.

        When ``choosing``, also the variant that each fold's own training samples favour.
        """
        outer, groups = self.folds.outer, self.whole.study.design.groups.codes
        results = self._hold_out(outer, np.zeros(len(outer), dtype=bool), centroids, rule, distances)
        if not (choosing or rule.needs_held_out_scores):
            return results, {}
        chosen = {}
        for fold in progress(list(next(iter(results.values())).centroids), "Nested cross-validation"):
            own_centroids = {variant: result.centroids[fold] for variant, result in results.items()}
            inner = self._hold_out(self.folds.inner, outer == fold, own_centroids)
            rows = np.flatnonzero((outer == fold) & (next(iter(results.values())).nearest >= 0))
            if rule.needs_held_out_scores:
                for variant, result in results.items():
                    learned = rule.learn(
                        inner[variant].score, groups, inner[variant].nearest >= 0, own_centroids[variant]
                    )
                    result.predicted[rows] = learned.classify(result.score[rows], result.nearest[rows])
                    if result.probability is None:
                        result.probability = np.full((len(outer), len(own_centroids[variant])), np.nan)
                    result.probability[rows] = learned.probabilities(result.score[rows])
            chosen[fold] = self.best(inner)
        return results, chosen

    def best(self, results: Mapping[Variant, HeldOut]) -> Variant:
        """The first variant with the best balanced accuracy by the centroid rule."""
        if len(results) == 1:
            return next(iter(results))
        design = self.whole.study.design
        batches = design.blocks.codes if design.has_batches else None
        merits = [balanced_accuracy(design.groups.codes, result.nearest, batches) for result in results.values()]
        return list(results)[int(np.argmax(np.nan_to_num(merits).round(12)))]

    def _hold_out(
        self,
        fold: Ints,
        unseen: Mask,
        centroids: Mapping[Variant, Floats],
        rule: type[AxisRule] = NearestCentroid,
        distances: bool = False,
    ) -> dict[Variant, HeldOut]:
        """Each fold in turn. ``unseen`` samples, those of an outer fold, have no part in any of it."""
        table, design, parts = self.whole.study.table, self.whole.study.design, self.whole.sums.parts
        results = {v: HeldOut.empty(table.n_samples, table.n_genes, own.shape[1]) for v, own in centroids.items()}

        def jobs() -> Iterator[tuple[tuple[Variant, Ints, Mask, Fit, bool], Projection]]:
            for folds, held_out, training in progress(self._stacks(fold, unseen), "Cross-validation", fold.max() + 1):
                rows = np.flatnonzero(held_out.reshape(len(folds), -1).any(axis=0))
                for variant, result in results.items():
                    used = (self.whole if variant.ranked_once else training).used(variant)
                    fit = Fit.of(training.sums, used, variant.method)
                    weighting, nuisance = fit.weighting, fit.nuisance
                    result.times_selected[weighting.genes] += weighting.used.reshape(len(folds), -1).sum(axis=0)
                    if rule.needs_fitted_scores:
                        everyone = Projection(table, weighting, fit.direction, np.arange(len(fold)), lengths=False)
                        yield (variant, folds, held_out, fit, True), everyone
                    adjustment = None if nuisance is None else nuisance.of_held_out(parts, held_out, weighting)
                    projection = Projection(table, weighting, fit.direction, rows, adjustment, distances)
                    yield (variant, folds, held_out, fit, False), projection

        learned: AxisRule = NearestCentroid()
        for (variant, folds, held_out, fit, is_training), scores in projected(table, jobs()):
            if is_training:
                score = scores.score if fit.model is None else fit.model.adjusted(scores.score)
                learned = rule.learn(score * (scores.mass > 0)[..., None], design.groups.codes, ~held_out, fit.centroid)
            else:
                self._record(results[variant], folds, held_out, fit, scores, learned, centroids[variant])
        return results

    def _stacks(self, fold: Ints, unseen: Mask) -> Iterator[_Stack]:
        study = self.whole.study
        fold = np.where(unseen, NEVER_HELD_OUT, fold)
        sizes = np.bincount(fold[fold >= 0])
        folds = np.flatnonzero((sizes > 0) & (sizes < np.count_nonzero(~unseen)))
        per_fold = (study.design.n_groups + sizes.max(initial=0)) * max(study.table.n_genes, 1024)
        # Each fold has a linear model of its own, so with nuisance terms they go one at a time.
        height = 1 if study.design.has_nuisance else max(_STACK_VALUES // per_fold, 1)
        for stack in (folds[start : start + height] for start in range(0, len(folds), height)):
            held_out = fold == (stack[:, None] if height > 1 else stack[0])
            yield _Stack(stack, held_out, Selection(study, Sums(self.whole.sums.parts, held_out | unseen)))

    def _record(
        self, result: HeldOut, folds: Ints, held_out: Mask, fit: Fit, scores: Scores, rule: AxisRule, centroid: Floats
    ) -> None:
        """Every fit of a stack has scored all of the stack's samples, and only its own are kept."""
        rows = np.flatnonzero(held_out.reshape(len(folds), -1).any(axis=0))
        own = np.nonzero(held_out[..., rows] & fit.present[..., self.whole.study.design.groups.codes[rows]])
        rows, rotation = rows[own[-1]], procrustes(fit.centroid, centroid)
        nearest, distance = nearest_centroid(scores, fit)
        result.centroids.update(
            zip(folds.tolist(), (fit.centroid @ rotation).reshape(-1, *centroid.shape), strict=True)
        )
        result.score[rows], result.distance[rows] = (scores.score @ rotation)[own], distance[own]
        result.nearest[rows], result.predicted[rows] = nearest[own], rule.classify(scores.score, nearest)[own]


def procrustes(centroids: Floats, target: Floats) -> Floats:
    """The rotation or reflection that brings a fit's centroids closest to the target's."""
    left, _, right = np.linalg.svd(centroids.mT @ target)
    return np.asarray(left @ right)
