"""Cells in donors: their composition, and donors as samples."""

from functools import partial

import numpy as np
import xarray as xr

import pcabga
from calibration.markers import patients
from calibration.rows import LEVEL, Row
from calibration.studies import labelled

_SHARES = np.array([0.2, 0.3, 0.2, 0.12, 0.08, 0.06, 0.03, 0.01])


def mixtures(
    seed: int,
    sizes: tuple[int, int] = (8, 8),
    *,
    fold: float = 1.0,
    cells_of_cases: float = 1.0,
    spread_of_cases: float = 1.0,
    design: str = "",
) -> xr.DataArray:
    """Cells of eight types, the first of which may be more common in cases. A design is ``paired`` or ``batches``."""
    random, is_case = np.random.default_rng(seed), np.repeat([False, True], sizes)
    donor = np.arange(len(is_case)) % (sizes[0] if design == "paired" else len(is_case))
    batch = (np.arange(len(donor)) % 4 == 0) == is_case
    logs = np.log(_SHARES) + random.normal(0, 0.25, (len(donor), 8)) * np.where(is_case, spread_of_cases, 1)[:, None]
    logs += (
        random.normal(0, 0.2, (len(donor), 8))[donor]
        + (design == "batches") * random.normal(0, 0.5, (2, 8))[+1 * batch]
    )
    logs[is_case, 0] += np.log(fold)
    totals = random.lognormal(np.log(400 * np.where(is_case, cells_of_cases, 1)), 0.4).astype(int)
    counts = random.multinomial(totals, np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True))
    library, kind = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 8)
    annotations = {"group": np.where(is_case, "case", "control"), "donor": donor, "batch": batch}
    return labelled(np.ones((len(kind), 1)), kind=kind, **{name: each[library] for name, each in annotations.items()})


def changes(seed: int, **study: object) -> xr.Dataset:
    block = "batch" if study.get("design") == "batches" else None
    return pcabga.composition(mixtures(seed, **study), "group", by="kind", reference="control", block=block)


def any_change(seed: int, among: slice = slice(None), **study: object) -> bool:
    return bool((changes(seed, **study)["q_value"][among] < LEVEL).any())


def coverage(seed: int) -> float:
    found = changes(seed, fold=3)
    return float((found["low"][0] <= np.log2(3)) & (np.log2(3) <= found["high"][0]))


def donors_beat_chance(seed: int, fold: float = 1.0) -> bool:
    model = pcabga.bga(patients(seed, 0.6, fold=fold), "group", by="kind", markers=False, cv=4)
    return bool(model["cv_balanced_accuracy"] > model["cv_chance_high"])


_NULL = {
    "8 against 8 donors": {},
    "3 against 3 donors": {"sizes": (3, 3)},
    "12 against 4 donors, spread x2": {"sizes": (12, 4), "spread_of_cases": 2},
    "8 against 8 donors, a fifth of the cells": {"cells_of_cases": 0.2},
    "6 donors in both conditions": {"sizes": (6, 6), "design": "paired"},
    "8 against 8 donors in uneven batches": {"design": "batches"},
}
_TRIPLED = "8 against 8 donors, one of eight types tripled"
_DEPTH = "8 against 8 donors as samples, at 60% of the depth"

ROWS = [
    *(Row(name, "any type with q < 0.05", partial(any_change, **study), at_most=0.1) for name, study in _NULL.items()),
    Row(_DEPTH, "accuracy beyond chance", donors_beat_chance, at_most=0.08, runs=100),
    Row(_TRIPLED, "that type has q < 0.05", partial(any_change, among=slice(1), fold=3), planted=True, at_least=0.95),
    Row(_TRIPLED, "another has q < 0.05", partial(any_change, among=slice(1, None), fold=3), planted=True, at_most=0.1),
    Row(_TRIPLED, "its 95% interval holds the effect", coverage, planted=True, at_least=0.9),
    Row(
        f"{_DEPTH}, 100 genes twofold",
        "accuracy beyond chance",
        partial(donors_beat_chance, fold=2),
        planted=True,
        at_least=0.9,
        runs=20,
    ),
]
