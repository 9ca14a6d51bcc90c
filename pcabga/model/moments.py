"""The sufficient statistics of a set of samples: X'Y, Y'Y and each gene's extremes."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from pcabga.data.grouping import identity, indicator, sum_by
from pcabga.data.matrices import strips_of
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.model.linear_model import CrossProducts
from pcabga.model.parts import ALL, EXTREMES, Columns, Parts, Statistic

_MOSTLY_CANCELLED = 1e-3


class Moments:
    """Those of a whole study, or of what is left when folds are subtracted from it. They are about ``origin``."""

    def __init__(self, parts: Parts, included: Mask | None = None, parent: Moments | None = None) -> None:
        self.parts, self.design, self.origin, self._parent = parts, parts.design, parts.origin, parent
        self.included = np.ones(parts.table.n_samples, dtype=bool) if included is None else included

    @classmethod
    def of(cls, table: Table, design: Design, statistics: Collection[Statistic] = (), *folds: Ints) -> Moments:
        """Sum a table in one pass, so that any of the folds can then be held out."""
        return cls(Parts.of(table, design, statistics, *folds))

    def without(self, held_out: Mask) -> Moments:
        """Subtract whole folds. A leading axis of the mask stacks several training sets, and leads every result."""
        return Moments(self.parts, self.included & ~held_out, self)

    def weighted(self, weight: Floats) -> Moments:
        """Weigh the samples of a whole study. Those that were summed together must weigh the same."""
        weighted, parts, of_parts = Moments(self.parts), self.parts, weight[self.parts.first]
        weighted.weight, weighted.count = weight, np.bincount(self.design.groups.codes, weight)
        members = indicator(parts.group, self.design.n_groups) * of_parts
        strips = list(strips_of(len(of_parts), len(self.origin)))
        weighted.total = np.hstack([members @ parts.values("total", genes=genes) for genes in strips])
        weighted.squares = np.hstack([of_parts @ parts.values("squares", genes=genes) for genes in strips])
        return weighted

    @cached_property
    def weight(self) -> Floats:
        return self.included.astype(np.float64)

    @property
    def whole(self) -> Moments:
        return self if self._parent is None else self._parent.whole

    @cached_property
    def count(self) -> Floats:
        """The size of each group, or its weight."""
        parts, n_groups = self.parts, self.design.n_groups
        if self._parent is None:
            return self.design.groups.sizes.astype(np.float64)
        held, codes, shape = self._held_out(self._parent, parts.group, n_groups)
        return self._parent.count - np.bincount(codes, parts.count[held], math.prod(shape)).reshape(shape)

    @cached_property
    def total(self) -> Floats:
        """Groups x genes."""
        if self._parent is None:
            return self.parts.by_group("total")
        return self._subtracted(self._parent, self._parent.total, "total", self.parts.group)

    @cached_property
    def group_squares(self) -> Floats:
        """Groups x genes."""
        if self._parent is None:
            return self.parts.by_group("squares")
        return self._subtracted(self._parent, self._parent.group_squares, "squares", self.parts.group)

    @cached_property
    def squares(self) -> Floats:
        """Each gene's sum of squares, to within the rounding of the whole study's."""
        one_group = np.zeros_like(self.parts.group)
        if self._parent is None:
            return self.parts.summed("squares", ALL, one_group, 1)[0]  # type: ignore[no-any-return]
        return self._subtracted(self._parent, self._parent.squares[None], "squares", one_group)[..., 0, :]

    @cached_property
    def exact_squares(self) -> Floats:
        """The same to within its own rounding: subtracting an outlier leaves a residue that passes for variance."""
        return self._recomputed(self.squares, self.squares < _MOSTLY_CANCELLED * self.whole.squares, "squares", np.add)

    @cached_property
    def mean(self) -> Floats:
        shares = np.broadcast_to(1 / self.count.sum(axis=-1, keepdims=True), self.count.shape)
        return np.asarray((np.ascontiguousarray(shares)[..., None, :] @ self.total)[..., 0, :])

    @cached_property
    def magnitude(self) -> Floats:
        """The size of the terms that a gene's mean is made from, which decides its rounding error."""
        return np.abs(self.origin) + np.abs(self.mean) if self._parent is None else self.whole.magnitude

    @cached_property
    def low(self) -> Floats:
        return self._extreme("low")

    @cached_property
    def high(self) -> Floats:
        return self._extreme("high")

    def cross_products(self, genes: Columns) -> CrossProducts:
        """Return X'WY of some genes."""
        design, by_group = self.design, self.total[:, genes]
        covariates, interest = np.split(self.parts.numeric_totals(self.weight, genes), [design.covariates.shape[1]])
        if not design.term.numbers:
            interest = by_group if design.term.coding is None else design.term.coding.T @ by_group
        if design.n_blocks == 1:
            return CrossProducts(interest, covariates, by_group.sum(axis=0, keepdims=True))
        return CrossProducts(
            interest, covariates, self.parts.block_totals(self.weight, np.arange(design.n_blocks), genes)
        )

    def _held_out(self, larger: Moments, codes: Ints, n_codes: int) -> tuple[Ints, Ints, tuple[int, ...]]:
        """Return the parts that only a larger set has, their codes counted across the stack, and the stack's shape."""
        first = self.parts.first
        training_set, part = np.nonzero((larger.included[first] & ~self.included[..., first]).reshape(-1, len(first)))
        return part, training_set * n_codes + codes[part], (*self.included.shape[:-1], n_codes)

    def _subtracted(self, parent: Moments, sums: Floats, statistic: Statistic, codes: Ints) -> Floats:
        held, codes, shape = self._held_out(parent, codes, len(sums))
        of_held = self.parts.summed(statistic, held, codes, math.prod(shape)).reshape(*shape, -1)
        return np.subtract(sums, of_held, out=of_held)

    def _extreme(self, name: Statistic) -> Floats:
        """Return the whole study's, but for the genes in which only held-out parts reach it."""
        whole = self.parts.extremes[name]
        if self._parent is None:
            return whole
        held, codes, shape = self._held_out(self.whole, np.zeros_like(self.parts.group), 1)
        reaching = sum_by(self.parts.values(name, held) == whole, codes, math.prod(shape)).reshape(*shape[:-1], -1)
        lost = reaching == self.parts.n_at_extremes[name]
        return self._recomputed(np.broadcast_to(whole, lost.shape), lost, name, EXTREMES[name])

    def _recomputed(self, values: Floats, doubtful: Mask, statistic: Statistic, combine: np.ufunc) -> Floats:
        """Make the doubtful values again, from the parts that remain."""
        if not doubtful.any():
            return values
        remains = self.included[..., self.parts.first].reshape(-1, len(self.parts.first))
        training_set, gene = np.nonzero(doubtful.reshape(len(remains), -1))
        remaining = np.where(remains[training_set].T, self.parts.values(statistic, genes=gene), identity(combine))
        values = values.copy()
        values[doubtful] = combine.reduce(remaining)
        return values
