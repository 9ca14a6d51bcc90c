"""All that is asked of one table and an outcome: the test, the genes, the axis, and the signature with its skill."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from pcabga.classify.training_set import TrainingSet
from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation, annotation_names
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.folds import CrossValidation, deal_folds
from pcabga.design.term import Term
from pcabga.design.units import Units
from pcabga.inference.f_test import FTest
from pcabga.inference.gene_models import Probe, fit_genes
from pcabga.inference.gene_values import GeneValues
from pcabga.inference.markers import FoundMarkers, MarkerOptions, MarkerQuestion, comparable_units, find_markers
from pcabga.inference.term_fit import UnitTable
from pcabga.model.linear_model import LinearModel
from pcabga.ordination.shares import Shares
from pcabga.ordination.stored import eigenvalues, loadings, weighting_variables
from pcabga.ordination.study import Study
from pcabga.outcomes.hazards import hazard_tests
from pcabga.outcomes.number import Number
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.panel import train_panel
from pcabga.outcomes.reading import KINDS, require_variation, with_outcome
from pcabga.outcomes.signature import for_dealing, train_signature
from pcabga.outcomes.survival import Survival
from pcabga.results.cube import Contents, parameters_of
from pcabga.results.schema.axes import Inertia, SampleScores
from pcabga.results.schema.calls import HeldOutFolds
from pcabga.results.schema.outcomes import OutcomeTest, PredictionIntervals
from pcabga.results.variables import Stored, Variables


@dataclass(frozen=True)
class OutcomeStudy:
    """The study's term of interest is the outcome's working response."""

    command: str
    study: Study
    outcome: Outcome
    names: list[str]  # of the annotations that hold the outcome

    @classmethod
    def of(
        cls,
        command: str,
        data: xr.DataArray,
        given: Mapping[str, Annotation],
        options: Mapping[str, Any],
        test: xr.DataArray | None,
    ) -> OutcomeStudy:
        data, names = with_outcome(data, given)
        study, _ = Study.of_formula(data, [f"I(`{name}`)" for name in names], options, test)
        outcome = KINDS[command](*(study.data[name].values for name in names))
        require_variation(outcome, names, study.design)
        name = "the hazard" if isinstance(outcome, Survival) else names[0]
        term = Term.of(name, {name: outcome.working_response})
        design = replace(study.design, interest=term)
        if not LinearModel(design, np.ones(len(design.samples))).rank:
            raise InputError(f"{names[0]} is fully confounded with `block` or `adjust`. Adjust for less.")
        return cls(command, replace(study, design=design), outcome, names)

    def folds(self, cv: CrossValidation) -> Ints:
        return outcome_folds(self.study.design, self.outcome, cv)

    def relation(self, n_permutations: int, seed: int) -> list[Variables]:
        """Test the whole table against the working response, and find the axis of redundancy analysis."""
        study, weighted = self.study, self.study.weighted()
        term, found = study.design.term, []
        if n_permutations:
            fit = UnitTable.of(Units.of(study.design), weighted, seed).fit()
            if test := FTest.if_possible(fit, n_permutations, seed):
                found.append(
                    OutcomeTest(
                        p_value=test.p_value,
                        smallest_p_value=test.labellings.smallest_p_value(test.null),
                        statistic=test.statistic,
                        null_statistic=test.null,
                        n_units=len(fit.basis),
                    )
                )
        shares = Shares(weighted, study.design, [term])
        eigenvalue, axis = map(np.nan_to_num, shares.axes(shares.columns.basis([term]), 1))
        score = shares.scores(axis[:, None], [[]])[:, 0]
        sign = 1 if weighted.weight @ (score * term.columns).ravel() >= 0 else -1
        left = shares.inertia * (1 - shares.of_nuisance)
        return [
            *found,
            Inertia(total_inertia=left, inertia_ratio=float(ratio(eigenvalue[0], left))),
            eigenvalues(eigenvalue),
            SampleScores(score=sign * score, sample_weight=weighted.weight),
            loadings(study, weighted.weighting, sign * axis, eigenvalue),
            *weighting_variables(study, weighted.weighting),
        ]

    def markers(self, options: MarkerOptions) -> FoundMarkers:
        if not isinstance(self.outcome, Survival):
            return find_markers(self.study, options)
        values = GeneValues.of(self.study, comparable_units(self.study.design))
        models = fit_genes(values, Probe.of(values))
        of_units = self.outcome.subset(self.study.design.samples.get_indexer(values.design.samples))
        found = MarkerQuestion.of(self.study, options).answer(models, hazard_tests(models, of_units))
        return found._replace(scale=replace(found.scale, marker_is_hazard=True))

    def signature(self, fold: Ints | None, panel: int | None) -> tuple[Contents, list[Variables]]:
        """Return the held-out predictions with their skill, and the signature of all samples."""
        study = replace(self.study, design=replace(self.study.design, interest=None))
        whole = TrainingSet(study, study.moments([], *([] if fold is None else [fold])))
        if panel is None:
            parts, signature = train_signature(whole, self.outcome, fold)
        else:
            parts, signature = train_panel(whole, self.outcome, panel, fold)
        if fold is None or parts is None:
            return [], signature
        return held_out_variables(self.outcome, parts, study.design, fold), signature


def outcome_folds(design: Design, outcome: Outcome, cv: CrossValidation) -> Ints:
    if cv == "loo" and isinstance(outcome, Survival):
        raise InputError("Risks are compared within a fold, which one sample cannot give. Pass a number as `cv`.")
    if design.hold_out:
        return deal_folds(replace(design, interest=None, block=None), cv).outer
    return deal_folds(for_dealing(design, outcome), outcome.n_folds if cv == "auto" else cv).outer


def held_out_variables(outcome: Outcome, parts: Floats, design: Design, fold: Ints) -> list[Variables | Stored]:
    skill = outcome.skill_variables(outcome.skill(parts, design, fold, "cv"), "cv")
    return [skill, outcome.prediction_variables(parts, "cv"), HeldOutFolds(cv_fold=fold + 1)]


def new_variables(
    kind: type[Outcome], parts: Floats, margin: Floats | float, known: Outcome | None, design: Design
) -> list[Variables | Stored]:
    """Give new samples' predictions and, where their outcome is known, the skill."""
    found: list[Variables | Stored] = [kind.prediction_variables(parts, "test")]
    if kind is Number:
        found.append(PredictionIntervals(test_low=parts.sum(axis=1) - margin, test_high=parts.sum(axis=1) + margin))
    if known is not None and known.is_known.any():
        skill = known.skill(parts, design, np.zeros(len(parts), dtype=np.intp), "test")
        found = [kind.skill_variables(skill, "test"), *found, known.variables("test")]
    return found


def known_outcome(kind: type[Outcome], model: xr.Dataset, data: xr.DataArray) -> Outcome | None:
    """Read the outcome of new samples, where they have the annotations that the model was fitted to."""
    given: dict[str, str] = parameters_of(model)["outcome"]
    if not all(
        annotation_names(data, text) or annotation_names(data, text.partition("=")[0]) for text in given.values()
    ):
        return None
    data, names = with_outcome(data, given)
    return kind(*(data[name].values for name in names))
