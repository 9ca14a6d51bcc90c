"""Which components can be trusted: those with more variance than chance gives, whose gene scores are found again."""

from collections.abc import Iterable, Sequence

import numpy as np

from pcabga.components.decomposition import Components, centred, covariance
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Mask

N_SHUFFLES = 9

_MARGIN = 5.0  # standard deviations of the shuffled variances
_NEAR_EQUAL = 2.0  # the ratio of variances within which components turn into each other


def shuffled_covariances(table: Floats, streams: Sequence[np.random.Generator]) -> list[Floats]:
    """Of the centred table with each gene shuffled across samples, which keeps only its level and spread."""
    return list(on_threads(lambda random: covariance(centred(random.permuted(table.T, axis=1).T)), streams))


def chance_variance(shuffled: Iterable[Floats]) -> Floats:
    """For each component, the most variance that shuffled tables could give it."""
    null = np.linalg.eigvalsh(list(shuffled))[:, ::-1]
    return np.asarray((null.mean(axis=0) + _MARGIN * null.std(axis=0, ddof=1)) * (1 + 1e-9))


def stands_out(variance: Floats, is_level: Mask, by_chance: Floats) -> Mask:
    """Which components have more variance than chance gives, as all before them do.

    The genes' overall level survives the shuffle: it does not count, and does not end the run.
    """
    above = (variance > 0) & (variance > by_chance[: len(variance)])
    return np.logical_and.accumulate(above | is_level) & ~is_level


def score_recovery(first: Components, second: Components, between: Floats) -> Floats:
    """How well each first component's gene scores are found among the second's, given the covariance of the tables.

    It is their multiple correlation with the best match and with the components of near-equal variance to that,
    since chance decides how such components are rotated among themselves.
    """
    squares = np.square(first.standardiser @ between @ second.standardiser.T)
    matched = second.variance[squares.argmax(axis=1), None]
    near = (second.variance * _NEAR_EQUAL >= matched) & (second.variance <= _NEAR_EQUAL * matched)
    return np.asarray(np.sqrt(np.minimum((squares * near).sum(axis=1), 1)))
