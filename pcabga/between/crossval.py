"""Cross-validation: every fold relearns the filter, ranking, offset, weights, axes and rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from pcabga.between.accuracy import balanced_accuracy
from pcabga.between.cells import Cells
from pcabga.between.folds import NEVER_HELD_OUT, Folds
from pcabga.between.projection import Projection, Scores, projected
from pcabga.between.rules import Gaussian, Thresholds, nearest_centroid
from pcabga.between.study import Study, Training, Variant
from pcabga.between.sums import without_folds
from pcabga.data.notices import progress
from pcabga.data.types import Floats, Ints, Mask


@dataclass
class HeldOut:
    """What each sample got from the fold that did not see it. NaN or -1 where there is none."""

    score: Floats
    distance: Floats
    nearest: Ints
    predicted: Ints
    times_selected: Ints
    centroids: dict[int, Floats] = field(default_factory=dict)  # each fold's, on the same axes as the scores

    @classmethod
    def empty(cls, study: Study) -> "HeldOut":
        n_samples, n_genes = study.table.n_samples, study.table.n_genes
        return cls(
            score=np.full((n_samples, study.design.n_groups - 1), np.nan),
            distance=np.full(n_samples, np.nan),
            nearest=np.full(n_samples, -1),
            predicted=np.full(n_samples, -1),
            times_selected=np.zeros(n_genes, dtype=np.intp),
        )


@dataclass(frozen=True)
class CrossValidator:
    whole: Training
    folds: Folds

    @property
    def study(self) -> Study:
        return self.whole.study

    @property
    def cells(self) -> Cells:
        return self.whole.sums.cells

    def run(
        self, centroids: Mapping[Variant, Floats], rule: str, *, choosing: bool = False, distances: bool = False
    ) -> tuple[dict[Variant, HeldOut], Ints | None]:
        """Results for each variant, on the axes of the given centroids.

        When ``choosing``, also each sample's call by the variant that its fold's own training samples favour.
        """
        results = self._hold_out(self.cells, self.folds.outer, centroids, rule == "threshold", distances)
        if not (choosing or rule == "gaussian"):
            return results, None
        groups, chosen = self.study.design.groups.codes, np.full(len(self.folds.outer), -1)
        for fold in progress(range(self.folds.count), "Nested cross-validation"):
            held = self.folds.outer == fold
            own_centroids = {variant: result.centroids[fold] for variant, result in results.items()}
            inner_fold = np.where(held, NEVER_HELD_OUT, self.folds.inner)
            inner = self._hold_out(self.cells.subset(~held[self.cells.first]), inner_fold, own_centroids)
            rows = np.flatnonzero(held & (next(iter(results.values())).nearest >= 0))
            if rule == "gaussian":
                for variant, result in results.items():
                    model = Gaussian.learn(inner[variant].score, groups, own_centroids[variant])
                    result.predicted[rows] = model.classify(result.score[rows, None], result.nearest[rows, None])[:, 0]
            chosen[rows] = results[self.best(inner)].predicted[rows]
        return results, chosen if choosing else None

    def best(self, results: Mapping[Variant, HeldOut]) -> Variant:
        """The first variant with the best balanced accuracy by the centroid rule."""
        groups = self.study.design.groups.codes
        merits = [np.nan_to_num(balanced_accuracy(groups, result.nearest)).round(12) for result in results.values()]
        return list(results)[int(np.argmax(merits))]

    def _hold_out(
        self,
        cells: Cells,
        fold: Ints,
        centroids: Mapping[Variant, Floats],
        thresholds: bool = False,
        distances: bool = False,
    ) -> dict[Variant, HeldOut]:
        study, design = self.study, self.study.design
        results = {variant: HeldOut.empty(study) for variant in centroids}
        blocks = study.blocks(self.cells)
        n_folds = len(np.unique(fold[fold >= 0]))

        def jobs() -> Iterator[tuple[tuple[Variant, Ints], Projection]]:
            rows_per_fold = int((fold >= 0).sum()) // max(n_folds, 1)
            group = design.groups.codes[cells.first]
            stacks = without_folds(cells, group, fold[cells.first], design.n_groups, rows_per_fold)
            for names, sums in progress(stacks, "Cross-validation"):
                training = Training(study, sums)
                # The threshold rule alone scores the training samples again in every fold.
                rows = np.arange(len(fold)) if thresholds else np.flatnonzero(np.isin(fold, names))
                for variant, result in results.items():
                    axes = training.fit(variant, self.whole.used(variant) if variant.ranked_once else None)
                    result.times_selected[axes.frame.genes] += axes.frame.used.sum(axis=0)
                    yield (variant, names), Projection(study.table, axes, rows, blocks, distances)

        for (variant, names), projection, scores in projected(study.table, jobs()):
            own_fold = fold[projection.rows, None] == names
            self._record(results[variant], names, own_fold, projection, scores, centroids[variant], thresholds)
        return results

    def _record(
        self,
        result: HeldOut,
        names: Ints,
        own_fold: Mask,
        projection: Projection,
        scores: Scores,
        centroid: Floats,
        thresholds: bool,
    ) -> None:
        axes, design = projection.axes, self.study.design
        groups = design.groups.codes[projection.rows]
        nearest, distance = nearest_centroid(scores.score, axes.centroid, axes.present, scores.squared_length)
        predicted = nearest
        if thresholds:
            rule = Thresholds.learn(scores.score, groups, design.n_groups, training=~own_fold)
            predicted = rule.classify(scores.score, nearest)
        rotation = procrustes(axes.centroid, centroid)
        result.centroids.update(zip(names.tolist(), axes.centroid @ rotation, strict=True))

        own = np.nonzero(own_fold & axes.present.T[groups])
        rows = projection.rows[own[0]]
        result.score[rows] = (scores.score.swapaxes(0, 1) @ rotation).swapaxes(0, 1)[own]
        result.distance[rows] = distance[own]
        result.nearest[rows], result.predicted[rows] = nearest[own], predicted[own]


def procrustes(centroids: Floats, target: Floats) -> Floats:
    """For each fit, the rotation or reflection that brings its centroids closest to the target's."""
    left, _, right = np.linalg.svd(centroids.mT @ target)
    rotation: Floats = left @ right
    return rotation
