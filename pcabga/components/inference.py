"""The tests that components are interpreted with, for many cases at once."""

import numpy as np
from scipy.special import erfc

from pcabga.data.types import Floats, Mask


def midranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis. Tied values share their mean rank."""
    order = np.argsort(values, axis=-1)
    steps = np.diff(np.take_along_axis(values, order, axis=-1), axis=-1) > 0
    edge, place = np.ones((*values.shape[:-1], 1), dtype=bool), np.arange(1, values.shape[-1] + 1)
    first = np.maximum.accumulate(np.concatenate([edge, steps], axis=-1) * place, axis=-1)
    ends = np.where(np.concatenate([steps, edge], axis=-1), place, len(place))
    last = np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last) / 2, axis=-1)
    return ranks


def rank_sum_p(values: Floats, is_first: Mask) -> Floats:
    """Wilcoxon's two-sided rank-sum test along the last axis, as ``scipy.stats.ranksums`` defines it."""
    n, n_first = len(is_first), int(is_first.sum())
    if n_first in (0, n):
        return np.full(values.shape[:-1], np.nan)
    z = (midranks(values) @ is_first - n_first * (n + 1) / 2) / np.sqrt(n_first * (n - n_first) * (n + 1) / 12)
    p: Floats = erfc(np.abs(z) / np.sqrt(2))
    return p


def normalised_mutual_information(tables: Floats) -> Floats:
    """(I / H(A) + I / H(B)) / 2 of contingency tables on the last two axes; 0 if either has one class."""
    shares = tables / tables.sum(axis=(-2, -1), keepdims=True)

    def entropy(p: Floats) -> Floats:
        bits: Floats = -(p * np.log(np.where(p > 0, p, 1))).sum(axis=-1)
        return np.where(np.count_nonzero(p, axis=-1) > 1, bits, 0.0)

    rows, columns = entropy(shares.sum(axis=-1)), entropy(shares.sum(axis=-2))
    information = np.maximum(rows + columns - entropy(shares.reshape(*shares.shape[:-2], -1)), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((rows > 0) & (columns > 0), (information / rows + information / columns) / 2, 0.0)


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted across the whole array. NaN, for a test that could not be made, is not counted."""
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p.flat[tested])[::-1]]
    adjusted = np.full(p.shape, np.nan)
    adjusted.flat[order] = np.minimum.accumulate(p.flat[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted
