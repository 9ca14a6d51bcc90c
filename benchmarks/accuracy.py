"""The default rule beside five other classifiers: balanced accuracy on the same splits, and the time of a fit."""

import logging
import statistics
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pcabga
from benchmarks import tasks
from benchmarks.peers import PEERS, Outcome, in_python
from benchmarks.timing import Row, in_turn

_CLASSIFIERS: dict[str, Callable[[tasks.Task], Outcome]] = {"pcabga": partial(in_python, pcabga.BGAClassifier)} | PEERS
_NO_WORSE = 0.02  # of accuracy: what "the same answer" means between two different classifiers


def accuracy_table(data_dir: Path) -> Iterator[str]:
    studies, cohorts = _on_studies(data_dir)[0], _measured(tasks.cohorts(data_dir), list(_CLASSIFIERS))[0]
    for title, table in {"task": studies, "cohort": cohorts}.items():
        yield from as_table(title, table)
        yield ""
    both = pd.concat([studies, cohorts])
    yield f"All {len(both)} tasks: {', '.join(f'{name} {100 * share:.1f}' for name, share in both.mean().items())}.\n"
    names = ["pcabga", "logistic regression", "linear SVM"]
    yield from as_table("transfer", _measured(tasks.transfers(data_dir), names)[0])
    yield "\n| cells | mean AUROC of novelty, each type left out in turn | known cells flagged |\n|---|---|---|"
    for name in ("pbmc3k", "kang", "wang", "xin"):
        area, flagged = _novelty(anndata.read_h5ad(data_dir / "cells" / f"{name}.h5ad"))
        yield f"| {name} | {area:.3f} | {flagged:.1%} |"


def training(data_dir: Path) -> Iterator[Row]:
    accuracy, seconds = (table.mean() for table in _on_studies(data_dir))
    for peer, name, target in (("glmnet", "`cv.glmnet`", 10), ("pamr", "`pamr.cv`", 5)):
        no_worse = accuracy["pcabga"] > accuracy[peer] - _NO_WORSE
        work = "Training the discriminant, a mean over the accuracy tasks"
        yield Row(work, name, seconds["pcabga"], seconds[peer], target, no_worse)


def default_answer(data_dir: Path) -> Iterator[Row]:
    train = pcabga.datasets.golub(data_dir / "golub")[0]
    values, labels = train.transpose("sample", "gene").values, np.asarray(train.group, dtype=str)
    peer = make_pipeline(StandardScaler(), LogisticRegressionCV(class_weight="balanced"))
    with warnings.catch_warnings(action="ignore"):
        ours, theirs, model, calls = in_turn(
            lambda: pcabga.bga(train, "group", n_permutations=999),
            lambda: cross_val_predict(peer, values, labels, cv=LeaveOneOut()),
            3,
        )
    no_worse = np.trace(model.cv_confusion) >= (calls == labels).sum() - 1
    yield Row("Golub, the whole default answer", "`LogisticRegressionCV`, leave-one-out", ours, theirs, 10, no_worse)


def label_transfer(_: Path) -> Iterator[Row]:
    cells = simulated_cells(36_000, 10_000, 15)
    reference, query = cells[:30_000].copy(), cells[30_000:].copy()
    ours, theirs, *calls = in_turn(
        lambda: pcabga.tl.transfer_labels(query, reference, "kind") or query.obs["bga_predicted"],
        lambda: LogisticRegression(max_iter=1000).fit(reference.X, reference.obs["kind"]).predict(query.X),
        3,
    )
    our_share, their_share = (np.mean(np.asarray(side) == np.asarray(query.obs["kind"])) for side in calls)
    work = "Label transfer, 30,000 x 10,000 sparse, 15 types, to 6,000 cells"
    note = f"; {our_share:.1%} right against {their_share:.1%}"
    yield Row(work, "scikit-learn's `LogisticRegression`", ours, theirs, 2, our_share > their_share - _NO_WORSE, note)


def simulated_cells(n_cells: int, n_genes: int, n_kinds: int) -> anndata.AnnData:
    """Logs of normalised counts, about a twentieth of them not zero. Each kind raises a hundredth of the genes."""
    random = np.random.default_rng(0)
    kind = random.integers(n_kinds, size=n_cells)
    rates = random.lognormal(0, 1.5, n_genes) * np.where(random.random((n_kinds, n_genes)) < 0.01, 4, 1)
    bounds, depth = np.cumsum(rates / rates.sum(axis=1, keepdims=True), axis=1), n_genes // 15
    genes = np.searchsorted(
        (bounds + np.arange(n_kinds)[:, None]).ravel(), kind[:, None] + random.random((n_cells, depth))
    )
    entries = (
        np.ones(genes.size, np.float32),
        (genes % n_genes).astype(np.int32).ravel(),
        np.arange(n_cells + 1) * depth,
    )
    counts = sparse.csr_matrix(entries, (n_cells, n_genes))
    counts.sum_duplicates()
    obs = pd.DataFrame({"kind": pd.Categorical(kind.astype(str))}, [f"c{cell}" for cell in range(n_cells)])
    return anndata.AnnData((counts * np.float32(1e4 / depth)).log1p(), obs=obs)


@cache
def _on_studies(data_dir: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    return _measured(tasks.studies(data_dir), list(_CLASSIFIERS))


def _measured(wanted: Iterable[tasks.Task], names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tasks x classifiers: the balanced accuracy, as a mean over repeats, and the median seconds of a fit."""
    logging.getLogger("pcabga").setLevel(logging.ERROR)
    accuracy, seconds = pd.DataFrame(columns=names, dtype=float), pd.DataFrame(columns=names, dtype=float)
    with warnings.catch_warnings(action="ignore"):
        for task in wanted:
            for name in names:
                times, calls = zip(*_CLASSIFIERS[name](task if name == "pcabga" else task.for_peers()), strict=True)
                accuracy.loc[task.name, name] = _balanced_accuracy(task, iter(calls))
                seconds.loc[task.name, name] = statistics.median(times)
    return accuracy, seconds


def _balanced_accuracy(task: tasks.Task, calls: Iterator[Any]) -> float:
    def of_repeat(splits: list[tuple[Any, Any]]) -> float:
        truth = np.concatenate([task.labels[test] for _, test in splits])
        return float(balanced_accuracy_score(truth, np.concatenate([next(calls) for _ in splits])))

    return statistics.mean(map(of_repeat, task.repeats))


def _novelty(cells: anndata.AnnData) -> tuple[float, float]:
    reference, query, found = cells[::2], cells[1::2], []
    for kind in cells.obs["cell_type"].unique():
        known = reference[reference.obs["cell_type"] != kind]
        calls = pcabga.bga(known, "cell_type", cv=None, markers=False, test=query)
        is_new = (query.obs["cell_type"] == kind).to_numpy()
        found.append((roc_auc_score(is_new, calls.test_novelty), calls.test_outlier.values[~is_new].mean()))
    area, flagged = np.mean(found, axis=0)
    return area, flagged


def as_table(
    title: str, accuracy: pd.DataFrame, form: Callable[[float], str] = lambda share: f"{100 * share:.1f}"
) -> Iterator[str]:
    yield f"| {title} | {' | '.join(accuracy)} |\n" + "|---" * (1 + accuracy.shape[1]) + "|"
    for name, row in [*accuracy.iterrows(), ("**mean**", accuracy.mean())]:
        yield f"| {name} | {' | '.join(map(form, row))} |"
