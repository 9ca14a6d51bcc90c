"""Shrunken linear discriminants of one training set, on nested lists of its best genes.

Genes are scaled by sqrt(v + median v), where v is the variance within groups. On a list of genes, with S their
pooled covariance and d a group's deviation from the mean of the groups, the group's weights are

    ((1 - s) S + s (trace S / genes) I)^-1 d

for a shrinkage s, and its score for a sample is weights . (x - d / 2). Means are fitted together with blocks and
covariates. But what batches add stays in v and S: a new sample may come from an unknown one, and the weights should
not rest on genes that batches move.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pcabga.classify.nuisance import Nuisance
from pcabga.data.grouping import sum_by, sums_by
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, is_sparse
from pcabga.data.order import TIE_BITS, coarsened
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.design.linear_model import LinearModel, Totals

LIST_SIZES = (5, 20, 100, 500, 2000)
SHRINKAGES = (1.0, 0.7, 0.1)

_RIDGES = np.array([s / (1 - s) for s in SHRINKAGES[1:]])[:, None, None]
_LARGEST_SYSTEM = 500  # a longer list takes its covariance from this many rows
_MOST_COVARIANCE_ROWS = 3000
_RESIDUE = 1e-12  # of a gene's sum of squares, what rounding may leave of one that is really zero


@dataclass(frozen=True)
class Training:
    """Samples in memory, and the sums of those that are ``included``. Holding some out is a subtraction."""

    values: Matrix
    design: Design
    genes_by_label: Ints
    gene_order: Ints
    included: Mask
    totals: Totals
    squares: Floats
    residue: Floats

    @classmethod
    def of(cls, values: Matrix, design: Design, gene_order: Ints) -> "Training":
        totals, squares = _sums(values, design, slice(None))
        everyone = np.ones(values.shape[0], dtype=bool)
        return cls(values, design, np.argsort(gene_order), gene_order, everyone, totals, squares, _RESIDUE * squares)

    def without(self, rows: Ints) -> "Training":
        totals, squares = _sums(self.values[rows], self.design, rows)
        left = Totals(*(whole - part for whole, part in zip(self.totals, totals, strict=True)))
        included = self.included.copy()
        included[rows] = False
        return replace(self, included=included, totals=left, squares=self.squares - squares)

    def block(self, rows: Ints, genes: Ints) -> Floats:
        if is_sparse(self.values):
            return dense(self.values[rows][:, genes])
        return np.asarray(self.values.take(rows[:, None] * self.values.shape[1] + genes))


def list_sizes(n_genes: int, n_groups: int) -> list[int]:
    """No list is so short that most groups have no gene in it."""
    return sorted({min(size, n_genes) for size in LIST_SIZES if 4 * size >= min(n_groups, LIST_SIZES[-1])})


@dataclass(frozen=True)
class Discriminants:
    """Arrays are over ``genes``, the longest list, best first. ``rows`` are in the order in which to draw them."""

    training: Training
    rows: Ints
    sizes: Ints
    genes: Ints
    centre: Floats
    scale: Floats
    deviation: Floats  # groups x genes, scaled
    varies: Mask  # within groups
    nuisance: Nuisance

    @classmethod
    def of(cls, training: Training, used: Mask, turns: Ints) -> "Discriminants":
        rows = turns[training.included[turns]]
        sizes = np.bincount(training.design.groups.codes[rows], minlength=training.design.n_groups)
        means, variance, nuisance = group_moments(training, sizes)
        scale = used * gene_scale(variance, used)
        centre = (sizes > 0) @ means / np.count_nonzero(sizes)
        deviation = np.subtract(means, centre, out=means)
        deviation *= scale
        deviation[sizes == 0] = 0
        genes = _by_turns(training, deviation[sizes > 0], used)
        listed = centre[genes], scale[genes], deviation[:, genes], variance[genes] > 0, nuisance.on(genes)
        return cls(training, rows, sizes, genes, *listed)

    def scaled(self, rows: Ints, size: int | None = None, whole_sets: bool = False) -> Floats:
        """Rows x the first genes of the list, about the centre and less the nuisance effects."""
        design, values = self.training.design, self.training.block(rows, self.genes[:size])
        if design.has_nuisance:
            block, covariates = design.blocks.codes[rows], design.covariates[rows]
            values = self.nuisance.on(slice(size)).removed_from_held_out(values, block, covariates, whole_sets)
        values -= self.centre[:size]
        values *= self.scale[:size]
        return values

    def weights(self, size: int) -> tuple[Floats, Floats]:
        """Shrinkages x genes x groups, and weights . d for each. A factor that all training sets share is left out."""
        deviation = self.deviation[:, :size].T
        residuals = self.residuals(_MOST_COVARIANCE_ROWS if size <= _LARGEST_SYSTEM else _LARGEST_SYSTEM, size)
        is_wide = len(residuals) < len(deviation)
        products = residuals @ residuals.T if is_wide else residuals.T @ residuals
        weights = np.repeat(deviation[None], len(SHRINKAGES), axis=0)
        if trace := products.trace():
            ridges = _RIDGES * (trace / len(deviation))
            systems = products + ridges * np.eye(len(products))
            if is_wide:  # by Woodbury's identity, on the smaller of the two cross-products
                weights[1:] -= residuals.T @ np.linalg.solve(systems, residuals @ deviation)
            else:
                weights[1:] = ridges * np.linalg.solve(systems, deviation)
        return weights, np.einsum("sjg,jg->sg", weights, deviation)

    def residuals(self, n_rows: int, size: int | None = None) -> Floats:
        """Of the first training rows, from their groups' means. Either the rows or the genes must be few."""
        if min(n_rows, len(self.rows)) <= _LARGEST_SYSTEM:
            return self._first_residuals[:n_rows, :size]
        return self._residuals_of_first_genes[:n_rows, :size]

    @cached_property
    def _first_residuals(self) -> Floats:
        return self._residuals(self.rows[:_LARGEST_SYSTEM], None)

    @cached_property
    def _residuals_of_first_genes(self) -> Floats:
        return self._residuals(self.rows[:_MOST_COVARIANCE_ROWS], _LARGEST_SYSTEM)

    def _residuals(self, rows: Ints, size: int | None) -> Floats:
        residuals = self.scaled(rows, size)
        residuals -= self.deviation[self.training.design.groups.codes[rows], :size]
        residuals[:, ~self.varies[:size]] = 0
        if self.training.design.has_batches:
            residuals += self.nuisance.blocks[self.training.design.blocks.codes[rows], :size] * self.scale[:size]
        return residuals


def group_moments(training: Training, sizes: Ints) -> tuple[Floats, Floats, Nuisance]:
    """Each gene's mean in each group and its variance within them, under the design."""
    design, totals, n_samples = training.design, training.totals, sizes.sum()
    mean = totals.groups.sum(axis=0) / n_samples
    if design.has_nuisance:
        model = LinearModel(design, training.included.astype(np.float64))
        amounts = model.totals(np.ones((len(design.samples), 1)))
        effects = model.effects(Totals(*(total - amount * mean for total, amount in zip(totals, amounts, strict=True))))
        means, rank = mean + effects.groups, model.nuisance_rank + model.group_rank
        fitted = n_samples * mean**2 + effects.nuisance_squares + (effects.groups * effects.partial_totals).sum(axis=0)
        if design.has_batches:
            fitted -= model.block_weight @ np.square(effects.blocks)
        nuisance = Nuisance(effects.blocks, effects.covariates, model.covariate_mean, mean)
    else:
        means, rank = totals.groups / np.maximum(sizes, 1)[:, None], int(np.count_nonzero(sizes))
        fitted = np.einsum("gj,gj->j", means, totals.groups)
        nuisance = Nuisance(totals.blocks, totals.covariates, np.empty(0), mean)
    within = training.squares - fitted
    within *= within > training.residue
    return means, within / max(n_samples - rank, 1), nuisance


def gene_scale(variance: Floats, used: Mask) -> Floats:
    """The median keeps a gene that hardly varies, by chance or for lack of signal, from counting for much."""
    varying = variance[used & (variance > 0)]
    if not len(varying):
        return np.ones_like(variance)
    varying.partition(middle := len(varying) // 2)
    return np.asarray(1 / np.sqrt(variance + varying[middle]))


def _by_turns(training: Training, deviation: Floats, used: Mask) -> Ints:
    """Each group in turn adds the gene in which it deviates most, of those not yet taken. Ties go by label."""
    length = min(int(used.sum()), LIST_SIZES[-1])
    keys = training.gene_order - ((coarsened(np.abs(deviation)) + used) << TIE_BITS)
    keys.partition(length - 1)
    ranked = np.sort(keys[:, :length]) & ((1 << TIE_BITS) - 1)
    return np.asarray(training.genes_by_label[pd.unique(ranked.T.ravel())[:length]])


def _sums(values: Matrix, design: Design, rows: Ints | slice) -> tuple[Totals, Floats]:
    """Of the values of some of the design's rows."""

    def by(factor: Factor) -> Floats:
        codes, n_codes = factor.codes[rows], len(factor.levels)
        return sums_by(values, codes, n_codes)[0] if is_sparse(values) else sum_by(values, codes, n_codes)

    groups = by(design.groups)
    blocks = by(design.blocks) if design.has_nuisance else groups[:0]
    covariates = design.covariates[rows].T @ values if design.adjust else groups[:0]
    if is_sparse(values):
        squares = np.bincount(values.indices, np.square(values.data), values.shape[1])
    else:
        squares = np.einsum("ij,ij->j", values, values)
    return Totals(covariates, groups, blocks), np.asarray(squares, dtype=np.float64)
