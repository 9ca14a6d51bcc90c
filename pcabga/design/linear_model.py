"""Weighted least squares of groups after blocks and covariates: the one place where nuisance terms are removed.

The model is y = block + covariates + group. Blocks may be many, so their means are taken out first; what is left
is a small system in the other columns, the *terms*: the covariates, and then the groups (Frisch, Waugh and Lovell).
A response enters only through its weighted totals, which add over chunks of samples.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats
from pcabga.design.design import Design

_ALIASED = 1e-10  # the share of a column's weight below which the columns before it explain it wholly


class Totals(NamedTuple):
    """Of weight x response, with one column a response."""

    covariates: Floats
    groups: Floats
    blocks: Floats


class Effects(NamedTuple):
    """Least-squares estimates, with one column a response. Block and group effects average zero."""

    covariates: Floats
    groups: Floats
    blocks: Floats
    partial_totals: Floats  # the groups' totals once the nuisance terms are removed from groups and response alike
    nuisance_squares: Floats  # the sum of squares that the nuisance terms explain alone


class LinearModel:
    """A sample of weight zero has no part in the fit. Effects that the design cannot tell apart are the smallest."""

    def __init__(self, design: Design, weight: Floats) -> None:
        self.design, self.weight = design, weight
        n_groups, n_covariates = design.n_groups, design.covariates.shape[1]
        cell = design.blocks.codes * n_groups + design.groups.codes
        crossed = np.bincount(cell, weight, design.n_blocks * n_groups).reshape(-1, n_groups)
        self.block_weight, self.group_weight = crossed.sum(axis=1), crossed.sum(axis=0)

        of_covariates = self.totals(design.covariates)
        self.covariate_mean = ratio(of_covariates.groups.sum(axis=0), weight.sum())
        self._block_means = ratio(np.hstack([of_covariates.blocks, crossed]), self.block_weight[:, None])
        c, g = slice(n_covariates), slice(n_covariates, None)
        products = np.diag(np.append(np.zeros(n_covariates), self.group_weight))
        products[c, c], products[g, c] = of_covariates.covariates, of_covariates.groups
        products[c, g] = of_covariates.groups.T
        within = products - self._block_means.T @ (self.block_weight[:, None] * self._block_means)

        self._covariate_root = inverse_root(within[c, c], products.diagonal()[c])
        self._groups_on_covariates = self._covariate_root.T @ within[c, g]
        left_of_groups = within[g, g] - self._groups_on_covariates.T @ self._groups_on_covariates
        self.group_root = inverse_root(left_of_groups, self.group_weight)
        """R, with R R' the covariance of the group effects at unit variance. R' x partial totals are orthonormal."""

    @property
    def group_rank(self) -> int:
        """How many independent differences between groups the nuisance terms leave."""
        return int(self.group_root.shape[1])

    @property
    def nuisance_rank(self) -> int:
        """The constant included."""
        return int(np.count_nonzero(self.block_weight) + self._covariate_root.shape[1])

    @cached_property
    def leverage(self) -> Floats:
        """Of each sample, under the whole model."""
        design, n_covariates = self.design, len(self.covariate_mean)
        means = self._block_means[design.blocks.codes]
        on_covariates = (design.covariates - means[:, :n_covariates]) @ self._covariate_root
        on_groups = self.group_root[design.groups.codes]
        on_groups -= (means[:, n_covariates:] + on_covariates @ self._groups_on_covariates) @ self.group_root
        of_block = ratio(1.0, self.block_weight)[design.blocks.codes]
        return np.asarray(self.weight * (of_block + np.square(np.hstack([on_covariates, on_groups])).sum(axis=1)))

    def totals(self, values: Floats) -> Totals:
        """Of a samples x responses array."""
        return column_totals(self.design, self.weight[:, None] * values)

    def effects(self, totals: Totals) -> Effects:
        """For responses whose weighted mean is zero."""
        n_covariates = len(totals.covariates)
        within = np.vstack([totals.covariates, totals.groups]) - self._block_means.T @ totals.blocks
        on_covariates = self._covariate_root.T @ within[:n_covariates]
        partial = within[n_covariates:] - self._groups_on_covariates.T @ on_covariates
        groups = self.group_root @ (self.group_root.T @ partial)
        covariates = self._covariate_root @ (on_covariates - self._groups_on_covariates @ groups)

        means = totals.blocks * ratio(1.0, self.block_weight)[:, None]
        squares = np.einsum("bj,bj->j", means, totals.blocks) + np.einsum("cj,cj->j", on_covariates, on_covariates)
        return Effects(covariates, groups, means - self._make_up @ np.vstack([covariates, groups]), partial, squares)

    def adjusted(self, values: Floats) -> Floats:
        """Samples x responses, less the effects of blocks and covariates as fitted together with the groups."""
        if not self.design.has_nuisance:
            return values
        effects = self.effects(self.totals(self._centred(values)))
        of_covariates = (self.design.covariates - self.covariate_mean) @ effects.covariates
        return np.asarray(values - effects.blocks[self.design.blocks.codes] - of_covariates)

    def after_nuisance(self, values: Floats) -> Floats:
        """Samples x responses, less all that the constant, the blocks and the covariates explain by themselves."""
        centred = self._centred(values)
        return self._without_groups.adjusted(centred) if self.design.has_nuisance else centred

    @cached_property
    def _without_groups(self) -> LinearModel:
        return LinearModel(self.design.with_role("groups", None), self.weight)

    @cached_property
    def _make_up(self) -> Floats:
        """Blocks x terms: how each block differs from the average. One that the fit never saw has no effect."""
        average = np.append(self.covariate_mean, np.zeros(self.design.n_groups))
        return np.asarray((self._block_means - average) * (self.block_weight > 0)[:, None])

    def _centred(self, values: Floats) -> Floats:
        return np.asarray(values - ratio(self.weight @ values, self.weight.sum()))


def column_totals(design: Design, values: Floats) -> Totals:
    """Each column of the design times a samples x responses array."""
    by_group, by_block = (sum_by(values, f.codes, len(f.levels)) for f in (design.groups, design.blocks))
    return Totals(design.covariates.T @ values, by_group, by_block)


def inverse_root(products: Floats, size: Floats) -> Floats:
    """Columns x rank: R with R R' a generalised inverse, judged with every column brought to one size."""
    if not len(size):
        return products
    scale = ratio(1.0, np.sqrt(size))
    values, vectors = np.linalg.eigh(products * np.outer(scale, scale))
    kept = values > _ALIASED
    return np.asarray(scale[:, None] * vectors[:, kept] / np.sqrt(values[kept]))
