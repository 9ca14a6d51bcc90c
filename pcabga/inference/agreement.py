"""Do two tables on the same samples agree by more than chance?

A sample's inner product with itself is large in any wide table, which is why two tables of noise have an RV near 1.
So each matrix of inner products is first *U-centred*: rid of what the samples' own variances put into it. The cosine
of two such matrices is the bias-corrected RV (Szekely and Rizzo 2013, J Multivar Anal 117:193).
"""

import math
from dataclasses import replace

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles
from pcabga.design.units import Units
from pcabga.inference.f_test import FTest
from pcabga.inference.permutation import checked_random, permutation_p_value
from pcabga.inference.term_fit import UnitTable
from pcabga.model.linear_model import LinearModel
from pcabga.model.nuisance import NuisanceProjection
from pcabga.ordination.coinertia import Side
from pcabga.results.schema.significance import Agreement

_RIDGE = 1e-12  # the two samples of a pair have one variance between them
_ROUNDING = 1e-8
_VALUES_AT_A_TIME = 2**18


def agreement(sides: tuple[Side, Side], n_permutations: int, seed: int) -> Agreement:
    design = sides[0].study.design
    units, random = Units.of(design), checked_random(n_permutations, seed) if n_permutations else None
    model, products = LinearModel(units.design, np.ones(len(units))), [_pooled(side.products, units) for side in sides]
    if design.interest:
        first, second = (_between_groups(own, model) for own in products)
    else:
        first, second = _u_centred(products, model.nuisance)
    size = np.linalg.norm(first) * np.linalg.norm(second)
    found = Agreement(
        corrected_rv=np.vdot(first, second) / size if size else np.nan, p_value=np.nan, n_units=len(units)
    )
    if design.interest:  # groups that differ in one table alone would pass a shuffle of that table
        first_p, second_p = (_group_p_value(side, units, n_permutations, seed) for side in sides)
        return replace(found, p_value=np.maximum(first_p, second_p), first_p_value=first_p, second_p_value=second_p)
    if random is None or not size:
        return replace(found, null_corrected_rv=np.zeros(0))
    p_value, null = _test_by_shuffling(first, second, model.nuisance, n_permutations, random)
    return replace(found, p_value=p_value, null_corrected_rv=null / size)


def _pooled(products: Floats, units: Units) -> Floats:
    if len(units) == len(products):
        return products
    totals = sum_by(sum_by(products, units.codes, len(units)).T, units.codes, len(units))
    return np.asarray(totals / np.outer(units.sizes, units.sizes))


def _u_centred(products: list[Floats], nuisance: NuisanceProjection) -> list[Floats]:
    """Return M (G - S) M, where M removes the nuisance terms, with the diagonal S that leaves it no diagonal.

    Where there are too few units to tell their variances from their covariances, nothing is left.
    """
    removal, adjusted = (
        nuisance.residuals(np.eye(len(nuisance.weight))),
        list(map(nuisance.residual_products, products)),
    )
    mixing = np.square(removal) + _RIDGE * np.eye(len(removal))
    variances = np.linalg.solve(mixing, np.column_stack([own.diagonal() for own in adjusted])).T
    centred = [own - nuisance.residuals(s[:, None] * removal) for own, s in zip(adjusted, variances, strict=True)]
    return [c * (np.linalg.norm(c) > _ROUNDING * np.trace(own)) for c, own in zip(centred, products, strict=True)]


def _test_by_shuffling(
    first: Floats, second: Floats, nuisance: NuisanceProjection, n_permutations: int, random: np.random.Generator
) -> tuple[float, Floats]:
    """Return the p-value, and the sums of first x second with the samples of one table shuffled."""
    design, n_units = nuisance.design, len(first)
    products, squares = _shuffled_products(first, second, design, n_permutations + 1, random)
    # Over its own standard error, the sum allows for samples that are widely spread in both tables.
    statistic = ratio(products, np.sqrt(squares))
    # Covariates confine both tables to the same fewer dimensions. A shuffled table has the room back.
    observed = statistic[0] * (n_units - nuisance.rank) / (n_units - design.n_blocks)
    return permutation_p_value(observed, statistic[1:]), products[1:]


def _shuffled_products(
    first: Floats, second: Floats, units: Design, count: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The sum of first x second, and of its square, for the true pairing of samples and then for shuffled ones.

    Shuffling a matrix costs far more than multiplying it. So each is shuffled about sqrt(count) times, and every
    order of the one meets every order of the other. Any two of those pairings are independent, and under the null
    hypothesis the true one is like any other, so the p-value is as valid and as precise as with ``count`` shuffles.
    """
    n_units, n_orders, shuffles = len(first), math.isqrt(count - 1) + 1, Shuffles.of(units)
    unshuffled = np.arange(n_units)
    orders = [np.vstack([unshuffled, shuffles.shuffled(unshuffled, n_orders - 1, random)]) for _ in range(2)]
    sums, height = np.zeros((2, n_orders, n_orders)), max(_VALUES_AT_A_TIME // (n_orders * n_units), 8)
    for top in range(0, n_units, height):
        rows = slice(top, top + height)
        left, right = _upper_rows(first, orders[0], rows), _upper_rows(second, orders[1], rows)
        sums[0] += left @ right.T
        sums[1] += np.square(left, out=left) @ np.square(right, out=right).T
    return 2 * sums[0].ravel()[:count], 2 * sums[1].ravel()[:count]


def _upper_rows(matrix: Floats, orders: Ints, rows: slice) -> Floats:
    """For each order, the part of some rows of the reordered matrix that lies above the diagonal, flattened."""
    parts = np.array([matrix.take(order[rows], axis=0).take(order[rows.start :], axis=1) for order in orders])
    height = parts.shape[1]
    parts[:, :, :height] *= 1 - np.tri(height)
    return parts.reshape(len(orders), -1)


def _between_groups(products: Floats, model: LinearModel) -> Floats:
    """The inner products of the contrasts among groups, less what noise within the groups adds to them."""
    basis, freedom = model.basis, 1 - model.leverage
    removal = model.residuals(np.eye(len(basis)))
    variance = ratio(np.vecdot(removal @ products, removal), freedom * (freedom > _ROUNDING))
    return np.asarray(basis.T @ (products - np.diag(variance)) @ basis)


def _group_p_value(side: Side, units: Units, n_permutations: int, seed: int) -> float:
    test = FTest.if_possible(UnitTable.of(units, side.weighted, seed).fit(), n_permutations, seed)
    return np.nan if test is None else test.p_value
