"""One model from the models of several tables, for any kind of outcome."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.classify.accuracy import Dependence, accuracy_of, held_out_accuracy
from pcabga.classify.classifier import Calls
from pcabga.classify.diagnosis import DiagnosticTest
from pcabga.classify.temperature import softmax
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, decode
from pcabga.data.tables import as_tables, in_table
from pcabga.data.types import Floats
from pcabga.design.folds import CrossValidation
from pcabga.outcomes.evidence import Evidence, calls_of
from pcabga.outcomes.model import OutcomeStudy, held_out_variables, new_variables, outcome_folds
from pcabga.results.cube import assemble, extended, parameters_of, without_predictions
from pcabga.results.nested import nested, table_results, without_tables
from pcabga.results.schema.axes import SampleScores
from pcabga.results.schema.clinic import Cutoff
from pcabga.results.schema.design import Groups
from pcabga.results.schema.outcomes import CombinedCalls, TableLoadings, TableSkills
from pcabga.results.variables import Stored, Variables, coordinate


def shared_folds(studies: Mapping[str, OutcomeStudy], cv: CrossValidation) -> pd.Series[Any]:
    """Deal the samples of all tables together, since risks can be compared only within a fold."""
    require_cross_validation(cv)
    known = {
        name: assemble(
            "",
            [each.outcome.variables("cv"), *each.study.design_variables()],
            each.study.data,
            {"outcome_kind": each.command},
        )
        for name, each in studies.items()
    }
    everyone = Evidence.of(known, "cv")
    assert everyone.outcome is not None
    hold_out = everyone.merged("hold_out")
    design = replace(everyone.design, hold_out=None if hold_out is None else Factor.of(hold_out))
    return pd.Series(outcome_folds(design, everyone.outcome, cv), everyone.samples)


def require_cross_validation(cv: CrossValidation) -> None:
    if cv is None:
        raise InputError("Several tables are weighed on held-out samples. Leave out `cv=None`.")


def combined_model(models: Mapping[str, xr.Dataset], parameters: Mapping[str, Any]) -> xr.Dataset:
    if len(models) < 2:
        raise InputError("There is only one table in this dict. Pass that table itself.")
    evidence = Evidence.of(models, "cv")
    design, groups = evidence.design, evidence.design.groups.levels if evidence.kind is None else None
    parts = evidence.parts(groups)
    sums, skills = evidence.table_skills(parts)
    if (alone := ~skills.has_table[skills.has_table.sum(axis=1) > 1].any(axis=0)).any():
        name = skills.table[alone][0]
        raise InputError(
            f"No sample of the {name} table ({listing(models[name].indexes['sample'], 3)}) is in another. Give a "
            "sample the same id in all."
        )
    parameters = parameters_of(next(iter(models.values()))) | dict(parameters)
    contents: list[Variables | Stored]
    if groups is None:
        assert evidence.outcome is not None
        contents = [
            *held_out_variables(evidence.outcome, sums, design, evidence.fold),
            evidence.outcome.variables("cv"),
        ]
    else:
        contents = _held_out_calls(evidence, sums, DiagnosticTest.of(parameters, groups))
    contents += [
        skills,
        *evidence.ordination(parts, skills.table_weight),
        {"sample": coordinate("sample", evidence.samples, "sample id")},
    ]
    return nested(assemble("tables", contents, None, parameters), models)


def combined_prediction(
    model: xr.Dataset, data: Any, predict: Callable[[xr.Dataset, xr.DataArray], xr.Dataset]
) -> xr.Dataset:
    """Predict each new sample from the tables that it has."""
    models, tables = table_results(model), as_tables(data)
    if tables is None or not tables.keys() <= models.keys():
        raise InputError(
            f"The model has the tables {listing(models)}. Give the new samples as a dict of some of those."
        )
    called = {name: in_table(name, predict, models[name], table) for name, table in tables.items()}
    new, skills, places = Evidence.of(called, "test"), TableSkills.of(model), list(map(list(models).index, called))
    weight, redundancy = skills.table_weight[places, None], skills.table_redundancy
    groups = Groups.of(model).group if new.kind is None else None
    parts = new.parts(groups)
    sums = new.added(parts, weight, redundancy)
    contents: list[Variables | Stored]
    if groups is None:
        assert new.kind is not None
        contents = new_variables(
            new.kind, sums, _margins(models, list(called), parts, weight, redundancy), new.outcome, new.design
        )
    else:
        contents = _new_calls(model, new, sums)
    loading = TableLoadings.of(model).table_loading[places]
    contents.append(SampleScores(score=new.scores(parts, loading)).stored("test_", renamed={"sample": "test_sample"}))
    contents.append({"test_sample": coordinate("test_sample", new.samples, "sample id")})
    whole = extended(without_predictions(without_tables(model)), contents)
    return nested(whole, {name: called.get(name, without_predictions(own)) for name, own in models.items()})


def _held_out_calls(evidence: Evidence, log_odds: Floats, test: DiagnosticTest | None) -> list[Variables | Stored]:
    design, calls = evidence.design, Calls(calls_of(log_odds), probability := softmax(log_odds))
    calls, diagnosis = test.cross_validated(calls, design, evidence.fold) if test else (calls, [])
    called = CombinedCalls(predicted=decode(design.groups.levels, calls.predicted), probability=probability)
    known = Groups(group=design.groups.levels, label=design.groups.values)
    return [held_out_accuracy(design, calls.predicted), called.stored("cv_"), *diagnosis, known]


def _new_calls(model: xr.Dataset, new: Evidence, log_odds: Floats) -> list[Variables | Stored]:
    options, groups, as_new = parameters_of(model), Groups.of(model).group, {"sample": "test_sample"}
    calls = Calls(calls_of(log_odds), probability := softmax(log_odds))
    if test := DiagnosticTest.of(options, groups):
        calls = test.called(calls, Cutoff.of(model).cutoff)
    called = CombinedCalls(predicted=decode(groups, calls.predicted), probability=probability)
    contents: list[Variables | Stored] = [called.stored("test_", renamed=as_new)]
    if (labels := new.merged("test_label")) is None:
        return contents
    truth, subjects = Factor.of(labels), new.merged(f"test_obs_{options['subject']}")
    clusters = np.arange(len(labels)) if subjects is None else Factor.of(subjects).codes + 1
    codes, dependence = truth.among(groups), Dependence(clusters, np.zeros_like(clusters))
    return [
        *contents,
        accuracy_of(codes, calls.predicted, groups, dependence).stored("test_", note="test"),
        *([test.judged(calls, codes, dependence).stored("test_", note="test")] if test else []),
        Groups(group=groups, label=truth.values).stored("test_", renamed=as_new),
    ]


def _margins(
    models: Mapping[str, xr.Dataset], names: list[str], parts: Floats, weight: Floats, redundancy: float
) -> Floats:
    """Give each new sample the margin of the held-out samples when they are predicted from the same tables."""
    trained = Evidence.of({name: models[name] for name in names}, "cv")
    assert trained.outcome is not None
    patterns, pattern = np.unique(np.isfinite(parts[..., 0]).T, axis=0, return_inverse=True)
    held_out = trained.parts()
    sums = (trained.added(held_out[has], weight[has], redundancy).sum(axis=1) for has in patterns)
    return np.array(list(map(trained.outcome.margin, sums)))[pattern]
