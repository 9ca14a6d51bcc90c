"""Do two tables on the same samples agree by more than chance?

A sample's inner product with itself is large in any wide table, which is why two tables of noise have an RV near 1.
So each matrix of inner products is first *hollowed*: rid of what the samples' own variances put into it. The cosine
of two hollow matrices is the bias-corrected RV (Szekely and Rizzo 2013, J Multivar Anal 117:193).
"""

import math

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.linear_model import LinearModel
from pcabga.design.shuffles import Shuffles
from pcabga.design.terms import ModelTerm
from pcabga.design.units import Units
from pcabga.inference.labellings import checked_random
from pcabga.inference.term_fit import TermFitter
from pcabga.inference.terms import shuffle_test
from pcabga.ordination.coinertia import Side, group_basis
from pcabga.results.cube import Entries

_RIDGE = 1e-12  # the two samples of a pair have one variance between them
_ROUNDING = 1e-8
_VALUES_AT_A_TIME = 2**18


def association_entries(sides: tuple[Side, Side], n_permutations: int, seed: int) -> Entries:
    design = sides[0].study.design
    units = Units.of(design)
    model = LinearModel(units.design, np.ones(len(units)))
    products = [_pooled(side.products, units) for side in sides]
    if "groups" in design.given:
        first, second = (_between_groups(own, model) for own in products)
        entries = _group_test_entries(sides, n_permutations, seed)
    else:
        first, second = _hollowed(products, model)
        entries = _shuffle_entries(first, second, model, n_permutations, seed)
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return entries | {
        "corrected_rv": ("", np.vdot(first, second) / size if size else np.nan, "RV that is 0 for unrelated tables"),
        "n_units": ("", len(units), "independent units"),
    }


def _pooled(products: Floats, units: Units) -> Floats:
    if len(units) == len(products):
        return products
    totals = sum_by(sum_by(products, units.codes, len(units)).T, units.codes, len(units))
    return np.asarray(totals / np.outer(units.sizes, units.sizes))


def _hollowed(products: list[Floats], model: LinearModel) -> list[Floats]:
    """With M for the removal of nuisance terms: M (G - S) M, with the diagonal S that leaves it no diagonal.

    Where there are too few units to tell their variances from their covariances, nothing is left.
    """
    removal = model.after_nuisance(np.eye(len(model.weight)))
    adjusted = [model.after_nuisance(model.after_nuisance(own).T) for own in products]
    mixing = np.square(removal) + _RIDGE * np.eye(len(removal))
    variances = np.linalg.solve(mixing, np.column_stack([own.diagonal() for own in adjusted])).T
    hollow = [own - model.after_nuisance(s[:, None] * removal) for own, s in zip(adjusted, variances, strict=True)]
    return [h * (np.linalg.norm(h) > _ROUNDING * np.trace(own)) for h, own in zip(hollow, products, strict=True)]


def _shuffle_entries(first: Floats, second: Floats, model: LinearModel, n_permutations: int, seed: int) -> Entries:
    p_value, null = np.nan, np.zeros(0)
    random = checked_random(n_permutations, seed) if n_permutations else None
    if random is not None and first.any() and second.any():
        products, squares = _shuffled_products(first, second, model.design, n_permutations + 1, random)
        # Over its own standard error, the sum allows for samples that are widely spread in both tables.
        statistic = ratio(products, np.sqrt(squares))
        # Covariates confine both tables to the same fewer dimensions. A shuffled table has the room back.
        n_units = len(first)
        statistic[0] *= (n_units - model.nuisance_rank) / (n_units - model.design.n_blocks)
        p_value = float(np.mean(statistic >= statistic[0] - _ROUNDING))
        null = products[1:] / np.linalg.norm(first) / np.linalg.norm(second)
    return {
        "p_value": ("", p_value, "permutation p-value of the agreement between the tables"),
        "null_corrected_rv": ("permutation", null, "corrected RV with the samples of one table shuffled"),
    }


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
    basis, freedom = group_basis(model), 1 - model.leverage
    removal = model.after_nuisance(np.eye(len(basis))) - basis @ basis.T
    variance = ratio(np.vecdot(removal @ products, removal), freedom * (freedom > _ROUNDING))
    return np.asarray(basis.T @ (products - np.diag(variance)) @ basis)


def _group_test_entries(sides: tuple[Side, Side], n_permutations: int, seed: int) -> Entries:
    """Groups that differ in one table alone would pass a shuffle of that table. They must differ in both."""
    entries: Entries = {}
    for side in sides:
        design = side.study.design
        term = ModelTerm.of("`groups`", {"groups": design.groups}, design.samples)
        test = shuffle_test(TermFitter(side.weighted, design, seed).fit(term, [term]), n_permutations, seed)
        entries[f"{side.name}_p_value"] = ("", test.p_value, f"p-value of the groups in the {side.name} table")
    larger = np.max([p_value for _, p_value, _ in entries.values()])
    return entries | {"p_value": ("", larger, "permutation p-value that the groups differ in both tables")}
