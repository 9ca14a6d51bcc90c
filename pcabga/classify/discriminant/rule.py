"""The discriminant as a rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.classify.classifier import Rule
from pcabga.classify.cross_validation import cross_validate
from pcabga.classify.discriminant.averaging import Averaging
from pcabga.classify.discriminant.novelty import Novelty
from pcabga.classify.discriminant.signature import Signature
from pcabga.classify.discriminant.subsample import Subsample
from pcabga.classify.temperature import HeldOutLoss
from pcabga.classify.training_set import TrainingSet, Variant
from pcabga.data.labels import Factor
from pcabga.design.folds import NEVER_HELD_OUT

_LEAST_GENES_FOR_TOTALS = 20
_MOST_VALUES_HELD_OUT = 5


@dataclass(frozen=True)
class Discriminant(Rule):
    subsample: Subsample

    has_probabilities = True
    imputes_absent_genes = True

    @classmethod
    def learners(cls, variants: Sequence[Variant], whole: TrainingSet) -> Sequence[Discriminant]:
        subsample = Subsample.of(whole.study, _common_total(variants, whole))
        return [cls(variant, subsample) for variant in variants]

    def fit(self, training: TrainingSet) -> Signature | None:
        subsample, selected = self.subsample, training.selected(self.variant)
        own, further = subsample.within(training)
        if not (own.moments.included.any() and selected.any()):
            return None
        fit, weights, intercept, folds, _ = Averaging(selected, self.variant, further).fit(own)
        if (hold_out := own.study.design.hold_out) is not None:
            inverse_temperature = _softening(Averaging(selected, self.variant), own, hold_out)
            weights, intercept = inverse_temperature * weights, inverse_temperature * intercept
        # Novelty is measured on the whole list, and only the model of the whole study needs it.
        listed = slice(None if training.is_whole else len(weights))
        genes, origin = fit.genes[listed], own.moments.origin[fit.genes[listed]]
        return Signature(
            selected,
            genes,
            centre=fit.centre[listed] + origin,
            scale=fit.scale[listed],
            weights=np.pad(weights, ((0, len(genes) - len(weights)), (0, 0))),
            intercept=intercept,
            total=subsample.total,
            mean=fit.mean[listed] + origin,
            nuisance=replace(
                fit.nuisance.on(listed), covariate_mean=fit.nuisance.covariate_mean + subsample.covariate_shift
            ),
            novelty=Novelty.learn(fit, folds) if training.is_whole else None,
        )

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Signature:
        return Signature.stored_in(model)


def _common_total(variants: Sequence[Variant], whole: TrainingSet) -> float:
    """Return what every sample is scaled to, where the method compares profiles of plain values on all genes, or 0."""
    study, recipe = whole.study, whole.study.recipe
    has_all_genes = not any(variant.ranking for variant in variants) and study.table.n_genes >= _LEAST_GENES_FOR_TOTALS
    if not (has_all_genes and study.compares_shares_under(variants[0].method)) or recipe.clips or recipe.filters:
        return 0.0
    return float(whole.axes(variants[0]).weighting.mean_mass)


def _softening(learner: Averaging, training: TrainingSet, hold_out: Factor) -> float:
    """Return the inverse temperature, at most 1, for samples with a value of ``hold_out`` that training never saw."""
    groups, included = training.study.design.groups.codes, training.moments.included
    present = np.unique(groups[included])
    tried = pd.unique(hold_out.codes[included][np.argsort(training.study.design.order[included])])[
        :_MOST_VALUES_HELD_OUT
    ]
    tried = tried[[len(np.unique(groups[included & (hold_out.codes != value)])) == len(present) for value in tried]]
    folds = list(
        cross_validate([learner], training, np.where(np.isin(hold_out.codes, tried), hold_out.codes, NEVER_HELD_OUT))
    )
    if not folds:
        return 1.0
    truth = np.searchsorted(present, groups[np.concatenate([fold.rows for fold in folds])])
    found = HeldOutLoss(truth).calibrated(np.concatenate([fold.prediction[:, present] for fold in folds]))
    return found if 0 < found < 1 else 1.0
