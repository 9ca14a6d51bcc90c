"""Ranking genes by how well each one alone tells the groups apart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pcabga.data.order import TIE_BITS, coarsened
from pcabga.data.types import Floats, Ints, Mask
from pcabga.model.linear_fit import LinearFit
from pcabga.model.moments import Moments

RankingName = Literal["t", "bss_wss"]

SWEEP_SIZES = (20, 50, 100, 200, 500, 1000, 2000)

_RESIDUE = 1e-13  # what rounding may leave of a sum of squares that is really zero
_CONSTANT, _FILTERED = -1, -2


def welch_t_squared(count: Floats, total: Floats, squares: Floats, residue: Floats) -> Floats:
    """The largest over groups, each against the rest. One sample has variance 0."""
    both = [(own, own.sum(axis=-2, keepdims=True)) for own in (count, total, squares)]
    tested = slice(1 if count.shape[-2] == 2 else None)  # with two groups, the second test is the first
    sides = [own[..., tested, :] for own, _ in both], [whole - own[..., tested, :] for own, whole in both]
    means, variances = [], []
    for n, side_total, side_squares in sides:
        means.append(side_total / n)
        variances.append(_unless_residue(side_squares - side_total * means[-1], residue) / np.maximum(n * (n - 1), 1))
    gap = _unless_residue(np.square(means[0] - means[1]), residue * _RESIDUE)
    return np.asarray(np.fmax.reduce(gap / (variances[0] + variances[1]), axis=-2))


def bss_over_wss(count: Floats, total: Floats, squares: Floats, residue: Floats) -> Floats:
    explained = np.einsum("...gp,...gp,...g->...p", total, total, 1 / np.maximum(count[..., 0], 1))
    between = explained - np.square(total.sum(axis=-2)) / count.sum(axis=-2)
    return _unless_residue(between, residue) / _unless_residue(squares.sum(axis=-2) - explained, residue)


def _unless_residue(values: Floats, residue: Floats) -> Floats:
    return np.where(values > residue, values, 0.0)


STATISTICS: dict[str, Callable[[Floats, Floats, Floats, Floats], Floats]] = {
    "t": welch_t_squared,
    "bss_wss": bss_over_wss,
}
"""Of each group's count (groups x 1), totals and squares (groups x genes), and of what counts as zero squares."""


@dataclass(frozen=True)
class Ranking:
    """Keys that sort from the best gene to the worst, with no ties."""

    keys: Ints
    statistic: Floats

    @classmethod
    def of(cls, moments: Moments, name: str, passes: Mask, label_order: Ints) -> Ranking:
        """Ties go by gene label. Constant genes come last, and after them those that the filter removed."""
        total, squares = _adjusted_sums(moments)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = STATISTICS[name](moments.count[..., None], total, squares, _RESIDUE * moments.whole.squares)
        merit = np.where(np.isnan(statistic), _CONSTANT, coarsened(statistic))
        if not passes.all():
            merit = np.where(passes, merit, _FILTERED)
        return cls(label_order - (merit << TIE_BITS), statistic)

    @cached_property
    def _sorted(self) -> Ints:
        return np.sort(self.keys, axis=-1)

    def top(self, size: int) -> Mask:
        last = min(size, self.keys.shape[-1]) - 1
        return self.keys <= self._sorted[..., last, None]


def _adjusted_sums(moments: Moments) -> tuple[Floats, Floats]:
    """Return each group's totals and squares.

    With nuisance terms they are those of the fitted group effects, and of residuals that the groups share by size.
    """
    if not moments.design.has_nuisance:
        return moments.total, moments.group_squares
    fit, count = LinearFit(moments, keep_blocks=False), moments.count[:, None]
    effects = fit.solution.interest * (fit.total_squares > 0)
    return count * effects, count * (np.square(effects) + fit.residual_squares / count.sum())


def candidate_sizes(n_genes: int, sizes: tuple[int, ...] = SWEEP_SIZES) -> list[int]:
    """The sizes that leave some gene out, and then all genes."""
    return [*sorted({int(size) for size in sizes if size < n_genes}), n_genes]
