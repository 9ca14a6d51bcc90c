"""Panels, and the cut-off and intervals of a test for one group."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import pcabga
from calibration import outcomes
from calibration.rows import Row
from calibration.studies import labelled

_N_GENES, _N_NEW, _PREVALENCE = 100, 400, 0.1
_QUICK: dict[str, Any] = {"cv": 5, "markers": False}


def patients(seed: int, n_cases: int, n_controls: int, effect: float) -> xr.DataArray:
    group = np.repeat(["case", "control"], [n_cases, n_controls])
    values = np.random.default_rng([seed, n_cases]).normal(8, 1, (len(group), _N_GENES))
    values[:n_cases, :10] += effect * (-1) ** np.arange(10)
    return labelled(values, group=group)


def validated(seed: int, effect: float = 0.7, **options: Any) -> xr.Dataset:
    new = patients(seed, _N_NEW, _N_NEW, effect)
    return pcabga.bga(patients(seed, 29, 50, effect), "group", test=new, test_groups="group", **_QUICK, **options)


def sensitivity(seed: int) -> float:
    return float(validated(seed, positive="case", min_sensitivity=0.9)["test_sensitivity"])


def covers(names: tuple[str, ...], seed: int) -> tuple[float, float]:
    found = validated(seed, positive="case", prevalence=_PREVALENCE)
    return sum(bool(found[f"cv_{x}_low"] <= found[f"test_{x}"] <= found[f"cv_{x}_high"]) for x in names), len(names)


def accuracy_on_noise(seed: int) -> float:
    return float(pcabga.bga(patients(seed, 10, 25, 0), "group", panel=3, **_QUICK)["cv_balanced_accuracy"])


def right_when_sure(seed: int) -> tuple[float, float]:
    model = pcabga.bga(patients(seed, 12, 12, 0.7), "group", panel=10, cv=None, markers=False)
    calls = pcabga.predict(model, patients(seed, 100, 100, 0.7), "group")
    is_sure = calls["test_probability"].max("group") > 0.9
    return int((is_sure & (calls["test_predicted"] == calls["test_label"])).sum()), int(is_sure.sum())


def within_interval(seed: int) -> float:
    everyone = outcomes.cohort(seed, 160, 2.0)
    new = everyone[60:]
    found = outcomes.fitted("Number", everyone[:60], panel=10, test=new)
    return float(
        np.mean((found["test_low"].values <= new.number.values) & (new.number.values <= found["test_high"].values))
    )


_TEST = "29 cases and 50 controls"
_planted = partial(Row, planted=True, runs=60)

ROWS = [
    Row(
        "A panel, 10 against 25",
        "cross-validated balanced accuracy",
        accuracy_on_noise,
        at_least=0.4,
        at_most=0.6,
        runs=60,
    ),
    _planted(
        "A panel, 12 against 12, a weak effect",
        "new samples called above 0.9 that are right",
        right_when_sure,
        at_least=0.85,
    ),
    _planted(
        "A panel for a number, 60 patients",
        "new samples within their 95% interval",
        within_interval,
        at_least=0.9,
        at_most=0.99,
    ),
    _planted(f"{_TEST}, `min_sensitivity=0.9`", "sensitivity on new samples", sensitivity, at_least=0.88),
    _planted(
        _TEST,
        "intervals of sensitivity and specificity that hold those on new samples",
        partial(covers, ("sensitivity", "specificity")),
        at_least=0.85,
    ),
    _planted(_TEST, "intervals of the AUC that hold that on new samples", partial(covers, ("auc",)), at_least=0.85),
    _planted(
        _TEST,
        "intervals of predictive values that hold those on new samples",
        partial(covers, ("ppv", "npv")),
        at_least=0.85,
    ),
]
