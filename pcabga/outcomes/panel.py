"""A panel whose score is a number, or a risk."""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.classify.panel import Panel, PanelChoice, PanelLearner, Target
from pcabga.classify.training_set import TrainingSet
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.signature import inner_folds
from pcabga.results.schema.outcomes import LinearSignature
from pcabga.results.variables import Variables


@dataclass(frozen=True)
class _OfOutcome(Target):
    design: Design
    outcome: Outcome

    def columns(self, design: Design, included: Mask) -> Floats:
        residual = self.outcome.baseline(design, included).residual
        return (residual / (residual[included].std() or 1))[:, None]

    def inner_folds(self, training: TrainingSet) -> Ints:
        return inner_folds(training, self.outcome)

    def centred(self, panel: Panel, included: Mask) -> Panel:
        return panel

    def calibrated(self, panel: Panel, included: Mask, scores: Floats, rows: Ints, fold: Ints) -> Panel:
        slope, margin, baseline = 0.0, np.nan, self.outcome.baseline(self.design, included).intercept
        if len(rows):
            outcome, offset = self.outcome.subset(rows), np.full(len(rows), baseline)
            (slope,) = outcome.best_slopes(
                scores, offset, outcome.comparable_sets(self.design.blocks.codes[rows], fold)
            ).clip(min=0)
            margin = outcome.margin(offset + slope * scores[:, 0])
        intercept = baseline + slope * panel.intercept
        return replace(panel, weights=slope * panel.weights, intercept=intercept, margin=margin)


def train_panel(
    whole: TrainingSet, outcome: Outcome, size: int, fold: Ints | None
) -> tuple[Floats | None, list[Variables]]:
    """Return the held-out parts, and the panel of all samples with how its skill grows."""
    study, design = whole.study, whole.study.design
    choice = PanelChoice(study, _OfOutcome(design, outcome), size)
    learner = PanelLearner(choice, size)
    panel, baseline = learner.fit(whole).panel, outcome.baseline(design, whole.moments.included).intercept
    signature = LinearSignature(
        signature_weight=panel.on_all_genes(panel.weights[:, 0], study),
        signature_sd=panel.on_all_genes(panel.sd, study),
        signature_intercept=np.array([baseline, panel.intercept[0] - baseline]),
        signature_batch=np.empty((0, 2)),
        signature_covariate=np.empty((0, 2)),
        signature_covariate_mean=np.empty(0),
        prediction_margin=panel.margin,
    )
    if fold is None:
        return None, [signature, panel.variables(study)]

    def parts(learner: PanelLearner) -> Floats:
        return as_parts(learner.held_out(whole, fold), baseline)

    held_out = parts(learner)
    growth = choice.growth(
        lambda smaller: outcome.skill(parts(smaller), design, fold, "cv").value,
        outcome.skill(held_out, design, fold, "cv").value,
    )
    return held_out, [growth, signature, panel.variables(study)]


def as_parts(scores: Floats, baseline: float) -> Floats:
    return np.hstack([np.full_like(scores, baseline), scores - baseline])
