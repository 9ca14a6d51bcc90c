"""How far a batch of new samples is shifted as a whole, and what that does to its probabilities."""

import numpy as np

from pcabga.classify.classifier import Calls
from pcabga.data.types import Floats

ORDINARY_SHIFT, LARGE_SHIFT = 0.5, 0.7


def shift_of(residuals: Floats, squared_residual: float) -> float:
    """Return the mean inner product of distinct residuals, over the training samples' mean squared residual."""
    total, n_pairs = residuals.sum(axis=0), len(residuals) * (len(residuals) - 1)
    return float(total @ total - np.vdot(residuals, residuals)) / n_pairs / squared_residual if n_pairs else np.nan


def softened(calls: Calls, shift: float | None) -> Calls:
    """What a batch shares moves all its scores by an unknown amount, whose variance grows with the shift."""
    if calls.probability is None or shift is None or not shift > ORDINARY_SHIFT:
        return calls
    odds = calls.probability ** (ORDINARY_SHIFT / shift)
    return calls._replace(probability=odds / odds.sum(axis=1, keepdims=True))
