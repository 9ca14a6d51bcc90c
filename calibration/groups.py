"""The test of whether the groups differ, the pairs and spreads that go with it, and the accuracy's interval."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import pcabga
from calibration.rows import LEVEL, Row
from calibration.studies import N_GENES, UNEQUAL_SPREADS, arrays, libraries, pairs, repeats

type Simulation = Callable[[int], xr.DataArray]

_DIFFER = "p at most 0.05"


def tested(data: xr.DataArray, seed: int, **options: Any) -> xr.Dataset:
    block = "batch" if "batch" in data.coords and len(set(data["batch"].values)) > 1 else None
    return pcabga.permutation_test(data, "group", n_permutations=199, seed=seed, **{"block": block, **options})


def _in_numbered_batches(seed: int) -> xr.DataArray:
    """Eight batches of five, numbered 1 to 8, of which every other one is mostly in the first group."""
    batch = np.arange(40) // 5
    group = np.where((np.arange(40) % 5 < 4) == (batch % 2 == 0), "A", "B")
    data = arrays(seed, (40,)) + np.random.default_rng([seed, 1]).normal(0, 0.5, (8, N_GENES))[batch]
    return data.assign_coords(group=("sample", group), batch=("sample", batch + 1))


def rejects(study: Simulation, **options: Any) -> Callable[[int], float]:
    return lambda seed: float(tested(study(seed), seed, **options)["p_value"] <= LEVEL)


def confounded(seed: int, by: str) -> xr.DataArray:
    """Ten against ten, with an ``age`` or a ``batch`` that largely follows the groups and moves every gene."""
    data, random = arrays(seed, (10, 10)), np.random.default_rng([seed, 1])
    batch = np.repeat([0, 1, 0, 1], [8, 2, 2, 8])
    nuisance = batch if by == "batch" else np.repeat([0, 1.5], 10) + random.normal(size=20)
    moved = data + np.outer(nuisance, random.normal(0, 0.5, data.sizes["gene"]))
    return moved.assign_coords({by: ("sample", nuisance)})


def partly_paired(seed: int) -> xr.DataArray:
    """Five patients with both samples, three with only A, and four with only B."""
    return pairs(seed, 12).drop_isel(sample=[*range(8, 12), *range(17, 20)])


def power_gained(seed: int, sizes: tuple[int, int], effect: float) -> float:
    """Over the test of the share of inertia, on the same labellings."""
    test = tested(arrays(seed, sizes, effect=effect), seed)
    p_of_share = (1 + int((test["null_ratio"] >= test["tested_ratio"]).sum())) / (1 + test.sizes["permutation"])
    return float(test["p_value"] <= LEVEL) - (p_of_share <= LEVEL)


def false_pairs(seed: int, effect: float) -> float:
    """Only A can differ from the others. With no effect, any pair that is found makes the whole run false."""
    found = tested(arrays(seed, (6, 6, 8, 12), (1, 1.5, 1, 1), effect=effect), seed)["pair_q"].values <= LEVEL
    return float(found[1:, 1:].sum() / max(found.sum(), 1) if effect else found.any())


def true_pairs(seed: int) -> float:
    return float((tested(arrays(seed, (6, 6, 8, 12), effect=0.6), seed)["pair_q"].values[0, 1:] <= LEVEL).mean())


def spreads_reported(study: Simulation) -> Callable[[int], float]:
    return lambda seed: "spreads are unequal" in pcabga.summarise(tested(study(seed), seed))


def uneven_quality(seed: int) -> xr.DataArray:
    """Each sample has its own level of noise, whatever its group."""
    data = arrays(seed, (1,) * 25, np.random.default_rng([seed, 1]).lognormal(0, 0.25, 25))
    return data.assign_coords(group=("sample", np.repeat(["A", "B"], [5, 20])))


def interval_above_chance(seed: int, **options: Any) -> float:
    return float(pcabga.bga(pairs(seed), "group", markers=False, **options)["cv_accuracy_low"] > 0.5)


def interval_covers(seed: int) -> float:
    """Whether the interval of fifteen samples a group holds the model's accuracy on 600 new ones."""
    data, is_new = arrays(seed, (315, 315), effect=0.3), np.arange(630) % 315 >= 15
    model = pcabga.bga(data[~is_new], "group", markers=False, test=data[is_new], test_groups="group")
    return float(model["cv_accuracy_low"] <= model["test_accuracy"] <= model["cv_accuracy_high"])


def beats_chance(study: Simulation, **options: Any) -> Callable[[int], float]:
    def outcome(seed: int) -> float:
        model = pcabga.bga(study(seed), "group", markers=False, **options)
        return float(model["cv_balanced_accuracy"] > model["cv_chance_high"])

    return outcome


_by_age, _by_batch = partial(confounded, by="age"), partial(confounded, by="batch")
_twice_as_wide = UNEQUAL_SPREADS["5 against 20, spread x2"]

ROWS = [
    *(
        Row(name, _DIFFER, rejects(study), at_most=0.13 if hard else 0.08, runs=1000)
        for name, study in UNEQUAL_SPREADS.items()
        for hard in ["Groups of" in name or "batches" in name]
    ),
    Row(
        "6 with three factors of their own, against 20",
        _DIFFER,
        rejects(partial(arrays, sizes=(6, 20), n_own_factors=3)),
        at_most=0.13,
        runs=1000,
    ),
    Row("Twelve patients with three samples each", _DIFFER, rejects(repeats), at_most=0.08, runs=400),
    Row("Six donors, two libraries of cells each", _DIFFER, rejects(libraries), at_most=0.08),
    Row(
        "Five pairs and seven single samples",
        _DIFFER,
        rejects(partly_paired, subject="patient"),
        at_most=0.08,
        runs=1000,
    ),
    Row("Batches of 8:2 and 2:8, as `block`", _DIFFER, rejects(_by_batch), at_most=0.08, runs=400),
    Row(
        "Batches of 8:2 and 2:8, as `adjust`",
        _DIFFER,
        rejects(_by_batch, block=None, adjust="batch"),
        at_most=0.08,
        runs=400,
    ),
    Row(
        "Eight numbered batches that follow the groups, as `adjust`",
        _DIFFER,
        rejects(_in_numbered_batches, adjust="batch", block=None),
        at_most=0.08,
        runs=1000,
    ),
    Row("An age that follows the groups, as `adjust`", _DIFFER, rejects(_by_age, adjust="age"), at_most=0.08, runs=400),
    Row(
        "10 against 12, the best 50 genes by t",
        _DIFFER,
        rejects(partial(arrays, sizes=(10, 12)), select="t", n_genes=50),
        at_most=0.08,
        runs=400,
    ),
    Row(
        "5 against 20, spread x2, the best 50 genes by t",
        _DIFFER,
        rejects(_twice_as_wide, select="t", n_genes=50),
        at_most=0.13,
    ),
    Row(
        "Groups of 6, 6, 8 and 12, one with spread x1.5",
        "any pair with q at most 0.05",
        partial(false_pairs, effect=0),
        at_most=0.08,
        runs=400,
    ),
    Row(
        "5 against 20, samples of uneven quality",
        "spreads called unequal",
        spreads_reported(uneven_quality),
        at_most=0.08,
        runs=400,
    ),
    Row(
        "Six pairs, as `block`",
        "accuracy's interval above chance",
        partial(interval_above_chance, block="patient"),
        at_most=0.08,
    ),
    Row(
        "Six pairs, as `subject`",
        "accuracy's interval above chance",
        partial(interval_above_chance, subject="patient"),
        at_most=0.08,
    ),
    Row("10 against 12", "calls said to beat chance", beats_chance(partial(arrays, sizes=(10, 12))), at_most=0.08),
    # Not bounded: the groups' distributions do differ here, and a linear rule can make some use of that.
    Row("5 against 20, spread x2", "calls said to beat chance", beats_chance(_twice_as_wide)),
    Row("Batches of 8:2 and 2:8", "calls said to beat chance", beats_chance(_by_batch, block="batch"), at_most=0.08),
    Row(
        "10 against 10, equal spreads",
        "power, less that of the share of inertia",
        partial(power_gained, sizes=(10, 10), effect=0.3),
        planted=True,
        at_least=-0.1,
        runs=400,
    ),
    Row(
        "5 against 20, equal spreads",
        "power, less that of the share of inertia",
        partial(power_gained, sizes=(5, 20), effect=0.33),
        planted=True,
        at_least=-0.1,
        runs=400,
    ),
    Row("One of four groups differs", "its pairs with q at most 0.05", true_pairs, planted=True, at_least=0.8),
    Row(
        "One of four groups differs, another has spread x1.5",
        "false discovery rate of pairs",
        partial(false_pairs, effect=0.6),
        planted=True,
        at_most=0.08,
    ),
    Row(
        "10 against 12, spread x1.5",
        "spreads called unequal",
        spreads_reported(UNEQUAL_SPREADS["10 against 12, spread x1.5"]),
        planted=True,
        at_least=0.95,
    ),
    Row(
        "15 against 15, a weak effect",
        "accuracy's interval holds that on new samples",
        interval_covers,
        planted=True,
        at_least=0.85,
        runs=100,
    ),
]
