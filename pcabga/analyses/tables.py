"""One model from the models of several tables, for any kind of outcome."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.classify.accuracy import Dependence, accuracy_of, held_out_accuracy
from pcabga.classify.temperature import softmax
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, decode
from pcabga.data.tables import as_tables, in_table
from pcabga.data.types import Floats, Ints, Labels
from pcabga.design.folds import CrossValidation
from pcabga.outcomes.evidence import Evidence, calls_of
from pcabga.outcomes.model import OutcomeStudy, held_out_variables, new_variables, outcome_folds
from pcabga.results.cube import assemble, extended, parameters_of, without_predictions
from pcabga.results.nested import nested, table_results, without_tables
from pcabga.results.schema.axes import SampleScores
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
    skills = evidence.table_skills(parts)
    if (alone := ~skills.has_table[skills.has_table.sum(axis=1) > 1].any(axis=0)).any():
        name = skills.table[alone][0]
        raise InputError(
            f"No sample of the {name} table ({listing(models[name].indexes['sample'], 3)}) is in another. Give a "
            "sample the same id in all."
        )
    sums = evidence.added(parts, skills.table_redundancy)
    contents: list[Variables | Stored]
    if groups is None:
        assert evidence.outcome is not None
        contents = [
            *held_out_variables(evidence.outcome, sums, design, evidence.fold),
            evidence.outcome.variables("cv"),
        ]
    else:
        contents = [
            held_out_accuracy(design, calls_of(sums)),
            _calls(sums, groups).stored("cv_"),
            Groups(group=groups, label=design.groups.values),
        ]
    contents += [skills, *evidence.ordination(parts), {"sample": coordinate("sample", evidence.samples, "sample id")}]
    return nested(
        assemble("tables", contents, None, parameters_of(next(iter(models.values()))) | dict(parameters)), models
    )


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
    new, redundancy = Evidence.of(called, "test"), TableSkills.of(model).table_redundancy
    groups = Groups.of(model).group if new.kind is None else None
    parts = new.parts(groups)
    sums = new.added(parts, redundancy)
    contents: list[Variables | Stored]
    if groups is None:
        assert new.kind is not None
        contents = new_variables(
            new.kind, sums, _margins(models, list(called), parts, redundancy), new.outcome, new.design
        )
    else:
        contents = [_calls(sums, groups).stored("test_", renamed={"sample": "test_sample"})]
        if (labels := new.merged("test_label")) is not None:
            contents += _test_accuracy(Factor.of(labels), calls_of(sums), groups)
    loading = TableLoadings.of(model).table_loading[[list(models).index(name) for name in called]]
    contents.append(SampleScores(score=new.scores(parts, loading)).stored("test_", renamed={"sample": "test_sample"}))
    contents.append({"test_sample": coordinate("test_sample", new.samples, "sample id")})
    whole = extended(without_predictions(without_tables(model)), contents)
    return nested(whole, {name: called.get(name, without_predictions(own)) for name, own in models.items()})


def _calls(log_odds: Floats, groups: Labels) -> CombinedCalls:
    return CombinedCalls(predicted=decode(groups, calls_of(log_odds)), probability=softmax(log_odds))


def _test_accuracy(truth: Factor, calls: Ints, groups: Labels) -> list[Stored]:
    independent = Dependence(np.arange(len(calls)), np.zeros_like(calls))
    known = Groups(group=groups, label=truth.values).stored("test_", renamed={"sample": "test_sample"})
    return [accuracy_of(truth.among(groups), calls, groups, independent).stored("test_", note="test"), known]


def _margins(models: Mapping[str, xr.Dataset], names: list[str], parts: Floats, redundancy: float) -> Floats:
    """Give each new sample the margin of the held-out samples when they are predicted from the same tables."""
    trained = Evidence.of({name: models[name] for name in names}, "cv")
    assert trained.outcome is not None
    patterns, pattern = np.unique(np.isfinite(parts[..., 0]).T, axis=0, return_inverse=True)
    held_out = trained.parts()
    return np.array([trained.outcome.margin(trained.added(held_out[has], redundancy).sum(axis=1)) for has in patterns])[
        pattern
    ]
