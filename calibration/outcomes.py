"""The tests, skills and prediction intervals of numbers and survival times."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import pcabga
from calibration.calls import right_when_sure
from calibration.rows import LEVEL, Row
from calibration.studies import N_GENES, arrays, labelled

_N_NEW = 100


def cohort(
    seed: int, n_samples: int = 60, effect: float = 0.0, *, skewed: bool = False, n_repeats: int = 1
) -> xr.DataArray:
    """Patients with a ``number``, and a ``time`` with an ``event``.

    Both follow ``age`` and ``batch``, as a tenth of the genes do. By ``effect`` they follow what moves 50 others.
    """
    random, batch = np.random.default_rng([seed, 1]), np.arange(n_samples) % 3
    age, hidden = random.normal(size=(2, n_samples))
    values = arrays(seed, (n_samples,)).values
    values[:, :50] += 0.4 * hidden[:, None]
    values[:, -100:] += 0.3 * np.outer(age + batch, random.normal(size=100))
    risk = effect * hidden + 0.7 * age + 0.5 * batch
    failure, censoring = random.exponential(np.exp(-risk)), random.exponential(1, n_samples)
    notes = {"age": age, "batch": np.array(list("xyz"))[batch], "number": risk + random.standard_t(5, n_samples)}
    notes |= {
        "time": np.minimum(failure, censoring).round(2),
        "event": failure < censoring,
        "patient": np.arange(n_samples),
    }
    rows = np.arange(n_samples).repeat(n_repeats)
    values = values[rows] + random.normal(0, 0.2, (len(rows), N_GENES))
    return labelled(
        np.exp(2 * (values - values.mean(axis=0))) if skewed else values, **{name: x[rows] for name, x in notes.items()}
    )


def unrelated(seed: int, **shape: Any) -> xr.DataArray:
    """The outcomes of one cohort on the genes of another, whose patients are shuffled so that no batch links them."""
    other, n_repeats = cohort(seed + 10**6, **shape).values, shape.get("n_repeats", 1)
    by_patient = np.random.default_rng([seed, 2]).permutation(other.reshape(-1, n_repeats, N_GENES))
    return cohort(seed, **shape).copy(data=by_patient.reshape(other.shape))


def fitted(kind: str, data: xr.DataArray, **options: Any) -> xr.Dataset:
    options = {"cv": None, "n_permutations": 0, "markers": False} | options
    return (
        pcabga.regress(data, "number", **options)
        if kind == "Number"
        else pcabga.survival(data, "time", "event", **options)
    )


def rejects(kind: str, simulate: Simulation, options: dict[str, Any], seed: int) -> bool:
    return bool(fitted(kind, simulate(seed), n_permutations=199, seed=seed, **options)["p_value"] <= LEVEL)


def lists_a_gene(kind: str, simulate: Simulation, options: dict[str, Any], seed: int) -> bool:
    return bool((fitted(kind, simulate(seed), markers=True, **options)["marker_q"] < LEVEL).any())


def beats_chance(kind: str, simulate: Simulation, options: dict[str, Any], seed: int) -> bool:
    """With covariates, whether the genes are said to add to them."""
    found, (name, chance) = fitted(kind, simulate(seed), cv=5, **options), _SKILLS[kind]
    return bool(found[f"cv_{name}_added_low"] > 0 if "adjust" in options else found[f"cv_{name}_low"] > chance)


def covered(n_samples: int, seed: int) -> float:
    data = cohort(seed, n_samples + _N_NEW, effect=1)
    new = fitted("Number", data[:n_samples], test=data[n_samples:])
    return float(((new["test_low"] <= new["test_outcome"]) & (new["test_outcome"] <= new["test_high"])).mean())


def holds_the_skill(kind: str, seed: int) -> bool:
    data, name = cohort(seed, 80 + 10 * _N_NEW, effect=1), _SKILLS[kind][0]
    found = fitted(kind, data[:80], cv=5, test=data[80:])
    return bool(found[f"cv_{name}_low"] <= found[f"test_{name}"] <= found[f"cv_{name}_high"])


def right_when_sure_of_tables(seed: int) -> tuple[float, float]:
    """The second table mostly repeats the first."""
    first = arrays(seed, (55, 55), effect=0.35)
    tables, is_new = (
        {"first": first, "second": 0.7 * first + 0.3 * arrays(seed + 10**6, (55, 55))},
        np.arange(110) % 55 >= 15,
    )
    train, test = ({name: table[rows] for name, table in tables.items()} for rows in (~is_new, is_new))
    return right_when_sure(pcabga.bga(train, "group", cv=5, markers=False, test=test, test_groups="group"))


type Simulation = Callable[[int], xr.DataArray]

_SKILLS = {"Number": ("r2", 0.0), "Survival": ("concordance", 0.5)}
_ADJUSTED = {"adjust": "age", "block": "batch"}
_NULL: dict[str, tuple[Simulation, dict[str, Any]]] = {
    "60 patients": (unrelated, {}),
    "60 patients, after an age and batches that move both": (cohort, _ADJUSTED),
    "30 matched pairs": (unrelated, {"block": np.arange(60) // 2}),
    "20 patients with three samples each": (partial(unrelated, n_samples=20, n_repeats=3), {}),
}
_SKEWED: dict[str, tuple[Simulation, dict[str, Any]]] = {
    "60 patients, unlogged and skewed": (partial(unrelated, skewed=True), {"method": "pca"})
}
_MEASURES = (
    ("p at most 0.05", rejects, _NULL, 0.08, 300),
    ("any gene with q < 0.05", lists_a_gene, _NULL | _SKEWED, 0.1, 200),
    ("skill's interval above chance", beats_chance, _NULL, 0.08, 100),
)

ROWS = [
    *(
        Row(f"{kind}. {study}", measure, partial(outcome, kind, *case), at_most=bound, runs=runs)
        for kind in _SKILLS
        for measure, outcome, cases, bound, runs in _MEASURES
        for study, case in cases.items()
    ),
    *(
        Row(
            f"{kind}. 80 patients, 50 genes follow it",
            "skill's interval holds that on new samples",
            partial(holds_the_skill, kind),
            planted=True,
            at_least=0.85,
            runs=60,
        )
        for kind in _SKILLS
    ),
    *(
        Row(
            f"Number. {size} patients, 50 genes follow it",
            "new samples within their 95% interval",
            partial(covered, size),
            planted=True,
            at_least=0.9,
            at_most=0.99,
            runs=100,
        )
        for size in (15, 80)
    ),
    Row(
        "Two tables that repeat each other, 15 against 15",
        "new samples called above 0.9 that are right",
        right_when_sure_of_tables,
        planted=True,
        at_least=0.85,
        runs=60,
    ),
]
