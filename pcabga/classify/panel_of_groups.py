"""A panel whose scores are the log odds of groups."""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.classify.accuracy import Dependence, accuracy_of
from pcabga.classify.classifier import Calls
from pcabga.classify.conformal import Conformal
from pcabga.classify.discriminant.inner_folds import InnerFolds
from pcabga.classify.panel import Panel, PanelChoice, PanelLearner, Target
from pcabga.classify.temperature import HeldOutLoss
from pcabga.classify.training_set import TrainingSet
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.results.schema.calls import SignatureWeights
from pcabga.results.variables import Variables


@dataclass(frozen=True)
class _Groups(Target):
    design: Design

    def columns(self, design: Design, included: Mask) -> Floats:
        return np.eye(design.n_groups)[design.groups.codes]

    def inner_folds(self, training: TrainingSet) -> Ints:
        return InnerFolds.of(training).fold

    def centred(self, panel: Panel, included: Mask) -> Panel:
        """The slopes are the groups' deviations from the mean of their means, which equal priors start from."""
        shares, slopes = self.columns(self.design, included)[included].mean(axis=0), panel.slopes
        intercept = panel.intercept + shares @ slopes @ panel.weights - np.vecdot(slopes, panel.weights.T) / 2
        return replace(panel, intercept=np.where(shares > 0, intercept, -np.inf))

    def calibrated(self, panel: Panel, included: Mask, scores: Floats, rows: Ints, fold: Ints) -> Panel:
        present = np.flatnonzero(np.isfinite(panel.intercept))
        whole = np.isfinite(scores[:, present]).all(axis=1)
        if not whole.any():
            return panel
        truth = np.searchsorted(present, self.design.groups.codes[rows[whole]])
        factor = HeldOutLoss(truth).calibrated(scores[whole][:, present]) or 1.0
        return replace(panel, weights=factor * panel.weights, intercept=factor * panel.intercept)


def train_panel(whole: TrainingSet, size: int, cross_validated: bool) -> tuple[Calls | None, list[Variables]]:
    """Return the held-out calls, and the panel of all samples with how its accuracy grows."""
    study = whole.study
    choice = PanelChoice(study, _Groups(study.design), size)
    learner = PanelLearner(choice, size)
    panel = learner.fit(whole).panel
    weights = SignatureWeights(
        signature_weight=panel.on_all_genes(panel.weights, study),
        signature_intercept=panel.intercept,
        signature_total=0.0,
    )
    stored = [weights, panel.variables(study), _novelty(choice).variables()]
    if not cross_validated or (folds := whole.folds) is None:
        return None, stored

    def called(learner: PanelLearner) -> Calls:
        scores = learner.held_out(whole, folds.outer)
        calls = Calls.of_log_odds(scores)
        return calls._replace(predicted=np.where(np.isnan(scores[:, 0]), -1, calls.predicted))

    def skill(calls: Calls) -> float:
        groups, dependence = study.design.groups, Dependence.of_held_out(study.design)
        return float(accuracy_of(groups.codes, calls.predicted, groups.levels, dependence).balanced_accuracy)

    calls = called(learner)
    growth = choice.growth(lambda smaller: skill(called(replace(smaller, calibrates=False))), skill(calls))
    return calls, [growth, *stored]


def _novelty(choice: PanelChoice) -> Conformal:
    """Learn how far samples lie from the panels that inner folds choose without them."""
    training, groups = choice.subsample.training, choice.study.design.groups
    learner = PanelLearner(choice, choice.size, calibrates=False, measure=Panel.distances)
    distances = learner.held_out(training, choice.target.inner_folds(training))[:, 0]
    is_judged = ~np.isnan(distances)
    return Conformal.of(distances[is_judged], groups.codes[is_judged], len(groups.levels))
