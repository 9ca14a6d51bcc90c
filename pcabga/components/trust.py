"""Which components can be trusted: those with more variance than chance gives, whose gene scores are found again."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pcabga.components.decomposition import MOSTLY, Components, covariance
from pcabga.data.matrices import ratio
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints, Mask

N_SHUFFLES = 9

_MARGIN = 5.0  # standard deviations of the shuffled variances
_NEAR_EQUAL = 2.0  # the ratio of variances within which components turn into each other
_MOSTLY_OF_A_MIXTURE = 1 / 3  # equally noisy samples mix in their components


class Standing(NamedTuple):
    """Of each component."""

    above_shuffled: Mask
    lone_sample: Ints  # or -1
    is_shared: Mask  # above the shuffled table, by what several samples have in common


def shuffled_covariances(table: Floats, streams: Sequence[np.random.Generator]) -> list[Floats]:
    """Of the centred table with each gene shuffled across samples, which keeps only its level and spread."""
    by_gene = np.ascontiguousarray(table.T)

    def shuffled(random: np.random.Generator) -> Floats:
        values = random.permuted(by_gene, axis=1)
        values -= values.mean(axis=0)
        return covariance(values.T)

    return list(on_threads(shuffled, streams))


def chance_variance(shuffled: Iterable[Floats]) -> Floats:
    """For each component, the most variance that shuffled tables could give it."""
    null = np.linalg.eigvalsh(list(shuffled))[:, ::-1]
    return np.asarray((null.mean(axis=0) + _MARGIN * null.std(axis=0, ddof=1)) * (1 + 1e-9))


def standing(found: Components, spread: Floats, by_chance: Floats) -> Standing:
    """A component is above the shuffled table only if all before it are.

    The genes' overall level survives the shuffle: it does not count, and does not end the run.
    """
    variance, is_level, by_chance = found.variance, found.is_level, by_chance[: len(found.variance)]
    above = np.logical_and.accumulate((variance > by_chance) & (variance > 0) | is_level) & ~is_level
    # Shuffling also evens out the samples' own noise, so a component of noisy samples has a higher bar to clear.
    is_own_noise = variance <= by_chance * (_relative_variances(spread) @ np.square(found.eigenvector))
    lone = np.where(above, found.lone_sample(np.where(is_own_noise, _MOSTLY_OF_A_MIXTURE, MOSTLY)), -1)
    return Standing(above, lone, above & ~is_own_noise & (lone < 0))


def _relative_variances(spread: Floats) -> Floats:
    """Each sample's variance about the genes' means, over that of the average sample."""
    n = len(spread)
    about_means = spread.diagonal() - 2 * spread.mean(axis=0) + spread.mean()
    relative = ratio(about_means, about_means.mean())
    return ((n - 1) * relative - 1) / (n - 2) if n > 2 else relative  # undoes each sample's pull on the means


def score_recovery(first: Components, second: Components, between: Floats) -> Floats:
    """How well each first component's gene scores are found among the second's, given the covariance of the tables.

    It is their multiple correlation with the best match and with the components of near-equal variance to that,
    since chance decides how such components are rotated among themselves.
    """
    squares = np.square(first.standardiser @ between @ second.standardiser.T)
    matched = second.variance[squares.argmax(axis=1), None]
    near = (second.variance * _NEAR_EQUAL >= matched) & (second.variance <= _NEAR_EQUAL * matched)
    return np.asarray(np.sqrt(np.minimum((squares * near).sum(axis=1), 1)))
