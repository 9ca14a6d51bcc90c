"""Choosing the number of genes by cross-validation, and the folds that tuning needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcabga.classify.balance import balanced_accuracy
from pcabga.classify.classifier import Classifier, Rule, cross_validated
from pcabga.classify.on_axes import NearestCentroid
from pcabga.classify.training_set import TrainingSet, Variant
from pcabga.data.errors import InputError, listing
from pcabga.design.folds import CrossValidation, Folds, deal, deal_folds
from pcabga.ordination.study import Study

_INNER_FOLDS = 10


def best_variant(variants: Sequence[Variant], training: TrainingSet) -> int:
    """Return the place of the first variant that has the best balanced accuracy by the nearest centroid."""
    if len(variants) == 1:
        return 0
    design = training.study.design
    batches = design.blocks.codes if design.has_batches else None
    results = cross_validated([NearestCentroid(variant) for variant in variants], training, training.tuning_folds)
    merits = [balanced_accuracy(design.groups.codes, result.calls.predicted, batches) for result in results]
    return int(np.argmax(np.nan_to_num(merits).round(12)))


@dataclass(frozen=True)
class BestOf:
    """A learner that chooses among its candidates on each training set, so that the choice is cross-validated too."""

    candidates: Sequence[Rule]

    fits_stacks = False

    def fit(self, training: TrainingSet) -> Classifier | None:
        return self.candidates[best_variant([rule.variant for rule in self.candidates], training)].fit(training)


def folds_for(study: Study, rule: type[Rule], cv: CrossValidation) -> Folds:
    folds = deal_folds(study.design, cv)
    if study.of_cells and rule.needs_tuning_folds and folds.units_per_group.min() < rule.fewest_subjects:
        # Too few donors to hold one out within a fold: the rule then learns from held-out cells.
        inner = deal(replace(study.design, subject=None), _INNER_FOLDS)
        folds = replace(folds, inner=inner, units_per_group=study.design.groups.sizes)
    if (few := folds.units_per_group < rule.fewest_subjects).any():
        raise InputError(
            f"This rule needs at least {rule.fewest_subjects} subjects (or matched sets) in every group, and "
            f'{listing(study.design.groups.levels[few])} has fewer. Use `rule="centroid"`.'
        )
    return folds
