"""How a signature holds in another cohort, and how much of it a small panel keeps."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.metrics import balanced_accuracy_score

import pcabga
from benchmarks import tasks
from benchmarks.accuracy import as_table

_SURE, _PANEL = 0.9, 10


def tables(data_dir: Path) -> Iterator[str]:
    logging.getLogger("pcabga").setLevel(logging.ERROR)
    yield from _across_cohorts(data_dir)
    of_two = (task for task in chain(tasks.studies(data_dir), tasks.cohorts(data_dir)) if len(set(task.labels)) == 2)
    found = {
        task.name: {"whole signature": _accuracy(task, None), f"{_PANEL} genes": _accuracy(task, _PANEL)}
        for task in of_two
    }
    yield ""
    yield from as_table("two groups", pd.DataFrame(found).T)


def _across_cohorts(data_dir: Path) -> Iterator[str]:
    rows = []
    for title, train, test in tasks.pairs_of_cohorts(data_dir):
        model = pcabga.bga(train, "group", cv=None, markers=False, test=test, test_groups="group")
        results = {
            "none": pcabga.predict(model, test, "group", check_scale=False),
            "auto": model,
            "cohort": pcabga.predict(model, test, "group", align="cohort"),
        }
        for align, calls in results.items():
            is_sure = calls["test_probability"].max("group") > _SURE
            n_right = (is_sure & (calls["test_predicted"] == calls["test_label"])).sum()
            rows.append((title, align, float(calls["test_balanced_accuracy"]), int(is_sure.sum()), int(n_right)))
    found = pd.DataFrame(rows, columns=["set", "align", "accuracy", "sure", "right"])
    yield "| cohorts | pairs | `none` | `auto` | `cohort` |\n|---|---|---|---|---|"
    for title, part in [*found.groupby("set"), ("**all**", found)]:
        means = part.groupby("align", sort=False)["accuracy"].mean()
        yield f"| {title} | {len(part) // len(means)} | {' | '.join(f'{100 * mean:.1f}' for mean in means)} |"
    totals = found.groupby("align", sort=False)[["right", "sure"]].sum()
    yield f"| calls above {_SURE} that are right | | {' | '.join((totals.right / totals.sure).map('{:.0%}'.format))} |"


def _accuracy(task: tasks.Task, panel: int | None) -> float:
    values, calls = xr.DataArray(task.values, dims=("sample", "gene")), task.labels.copy()
    for rows, test in task.repeats[0]:
        model = pcabga.bga(values[rows], task.labels[rows], cv=None, markers=False, panel=panel)
        calls[test] = pcabga.predict(model, values[test], check_scale=False)["test_predicted"].values
    return float(balanced_accuracy_score(task.labels, np.asarray(calls)))
