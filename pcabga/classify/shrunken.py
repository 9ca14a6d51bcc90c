"""Shrunken linear discriminants of one training set, on nested lists of its best genes.

Genes are scaled by sqrt(v + median v), where v is the variance within groups. On a list of genes, with S their
pooled covariance and d a group's deviation from the mean of the groups, the group's weights are

    ((1 - s) S + s (trace S / genes) I)^-1 d

for a shrinkage s, and its score for a sample is weights . (x - d / 2). Means are fitted together with blocks and
covariates. But what batches add stays in v and S: a new sample may come from an unknown one, and the weights should
not rest on genes that batches move.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcabga.classify.nuisance import Nuisance
from pcabga.classify.training_set import TrainingSet
from pcabga.data.order import TIE_BITS, coarsened
from pcabga.data.types import Floats, Ints, Mask

LIST_SIZES = (5, 20, 100, 500, 2000)
SHRINKAGES = (1.0, 0.7, 0.1)

_RIDGES = np.array([s / (1 - s) for s in SHRINKAGES[1:]])[:, None, None]
_LEAST_STEP = 1.6
_FEW = 500  # a covariance comes from about this many genes or rows at most, which bounds the systems to solve
_MOST_COVARIANCE_ROWS = 3000


def list_sizes(n_genes: int, n_groups: int) -> list[int]:
    """No list is so short that most groups have no gene in it, nor nearly as long as the next."""
    return [*(size for size in LIST_SIZES if n_groups / 4 <= size <= n_genes / _LEAST_STEP), n_genes]


@dataclass(frozen=True)
class Discriminants:
    """Arrays are over ``genes``, the longest list, best first. ``rows`` are in the order in which to draw them."""

    training: TrainingSet
    rows: Ints
    sizes: Ints
    genes: Ints
    centre: Floats
    scale: Floats
    deviation: Floats  # groups x genes, scaled
    variance: Floats
    nuisance: Nuisance
    on_all_genes: NDArray[np.float32]  # groups x all genes: the weights with no covariance, in the values' own units

    @classmethod
    def of(cls, training: TrainingSet, used: Mask, turns: Ints, longest: int = LIST_SIZES[-1]) -> Discriminants:
        rows = turns[training.included[turns]]
        sizes, (means, variance) = training.sizes, training.moments()
        scale = used * gene_scale(variance, used)
        centre = (sizes > 0) @ means / np.count_nonzero(sizes)
        deviation = np.subtract(means, centre, out=means)
        deviation *= scale
        deviation[sizes == 0] = 0
        genes = _by_turns(training, deviation if sizes.all() else deviation[sizes > 0], used, longest)
        listed = centre[genes], scale[genes], deviation[:, genes], variance[genes], training.nuisance(genes)
        deviation *= scale
        return cls(training, rows, sizes, genes, *listed, deviation.astype(np.float32))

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
        residuals = self.residuals(_MOST_COVARIANCE_ROWS if size <= self._n_first_genes else _FEW, size)
        is_wide = len(residuals) < len(deviation)
        products = residuals @ residuals.T if is_wide else residuals.T @ residuals
        weights = np.repeat(deviation[None], len(SHRINKAGES), axis=0)
        if trace := products.trace():
            ridges = _RIDGES * (trace / len(deviation))
            systems = np.repeat(products[None], len(ridges), axis=0)
            systems.reshape(len(ridges), -1)[:, :: len(products) + 1] += ridges[:, 0]
            if is_wide:  # by Woodbury's identity, on the smaller of the two cross-products
                weights[1:] -= residuals.T @ np.linalg.solve(systems, residuals @ deviation)
            else:
                weights[1:] = ridges * np.linalg.solve(systems, deviation)
        return weights, np.einsum("sjg,jg->sg", weights, deviation)

    def residuals(self, n_rows: int, size: int | None = None) -> Floats:
        """Of the first training rows, from their groups' means. Either the rows or the genes must be few."""
        if min(n_rows, len(self.rows)) <= _FEW:
            return self._first_residuals[:n_rows, :size]
        return self._residuals_of_first_genes[:n_rows, :size]

    @property
    def _n_first_genes(self) -> int:
        return len(self.genes) if len(self.genes) < _LEAST_STEP * _FEW else _FEW

    @cached_property
    def _first_residuals(self) -> Floats:
        return self._residuals(self.rows[:_FEW], None)

    @cached_property
    def _residuals_of_first_genes(self) -> Floats:
        return self._residuals(self.rows[:_MOST_COVARIANCE_ROWS], self._n_first_genes)

    def _residuals(self, rows: Ints, size: int | None) -> Floats:
        residuals = self.scaled(rows, size)
        residuals -= self.deviation[self.training.design.groups.codes[rows], :size]
        residuals[:, self.variance[:size] == 0] = 0
        if self.training.design.has_batches:
            residuals += self.nuisance.blocks[self.training.design.blocks.codes[rows], :size] * self.scale[:size]
        return residuals


def gene_scale(variance: Floats, used: Mask) -> Floats:
    """The median keeps a gene that hardly varies, by chance or for lack of signal, from counting for much."""
    varying = variance[used & (variance > 0)]
    if not len(varying):
        return np.ones_like(variance)
    varying.partition(middle := len(varying) // 2)
    return np.asarray(1 / np.sqrt(variance + varying[middle]))


def _by_turns(training: TrainingSet, deviation: Floats, used: Mask, longest: int) -> Ints:
    """Each group in turn adds the gene in which it deviates most, of those not yet taken. Ties go by label."""
    length = min(int(used.sum()), longest)
    keys = coarsened(np.abs(deviation))
    keys += used
    keys <<= TIE_BITS
    np.subtract(training.gene_order, keys, out=keys).partition(length - 1)
    ranked = np.sort(keys[:, :length]) & ((1 << TIE_BITS) - 1)
    return np.asarray(training.genes_by_label[pd.unique(ranked.T.ravel())[:length]])
