"""From a model's calls to the labels that one would use, which may be "unassigned"."""

from dataclasses import dataclass
from numbers import Real
from typing import Annotated, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation, Factor, combined, factor
from pcabga.data.options import Default
from pcabga.data.types import Floats, Ints, Mask

UNASSIGNED = "unassigned"
_LIKELIER_THAN_NOT = 0.5


class LabelOptions(TypedDict, total=False):
    """How calls become labels.

    Parameters
    ----------
    min_confidence
        A cell is unassigned if its call's probability is below this, or if it is unlike any group.
    clusters
        A column of the query's ``obs``. All cells of a cluster then get the label that more than half of them have,
        or else are unassigned.
    """

    min_confidence: Annotated[float, Default(_LIKELIER_THAN_NOT)]
    clusters: Annotation | None


@dataclass(frozen=True)
class Labelling:
    min_confidence: float = _LIKELIER_THAN_NOT
    clusters: Factor | None = None

    @classmethod
    def of(cls, query: xr.DataArray, options: LabelOptions) -> Labelling:
        least, clusters = options["min_confidence"], options["clusters"]
        if not isinstance(least, Real) or not 0 <= float(least) <= 1:
            raise InputError(f"`min_confidence` must be a probability, from 0 to 1, not {least!r}.")
        return cls(least, None if clusters is None else factor(query, clusters, "`clusters`"))

    def labels(self, calls: pd.Categorical, is_novel: Mask, confidence: Floats | None) -> pd.Categorical:
        """Label each cell that has a call. The categories are text, since h5ad cannot mix it with numbers."""
        names = list(dict.fromkeys([*map(str, calls.categories), UNASSIGNED]))
        is_doubtful = is_novel if confidence is None else is_novel | (confidence < self.min_confidence)
        unassigned = names.index(UNASSIGNED)
        label = np.where(is_doubtful, unassigned, calls.codes.astype(np.intp))
        if self.clusters is not None and (votes := (label >= 0) & (self.clusters.codes >= 0)).any():
            label[votes] = _majority(label[votes], self.clusters.codes[votes], otherwise=unassigned)
        return pd.Categorical.from_codes(label, pd.Index(names, dtype=object))


def _majority(label: Ints, cluster: Ints, otherwise: int) -> Ints:
    """Give each cell the label of more than half of its cluster, which no tie can decide."""
    pair, first = combined(cluster, label)
    sizes = np.bincount(cluster)
    winners, of_cluster = first[2 * np.bincount(pair) > sizes[cluster[first]]], np.full(len(sizes), otherwise)
    of_cluster[cluster[winners]] = label[winners]
    return of_cluster[cluster]
