"""One weighted linear model for every gene, with moderated variances: limma's ``lmFit`` and ``eBayes``.

A gene's variance in a group is the gene's own times the group's factor, which all genes share. Rows weigh the inverse
of their group's factor. Without that, a small group with more spread has markers that are only noise.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.gene_values import GeneValues
from pcabga.inference.moderation import Prior, fit_prior
from pcabga.model.linear_fit import ROUNDING, LinearFit
from pcabga.model.linear_model import LinearModel
from pcabga.model.moments import Moments
from pcabga.model.parts import ALL, Columns, PooledParts, SampleParts, numeric_columns

_ROUNDS = 8
_LEAST_FACTOR = 1e-3  # of the largest: a group of identical samples must not take all the weight
_PROBED_GENES, _PROBED_UNITS = 2_000, 2_000


@dataclass(frozen=True)
class Probe:
    """A few thousand genes in memory, on which the groups' weights are learned and the labels are shuffled."""

    values: Floats
    genes: Ints
    rows: Ints
    design: Design
    precision: Floats

    @classmethod
    def of(cls, whole: GeneValues) -> Probe:
        by_label, units = np.argsort(whole.gene_order), Units.of(whole.design)
        genes = np.sort(by_label[:: -(-len(by_label) // _PROBED_GENES)])
        rows = units.subsample(max(_PROBED_UNITS, 2 * whole.design.n_groups), np.random.default_rng(0))
        part = replace(whole, table=whole.table.genes(genes))
        part = part if len(rows) == len(units) else part.subset(rows)
        values = part.table.to_numpy()
        values -= np.median(values[:3], axis=0)  # which leaves a constant gene exactly zero
        return cls(values, genes, rows, part.design, np.ones(len(rows)) if part.precision is None else part.precision)

    @cached_property
    def unit_factors(self) -> tuple[Floats, Floats]:
        """Each unit's variance factor, and its share of the residual degrees of freedom.

        A factor is the mean, over genes, of the unit's squared residual over the gene's variance. The variances depend
        on the groups' weights, and those on the factors, so the two are iterated. A gene that some group lacks says
        nothing of how noisy that group is, and counts as a factor of one.
        """
        groups, weight = self.design.groups, np.ones(self.design.n_groups)
        squares, freedom = self._squared_residuals(weight)
        factor = np.ones(len(freedom))
        differs = self.values != self.values[np.unique(groups.codes, return_index=True)[1]][groups.codes]
        is_informative = sum_by(differs, groups.codes, len(weight))[groups.sizes > 1].all(axis=0)
        weights_move_residuals = self.design.has_nuisance or self.design.term.coding is not None
        for done in range(_ROUNDS if freedom.any() and squares.any() else 0):
            if done and weights_move_residuals:
                squares, freedom = self._squared_residuals(weight)
            total = weight[groups.codes] @ squares
            of_informative = ratio(squares @ ratio(freedom.sum() * is_informative, total), freedom)
            factor = (of_informative + np.count_nonzero(total * ~is_informative)) / np.count_nonzero(total)
            weight = group_weights(factor, freedom, groups.codes[None], self.design.n_groups)[0]
        return factor, freedom

    def _squared_residuals(self, group_weight: Floats) -> tuple[Floats, Floats]:
        model = LinearModel(self.design, self.precision * group_weight[self.design.groups.codes])
        squares = np.square(model.residuals(self.values)) * self.precision[:, None]
        squares *= squares.sum(axis=0) > ROUNDING * np.einsum("ij,ij->j", self.values, self.values)
        return squares, (1 - model.leverage).round(9)


def group_weights(factor: Floats, freedom: Floats, labellings: Ints, n_groups: int) -> Floats:
    """Return labellings x groups: the inverse of the mean factor of a group's units."""
    cell = (labellings + n_groups * np.arange(len(labellings))[:, None]).ravel()
    totals, df = (
        np.bincount(cell, np.tile(x, len(labellings)), n_groups * len(labellings)).reshape(-1, n_groups)
        for x in (factor * freedom, freedom)
    )
    mean = ratio(totals, df)
    largest = np.where(mean.any(axis=1), mean.max(axis=1), 1.0)[:, None]
    # A group with no residuals of its own is taken to be as noisy as the noisiest.
    return 1 / np.where(df > 0, np.maximum(mean, _LEAST_FACTOR * largest), largest)


@dataclass(frozen=True)
class GeneModels:
    """Arrays have the genes on their last axis. A gene that does not vary has no variance, and no test."""

    values: GeneValues
    probe: Probe | None
    model: LinearModel
    group_weight: Floats
    coefficients: Floats  # of the term of interest, which for a factor are the groups' means about their average
    level: Floats  # what those are about: the gene's weighted mean
    variance: Floats  # of the residuals
    prior: Prior | None
    is_tested: Mask
    within_groups: Floats  # each group's sum of squares

    @property
    def df(self) -> float:
        """The degrees of freedom of a moderated statistic."""
        return np.nan if self.prior is None else self.prior.total_df(self.model.residual_df)

    def explained_squares(self, genes: Columns = ALL) -> Floats:
        """Return each gene's sum of squares for the term of interest, after the nuisance terms."""
        coefficients = self.coefficients[:, genes]
        return np.asarray(np.einsum("gj,gj->j", coefficients, self.model.information @ coefficients))

    def variance_of_effects(self, genes: Ints) -> Floats:
        """Return what the term of interest adds to the variance of some genes, beyond what noise does to any gene."""
        by_chance = self.model.rank + 2 * np.log(len(self.variance))  # about the largest of so many chi-squares
        excess = self.explained_squares(genes) - by_chance * self.moderated_variance[genes]
        return np.asarray(excess.clip(min=0) / (self.model.rank + self.model.residual_df))

    @property
    def group_sd(self) -> Floats:
        """Groups x genes: the standard deviation among a group's units, before any adjustment."""
        sizes = self.values.design.groups.sizes[:, None]
        return np.asarray(np.sqrt(self.within_groups.clip(min=0) / np.where(sizes > 1, sizes - 1, np.nan)))

    @cached_property
    def moderated_variance(self) -> Floats:
        moderated = np.full(len(self.variance), np.nan)
        if self.prior is not None:
            moderated[self.is_tested] = self.prior.posterior(self.variance[self.is_tested], self.model.residual_df)
        return moderated


def fit_genes(values: GeneValues, probe: Probe | None) -> GeneModels:
    """Fit every gene. Without a probe to learn them from, the groups weigh the same."""
    design, table, group_weight = values.design, values.table, np.ones(values.design.n_groups)
    if probe is not None:
        factor, freedom = probe.unit_factors
        group_weight = group_weights(factor, freedom, design.groups.codes[None, probe.rows], design.n_groups)[0]
    weight = group_weight[design.groups.codes] * (1.0 if values.precision is None else values.precision)
    n_sums = design.n_groups * (design.n_blocks + numeric_columns(design).shape[1])
    if values.precision is not None or (design.has_nuisance and 2 * n_sums > table.n_samples and not table.sparse):
        moments = Moments(SampleParts(table, design, ["squares"], table.pivot))
    else:
        moments = Moments(PooledParts(table, design, ["squares"], table.pivot, design.groups.codes))
    fit = LinearFit(moments.weighted(weight), keep_blocks=False)
    coefficients = fit.group_means - fit.mean if fit.is_one_way else fit.solution.interest
    variance, is_tested, prior = fit.residual_squares / (fit.residual_df or np.nan), fit.total_squares > 0, None
    if (variance > 0).any():
        prior = fit_prior(variance[is_tested], fit.residual_df, (moments.origin + moments.mean)[is_tested])
    if prior is not None and values.precision is not None:
        # All genes come from the same few subjects, and so cannot stand in for any number of further ones.
        prior = prior._replace(df=min(prior.df, table.n_samples))
    within = moments.group_squares - np.square(moments.total) / moments.count[:, None]
    level = moments.origin + fit.mean
    return GeneModels(values, probe, fit.model, group_weight, coefficients, level, variance, prior, is_tested, within)
