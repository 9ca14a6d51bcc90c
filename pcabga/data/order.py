"""Ranks and signs that do not depend on the order of the input, nor on rounding."""

from typing import Any

import numpy as np
import pandas as pd

from pcabga.data.ids import label_order
from pcabga.data.types import Floats, Ints

TIE_BITS = 24
_NEGLIGIBLE = 1e-8


def coarsened(statistic: Floats) -> Ints:
    """Non-negative floats as integers in the same order, rounded to about eight digits.

    Statistics that are equal in exact arithmetic then tie, however their sums were ordered.
    """
    return (statistic.view(np.int64) + (1 << (TIE_BITS - 1))) >> TIE_BITS


def descending(statistic: Floats, ids: pd.Index[Any]) -> Ints:
    """Positions from the largest of some non-negative values to the smallest. Ties go by label."""
    keys = -coarsened(np.abs(statistic))
    order = np.argsort(keys)
    tied = (np.diff(keys[order]) == 0).any()
    return np.argsort((keys << TIE_BITS) + label_order(ids)) if tied else order


def leading(signed: Floats, ids: pd.Index[Any], count: int) -> Ints:
    """Positions of the largest positive values, largest first. Ties go by label."""
    least = np.partition(signed, -count)[-count] if count < len(signed) else 0.0
    candidates = np.flatnonzero((signed > 0) & (signed >= least * (1 - _NEGLIGIBLE)))
    return candidates[descending(signed[candidates], ids[candidates])][:count]


def turns(codes: Ints, priority: Ints) -> Ints:
    """Each row's place, from zero, among those with its code. Where codes take turns to draw, it is the round."""
    sizes, turn = np.bincount(codes), np.empty(len(codes), dtype=np.intp)
    turn[np.lexsort((priority, codes))] = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return turn


def signs_by_largest(vectors: Floats, ids: pd.Index[Any]) -> Floats:
    """For each column, the sign that makes its largest entry positive."""
    largest = [leading(np.abs(column), ids, 1) for column in vectors.T]
    return np.array([-1.0 if (column[at] < 0).any() else 1.0 for column, at in zip(vectors.T, largest, strict=True)])


def signs_by_first(vectors: Floats) -> Floats:
    """For each column, the sign that makes its first entry that is not negligible positive."""
    size = np.abs(vectors)
    first = (size > _NEGLIGIBLE * size.max(axis=0)).argmax(axis=0)
    return np.where(vectors[first, np.arange(vectors.shape[1])] < 0, -1.0, 1.0)
