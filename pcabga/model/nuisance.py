"""Blocks and covariates: the projection that removes them, and their effects on samples that a fit never saw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcabga.data.grouping import indicator, sum_by
from pcabga.data.matrices import by_rows, dense, product, ratio, strips_of
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.design.design import Design

_ALIASED = 1e-10  # the share of a column's weight below which the columns before it explain it wholly


class NuisanceProjection:
    """Weighted least squares on the constant, the blocks and the covariates.

    Blocks may be many, so they are absorbed: their means are taken out of every other column (Frisch, Waugh and
    Lovell). A sample of weight zero has no part in the fit.
    """

    def __init__(self, design: Design, weight: Floats) -> None:
        self.design, self.weight = design, weight
        self.block_weight = np.bincount(design.blocks.codes, weight, design.n_blocks)
        weighted_blocks = indicator(design.blocks.codes, design.n_blocks) * weight
        self._averaging = weighted_blocks * ratio(1.0, self.block_weight)[:, None]
        covariates = design.covariates
        self.covariate_mean = ratio(weight @ covariates, weight.sum())
        self.covariates_by_block = self.block_means(covariates)
        products = (covariates.T * weight) @ covariates
        within = products - (self.covariates_by_block.T * self.block_weight) @ self.covariates_by_block
        self.covariate_root = inverse_root(within, products.diagonal())

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.block_weight) + self.covariate_root.shape[1])

    @cached_property
    def covariate_basis(self) -> Floats:
        """Samples x rank: the covariates within blocks, orthonormal under the weights."""
        within = self.design.covariates - self.covariates_by_block[self.design.blocks.codes]
        return np.asarray(within @ self.covariate_root)

    @cached_property
    def leverage(self) -> Floats:
        of_block = ratio(1.0, self.block_weight)[self.design.blocks.codes]
        return np.asarray(self.weight * (of_block + np.vecdot(self.covariate_basis, self.covariate_basis)))

    def block_means(self, values: Matrix) -> Floats:
        return dense(self._averaging @ values)

    def residuals(self, values: Floats) -> Floats:
        """Remove all that the nuisance terms explain from samples x responses, which keep their layout in memory."""
        basis, coordinates = self._thin_basis
        fitted = product(basis, coordinates @ values, out=np.empty_like(values, dtype=np.float64))
        if self.design.n_blocks > 1:
            means, codes = self.block_means(values), self.design.blocks.codes
            fitted += means[codes] if by_rows(values) else means.T.take(codes, axis=1).T
        return np.subtract(values, fitted, out=fitted)

    @cached_property
    def _thin_basis(self) -> tuple[Floats, Floats]:
        """The covariates' basis, with the constant where no blocks absorb it; and what gives coordinates in it."""
        basis = self.covariate_basis
        if self.design.n_blocks == 1:
            basis = np.column_stack([np.full(len(basis), ratio(1.0, np.sqrt(self.weight.sum()))), basis])
        return basis, basis.T * self.weight

    def residual_products(self, products: Floats) -> Floats:
        """Turn the inner products of samples into those of their residuals, in one copy."""
        left = np.array(products)
        for side in (left.T, left):
            for samples in strips_of(len(left), len(left)):
                side[:, samples] = self.residuals(side[:, samples])
        return left


@dataclass(frozen=True)
class NuisanceEffects:
    """What each block and covariate adds to some responses: to genes, or to scores that are linear in them."""

    blocks: Floats  # blocks x responses, about the average block
    covariates: Floats  # covariates x responses
    covariate_mean: Floats

    @classmethod
    def of(
        cls,
        n_responses: int,
        blocks: Floats | None = None,
        covariates: Floats | None = None,
        covariate_mean: Floats | None = None,
    ) -> NuisanceEffects:
        """Fill in the terms that a design does not have."""
        blocks, covariates = (
            np.empty((0, n_responses)) if effects is None else effects for effects in (blocks, covariates)
        )
        return cls(blocks, covariates, np.empty(0) if covariate_mean is None else covariate_mean)

    def on(self, responses: Ints | slice) -> NuisanceEffects:
        return replace(self, blocks=self.blocks[:, responses], covariates=self.covariates[:, responses])

    def __matmul__(self, weights: Floats) -> NuisanceEffects:
        return replace(self, blocks=self.blocks @ weights, covariates=self.covariates @ weights)

    def __add__(self, other: NuisanceEffects) -> NuisanceEffects:
        return replace(self, blocks=self.blocks + other.blocks, covariates=self.covariates + other.covariates)

    def of_new_sets(
        self, set_means: Floats, block: Ints, covariates: Floats, weight: Floats | None = None
    ) -> NuisanceEffects:
        """Estimate the effects of matched sets that the fit never saw, from their means about the training mean."""
        weight = np.ones(len(block)) if weight is None else weight
        totals = sum_by(weight[:, None] * (covariates - self.covariate_mean), block, len(set_means))
        return replace(self, blocks=set_means - ratio(totals, np.bincount(block, weight)[:, None]) @ self.covariates)

    def removed(self, values: Floats, block: Ints, covariates: Floats) -> Floats:
        """Subtract the effects from some samples. A batch that is unknown, -1, is left as it is."""
        if len(self.covariates):
            values = values - (covariates - self.covariate_mean) @ self.covariates
        return values - self.blocks[block] * (block >= 0)[:, None] if len(self.blocks) else values

    def as_product(self, block: Ints, covariates: Floats) -> tuple[Floats, Floats]:
        """Factor what `removed` subtracts into samples x terms and terms x responses, for too many to multiply out."""
        present = np.unique(block[(block >= 0) & (block < len(self.blocks))])
        amounts = np.hstack([block[:, None] == present, covariates - self.covariate_mean])
        return amounts, np.vstack([self.blocks[present], self.covariates])


def inverse_root(products: Floats, size: Floats) -> Floats:
    """Return R, columns x rank, with R R' a generalised inverse. Rank is judged with all columns at one size."""
    if not len(size):
        return products
    scale = ratio(1.0, np.sqrt(size))
    values, vectors = np.linalg.eigh(products * np.outer(scale, scale))
    kept = values > _ALIASED
    return np.asarray(scale[:, None] * vectors[:, kept] / np.sqrt(values[kept]))
