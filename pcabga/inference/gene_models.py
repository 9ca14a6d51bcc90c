"""One weighted linear model for every gene, in which each group has a variance of its own.

A gene's variance in a group is the gene's own times the group's factor, which all genes share. Rows weigh the
inverse of their group's factor. Without that, a small group with more spread has markers that are only noise.

The moments give each group's residual sum of squares under any weights, so the factors are iterated without another
pass.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcabga.data.grouping import sum_by
from pcabga.data.ids import label_order
from pcabga.data.labels import combined
from pcabga.data.matrices import dense, ratio, strips_of
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.design.design import Design
from pcabga.model.linear_fit import LinearFit
from pcabga.model.linear_model import LinearModel
from pcabga.model.moments import Moments
from pcabga.model.parts import PooledParts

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
        return self.model.residual_df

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
    n_sums = len(combined(design.groups.codes, design.blocks.codes)[1]) + design.n_groups * design.covariates.shape[1]
    slices = list(strips_of(n_sums, table.n_genes, _MOST_SUMS))
    if len(slices) == 1:
        return _reweighted(_moments(table, design), n_rounds)
    some = np.flatnonzero(label_order(ids) % len(slices) == 0)
    weights, _ = _reweighted(_moments(table.genes(some), design), n_rounds)
    fits = [_fitted(_moments(table.genes(np.arange(table.n_genes)[genes]), design), weights) for genes in slices]
    return weights, GeneFits(*(np.concatenate(parts, axis=-1) for parts in zip(*fits, strict=True)))


def has_group_specific_variances(weights: GroupWeights, fits: GeneFits) -> bool:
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


def _reweighted(moments: Moments, n_rounds: int) -> tuple[GroupWeights, GeneFits]:
    """A group's factor is the mean, over genes, of its residual variance over the gene's pooled variance."""
    design = moments.design
    weights = GroupWeights.of(design, np.ones(design.n_groups))
    fits, weight = _fitted(moments, weights), weights.weight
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
            fits = _fitted(moments, weights)
    return weights, fits


def _moments(table: Table, design: Design) -> Moments:
    return Moments(PooledParts(table, design, ["squares"], table.pivot, design.groups.codes))


def _fitted(moments: Moments, weights: GroupWeights) -> GeneFits:
    fit, design = LinearFit(moments, weights.weight), moments.design
    fit.model = weights.model
    means = moments.origin + fit.group_means
    if design.n_blocks > 1:
        means += design.blocks.sizes @ fit.solution.blocks / len(design.samples)
    means *= np.abs(means) > _ROUNDING * np.abs(means).max(axis=0)
    return GeneFits(means + 0.0, fit.residual_squares_by_group, moments.origin + moments.mean, fit.total_squares > 0)
