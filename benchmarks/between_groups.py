"""Between-group analysis against ade4 and scikit-learn."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pcabga
from benchmarks.timing import Row, in_turn, median_time

PIPELINE = "scikit-learn `StandardScaler` + `NearestCentroid`"


bga = partial(pcabga.bga, rule="centroid", markers=False)  # the same work as the peers do


def pipeline(*first_steps: Any) -> Any:
    return make_pipeline(*first_steps, StandardScaler(), NearestCentroid())


def nearest(model: xr.Dataset) -> Any:
    return ((model.score - model.centroid) ** 2).sum("axis").idxmin("group").values


def against_ade4(data_dir: Path) -> Iterator[Row]:
    table, labels = data_dir / "golub/data_set_ALL_AML_train.csv", data_dir / "golub/actual.csv"
    train = pcabga.datasets.golub(data_dir / "golub")[0]

    def ade4(task: str) -> list[float]:
        command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_name("ade4.R"), task, table, labels]
        return [float(word) for word in subprocess.check_output(command).split()]

    (theirs, eigenvalue), (ours, model) = (
        ade4("fit"),
        median_time(lambda: bga(train, "group", method="coa", cv=None), 51),
    )
    same = np.isclose(model.eigenvalue.item(), eigenvalue, rtol=1e-9, atol=0)
    yield Row("Golub, fit only", "ade4 `dudi.coa` + `bca`", ours, theirs, 500, same)

    (theirs, *scores), (ours, model) = ade4("loocv"), median_time(lambda: bga(train, "group", method="coa"), 31)
    # ade4 transforms the held-out row with full-data statistics and does not align signs: only sizes compare.
    same = np.corrcoef(np.abs(scores), np.abs(model.cv_score.values[:, 0]))[0, 1] > 0.99
    yield Row("Golub, fit and jack-knife", "ade4 `loocv`", ours, theirs, 3000, same)

    (theirs, *answer), (ours, test) = (
        ade4("randtest"),
        median_time(lambda: pcabga.permutation_test(train, "group", method="coa"), 31),
    )
    same = np.isclose(test.inertia_ratio, answer[0], rtol=1e-9) and abs(test.p_value - answer[1]) < 0.005
    yield Row("Golub, 999 permutations", "ade4 `randtest`", ours, theirs, 200, bool(same))

    command = [Path(sys.executable).with_name("pcabga"), "run", table, "--groups", labels, "--full"]
    same_work = ["--method", "coa", "--rule", "centroid", "--no-markers"]
    for work, options, target in (("the centroid rule and no markers", same_work, 2), ("defaults", [], 1)):
        ours, theirs, printed, (_, eigenvalue) = in_turn(
            partial(subprocess.check_output, [*command, *options]), lambda: ade4("process"), 5
        )
        same, peer = f"{eigenvalue:.6g}" in printed.decode(), "an Rscript that reads and fits"
        yield Row(f"`pcabga run` on Golub with {work}, whole process", peer, ours, theirs, target, same)


def against_scikit_learn(data_dir: Path) -> Iterator[Row]:
    train = pcabga.datasets.golub(data_dir / "golub")[0]
    x, y = np.ascontiguousarray(train.values.T), train.group.values.astype(str)
    yield fit_only("Golub, PCA, fit only", train, x, y, target=2, rounds=101)

    yield jack_knife("Golub, PCA, fit and jack-knife", train, x, y)
    wide, halves = np.random.default_rng(0).normal(8, 1, (48, 12_000)), np.arange(48) % 2
    wide[:, :200] += halves[:, None]
    yield jack_knife(
        "The same on 48 x 12,000", xr.DataArray(wide, {"group": ("sample", halves)}, ("sample", "gene")), wide, halves
    )

    def four_sweeps() -> list[float]:
        """scikit-learn has neither COA nor Welch's t, so its one sweep stands in for each of our four."""
        steps = [SelectKBest(f_classif, k=size) for size in (20, 50, 100, 200, 500, 1000, 2000, "all")] * 4
        return [(cross_val_predict(pipeline(step), x, y, cv=LeaveOneOut()) == y).mean() for step in steps][:8]

    ours, theirs, sweep, accuracies = in_turn(lambda: pcabga.selection_sweep(train, "group"), four_sweeps, 3)
    same = np.allclose(sweep.cv_accuracy.sel(ordination="pca", ranking="bss_wss"), accuracies)
    yield Row("Golub, the whole sweep", "that pipeline with `SelectKBest`, four times", ours, theirs, 20, same)

    random, y = np.random.default_rng(0), np.arange(2000) % 10
    x = random.normal(8, 1, (2000, 20_000)) + random.normal(0, 0.05, (10, 20_000))[y]
    ids = {"sample": [f"s{i}" for i in range(2000)], "gene": [f"g{j}" for j in range(20_000)]}
    dense = xr.DataArray(x, ids | {"group": ("sample", y)}, ("sample", "gene"))
    yield fit_only("Dense 2,000 x 20,000, 10 groups, PCA, fit only", dense, x, y, target=8, rounds=11)


def jack_knife(work: str, data: xr.DataArray, x: Any, y: Any) -> Row:
    ours, theirs, model, calls = in_turn(
        lambda: bga(data, "group", method="pca"), lambda: cross_val_predict(pipeline(), x, y, cv=LeaveOneOut()), 15
    )
    same = (model.cv_predicted.values == calls).all()
    return Row(work, "that pipeline in `cross_val_predict`", ours, theirs, 20, same)


def fit_only(work: str, data: xr.DataArray, x: Any, y: Any, target: float, rounds: int) -> Row:
    ours, theirs, model, calls = in_turn(
        lambda: bga(data, "group", method="pca", cv=None), lambda: pipeline().fit(x, y).predict(x), rounds
    )
    return Row(work, PIPELINE, ours, theirs, target, (nearest(model) == calls).all())


def counts_and_blocks(_: Path) -> Iterator[Row]:
    random, sample = np.random.default_rng(0), np.arange(500)
    means = np.outer(random.uniform(0.5, 2, 500), random.lognormal(3, 2, 60_000))
    means[sample % 2 == 0, :300] *= 3
    annotations = {"group": ("sample", sample % 2), "batch": ("sample", sample // 25)}
    data = xr.DataArray(random.negative_binomial(10, 10 / (10 + means)), annotations, ("sample", "gene"))
    ours, theirs, *models = in_turn(
        lambda: bga(data, "group", counts=True, block="batch", n_permutations=999),
        lambda: bga(data, "group", method="coa", n_permutations=999),
        5,
    )
    same = all(model.cv_accuracy == 1 for model in models)
    yield Row("60,000 x 500, a run with `counts` and `block`", "the same run without them", ours, theirs, 1 / 3, same)
