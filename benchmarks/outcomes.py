"""Numbers, survival times and several tables, beside glmnet on the same splits."""

import logging
import statistics
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.metrics import balanced_accuracy_score, r2_score

import pcabga
from benchmarks import tasks
from benchmarks.accuracy import as_table
from benchmarks.peers import Outcome, in_r
from benchmarks.timing import Row, timed

# By glmnet's alpha. Its elastic net for Cox's model can take ten minutes a fit, and ridge does better there.
_PEERS = {"number": {"ridge": "0", "elastic net": "0.5"}, "survival": {"ridge": "0"}}
_REPEATS, _NO_WORSE = 2, 0.02


def accuracy_tables(data_dir: Path) -> Iterator[str]:
    for kind, title in {"number": "number: R²", "survival": "survival time: concordance"}.items():
        yield from as_table(title, _measured(data_dir, kind)[0], "{:.3f}".format)
        yield ""
    rows = {" + ".join(task.name for task in tables): _of_tables(tables) for tables in tasks.sets_of_tables(data_dir)}
    yield from as_table("tables", pd.DataFrame(rows).T)


def training(data_dir: Path) -> Iterator[Row]:
    for kind, name, target in (("number", "a number", 10), ("survival", "a survival time", 30)):
        skill, seconds = (table.mean() for table in _measured(data_dir, kind))
        work, peer = f"Training on {name}, a mean over the tasks", list(_PEERS[kind])[-1]
        no_worse = skill["pcabga"] > skill[peer] - _NO_WORSE
        yield Row(work, f"`cv.glmnet`, {peer}", seconds["pcabga"], seconds[peer], target, no_worse)


@cache
def _measured(data_dir: Path, kind: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tasks x methods: the skill, as a mean over repeats, and the median seconds of a fit."""
    logging.getLogger("pcabga").setLevel(logging.ERROR)
    skill, seconds = (pd.DataFrame(columns=["pcabga", *_PEERS[kind]], dtype=float) for _ in range(2))
    for task in tasks.outcomes(data_dir, kind):
        task = replace(task, repeats=task.repeats[:_REPEATS])
        found = {"pcabga": ours(task)} | {
            name: in_r(alpha, task.for_peers(), "outcomes.R") for name, alpha in _PEERS[kind].items()
        }
        for name, outcome in found.items():
            skill.loc[task.name, name] = skill_of(task, outcome)
            seconds.loc[task.name, name] = statistics.median(time for time, _ in outcome)
    return skill, seconds


def ours(task: tasks.Task) -> Outcome:
    analysis, name = (pcabga.regress, "test_predicted") if task.labels.shape[1] == 1 else (pcabga.survival, "test_risk")
    outcome = []
    for rows, test in (split for repeat in task.repeats for split in repeat):
        fit = partial(
            analysis, _labelled(task.values[rows]), *task.labels[rows].T, cv=None, n_permutations=0, markers=False
        )
        seconds, model = timed(fit)
        outcome.append((seconds, pcabga.predict(model, _labelled(task.values[test]), check_scale=False)[name].values))
    return outcome


def skill_of(task: tasks.Task, outcome: Outcome) -> float:
    predictions, found = (np.asarray(each, dtype=float) for _, each in outcome), []
    for repeat in task.repeats:
        folds = [(task.labels[test], next(predictions)) for _, test in repeat]
        if task.labels.shape[1] == 1:
            found.append(r2_score(*map(np.concatenate, zip(*folds, strict=True))))
        else:
            found.append(np.mean(np.concatenate([_agreements(*known.T, risk) for known, risk in folds])))
    return statistics.mean(found)


def _agreements(time: Any, event: Any, risk: Any) -> Any:
    """For each pair in which one sample is known to fail first: 1 if its risk is the higher, and a half for a tie."""
    first, second = np.nonzero((event[:, None] == 1) & (time[:, None] < time))
    return (1 + np.sign(risk[first] - risk[second])) / 2


def _of_tables(tables: list[tasks.Task]) -> dict[str, float]:
    labels, found = tables[0].labels, []
    for repeat in tables[0].repeats[:_REPEATS]:
        calls = np.empty((1 + len(tables), len(labels)), dtype=labels.dtype)
        for rows, test in repeat:
            train, new = ({task.name: _labelled(task.values[part]) for task in tables} for part in (rows, test))
            called = pcabga.predict(pcabga.bga(train, labels[rows], cv=5, markers=False), new, check_scale=False)
            calls[:, test] = [
                called[name].values for name in ("test_predicted", *(f"{name}_test_predicted" for name in train))
            ]
        found.append([balanced_accuracy_score(labels, row) for row in calls])
    together, *alone = np.mean(found, axis=0)
    return {"together": together, "the best alone, in hindsight": max(alone)}


def _labelled(values: Any) -> xr.DataArray:
    return xr.DataArray(values, dims=("sample", "gene"))
