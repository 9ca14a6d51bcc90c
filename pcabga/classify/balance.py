"""Balanced accuracy: how much each call counts, so that neither a large group nor a batch can earn the score."""

from typing import NamedTuple

import numpy as np

from pcabga.data.labels import combined
from pcabga.data.types import Floats, Ints


class Balance(NamedTuple):
    weight: Floats  # of each call; they add up to one
    chance: Floats  # for each call, the score of a rule that knows its batch and nothing else

    @classmethod
    def of(cls, truth: Ints, batches: Ints | None = None) -> Balance:
        """Groups weigh the same within a batch, and a batch weighs as much as it has calls.

        In a batch with one group, the batch alone gives the answer away, so its calls count for nothing. If
        every batch is like that, they are taken as one.
        """
        batches = np.zeros_like(truth) if batches is None else batches
        cell, first = combined(batches, truth)
        n_groups = np.bincount(batches[first])[batches]
        weight = np.bincount(batches)[batches] / n_groups / np.bincount(cell)[cell]
        if n_groups.max() > 1:
            weight *= n_groups > 1
        elif batches.any():
            return cls.of(truth)
        return cls(weight / weight.sum(), 1 / n_groups)


def balanced_accuracy(truth: Ints, predicted: Ints, batches: Ints | None = None) -> float:
    """Codes of -1, for a missing label or a missing call, are not counted."""
    known = (truth >= 0) & (predicted >= 0)
    if not known.any():
        return np.nan
    weight = Balance.of(truth[known], None if batches is None else batches[known]).weight
    return float(np.average((truth == predicted)[known], weights=weight))
