"""The F statistic that allows for unequal spread, for a stack of labellings at once.

Rows are scaled by the root of their weight. With G their inner products after the nuisance terms, H the hat matrix
of the groups after those terms, h its diagonal, and r and l the residuals and leverages of the whole model,

    F = trace(H G) / sum_i h_i |r_i|^2 / (1 - l_i)

The denominator is what the numerator is expected to be if the groups have one mean, whatever their spreads. For
one factor this is the F2 of Anderson et al. (2017), Aust N Z J Stat 59:57.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcabga.data.grouping import indicator
from pcabga.data.matrices import gene_slices, product, ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design

_RESIDUE = 1e-10  # relative to the terms that it came from, what rounding leaves of zero
_VALUES_PER_BATCH = 2**16
_LEAST_COLUMNS_PER_BATCH = 128  # with fewer, reading G takes longer than multiplying by it
_COST_OF_A_LOOK_UP = 150  # in multiplications by BLAS
_MOST_MULTIPLICATIONS = 1.5e8  # for one labelling


class Partition(NamedTuple):
    """How each labelling divides the sum of squares. All but ``between`` are labellings x units."""

    between: Floats  # trace(H G)
    hat: Floats  # h
    residual: Floats  # |r|^2
    freedom: Floats  # 1 - l

    @property
    def has_own_variance(self) -> Mask:
        return self.freedom > _RESIDUE

    @property
    def variance(self) -> Floats:
        """Each unit's own estimate. One that the model fits exactly, such as a group of one, takes the pooled."""
        pooled = self.residual.sum(axis=1) / np.maximum(self.freedom.sum(axis=1), _RESIDUE)
        return np.where(self.has_own_variance, self.residual / np.maximum(self.freedom, _RESIDUE), pooled[:, None])

    @property
    def f(self) -> Floats:
        """Zero where no degree of freedom is left to judge by."""
        expected = np.maximum(np.vecdot(self.hat, self.variance), _RESIDUE * self.between)
        return np.where(self.has_own_variance.any(axis=1), ratio(self.between, expected), 0.0)


class NuisanceProjection:
    """The projection off blocks and covariates, for a stack of tables that each have their own row weights.

    It acts along the last axis of tables x vectors x units arrays, whose units are scaled by ``root``.
    """

    def __init__(self, design: Design, weight: Floats) -> None:
        self.design, self.root = design, np.sqrt(weight)[:, None]
        self._members = indicator(design.blocks.codes, design.n_blocks)
        self._of_blocks = ratio(self.root, np.sqrt(self._block_totals(weight[:, None])))
        self._of_covariates = np.empty((len(weight), 0, weight.shape[1]))
        if design.adjust:
            self._of_covariates = self.basis_for(self.root * design.covariates.T)

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(np.square(self._of_blocks[:, 0]) + np.square(self._of_covariates).sum(axis=1))

    def removed(self, vectors: Floats) -> Floats:
        if self.design.n_blocks == 1:
            return _without(vectors, np.concatenate([self._of_blocks, self._of_covariates], axis=1))
        left = vectors - self._block_totals(vectors * self._of_blocks) * self._of_blocks
        return _without(left, self._of_covariates) if self._of_covariates.size else left

    def basis_for(self, vectors: Floats) -> Floats:
        """Orthonormal vectors that span what is left of these. For each dimension that is lost, one is zero."""
        basis, least = self.removed(vectors), _RESIDUE * np.vecdot(vectors, vectors)
        for done in range(basis.shape[1]):  # Gram and Schmidt, on the whole stack at once
            earlier, vector = basis[:, :done], basis[:, done : done + 1]
            if done:
                vector -= product(vector @ earlier.mT, earlier)
            square = np.vecdot(vector, vector)
            vector *= ratio(square > least[:, done, None], np.sqrt(square))[..., None]
        return basis

    def partition(
        self, columns: Floats | Mask, squares: Floats, times_products: Callable[[Floats], Floats]
    ) -> Partition:
        """By a term with these columns. ``squares`` is the diagonal of G, and ``times_products`` multiplies by G."""
        basis = self.basis_for(np.multiply(self.root, columns, dtype=np.float64))  # H = basis' basis
        products = times_products(basis)
        between = products @ basis.mT
        hat = np.einsum("tgi,tgi->ti", basis, basis)
        residual = np.einsum("tgi,tgi->ti", basis, product(between, basis))
        residual -= 2 * np.einsum("tgi,tgi->ti", basis, products)
        residual += squares
        return Partition(np.einsum("tgg->t", between), hat, np.maximum(residual, 0), 1 - self.leverage - hat)

    def _block_totals(self, vectors: Floats) -> Floats:
        """For each unit, the total over its block."""
        totals = vectors.reshape(-1, vectors.shape[-1]) @ self._members.T
        return np.take(totals, self.design.blocks.codes, axis=1).reshape(vectors.shape)


def _without(vectors: Floats, basis: Floats) -> Floats:
    """Less their part along an orthonormal basis, of which there is one for all tables or one for each."""
    rows = vectors.reshape(len(basis), -1, vectors.shape[-1])
    left = product(rows @ basis.mT, basis)
    return np.reshape(np.subtract(rows, left, out=left), vectors.shape)


def indicators(labellings: Ints, n_groups: int) -> Mask:
    """Labellings x groups x units, but for the first group, which the others and the constant imply."""
    return np.equal(labellings[:, None], np.arange(1, n_groups, dtype=labellings.dtype)[:, None])


class Gram:
    """The units' inner products, which serve every labelling as long as the genes stay the same."""

    def __init__(self, design: Design, weight: Floats, products: Floats, coding: Floats | None = None) -> None:
        """``products`` are those of the units' rows as they are, neither weighted nor adjusted.

        A term that is no plain factor has a ``coding``: the columns that each of its labels stands for.
        """
        self.coding = coding
        self.design, self.weight, self.nuisance = design, weight, NuisanceProjection(design, weight[None])
        self.products = np.array(products)
        for side in (self.products, self.products.T):
            for rows in gene_slices(len(weight), len(weight)):
                side[rows] = self.nuisance.removed(self.nuisance.root * side[rows])[0]

        n_units, n_groups = len(weight), design.n_groups
        exactly = n_groups * n_units * (n_units + 4 * n_groups)
        n_pairs = int(np.square(design.groups.sizes).sum())
        can_be_exact = design.has_nuisance and exactly <= _MOST_MULTIPLICATIONS
        self._by_pairs = coding is None and _COST_OF_A_LOOK_UP * n_pairs < exactly and not can_be_exact
        n_columns = max(n_groups - 1 if coding is None else coding.shape[1], 1)
        n_fitting = _VALUES_PER_BATCH // (n_pairs if self._by_pairs else n_columns * n_units)
        self.labellings_per_batch = max(n_fitting, _LEAST_COLUMNS_PER_BATCH // n_columns * (not self._by_pairs), 1)

    def partition(self, labellings: Ints) -> Partition:
        if self._by_pairs:
            return self._partition_by_pairs(labellings)

        def times_products(vectors: Floats) -> Floats:
            return np.reshape(vectors.reshape(-1, len(self.weight)) @ self.products, vectors.shape)

        columns = indicators(labellings, self.design.n_groups) if self.coding is None else self.coding[labellings].mT
        return self.nuisance.partition(columns, self.products.diagonal(), times_products)

    def _partition_by_pairs(self, labellings: Ints) -> Partition:
        """For many small groups: one factor needs only the products of units that share a group.

        Nuisance terms are then removed from the rows, and not from the groups too. That would take a system of
        hundreds of equations for each labelling, and the test is as valid without it.
        """
        sizes = self.design.groups.sizes
        starts, n_mates = np.cumsum(sizes) - sizes, np.repeat(sizes, sizes)
        first_mate = np.cumsum(n_mates) - n_mates
        mates = np.arange(n_mates.sum()) + np.repeat(np.repeat(starts, sizes) - first_mate, n_mates)

        def group_total(values: Floats) -> Floats:
            return np.repeat(np.add.reduceat(values, starts, axis=1), sizes, axis=1)

        unit = np.argsort(labellings, axis=1, kind="stable")
        weight, root = self.weight[unit], np.sqrt(self.weight)[unit]
        pairs = self.products.take(np.repeat(unit * len(self.weight), n_mates, axis=1) + unit[:, mates])
        per_group, share = ratio(1.0, group_total(weight)), weight / self.weight.sum()
        with_fitted = root * np.add.reduceat(pairs * root[:, mates], first_mate, axis=1) * per_group  # diag(H G)
        leverage = weight * per_group
        residual = self.products.diagonal()[unit] - 2 * with_fitted + leverage * group_total(with_fitted)
        freedom = (1 - leverage) * ratio(1 - self.nuisance.leverage[0, unit], 1 - share)

        by_unit = np.empty((3, *unit.shape))
        np.put_along_axis(by_unit, unit[None], [leverage - share, np.maximum(residual, 0), freedom], axis=2)
        return Partition(with_fitted.sum(axis=1), *by_unit)
