"""The component analyses against scikit-learn's PCA, SciPy and Python sets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from scipy.stats import norm, ranksums, zscore
from sklearn.decomposition import PCA

import pcabga
from benchmarks.timing import Row, in_turn

CUTS = norm.isf([0.01, 0.001, 0.00001])


def extreme_sets(x: Any) -> list[list[set[int]]]:
    size = np.abs(zscore(PCA().fit_transform(x), ddof=1)).T
    return [[set(np.flatnonzero(scores >= cut).tolist()) for scores in size] for cut in CUTS]


def overlaps(first: list[list[set[int]]], second: list[list[set[int]]]) -> list[float]:
    found = []
    for rows, columns in zip(first, second, strict=True):
        jaccard = np.array([[len(a & b) / len(a | b) for b in columns if b] for a in rows if a])
        found.append(np.concatenate([jaccard.max(axis=0), jaccard.max(axis=1)]).mean())
    return found


def both_grids(x: Any, y: Any) -> Any:
    random, original, found = np.random.default_rng(0), extreme_sets(x), []
    for percent in (0.5, 1, 2, 3, 5, 10, 15, 20):
        sigma = x.mean() * percent / 100
        found.append(
            np.mean([overlaps(original, extreme_sets(x + random.normal(0, sigma, x.shape))) for _ in range(5)], 0)
        )

    def subset(size: int) -> Any:
        return x[:, np.concatenate([random.choice(np.flatnonzero(y == g), size, replace=False) for g in np.unique(y)])]

    for size in range(10, 18):
        found.append(np.mean([overlaps(extreme_sets(subset(size)), extreme_sets(subset(size))) for _ in range(10)], 0))
    return np.array(found)


def directions(x: Any) -> Any:
    p = np.ones((x.shape[1], x.shape[1]))
    for component, scores in enumerate(zscore(PCA().fit_transform(x), ddof=1).T):
        high, low = x[scores >= CUTS[1]], x[scores <= -CUTS[1]]
        if len(high) and len(low):
            p[:, component] = [ranksums(high[:, sample], low[:, sample]).pvalue for sample in range(x.shape[1])]
    return p


def of_the_papers_size() -> xr.DataArray:
    random = np.random.default_rng(0)
    values = random.normal(8, 1.5, (10983, 1)) + random.normal(0, 0.5, (10983, 35)) * random.lognormal(
        0, 0.4, (10983, 1)
    )
    return xr.DataArray(values, {"group": ("sample", np.repeat(["A", "B"], [17, 18]))}, ("gene", "sample"))


def both_grids_row(data: xr.DataArray, shape: str) -> Row:
    x, y = np.ascontiguousarray(data.values), data.group.values
    ours, theirs, results, expected = in_turn(
        lambda: (pcabga.noise_stability(data), pcabga.subset_stability(data, "group")), lambda: both_grids(x, y), 5
    )
    found = np.vstack([result.overlap.mean("replicate") for result in results])
    same = np.abs(found - expected).mean() < 0.02  # the two sides draw different noise and subsets
    return Row(f"Both stability grids, {shape}", "scikit-learn `PCA` and Python sets", ours, theirs, 8, same)


def against_literal_versions(data_dir: Path) -> Iterator[Row]:
    raw = pcabga.read(data_dir / "diabetes/Diabetes_collapsed_symbols.gct", data_dir / "diabetes/Diabetes.cls")
    data = np.log2(raw[raw.max("sample") > 100].clip(min=1))
    x = np.ascontiguousarray(data.values)

    yield both_grids_row(data, "8,123 x 34")
    yield both_grids_row(of_the_papers_size(), "simulated, 10,983 x 35")

    ours, theirs, result, expected = in_turn(
        lambda: pcabga.interpret_pca(data, covariates=[]), lambda: directions(x), 15
    )
    same = np.allclose(result.direction_p, expected, rtol=1e-9, atol=0)
    yield Row("`interpret_pca`, the same table", "scikit-learn `PCA` and `ranksums`", ours, theirs, 10, same)
