"""Balanced accuracy beside other classifiers, on the same folds. Nothing is tuned, on either side."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pcabga


def pls_da(x: Any, y: Any, new: Any) -> Any:
    levels = np.unique(y)
    regression = PLSRegression(max(len(levels) - 1, 2)).fit(x, y[:, None] == levels)
    return levels[regression.predict(new).argmax(axis=1)]


def classifiers() -> dict[str, Any]:
    def calls(*steps: Any) -> Any:
        return lambda x, y, new: make_pipeline(*steps).fit(x, y).predict(new)

    return {
        "COA, gaussian": calls(pcabga.BGAClassifier(rule="gaussian")),
        "COA, centroid": calls(pcabga.BGAClassifier()),
        "logistic regression": calls(LogisticRegression(class_weight="balanced", max_iter=5000)),
        "the same, standardised": calls(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=5000)),
        "PLS-DA": pls_da,
        "nearest centroid": calls(NearestCentroid()),
    }


def accuracy_table(data_dir: Path) -> Iterator[str]:
    import scanpy

    warnings.simplefilter("ignore")
    pbmc = pcabga.from_anndata(scanpy.datasets.pbmc68k_reduced(), raw=True).rename(bulk_labels="group")
    fold = pcabga.bga(pbmc, "group", cv=3).cv_fold.values
    splits = {
        "pbmc68k_reduced, raw, 3-fold": [(pbmc[:, fold != f], pbmc[:, fold == f]) for f in (1, 2, 3)],
        "Golub, blind test": [pcabga.datasets.golub(data_dir / "golub")],
        "SRBCT, blind test": [pcabga.datasets.srbct()],
    }
    yield f"| data | {' | '.join(classifiers())} |\n" + "|---" * 7 + "|"
    for name, pairs in splits.items():
        arrays = [(a.values.T, np.asarray(a.group, dtype=str), b.values.T) for a, b in pairs]
        truth = np.concatenate([np.asarray(test.group, dtype=str) for _, test in pairs])
        calls = (np.concatenate([classify(*split) for split in arrays]) for classify in classifiers().values())
        yield f"| {name} | {' | '.join(f'{balanced_accuracy_score(truth, c):.1%}' for c in calls)} |"
