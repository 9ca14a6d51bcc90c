"""A result's probabilities and signature, as figures, summaries and tables read them."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.ids import positions
from pcabga.data.labels import Factor
from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.schema.calls import ListedGenes, SignatureWeights
from pcabga.results.schema.clinic import PanelGenes
from pcabga.results.schema.design import Groups

type Which = Literal["cv", "test"]

_CONFIDENCE_EDGES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)


class Probabilities(NamedTuple):
    """Of the held-out or the new samples that have both a call and a group that the model knows."""

    probability: Floats  # samples x groups
    truth: Ints

    @classmethod
    def of(cls, result: xr.Dataset, which: Which) -> Probabilities:
        probability = result[f"{which}_probability"].transpose(..., "group").values
        truth = Factor.of(result["label" if which == "cv" else "test_label"].values).among(Groups.of(result).group)
        known = (truth >= 0) & ~np.isnan(probability[:, 0])
        return cls(probability, truth) if known.all() else cls(probability[known], truth[known])

    @property
    def is_right(self) -> Mask:
        return np.asarray(self.probability.argmax(axis=1) == self.truth)

    def reliability(self) -> pd.DataFrame:
        """For each band of confidence that has any calls: their number, mean probability and share right."""
        confidence = self.probability.max(axis=1)
        band = np.digitize(confidence, _CONFIDENCE_EDGES, right=True) - 1
        calls = pd.DataFrame({"above": np.take(_CONFIDENCE_EDGES, band), "p": confidence, "right": self.is_right})
        return calls.groupby("above").agg(calls=("p", "size"), confidence=("p", "mean"), right=("right", "mean"))

    def log_odds(self) -> Floats:
        """Samples x groups: the discriminant scores, about each sample's mean."""
        logs = np.log(np.maximum(self.probability, np.finfo(self.probability.dtype).tiny))
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))

    def roc(self) -> tuple[Floats, Floats]:
        """Of two groups: the false and the true positive rate for the second, as the threshold falls."""
        _, step = np.unique(-self.log_odds()[:, 1], return_inverse=True)
        passed = [np.append(0, np.bincount(step, self.truth == group).cumsum()) for group in (0, 1)]
        return passed[0] / passed[0][-1], passed[1] / passed[1][-1]

    @property
    def has_roc(self) -> bool:
        return self.probability.shape[1] == len(np.unique(self.truth)) == 2

    def area_under_roc(self) -> float:
        false, true = self.roc()
        return float(np.trapezoid(true, false))


def signature_of(model: xr.Dataset) -> tuple[Ints, Floats]:
    """The signature's genes, heaviest first, and genes x groups: the log odds that a standard deviation adds."""
    if PanelGenes.is_in(model):
        ids, sd = model.indexes["panel_gene"], PanelGenes.of(model).panel_sd
    else:
        ids, sd = model.indexes["listed_gene"], 1 / ListedGenes.of(model).listed_scale
    genes = positions(ids, model.indexes["gene"])
    weights = SignatureWeights.of(model).signature_weight[genes] * sd[:, None]
    size = np.abs(weights).max(axis=1)
    order = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
    return genes[order], weights[order]
