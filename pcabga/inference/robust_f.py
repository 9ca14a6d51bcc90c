"""The F statistic that allows for unequal spread, for a stack of labellings at once.

Rows are scaled by the root of their weight. With G their inner products after the nuisance terms, H the hat matrix
of the groups after those terms, h its diagonal, and r and l the residuals and leverages of the whole model,

    F = trace(H G) / sum_i h_i |r_i|^2 / (1 - l_i)

The denominator is what the numerator is expected to be if the groups have one mean, whatever their spreads. For
one factor this is the F2 of Anderson et al. (2017), Aust N Z J Stat 59:57.
"""

from typing import NamedTuple

import numpy as np

from pcabga.data.matrices import product, ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.design.term import Term
from pcabga.model.nuisance import NuisanceProjection

_RESIDUE = 1e-10  # relative to the terms that it came from, what rounding leaves of zero
_VALUES_PER_BATCH = 2**16
_LEAST_COLUMNS_PER_BATCH = 128  # with fewer, reading G takes longer than multiplying by it
_COST_OF_A_LOOK_UP = 150  # in multiplications by BLAS
_MOST_MULTIPLICATIONS = 1.5e8  # for one labelling


class SumsOfSquares(NamedTuple):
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


class Gram:
    """The units' inner products, which serve every labelling as long as the genes stay the same."""

    def __init__(self, design: Design, weight: Floats, products: Floats) -> None:
        """``products`` are those of the units' rows as they are, neither weighted nor adjusted."""
        self.design, self.weight, self.root = design, weight, np.sqrt(weight)
        self.nuisance = NuisanceProjection(design, weight)
        self.products = self.nuisance.residual_products(products)
        self.products *= self.root
        self.products *= self.root[:, None]
        levels, coding = design.term.levels, design.term.coding
        n_units, n_levels, n_pairs = len(weight), len(levels.levels), int(np.square(levels.sizes).sum())
        cost = n_levels * n_units * (n_units + 4 * n_levels)
        must_be_exact = coding is not None or (design.has_nuisance and cost <= _MOST_MULTIPLICATIONS)
        self._by_pairs = _COST_OF_A_LOOK_UP * n_pairs < cost and not must_be_exact
        n_columns = max(n_levels - 1 if coding is None else coding.shape[1], 1)
        n_fitting = _VALUES_PER_BATCH // (n_pairs if self._by_pairs else n_columns * n_units)
        self.labellings_per_batch = max(n_fitting, _LEAST_COLUMNS_PER_BATCH // n_columns * (not self._by_pairs), 1)

    def sums_of_squares(self, labellings: Ints) -> SumsOfSquares:
        if self._by_pairs:
            return self._from_pairs(labellings)
        basis = shuffled_basis(self.design.term, labellings, self.nuisance)  # H = basis' basis
        products = np.reshape(basis.reshape(-1, len(self.weight)) @ self.products, basis.shape)
        between, hat = products @ basis.mT, np.einsum("tgi,tgi->ti", basis, basis)
        residual = np.einsum("tgi,tgi->ti", basis, product(between, basis))
        residual -= 2 * np.einsum("tgi,tgi->ti", basis, products)
        residual += self.products.diagonal()
        return SumsOfSquares(
            np.einsum("tgg->t", between), hat, np.maximum(residual, 0), 1 - self.nuisance.leverage - hat
        )

    def _from_pairs(self, labellings: Ints) -> SumsOfSquares:
        """Use only the products of units that share a group, which is quicker where groups are many and small.

        Nuisance terms are then removed from the rows, and not from the groups too. That would take a system of
        hundreds of equations for each labelling, and the test is as valid without it.
        """
        sizes = self.design.term.levels.sizes
        starts, n_mates = np.cumsum(sizes) - sizes, np.repeat(sizes, sizes)
        first_mate = np.cumsum(n_mates) - n_mates
        mates = np.arange(n_mates.sum()) + np.repeat(np.repeat(starts, sizes) - first_mate, n_mates)

        def group_total(values: Floats) -> Floats:
            return np.repeat(np.add.reduceat(values, starts, axis=1), sizes, axis=1)

        unit: Ints = np.argsort(labellings, axis=1, kind="stable")
        weight, root = self.weight[unit], np.sqrt(self.weight)[unit]
        pairs = self.products.take(np.repeat(unit * len(self.weight), n_mates, axis=1) + unit[:, mates])
        per_group, share = ratio(1.0, group_total(weight)), weight / self.weight.sum()
        with_fitted = root * np.add.reduceat(pairs * root[:, mates], first_mate, axis=1) * per_group  # diag(H G)
        leverage = weight * per_group
        residual = self.products.diagonal()[unit] - 2 * with_fitted + leverage * group_total(with_fitted)
        freedom = (1 - leverage) * ratio(1 - self.nuisance.leverage[unit], 1 - share)

        by_unit: Floats = np.empty((3, *unit.shape))
        np.put_along_axis(by_unit, unit[None], [leverage - share, np.maximum(residual, 0), freedom], axis=2)
        return SumsOfSquares(with_fitted.sum(axis=1), *by_unit)


def shuffled_basis(term: Term, labellings: Ints, nuisance: NuisanceProjection) -> Floats:
    """Return labellings x columns x units: orthonormal vectors that span what the term adds under each labelling.

    They are scaled by the root of the weights. For each dimension that the nuisance terms take, one of them is zero.
    """
    if term.coding is None:  # the first level is implied by the others and the constant
        levels = np.arange(1, len(term.levels.levels), dtype=labellings.dtype)
        columns = np.equal(labellings[:, None], levels[:, None]).astype(np.float64)
    else:
        columns = np.ascontiguousarray(term.coding[labellings].mT)
    least = _RESIDUE * np.einsum("tgi,tgi,i->tg", columns, columns, nuisance.weight)
    basis: Floats = nuisance.residuals(columns.reshape(-1, columns.shape[-1]).T).T.reshape(columns.shape)
    basis *= np.sqrt(nuisance.weight)
    for done in range(basis.shape[1]):  # Gram and Schmidt, on the whole stack at once
        earlier, vector = basis[:, :done], basis[:, done : done + 1]
        if done:
            vector -= product(vector @ earlier.mT, earlier)
        square = np.vecdot(vector, vector)
        vector *= ratio(square > least[:, done, None], np.sqrt(square))[..., None]
    return basis
