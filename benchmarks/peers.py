"""Other classifiers, with balanced classes and their usual settings: their calls on a task, and a fit's seconds."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.tasks import Task
from benchmarks.timing import timed

type Outcome = list[tuple[float, Any]]
"""For each split of each repeat, the seconds of the fit and the calls for the test rows."""


class PLSDA:
    def fit(self, values: Any, labels: Any) -> PLSDA:
        self.levels = np.unique(labels)
        self.regression = PLSRegression(max(len(self.levels) - 1, 2)).fit(values, labels[:, None] == self.levels)
        return self

    def predict(self, values: Any) -> Any:
        return self.levels[self.regression.predict(values).argmax(axis=1)]


def in_python(make: Callable[[], Any], task: Task) -> Outcome:
    outcome = []
    for training, test in (split for repeat in task.repeats for split in repeat):
        seconds, fitted = timed(partial(make().fit, task.values[training], task.labels[training]))
        outcome.append((seconds, fitted.predict(task.values[test])))
    return outcome


def in_r(peer: str, task: Task, program: str = "classifiers.R") -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        task.values.tofile(folder / "values.bin")
        (folder / "labels.txt").write_text(
            "".join(f"{' '.join(map(str, np.atleast_1d(label)))}\n" for label in task.labels)
        )
        splits = (" ".join(map(str, training)) for repeat in task.repeats for training, _ in repeat)
        (folder / "training.txt").write_text("\n".join(splits) + "\n")
        script = Path(__file__).with_name(program)
        subprocess.run([os.environ.get("RSCRIPT", "Rscript"), script, peer, folder], check=True)
        lines = [line.rstrip().split("\t") for line in (folder / "calls.txt").read_text().splitlines()]
    return [(float(seconds), np.array(calls)) for seconds, *calls in lines]


def logistic_regression() -> Any:
    return LogisticRegression(class_weight="balanced", max_iter=5000)


def linear_svm() -> Any:
    return LinearSVC(class_weight="balanced", random_state=0)


PEERS: dict[str, Callable[[Task], Outcome]] = {
    "logistic regression": partial(in_python, lambda: make_pipeline(StandardScaler(), logistic_regression())),
    "linear SVM": partial(in_python, lambda: make_pipeline(StandardScaler(), linear_svm())),
    "PLS-DA": partial(in_python, PLSDA),
    "glmnet": partial(in_r, "glmnet"),
    "pamr": partial(in_r, "pamr"),
}
