"""Kinds of values: depth, brightness and gaps must find nothing, and a few huge genes must hide nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import pcabga
from calibration.rows import LEVEL, Row
from calibration.studies import arrays, labelled
from pcabga.data.types import Floats

N_GENES = 2000
N_PLANTED = 100

_PERMUTATIONS = 199


def _in_two_groups(values: Floats, sizes: Sequence[int]) -> xr.DataArray:
    return labelled(values, group=np.repeat(["A", "B"], sizes))


def counts(seed: int, sizes: Sequence[int], depth: float) -> xr.DataArray:
    """Negative-binomial counts. Group A is sequenced to the given share of group B's depth."""
    random = np.random.default_rng(seed)
    factors = np.repeat([depth, 1], sizes) * random.lognormal(0, 0.15, sum(sizes))
    means = factors[:, None] * random.lognormal(3.5, 1.8, N_GENES)
    return _in_two_groups(random.negative_binomial(20, 20 / (20 + means)).astype(float), sizes)


def with_gaps(seed: int, sizes: Sequence[int] = (10, 10)) -> xr.DataArray:
    data = arrays(seed, sizes)
    return data.where(np.random.default_rng([seed, 1]).random(data.shape) > np.repeat([0.1, 0.25], sizes)[:, None])


def intensities(seed: int, brightness: float, sizes: Sequence[int] = (6, 6)) -> xr.DataArray:
    """Zero below a soft limit of detection. Group A has the given share of group B's brightness."""
    random = np.random.default_rng(seed)
    logs = random.normal(24, 2.2, N_GENES) + random.normal(0, 0.4, (sum(sizes), N_GENES))
    logs += (np.log2(np.repeat([brightness, 1], sizes)) + random.normal(0, 0.2, sum(sizes)))[:, None]
    return _in_two_groups(np.exp2(logs) * (logs + random.normal(0, 0.5, logs.shape) > 22), sizes)


def cells(seed: int, depth: float) -> xr.DataArray:
    random = np.random.default_rng(seed)
    factors = np.repeat([depth, 1], 120) * random.lognormal(0, 0.3, 240)
    return _in_two_groups(
        random.poisson(factors[:, None] * random.lognormal(-1.5, 1.2, 1000)).astype(float), (120, 120)
    )


def bright_arrays(seed: int) -> xr.DataArray:
    data = arrays(seed, (10, 10))
    return data + 0.3 * (data["group"] == "A")


def tpm(seed: int) -> xr.DataArray:
    """Six against six. The first genes are fourfold in group A, and the last three are huge and erratic."""
    random = np.random.default_rng(seed)
    means = random.lognormal(2.5, 1.8, N_GENES)
    means[:N_PLANTED] = random.choice(means[means > 5], N_PLANTED)
    values = means * random.lognormal(0, 0.3, (12, N_GENES))
    values[:6, :N_PLANTED] *= 4
    values[:, -3:] = 0.3 * means.sum() * random.lognormal(0, 0.8, (12, 3))
    return _in_two_groups(1e6 * values / values.sum(axis=1, keepdims=True), (6, 6))


def _test(study: Callable[[int], xr.DataArray], seed: int, **options: Any) -> xr.Dataset:
    return pcabga.permutation_test(study(seed), "group", n_permutations=_PERMUTATIONS, seed=seed, **options)


def _differs(study: Callable[[int], xr.DataArray], seed: int, **options: Any) -> bool:
    return bool(_test(study, seed, **options)["p_value"] <= LEVEL)


def _differs_unexplained(study: Callable[[int], xr.DataArray], seed: int, **options: Any) -> bool:
    result = _test(study, seed, **options)
    return bool(result["p_value"] <= LEVEL) and "follows the groups" not in pcabga.summarise(result)


def _planted_on_top(seed: int) -> float:
    model = pcabga.bga(tpm(seed), "group", cv=None)
    return float(np.mean(np.argsort(-model["contribution"].values[:, 0])[:N_PLANTED] < N_PLANTED))


DEPTHS: dict[str, Callable[[int], xr.DataArray]] = {
    "Depth: 4 against 8, at a half": partial(counts, sizes=(4, 8), depth=0.5),
    "Depth: 12 against 12, at a fifth": partial(counts, sizes=(12, 12), depth=0.2),
    "Depth: 30 against 30, at 0.3": partial(counts, sizes=(30, 30), depth=0.3),
    "Depth: 12 against 12, at a twentieth": partial(counts, sizes=(12, 12), depth=0.05),
}
_BRIGHTNESSES: dict[str, Callable[[int], xr.DataArray]] = {
    "Intensities: 6 against 6, at half the brightness": partial(intensities, brightness=0.5),
    "Intensities: 6 against 6, at 0.8 of the brightness": partial(intensities, brightness=0.8),
}

ROWS = [
    *(
        Row(name, "p <= 0.05", partial(_differs, study), at_most=0.08, runs=1000)
        for name, study in (DEPTHS | _BRIGHTNESSES).items()
    ),
    Row(
        "Missing at random, 10% against 25%, filled with means",
        "p <= 0.05",
        partial(_differs, with_gaps, missing="mean"),
        at_most=0.08,
    ),
    Row(
        "Cells: 120 against 120, at half the depth",
        "p <= 0.05, and the cause is not named",
        partial(_differs_unexplained, partial(cells, depth=0.5)),
        at_most=0.08,
    ),
    Row(
        "Arrays: 10 against 10, 0.3 brighter in log2, by PCA",
        "p <= 0.05, and the cause is not named",
        partial(_differs_unexplained, bright_arrays, method="pca"),
        at_most=0.08,
    ),
    Row(
        "TPM with 100 fourfold genes and three huge variable ones",
        "planted among the top 100",
        _planted_on_top,
        planted=True,
        at_least=0.85,
    ),
]
