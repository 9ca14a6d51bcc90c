"""The tests that components are interpreted with, for many cases at once."""

import numpy as np
from scipy.special import erfc

from pcabga.data.types import Floats, Mask


def ranks(values: Floats) -> Floats:
    """From 1 along the last axis. Tied values share their mean rank."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(values, axis=-1))


def rank_sum_p(values: Floats, is_first: Mask) -> Floats:
    """Wilcoxon's two-sided rank-sum test along the last axis, as ``scipy.stats.ranksums`` defines it."""
    n, n_first = len(is_first), int(is_first.sum())
    if n_first in (0, n):
        return np.full(values.shape[:-1], np.nan)
    z = (ranks(values) @ is_first - n_first * (n + 1) / 2) / np.sqrt(n_first * (n - n_first) * (n + 1) / 12)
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
