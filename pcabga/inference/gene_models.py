"""One weighted linear model for every gene, in which each group has a variance of its own.

A gene's variance in a group is the gene's own times the group's factor, which all genes share. Rows weigh the
inverse of their group's factor. Without that, a small group with more spread has markers that are only noise.

The table enters through sums over each *stratum*, the rows of one group in one block. They give each group's
residual sum of squares under any weights, so the factors are iterated without another pass.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcabga.data.grouping import Accumulator, indicator, partial_sums, sum_by
from pcabga.data.ids import label_order
from pcabga.data.labels import combined
from pcabga.data.matrices import dense, gene_slices, ratio, strips
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.design.linear_model import LinearModel, Totals

_MOST_SUMS = 2**22  # held at once; with more strata x genes than this, genes are fitted a slice at a time
_LEAST_FACTOR = 1e-3  # of the largest: a group of identical samples must not take all the weight
_LOPSIDED, _BEYOND_CHANCE, _FEWEST_GENES_TO_JUDGE = 0.3, 5, 50
_ROUNDING = 1e-12  # relative to the terms that it came from, what rounding leaves of zero


@dataclass(frozen=True)
class GroupWeights:
    """A weight for the rows of each group, and the model that it gives."""

    weight: Floats
    model: LinearModel

    @classmethod
    def of(cls, design: Design, weight: Floats) -> GroupWeights:
        return cls(weight, LinearModel(design, weight[design.groups.codes]))

    @property
    def df(self) -> int:
        return len(self.model.weight) - self.model.nuisance_rank - self.model.group_rank

    @property
    def group_df(self) -> Floats:
        """Each group's part of the residual degrees of freedom."""
        design = self.model.design
        if not design.has_nuisance:  # spares the leverages, which take rows x groups
            return np.asarray(design.groups.sizes - 1.0)
        return sum_by(1 - self.model.leverage, design.groups.codes, design.n_groups).round(9)


class GeneFits(NamedTuple):
    """Each has the genes on its last axis."""

    means: Floats  # of each group, in the average block and at the average covariates
    squares: Floats  # of each group's residuals, unweighted
    average: Floats  # over all rows
    varies: Mask


class Residuals(NamedTuple):
    """What the model leaves of a table. They are never built."""

    table: Table
    weights: GroupWeights
    deviation: Floats  # of each gene, at unit weight; NaN where it was not tested

    def of_sums(self, coefficients: Matrix) -> Floats:
        """Rows x sums: the weighted residuals of the standardised genes, added up by a sums x genes matrix."""
        model, groups = self.weights.model, self.weights.model.design.groups
        scaled = (coefficients * ratio(1.0, np.nan_to_num(self.deviation))).T
        sums = model.adjusted(np.vstack(list(self.table.map(lambda chunk, _: dense(chunk @ scaled), "Gene sets"))))
        means = sum_by(sums, groups.codes, len(groups.levels)) / groups.sizes[:, None]
        return np.asarray(np.sqrt(model.weight)[:, None] * (sums - means[groups.codes]))


def fit_genes(table: Table, design: Design, ids: pd.Index[Any], n_rounds: int) -> tuple[GroupWeights, GeneFits]:
    """Learn the groups' weights in so many rounds, and fit every gene. Unless the strata are many, in one pass."""
    strata = _Strata(design)
    slices = list(gene_slices(strata.n_sums, table.n_genes, _MOST_SUMS))
    if len(slices) == 1:
        return _reweighted(strata.sums(table), n_rounds)
    some = np.flatnonzero(label_order(ids) % len(slices) == 0)
    weights, _ = _reweighted(strata.sums(table.genes(some)), n_rounds)
    fits = [strata.sums(table.genes(np.arange(table.n_genes)[genes])).fit(weights) for genes in slices]
    return weights, GeneFits(*(np.concatenate(parts, axis=-1) for parts in zip(*fits, strict=True)))


def belie_shared_factors(weights: GroupWeights, fits: GeneFits) -> bool:
    """Whether genes mostly vary in one group each, as microbes do that are absent from the others.

    No factors describe that, and iterating them gives one group all the weight. If they did, the groups' shares of a
    gene's squares would follow a Dirichlet distribution, whose variance is known.
    """
    squares, expected = weights.weight[:, None] * fits.squares, weights.group_df / max(weights.df, 1)
    total = squares.sum(axis=0)
    if np.count_nonzero(total) < _FEWEST_GENES_TO_JUDGE:
        return False
    shares = squares * ratio(1.0, total)
    lopsidedness = ratio(shares.var(axis=1, where=total > 0).sum(), expected @ (1 - expected))  # 1 if in one group each
    return bool(lopsidedness > max(_LOPSIDED, _BEYOND_CHANCE / (weights.df / 2 + 1)))


def _reweighted(sums: _Sums, n_rounds: int) -> tuple[GroupWeights, GeneFits]:
    """A group's factor is the mean, over genes, of its residual variance over the gene's pooled variance."""
    design = sums.strata.design
    weights = GroupWeights.of(design, np.ones(design.n_groups))
    fits, weight = sums.fit(weights), weights.weight
    if not (n_rounds and weights.df and fits.squares.any()):
        return weights, fits
    for rounds_left in reversed(range(n_rounds)):
        df = weights.group_df
        factor = ratio(fits.squares @ ratio(1.0, weight @ fits.squares), df)
        # A group with no residuals of its own is taken to be as noisy as the noisiest.
        weight = 1 / np.where(df > 0, np.maximum(factor / factor.max(), _LEAST_FACTOR), 1.0)
        if design.has_nuisance or not rounds_left:
            weights = GroupWeights.of(design, weight * df.sum() / (weight @ df))
        if design.has_nuisance:  # otherwise the fit does not depend on the weights
            fits = sums.fit(weights)
    return weights, fits


class _Strata:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.codes, first = combined(design.groups.codes, design.blocks.codes)
        self.group, self.block = design.groups.codes[first], design.blocks.codes[first]
        self.sizes = np.bincount(self.codes)[:, None]
        self.n_covariates = design.covariates.shape[1]
        self.n_sums = len(first) + design.n_groups * self.n_covariates
        self.covariate_totals = sum_by(design.covariates, self.codes, len(first))
        self.covariate_products = self.with_covariates(design.covariates, slice(None))

    def by_group(self, values: Floats) -> Floats:
        return sum_by(values, self.group, self.design.n_groups)

    def with_covariates(self, values: Matrix, rows: slice) -> Floats:
        """Covariates x groups x columns: within each group, the products of each covariate with each column."""
        members = indicator(self.design.groups.codes[rows], self.design.n_groups)
        products = [dense((members * covariate) @ values) for covariate in self.design.covariates[rows].T]
        return np.reshape(products, (self.n_covariates, self.design.n_groups, values.shape[1]))

    def sums(self, table: Table) -> _Sums:
        pivot = table.pivot

        def add_up(chunk: Matrix, rows: slice) -> tuple[list[tuple[Ints, Matrix]], list[Floats]]:
            parts = strips(chunk, pivot) if self.n_covariates else []
            products = [self.with_covariates(strip, rows) for _, strip in parts]
            return partial_sums(chunk, self.codes[rows], pivot, squares=True), products

        totals, squares = Accumulator(len(self.sizes)), Accumulator(len(self.sizes))
        products = np.zeros((self.n_covariates, self.design.n_groups, table.n_genes))
        for (of_values, of_squares), of_strips in table.map(add_up, "Fitting genes"):
            totals.include(*of_values)
            squares.include(*of_squares)
            if of_strips:
                products += np.concatenate(of_strips, axis=-1)
        return _Sums(self, table.origin, totals.values, self.by_group(squares.values), products)


@dataclass(frozen=True)
class _Sums:
    """Of the values about their origin."""

    strata: _Strata
    origin: Floats
    totals: Floats  # strata x genes
    squares: Floats  # groups x genes
    products: Floats  # covariates x groups x genes

    def fit(self, weights: GroupWeights) -> GeneFits:
        strata, model, design = self.strata, weights.model, self.strata.design
        weighted = weights.weight[strata.group, None] * self.totals
        of_blocks = sum_by(weighted, strata.block, design.n_blocks)
        effects = model.effects(Totals(weights.weight @ self.products, strata.by_group(weighted), of_blocks))

        # A row's fitted value is its stratum's level plus covariates x slopes; expand the square of y less that.
        slopes = effects.covariates
        level = effects.blocks[strata.block] + effects.groups[strata.group] - model.covariate_mean @ slopes
        left = self.totals - strata.covariate_totals @ slopes
        explained = strata.by_group(level * (2 * left - strata.sizes * level))
        explained += np.einsum("cj,cgj->gj", slopes, 2 * self.products - strata.covariate_products @ slopes)
        squares, noise = self.squares - explained, _ROUNDING * self.squares.sum(axis=0)

        n_rows, total = len(strata.codes), self.totals.sum(axis=0)
        means = self.origin + design.blocks.sizes @ effects.blocks / n_rows + effects.groups
        return GeneFits(
            means=np.where(np.abs(means) > _ROUNDING * np.abs(means).max(axis=0), means, 0.0),
            squares=np.where(squares > noise, squares, 0.0),
            average=self.origin + total / n_rows,
            varies=self.squares.sum(axis=0) - total * total / n_rows > noise,
        )
