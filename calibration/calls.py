"""Accuracies and probabilities of the default rule, and of the gaussian one."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import pcabga
from calibration.rows import Row
from calibration.studies import N_GENES, arrays, labelled, pairs, repeats

_N_NEW = 40  # of each group, to try a model on


def accuracy(data: xr.DataArray, **options: Any) -> float:
    folds = {} if "hold_out" in options else {"cv": 5}
    return float(pcabga.bga(data, "group", markers=False, **folds | options).cv_balanced_accuracy)


def lopsided_batches(seed: int, effect: float) -> xr.DataArray:
    """Batches of 8:2 and 2:8."""
    batch = np.repeat([0, 1, 0, 1], [8, 2, 2, 8])
    data = arrays(seed, (10, 10), effect=effect) + np.random.default_rng([seed, 1]).normal(0, 0.5, (2, N_GENES))[batch]
    return data.assign_coords(batch=("sample", [f"b{code}" for code in batch]))


def older_cases(seed: int) -> xr.DataArray:
    """Age differs between the groups, and a tenth of the genes follow it."""
    data, age = arrays(seed, (12, 12)), np.random.default_rng([seed, 1]).normal(np.repeat([60, 50], 12), 8)
    data[:, :100] += 0.05 * (age - 55)[:, None]
    return data.assign_coords(age=("sample", age))


def new_calls(seed: int, size: int, effect: float, **options: Any) -> xr.Dataset:
    data = arrays(seed, (size + _N_NEW, size + _N_NEW), effect=effect)
    is_new = np.arange(data.sizes["sample"]) % (size + _N_NEW) >= size
    return pcabga.bga(data[~is_new], "group", cv=None, markers=False, test=data[is_new], test_groups="group", **options)


def right_when_sure(calls: xr.Dataset, which: str = "test", least: float = 0.9) -> tuple[float, float]:
    sure = calls[f"{which}_probability"].values.max(axis=1) > least
    truth = calls["test_label" if which == "test" else "label"].values
    return np.sum(sure & (calls[f"{which}_predicted"].values == truth)), sure.sum()


def share_sure(calls: xr.Dataset) -> float:
    return float((calls.test_probability.max("group") > 0.9).mean())


def across_conditions(seed: int, rule: str) -> tuple[float, float]:
    """Cells of four types. In the query, a stimulus raises a tenth of the genes, by more in some types."""
    random = np.random.default_rng(seed)
    logs = random.normal(-1, 1, N_GENES) + random.normal(0, 1, (4, N_GENES)) * (random.random((4, N_GENES)) < 0.04)
    response = random.exponential(1, N_GENES) * (random.random(N_GENES) < 0.1) * random.uniform(0.5, 1.5, (4, 1))
    kind = np.arange(240) % 4
    reference, query = (
        labelled(np.log1p(random.poisson(np.exp(rates)[kind] * random.gamma(2, 0.5, (240, N_GENES)))), group=kind)
        for rates in (logs, logs + response)
    )
    calls = pcabga.bga(reference, "group", rule=rule, cv=None, markers=False, test=query, test_groups="group")
    return right_when_sure(calls, least=0.99)


def on_a_diffuse_signal(seed: int) -> float:
    """Forty against forty, in which each of 12,000 genes differs a little."""
    random, group = np.random.default_rng(seed), np.arange(200) % 2
    data = labelled(random.normal(8, 1, (200, 12_000)) + np.outer(group, random.normal(0, 0.1, 12_000)), group=group)
    return float(
        pcabga.bga(data[:80], "group", cv=None, markers=False, test=data[80:], test_groups="group").test_accuracy
    )


def beside_a_tiny_group(seed: int) -> float:
    """Thirty against thirty, and a third group of two that is like the second."""
    data, is_new = arrays(seed, (60, 60, 2), effect=0.6), np.append(np.arange(120) % 2 == 0, [False, False])
    return float(
        pcabga.bga(data[~is_new], "group", cv=None, markers=False, test=data[is_new], test_groups="group").test_accuracy
    )


def plain_accuracy(data: xr.DataArray) -> float:
    return float(pcabga.bga(data, "group", markers=False, cv=5, block="batch").cv_accuracy)


_BALANCED = "cross-validated balanced accuracy"
_NOISE = {
    "5 against 25": lambda seed: accuracy(arrays(seed, (5, 25))),
    "10 against 10, the best 20 genes selected": lambda seed: accuracy(arrays(seed, (10, 10)), select="t", n_genes=20),
    "Batches of 8:2 and 2:8": lambda seed: accuracy(lopsided_batches(seed, 0), block="batch"),
    "Six pairs": lambda seed: accuracy(pairs(seed), block="patient"),
    "Twelve patients with three samples each": lambda seed: accuracy(repeats(seed)),
    "Age, adjusted for": lambda seed: accuracy(older_cases(seed), adjust="age"),
    "Three batches, held out in turn": lambda seed: accuracy(arrays(seed, (12, 12), n_batches=3), hold_out="batch"),
}
_chance = partial(Row, measure=_BALANCED, at_least=0.4, at_most=0.6)
_planted = partial(Row, planted=True)

ROWS = [
    _planted(
        "40 against 40, all of 12,000 genes a little",
        "new samples called right",
        on_a_diffuse_signal,
        at_least=0.97,
        runs=25,
    ),
    _planted(
        "30 against 30, and a false group of two",
        "new samples called right",
        beside_a_tiny_group,
        at_least=0.9,
        runs=50,
    ),
    *(_chance(study, outcome=outcome) for study, outcome in _NOISE.items()),
    _chance(
        "Batches of 8:2 and 2:8",
        measure="cross-validated accuracy",
        outcome=lambda seed: plain_accuracy(lopsided_batches(seed, 0)),
    ),
    Row("10 against 10", "new samples called above 0.9", lambda seed: share_sure(new_calls(seed, 10, 0)), at_most=0.05),
    Row(
        "10 against 10, the best 20 genes selected",
        "new samples called above 0.9",
        lambda seed: share_sure(new_calls(seed, 10, 0, select="t", n_genes=20)),
        at_most=0.05,
    ),
    *(
        Row(
            f"{size} against {size}",
            "ordinary new samples unlike any group",
            lambda seed, size=size: float(new_calls(seed, size, 1).test_outlier.mean()),
            at_most=0.05,
        )
        for size in (3, 10, 50)
    ),
    _planted(
        "5 against 25, 50 genes doubled",
        _BALANCED,
        lambda seed: accuracy(arrays(seed, (5, 25), effect=1)),
        at_least=0.95,
    ),
    _planted(
        "Batches of 8:2 and 2:8, 50 genes doubled",
        _BALANCED,
        lambda seed: accuracy(lopsided_batches(seed, 1), block="batch"),
        at_least=0.95,
    ),
    *(
        _planted(
            f"10 against 10, a weak effect, the {rule} rule",
            "new samples called above 0.9 that are right",
            lambda seed, rule=rule: right_when_sure(new_calls(seed, 10, 0.3, rule=rule)),
            at_least=0.85,
        )
        for rule in ("discriminant", "gaussian")
    ),
    _planted(
        "10 against 10, a weak effect",
        "cross-validated calls above 0.9 that are right",
        lambda seed: right_when_sure(pcabga.bga(arrays(seed, (10, 10), effect=0.3), "group", markers=False), "cv"),
        at_least=0.85,
    ),
    *(
        _planted(
            f"Cell types across conditions, the {rule} rule",
            "calls above 0.99 that are right",
            partial(across_conditions, rule=rule),
            at_least=0.97,
        )
        for rule in ("discriminant", "gaussian")
    ),
]
