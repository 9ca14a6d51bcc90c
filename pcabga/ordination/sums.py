"""A training set, known only by its sums: the whole study, less the parts that are held out."""

import math
from functools import cached_property

import numpy as np

from pcabga.data.grouping import identity, sum_by
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.linear_model import Totals
from pcabga.ordination.parts import EXTREMES, Genes, Parts

_MOSTLY_CANCELLED = 1e-3


class Sums:
    """Totals and squares are about ``parts.origin``. Any leading axes of ``held_out`` lead every result too."""

    def __init__(self, parts: Parts, held_out: Mask | None = None) -> None:
        """``held_out`` marks samples, in whole folds."""
        self.parts, self.design = parts, parts.design
        self.included = np.ones(parts.table.n_samples, dtype=bool) if held_out is None else ~held_out
        self._shape = self.included.shape[:-1]
        self._held = ~self.included[..., parts.first].reshape(-1, len(parts.first))
        self._set, self._part = np.nonzero(self._held)

    @cached_property
    def count(self) -> Floats:
        """Of each group."""
        held = self._held_sums(self.parts.count[self._part], self.parts.group, self.design.n_groups)
        return np.asarray(self.design.groups.sizes - held)

    @cached_property
    def total(self) -> Floats:
        """Groups x genes."""
        return self._less_held(self.parts.group_total, "total", self.parts.group)

    @cached_property
    def group_squares(self) -> Floats:
        return self._less_held(self.parts.group_squares, "squares", self.parts.group)

    @cached_property
    def squares(self) -> Floats:
        """Of each gene. Subtracting an outlier's square would leave a residue that passes for variance."""
        whole = self.parts.squares
        squares = self._less_held(whole[None], "squares", np.zeros_like(self.parts.group))[..., 0, :]
        return self._recomputed(squares, squares < _MOSTLY_CANCELLED * whole, "squares", np.add)

    @cached_property
    def mean(self) -> Floats:
        """Of each gene, about the origin."""
        shares = np.broadcast_to(1 / self.count.sum(axis=-1, keepdims=True), self.count.shape)
        return np.asarray((np.ascontiguousarray(shares)[..., None, :] @ self.total)[..., 0, :])

    @cached_property
    def low(self) -> Floats:
        return self._extreme("low")

    @cached_property
    def high(self) -> Floats:
        return self._extreme("high")

    def column_totals(self, genes: Genes) -> Totals:
        """Every column of the design times the values of some genes."""
        blocks = self.parts.block_totals(self.included, np.arange(self.design.n_blocks), genes)
        return Totals(self.parts.covariate_totals(self.included, genes), self.total[:, genes], blocks)

    def _extreme(self, name: str) -> Floats:
        """That of the whole study, unless only held-out parts reach it."""
        whole = self.parts.extremes[name]
        if not len(self._part):
            return whole
        reaching = self._held_sums(self.parts.values(name, self._part) == whole, np.zeros_like(self.parts.group), 1)
        lost = reaching[..., 0, :] == self.parts.n_at_extremes[name]
        return self._recomputed(np.broadcast_to(whole, lost.shape).copy(), lost, name, EXTREMES[name])

    def _less_held(self, whole: Floats, statistic: str, codes: Ints) -> Floats:
        if not len(self._part):
            return whole
        held = self._held_sums(self.parts.values(statistic, self._part), codes, len(whole))
        return np.subtract(whole, held, out=held)

    def _held_sums(self, values: Floats | Mask, codes: Ints, n_codes: int) -> Floats:
        """From a row for each held-out part, to one for each code of each training set."""
        sums = sum_by(values, self._set * n_codes + codes[self._part], math.prod(self._shape) * n_codes)
        return sums.reshape(*self._shape, n_codes, *values.shape[1:])

    def _recomputed(self, values: Floats, doubtful: Mask, statistic: str, combine: np.ufunc) -> Floats:
        """With the doubtful values made again, from the parts that remain."""
        if doubtful.any():
            training_set, gene = np.nonzero(doubtful.reshape(len(self._held), -1))
            remaining = np.where(
                self._held[training_set].T, identity(combine), self.parts.values(statistic, genes=gene)
            )
            values[doubtful] = combine.reduce(remaining)
        return values
