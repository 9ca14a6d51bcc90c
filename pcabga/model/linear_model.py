"""The normal equations of ``block + covariates + interest`` by weighted least squares.

They depend on the design and the weights alone. A response enters only through X'Wy, which adds over chunks of samples.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import dense, product, ratio
from pcabga.data.types import Floats, Mask
from pcabga.design.design import Design
from pcabga.model.nuisance import NuisanceEffects, NuisanceProjection, inverse_root

_ROUNDING = 1e-6


class CrossProducts(NamedTuple):
    """X'WY, with one column a response."""

    interest: Floats
    covariates: Floats
    blocks: Floats


class Solution(NamedTuple):
    """Least-squares estimates, with one column a response. Each term's effects average zero over the samples."""

    interest: Floats
    covariates: Floats
    blocks: Floats
    partial_products: Floats  # X'WY of the term of interest, once the nuisance terms are removed from X and Y alike
    nuisance_squares: Floats  # the sum of squares that the nuisance terms explain alone
    block_squares: Floats  # that of the blocks' effects


class LinearModel:
    """Coefficients that the design cannot tell apart are given their smallest values."""

    def __init__(self, design: Design, weight: Floats) -> None:
        self.design, self.weight, self.nuisance = design, weight, NuisanceProjection(design, weight)
        columns, nuisance = design.term.columns, self.nuisance
        weighted = columns.T * weight
        products, self._by_block = dense(weighted @ columns), nuisance.block_means(columns)
        block_totals = self._by_block.T * nuisance.block_weight
        with_covariates = weighted @ design.covariates - block_totals @ nuisance.covariates_by_block
        self._on_covariates = (with_covariates @ nuisance.covariate_root).T
        self._mean = ratio(block_totals.sum(axis=1), weight.sum())
        self.information = products - block_totals @ self._by_block - self._on_covariates.T @ self._on_covariates
        """X'WX of the term of interest, after the nuisance terms."""
        self.root = inverse_root(self.information, products.diagonal())
        """R, with R R' the covariance of the coefficients of interest at unit variance."""

    @property
    def rank(self) -> int:
        """The degrees of freedom of the term of interest, after the nuisance terms."""
        return int(self.root.shape[1])

    @property
    def residual_df(self) -> int:
        return int(np.count_nonzero(self.weight)) - self.nuisance.rank - self.rank

    @cached_property
    def basis(self) -> Floats:
        """Samples x rank: what the term of interest adds to the nuisance terms, orthonormal under the weights."""
        return self.nuisance.residuals(self.design.term.columns @ self.root)

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(self.nuisance.leverage + self.weight * np.vecdot(self.basis, self.basis))

    def is_estimable(self, contrasts: Floats) -> Mask:
        """Tell which rows of coefficients the design can estimate."""
        missed = contrasts @ self.root @ (self.root.T @ self.information) - contrasts
        return np.asarray(np.abs(missed).max(axis=1) < _ROUNDING * np.abs(contrasts).max(axis=1))

    def solve(self, products: CrossProducts) -> Solution:
        """Solve for responses whose weighted mean is zero."""
        nuisance = self.nuisance
        within = products.covariates - nuisance.covariates_by_block.T @ products.blocks
        on_covariates = nuisance.covariate_root.T @ within
        partial = products.interest - self._by_block.T @ products.blocks - self._on_covariates.T @ on_covariates
        interest = self.root @ (self.root.T @ partial)
        covariates = nuisance.covariate_root @ (on_covariates - self._on_covariates @ interest)
        means = products.blocks * ratio(1.0, nuisance.block_weight)[:, None]
        squares = np.einsum("bj,bj->j", means, products.blocks) + np.einsum("cj,cj->j", on_covariates, on_covariates)
        blocks = np.subtract(means, self._block_imbalance @ np.vstack([interest, covariates]), out=means)
        return Solution(interest, covariates, blocks, partial, squares, nuisance.block_weight @ np.square(blocks))

    def fit(self, values: Floats) -> Solution:
        """Solve for samples x responses."""
        centred = values - ratio(self.weight @ values, self.weight.sum())
        return self.solve(cross_products(self.design, self.weight[:, None] * centred))

    def nuisance_effects(self, solution: Solution) -> NuisanceEffects:
        return NuisanceEffects(solution.blocks, solution.covariates, self.nuisance.covariate_mean)

    def adjusted(self, values: Floats) -> Floats:
        """Subtract the effects of blocks and covariates, as they are when fitted together with the term of interest."""
        if not self.design.has_nuisance:
            return values
        effects = self.nuisance_effects(self.fit(values))
        return effects.removed(values, self.design.blocks.codes, self.design.covariates)

    def residuals(self, values: Floats) -> Floats:
        left = self.nuisance.residuals(values)
        left -= product(self.basis, (self.basis.T * self.weight) @ left)
        return left

    @cached_property
    def _block_imbalance(self) -> Floats:
        """Blocks x other columns: how each block differs from the average. One that the fit never saw does not."""
        nuisance = self.nuisance
        differences = np.hstack([self._by_block - self._mean, nuisance.covariates_by_block - nuisance.covariate_mean])
        return np.asarray(differences * (nuisance.block_weight > 0)[:, None])


def cross_products(design: Design, values: Floats) -> CrossProducts:
    """Multiply samples x responses by each column of the design."""
    by_block = sum_by(values, design.blocks.codes, design.n_blocks)
    return CrossProducts(design.term.columns.T @ values, design.covariates.T @ values, by_block)
