"""A training set in memory, and each gene's group means, variance and nuisance effects in it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcabga.classify.nuisance import Nuisance
from pcabga.data.grouping import indicator, sum_by, sums_by
from pcabga.data.matrices import dense, gene_slices, is_sparse, ratio
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.design.linear_model import Effects, LinearModel, Totals

_RESIDUE = 1e-12  # of a gene's sum of squares, what rounding may leave of one that is really zero
_STRIP_VALUES = 2**18


@dataclass(frozen=True)
class TrainingSet:
    """The sums are of the rows that are ``included``, so holding some out is a subtraction."""

    values: Matrix
    by_gene: Matrix  # the same, in a form whose columns are cheap to take, where nuisance terms need that
    design: Design
    gene_order: Ints
    genes_by_label: Ints
    residue: Floats
    included: Mask
    totals: Floats  # groups x genes
    squares: Floats
    outside: tuple[Floats, Floats] | None = None  # totals and sizes of further samples, which only sharpen the means

    @classmethod
    def of(cls, values: Matrix, design: Design, gene_order: Ints) -> TrainingSet:
        totals, squares = _sums(values, design, np.arange(values.shape[0]))
        by_gene = values.tocsc() if is_sparse(values) and design.has_nuisance else values
        fixed = gene_order, np.argsort(gene_order), _RESIDUE * squares
        return cls(values, by_gene, design, *fixed, np.ones(values.shape[0], dtype=bool), totals, squares)

    def without(self, rows: Ints) -> TrainingSet:
        (totals, squares), included = _sums(self.values, self.design, rows), self.included.copy()
        included[rows] = False
        return replace(self, included=included, totals=self.totals - totals, squares=self.squares - squares)

    def within(self, totals: Floats, sizes: Floats) -> TrainingSet:
        """As part of a larger set, which has these totals and sizes."""
        return replace(self, outside=(totals - self.totals, sizes - self.sizes))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.design.groups.codes[self.included], minlength=self.design.n_groups)

    def block(self, rows: Ints, genes: Ints) -> Floats:
        if is_sparse(self.values):
            return dense(self.values[rows][:, genes])
        return dense(self.values.take(rows[:, None] * self.values.shape[1] + genes))

    def moments(self) -> tuple[Floats, Floats]:
        """Groups x genes of means, and each gene's variance within groups. What batches add stays in the variance."""
        n_samples = self.sizes.sum()
        if self.design.has_nuisance:
            model, means, fitted = self._model, np.empty_like(self.totals), np.empty_like(self.squares)
            for genes in gene_slices(self.design.n_blocks + self.design.n_groups, len(fitted), _STRIP_VALUES // 2):
                mean, effects = self._effects(genes)
                means[:, genes] = mean + effects.groups
                of_groups = np.einsum("gj,gj->j", effects.groups, effects.partial_totals)
                fitted[genes] = n_samples * mean**2 + effects.nuisance_squares + of_groups
                if self.design.has_batches:
                    fitted[genes] -= model.block_weight @ np.square(effects.blocks)
            rank = model.nuisance_rank + model.group_rank
        else:
            means, rank = self.totals / np.maximum(self.sizes, 1)[:, None], int(np.count_nonzero(self.sizes))
            fitted = np.einsum("gj,gj->j", means, self.totals)
            if self.outside is not None:
                means = ratio(self.totals + self.outside[0], (self.sizes + self.outside[1])[:, None])
        within = self.squares - fitted
        within *= (within > self.residue) / max(n_samples - rank, 1)
        return means, within

    def nuisance(self, genes: Ints) -> Nuisance:
        if not self.design.has_nuisance:
            none = np.empty((0, len(genes)))
            return Nuisance(none, none, np.empty(0), self.totals[:, genes].sum(axis=0) / self.sizes.sum())
        mean, effects = self._effects(genes)
        return Nuisance(effects.blocks, effects.covariates, self._model.covariate_mean, mean)

    def errors(self) -> tuple[Floats, Nuisance]:
        """How the error in each group's deviation covaries with that in its mean, and with that in nuisance effects.

        Both are for a gene of unit variance. The second is not zero where a batch or covariate goes with the groups.
        """
        design, present = self.design, self.sizes > 0
        if not design.has_nuisance:
            none = np.empty((0, len(present)))
            sizes = self.sizes if self.outside is None else self.sizes + self.outside[1]
            return ratio(1 - 1 / present.sum(), sizes), Nuisance(none, none, np.empty(0), np.zeros(len(present)))
        covariance = self._model.group_root @ self._model.group_root.T
        covariance = (covariance - covariance[:, present].mean(axis=1, keepdims=True)) * present
        alone = LinearModel(design.with_role("groups", None), self._model.weight)
        of_rows = (covariance - self.sizes @ covariance / self.sizes.sum())[design.groups.codes]
        leak = alone.effects(alone.totals(of_rows))
        return covariance.diagonal(), Nuisance(
            leak.blocks, leak.covariates, alone.covariate_mean, np.zeros(len(present))
        )

    def _effects(self, genes: Ints | slice) -> tuple[Floats, Effects]:
        """Block totals are as large as the table, so they are made a few genes at a time, and not kept."""
        values, (covariates, blocks, amounts) = self.by_gene[:, genes], self._columns
        totals = dense(covariates @ values), self.totals[:, genes], dense(blocks @ values)
        mean = totals[1].sum(axis=0) / self.sizes.sum()
        centred = (total - amount * mean for total, amount in zip(totals, amounts, strict=True))
        return mean, self._model.effects(Totals(*centred))

    @cached_property
    def _model(self) -> LinearModel:
        return LinearModel(self.design, self.included.astype(np.float64))

    @cached_property
    def _columns(self) -> tuple[Floats, Matrix, Totals]:
        """Covariates x rows, blocks x rows, and the totals of a response of ones."""
        design = self.design
        blocks = indicator(design.blocks.codes, design.n_blocks) * self.included
        amounts = self._model.totals(np.ones((len(self.included), 1)))
        return design.covariates.T * self.included, blocks.tocsr() if is_sparse(blocks) else blocks, amounts


def _sums(values: Matrix, design: Design, rows: Ints) -> tuple[Floats, Floats]:
    """Of some ascending rows: the totals by group, and the squares."""
    groups = design.groups.codes[rows]
    if is_sparse(values):
        part = values if len(rows) == values.shape[0] else values[rows]
        return sums_by(part, groups, design.n_groups)[0], np.ones(len(rows)) @ part.power(2)
    totals, squares = np.empty((design.n_groups, values.shape[1])), np.empty(values.shape[1])
    for genes in gene_slices(len(rows), len(squares), _STRIP_VALUES):
        strip = dense(values[rows, genes])
        totals[:, genes], squares[genes] = sum_by(strip, groups, design.n_groups), np.einsum("ij,ij->j", strip, strip)
    return totals, squares
