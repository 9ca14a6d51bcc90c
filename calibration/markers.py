"""Markers' q-values and intervals, gene sets' p-values, and the response of strata."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import pcabga
from calibration.rows import LEVEL, Row
from calibration.studies import N_GENES, UNEQUAL_SPREADS, arrays, labelled, libraries, pairs
from calibration.values import counts, intensities, with_gaps

type Simulate = Callable[[int], xr.DataArray]


def cell_types(seed: int, sizes: Sequence[int] = (15, 60, 300), n_donors: int = 1) -> xr.DataArray:
    """Counts of cells, in types and donors that are all alike."""
    random, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    means = np.outer(random.lognormal(0, 0.3, len(group)), random.lognormal(-2, 1.5, N_GENES))
    return labelled(random.poisson(means).astype(float), group=group, donor=np.arange(len(group)) % n_donors)


def tissue(seed: int, n_cells: int = 20, effect: float = 0.0, depth: float = 1.0) -> xr.DataArray:
    """Cells of three types from eight donors in two conditions.

    Only the first type may respond, in 100 genes. The treated cells are sequenced to a share of the others' depth.
    """
    random = np.random.default_rng(seed)
    pool = np.repeat(np.arange(3 * 16), random.integers(n_cells // 2, 3 * n_cells // 2 + 1, 3 * 16))
    kind, donor, treated = pool // 16, pool % 8, pool // 8 % 2
    logs = random.normal(-1.5, 1.2, (3, N_GENES))[kind] + random.normal(0, 0.3, (8, N_GENES))[donor]
    logs += random.normal(0, 0.2, (16, N_GENES))[pool % 16]
    logs[(kind == 0) & (treated == 1), :100] += effect
    logs[treated == 1] += np.log(depth)
    return labelled(random.poisson(np.exp(logs)).astype(float), group=treated, kind=kind, donor=donor)


def patients(seed: int, depth: float, *, logged: bool = False, fold: float = 1.0) -> xr.DataArray:
    """Cells of three types from eight cases, at a share of the depth, and eight controls. 100 genes may be raised."""
    random = np.random.default_rng(seed)
    pool = np.repeat(np.arange(3 * 16), random.integers(10, 70, 3 * 16))
    kind, donor = pool // 16, pool % 16
    means = np.exp(random.normal(-1.5, 1.2, (3, N_GENES))[kind] + random.normal(0, 0.25, (48, N_GENES))[pool])
    means[donor >= 8, :100] *= fold
    values = random.poisson(means * (np.where(donor >= 8, depth, 1) * random.lognormal(0, 0.3, len(pool)))[:, None])
    values = np.log1p(1e4 * values / values.sum(axis=1, keepdims=True)) if logged else values.astype(float)
    return labelled(values, group=np.where(donor >= 8, "case", "control"), kind=kind, donor=donor)


def with_age(seed: int, effect: float = 0.0) -> xr.DataArray:
    """Twenty samples in two batches, with a skewed ``age`` that the first 50 genes may follow."""
    data, age = arrays(seed, (10, 10), n_batches=2), np.random.default_rng([seed, 1]).lognormal(0, 0.7, 20)
    return (data + effect * np.outer(age, np.arange(N_GENES) < 50)).assign_coords(age=("sample", age))


def skewed(seed: int, zeros: float = 0.0) -> xr.DataArray:
    """Five against 38, unlogged. As in counts of microbes, a share of each gene's values may be zero."""
    random = np.random.default_rng(seed)
    values = random.lognormal(0, 1, (43, N_GENES))
    if zeros:
        values = np.ceil(20 * values) * (random.random(values.shape) >= zeros)
    return labelled(values, group=np.repeat(["A", "B"], [5, 38]))


def with_dropout(seed: int) -> xr.DataArray:
    """Intensities, four against four. A tenth of the proteins are missed in half of the runs, whatever their level."""
    data, random = intensities(seed, 1, (4, 4)), np.random.default_rng([seed, 1])
    return data * (random.random(data.shape) > 0.5 * (np.arange(data.sizes["gene"]) % 10 == 0))


def any_marker(simulate: Simulate, seed: int, **options: Any) -> bool:
    return bool((pcabga.markers(simulate(seed), "group", **options)["marker_q"] < LEVEL).any())


def false_discoveries(seed: int) -> float:
    found = pcabga.markers(arrays(seed, (5, 20), (2, 1), effect=2.0), "group", method="pca")["marker_q"][:, 0] < LEVEL
    return float(found[50:].sum() / max(int(found.sum()), 1))


def false_beside_a_rise(seed: int) -> float:
    values, group = np.random.default_rng(seed).normal(8, 0.3, (20, N_GENES)), np.arange(20) % 2
    values[group == 1, :250] += 2
    found = pcabga.markers(labelled(values, group=group), "group")["marker_q"][:, 0] < LEVEL
    return float(found[250:].sum() / found.sum())


def coverage(seed: int, sizes: Sequence[int], spreads: Sequence[float], **options: Any) -> float:
    data = arrays(seed, sizes, spreads, n_batches=2 if options else 1, effect=1.0)
    found, truth = pcabga.markers(data, "group", method="pca", **options).sel(group="A"), np.arange(N_GENES) < 50
    return float(np.mean((found["marker_low"] <= truth) & (truth <= found["marker_high"])))


def set_p_values(seed: int, correlation: float = 0.0, effect: float = 0.0, kind: str = "p") -> xr.DataArray:
    """Of twenty sets of 50 genes. The first holds the genes with the effect."""
    data = arrays(seed, (6, 6), effect=effect)
    shared = np.random.default_rng([seed, 1]).normal(0, 0.5 * np.sqrt(correlation), (12, 20)).repeat(50, axis=1)
    sets = {f"set{number}": genes for number, genes in enumerate(data["gene"].values.reshape(20, 50))}
    return pcabga.markers(data + shared, "group", gene_sets=sets)[f"gene_set_{kind}"].sel(group="A")


def sets_found(seed: int, correlation: float) -> float:
    return float(np.mean(set_p_values(seed, correlation) < LEVEL))


def responding(seed: int, effect: float) -> xr.DataArray:
    return pcabga.response(tissue(seed, effect=effect), "group", by="kind", n_permutations=199)["q_value"] <= LEVEL


def _of_patients(seed: int, **options: Any) -> xr.Dataset:
    return pcabga.response(patients(seed, **options), "group", by="kind", reference="control", n_permutations=199)


def responds_to_depth(seed: int, variable: str, **options: Any) -> bool:
    return bool((_of_patients(seed, **options)[variable] < LEVEL).any())


def log2_of_twofold(seed: int, logged: bool) -> float:
    effect = _of_patients(seed, depth=0.6, fold=2, logged=logged)["marker_effect"].sel(group="case")
    return float(effect[:, :100].mean())


def any_slope(seed: int, **options: Any) -> bool:
    return bool((pcabga.markers(with_age(seed), term="age", **options)["marker_q"] < LEVEL).any())


def slope_coverage(seed: int) -> float:
    found, truth = (
        pcabga.markers(with_age(seed, 1), term="age", block="batch").isel(contrast=0),
        np.arange(N_GENES) < 50,
    )
    return float(np.mean((found["marker_low"] <= truth) & (truth <= found["marker_high"])))


def size_with_few_cells(seed: int) -> tuple[float, float]:
    cells = tissue(seed, n_cells=100, effect=1.5)
    few = cells.isel(sample=slice(None, None, 10))
    sizes = (pcabga.response(part, "group", by="kind", n_permutations=1)["effect_size"][0] for part in (few, cells))
    return float(next(sizes)), float(next(sizes))


_NULL: dict[str, Callable[[int], bool]] = {
    **{
        name: partial(any_marker, simulate, **({"block": "batch"} if "batches" in name else {}))
        for name, simulate in UNEQUAL_SPREADS.items()
    },
    "Missing at random, 10% against 25%, filled with the mean": partial(any_marker, with_gaps, missing="mean"),
    "Counts, 4 against 8, at half the depth": partial(any_marker, partial(counts, sizes=(4, 8), depth=0.5)),
    "Counts, 12 against 12, at a fifth of the depth": partial(any_marker, partial(counts, sizes=(12, 12), depth=0.2)),
    "Counts, 30 against 30, at 0.3 of the depth": partial(any_marker, partial(counts, sizes=(30, 30), depth=0.3)),
    "Six donors, two libraries of cells each": partial(any_marker, libraries),
    "5 against 38, counts that are mostly zero": partial(any_marker, partial(skewed, zeros=0.8)),
    "Six null pairs": partial(any_marker, pairs, block="patient"),
    "Types of 40 and 400 cells, from eight donors": partial(
        any_marker, partial(cell_types, sizes=(40, 400), n_donors=8)
    ),
    "Two types of 150 cells, from two donors": partial(any_marker, partial(cell_types, sizes=(150, 150), n_donors=2)),
    "Types of 15, 60 and 300 cells, from one library": partial(any_marker, cell_types),
}
NOT_NORMAL: dict[str, Simulate] = {
    "5 against 38, unlogged and skewed": skewed,
    "Intensities, 4 against 4, with proteins that drop out at random": with_dropout,
}
_OWN_FACTORS = partial(any_marker, partial(arrays, sizes=(6, 20), n_own_factors=3))
_FOUR_GROUPS = next(name for name in UNEQUAL_SPREADS if "4, 8, 8" in name)
_CONTRASTS: dict[str, Callable[[int], bool]] = {
    f"{_FOUR_GROUPS}: all pairs": partial(any_marker, UNEQUAL_SPREADS[_FOUR_GROUPS], contrasts="pairs"),
    f"{_FOUR_GROUPS}: an interaction": partial(
        any_marker, UNEQUAL_SPREADS[_FOUR_GROUPS], contrasts="(A - B) - (C - D)"
    ),
    "6 against 6, 50 genes just twofold, with `min_effect=1`": partial(
        any_marker, partial(arrays, sizes=(6, 6), effect=1), min_effect=1
    ),
    "A slope on a skewed age, in two batches": partial(any_slope, block="batch"),
}
_ANY_MARKER = "any marker listed with q < 0.05"
_PATIENTS = "Cells of eight controls, and of eight cases"
_TISSUE = "Three cell types, eight donors in two conditions"

ROWS = [
    *(
        Row(study, _ANY_MARKER, outcome, at_most=0.12, runs=300 if "cells" in study else 1000)
        for study, outcome in _NULL.items()
    ),
    Row("Six samples with three factors of their own, against 20", _ANY_MARKER, _OWN_FACTORS, at_most=0.12, runs=600),
    Row(
        _FOUR_GROUPS,
        "any q < 0.05, up or down, in four contrasts",
        partial(any_marker, UNEQUAL_SPREADS[_FOUR_GROUPS]),
        at_most=0.08,
        runs=1000,
    ),
    *(
        Row(study, _ANY_MARKER, partial(any_marker, simulate), at_most=0.08, runs=600)
        for study, simulate in NOT_NORMAL.items()
    ),
    *(Row(study, "any gene with q < 0.05", outcome, at_most=0.1, runs=600) for study, outcome in _CONTRASTS.items()),
    *(
        Row(
            f"{_PATIENTS} at {depth:.0%} of the depth, from {source}",
            measure,
            partial(responds_to_depth, variable=variable, depth=depth, logged=source == "logs"),
            at_most=0.1,
        )
        for depth, source in ((0.6, "counts"), (0.6, "logs"), (0.3, "counts"))
        for measure, variable in {"any stratum with q < 0.05": "q_value", "any gene with q < 0.05": "marker_q"}.items()
    ),
    *(
        Row(
            f"{_PATIENTS} at 60% of the depth, from {source}",
            "mean log2 fold change of twofold genes",
            partial(log2_of_twofold, logged=source == "logs"),
            planted=True,
            at_least=0.9,
            at_most=1.1,
            runs=30,
            form=".2f",
        )
        for source in ("counts", "logs")
    ),
    Row(
        "A slope on a skewed age, in two batches",
        "95% intervals that hold the effect",
        slope_coverage,
        planted=True,
        at_least=0.94,
        at_most=0.96,
    ),
    Row("6 against 6, independent genes", "gene sets with p < 0.05", partial(sets_found, correlation=0), at_most=0.06),
    Row(
        "6 against 6, correlation 0.01 within sets",
        "gene sets with p < 0.05",
        partial(sets_found, correlation=0.01),
        at_most=0.06,
    ),
    Row(
        "6 against 6, correlation 0.05 within sets",
        "gene sets with p < 0.05",
        partial(sets_found, correlation=0.05),
        at_most=0.06,
    ),
    Row(
        "6 against 6, correlation about 0.2 within sets",
        "any gene set with q < 0.05",
        lambda seed: bool((set_p_values(seed, 0.25, kind="q") < LEVEL).any()),
        at_most=0.08,
        runs=500,
    ),
    Row(
        "10 against 10, logged, a quarter of the genes up fourfold",
        "false share of genes with q < 0.05",
        false_beside_a_rise,
        planted=True,
        at_most=0.06,
    ),
    Row(
        "6 against 6, a set's 50 genes up by their spread",
        "that set has q < 0.05",
        lambda seed: bool(set_p_values(seed, effect=0.5, kind="q")[0] < LEVEL),
        planted=True,
        at_least=0.9,
    ),
    Row(_TISSUE, "any stratum with q <= 0.05", lambda seed: bool(responding(seed, 0).any()), at_most=0.08, runs=600),
    Row(
        "5 against 20, spread x2, 50 genes fourfold",
        "false share of genes with q < 0.05",
        false_discoveries,
        planted=True,
        at_most=0.07,
    ),
    *(
        Row(study, "95% intervals that hold the effect", outcome, planted=True, at_least=0.94, at_most=0.96)
        for study, outcome in {
            "3 against 3": partial(coverage, sizes=(3, 3), spreads=(1, 1)),
            "5 against 20 in two batches, spread x2": partial(coverage, sizes=(5, 20), spreads=(2, 1), block="batch"),
        }.items()
    ),
    Row(
        "6 against 6, a set's 50 genes up by half their spread",
        "that set has p < 0.05",
        lambda seed: bool(set_p_values(seed, effect=0.25)[0] < LEVEL),
        planted=True,
        at_least=0.9,
    ),
    Row(
        f"{_TISSUE}, 100 genes of one type up by 65%",
        "that type has q <= 0.05",
        lambda seed: bool(responding(seed, 0.5)[0]),
        planted=True,
        at_least=0.9,
    ),
    Row(
        f"{_TISSUE}, a tenth of the cells",
        "effect size, against that with all cells",
        size_with_few_cells,
        planted=True,
        at_least=0.95,
        at_most=1.05,
        runs=30,
    ),
]
