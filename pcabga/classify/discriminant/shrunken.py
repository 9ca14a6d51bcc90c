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

from pcabga.classify.discriminant.optimism import MeanErrors
from pcabga.classify.discriminant.subsample import FurtherSamples
from pcabga.classify.training_set import TrainingSet
from pcabga.data.matrices import ratio
from pcabga.data.order import TIE_BITS, coarsened
from pcabga.data.types import Floats, Ints, Mask
from pcabga.model.linear_fit import LinearFit
from pcabga.model.moments import Moments
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import SampleParts
from pcabga.model.ridge import ridge_weights
from pcabga.model.unseen import UnseenSamples
from pcabga.preprocess.prepare import Prepared

LIST_SIZES = (5, 20, 100, 500, 2000)
SHRINKAGES = (1.0, 0.7, 0.1)

_RIDGES = np.array([s / (1 - s) for s in SHRINKAGES[1:]])
LEAST_STEP = 1.6
_FEW = 500  # a covariance comes from about this many genes or rows at most, which bounds the systems to solve
_MOST_COVARIANCE_ROWS = 3000


def list_sizes(n_genes: int, n_groups: int) -> list[int]:
    """No list is so short that most groups have no gene in it, nor nearly as long as the next."""
    return [*(size for size in LIST_SIZES if n_groups / 4 <= size <= n_genes / LEAST_STEP), n_genes]


@dataclass(frozen=True)
class Discriminants:
    """Arrays are over ``genes``, the longest list, best first. ``rows`` are in the order in which to draw them."""

    moments: Moments
    selected: Mask
    rows: Ints
    genes: Ints
    centre: Floats
    scale: Floats
    deviation: Floats  # groups x genes, scaled
    variance: Floats
    nuisance: NuisanceEffects
    errors: MeanErrors
    on_all_genes: NDArray[np.float32]  # groups x all genes: the weights with no covariance, in the values' own units

    @classmethod
    def of(
        cls, training: TrainingSet, selected: Mask, turns: Ints, longest: int, further: FurtherSamples | None = None
    ) -> Discriminants:
        moments, design = training.moments, training.study.design
        fit, sizes = LinearFit(moments, keep_blocks=False), moments.count
        variance = fit.residual_squares + (fit.unless_rounding(fit.solution.block_squares) if design.has_batches else 0)
        variance /= max(fit.residual_df, 1)
        means, n_in_means = fit.group_means, sizes if further is None else sizes + further.sizes
        if further is not None:
            means = ratio(moments.total + further.totals, n_in_means[:, None])
        scale, centre = selected * gene_scale(variance, selected), (sizes > 0) @ means / np.count_nonzero(sizes)
        deviation = np.subtract(means, centre, out=means)
        deviation *= scale
        deviation[sizes == 0] = 0
        rows = turns[moments.included[turns]]
        genes = _gene_list(
            training.study.prepared, deviation, design.group_order[sizes[design.group_order] > 0], selected, longest
        )
        on_list = centre[genes], scale[genes], deviation[:, genes], variance[genes], fit.on(genes).nuisance
        deviation *= scale
        errors = MeanErrors.of(fit, n_in_means)
        return cls(moments, selected, rows, genes, *on_list, errors, deviation.astype(np.float32))

    @property
    def sizes(self) -> Floats:
        return self.moments.count

    @property
    def mean(self) -> Floats:
        """The mean of the training samples."""
        return self.moments.mean[self.genes]

    def values(self, rows: Ints, size: int | None = None) -> Floats:
        """Return some rows of the first genes of the list, as they are stored."""
        assert isinstance(self.moments.parts, SampleParts)
        return self.moments.parts.take(rows, self.genes[:size])

    def scaled(self, samples: UnseenSamples, size: int | None = None) -> Floats:
        """Return samples x the first genes of the list, less their nuisance effects, centred and scaled."""
        values = self.values(samples.rows, size)
        if self.moments.design.has_nuisance:
            values = samples.adjusted(values, self.nuisance.on(slice(size)), self.mean[:size])
        values -= self.centre[:size]
        values *= self.scale[:size]
        return values

    def weights(self, size: int) -> tuple[Floats, Floats]:
        """Return shrinkages x genes x groups, and weights . d for each, but for a factor that all folds share."""
        deviation = self.deviation[:, :size].T
        residuals = self.residuals(_MOST_COVARIANCE_ROWS if size <= self._n_first_genes else _FEW, size)
        weights = ridge_weights(residuals, deviation, _RIDGES)
        return weights, np.einsum("sjg,jg->sg", weights, deviation)

    def residuals(self, n_rows: int, size: int | None = None) -> Floats:
        """Return the first training rows less their groups' means. Either the rows or the genes must be few."""
        if min(n_rows, len(self.rows)) <= _FEW:
            return self._first_residuals[:n_rows, :size]
        return self._residuals_of_first_genes[:n_rows, :size]

    @property
    def _n_first_genes(self) -> int:
        return len(self.genes) if len(self.genes) < LEAST_STEP * _FEW else _FEW

    @cached_property
    def _first_residuals(self) -> Floats:
        return self._residuals(self.rows[:_FEW], None)

    @cached_property
    def _residuals_of_first_genes(self) -> Floats:
        return self._residuals(self.rows[:_MOST_COVARIANCE_ROWS], self._n_first_genes)

    def _residuals(self, rows: Ints, size: int | None) -> Floats:
        residuals = self.scaled(UnseenSamples.held_out(self.moments.parts, rows, in_matched_sets=False), size)
        residuals -= self.deviation[self.moments.design.groups.codes[rows], :size]
        residuals[:, self.variance[:size] == 0] = 0
        if self.moments.design.has_batches:
            residuals += self.nuisance.blocks[self.moments.design.blocks.codes[rows], :size] * self.scale[:size]
        return residuals


def gene_scale(variance: Floats, selected: Mask) -> Floats:
    """The median keeps a gene that hardly varies, by chance or for lack of signal, from counting for much."""
    varying = variance[selected & (variance > 0)]
    if not len(varying):
        return np.ones_like(variance)
    varying.partition(middle := len(varying) // 2)
    return np.asarray(1 / np.sqrt(variance + varying[middle]))


def _gene_list(prepared: Prepared, deviation: Floats, groups: Ints, selected: Mask, longest: int) -> Ints:
    """List genes as each of some groups in turn adds the one in which it deviates most. Ties go by label."""
    length = min(int(selected.sum()), longest)
    keys = coarsened(np.abs(deviation))
    keys += selected
    keys <<= TIE_BITS
    np.subtract(prepared.gene_order, keys, out=keys).partition(length - 1)
    ranked = np.sort(keys[groups, :length]) & ((1 << TIE_BITS) - 1)
    return np.asarray(prepared.genes_in_order[pd.unique(ranked.T.ravel())[:length]])
