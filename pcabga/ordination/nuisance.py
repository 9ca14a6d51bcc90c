"""The effects of blocks and covariates on each gene, and what is taken from a sample that the fit did not see."""

from dataclasses import dataclass

import numpy as np

from pcabga.data.matrices import gene_slices, ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.linear_model import Effects, LinearModel, Totals, column_totals
from pcabga.ordination.parts import Parts
from pcabga.ordination.sums import Sums
from pcabga.ordination.weighting import Weighting

_STRIP_VALUES = 2**17


def gene_effects(sums: Sums, weighting: Weighting, model: LinearModel, excess: Floats, blocks: bool = False) -> Effects:
    """The linear model of every gene's deviations. Block effects are as large as a table, and are kept on request."""
    design, columns = sums.design, np.arange(len(sums.parts.origin))[weighting.genes]
    origin = sums.parts.origin[columns]
    amounts = column_totals(design, np.column_stack([sums.included, excess * sums.included]))
    found = []
    for strip in gene_slices(design.n_blocks + design.n_groups, len(columns), _STRIP_VALUES):
        totals = sums.column_totals(strip if isinstance(weighting.genes, slice) else columns[strip])
        deviations = (
            weighting.deviations(total, count, excesses, origin, strip)
            for total, (count, excesses) in zip(totals, (amount.T for amount in amounts), strict=True)
        )
        effects = model.effects(Totals(*deviations))
        found.append(effects if blocks else effects._replace(blocks=effects.blocks[:0].copy()))
    return Effects(*(np.concatenate(strips, axis=-1) for strips in zip(*found, strict=True)))


@dataclass(frozen=True)
class Adjustment:
    """For some rows: each loses ``amounts @ effects`` of its deviation."""

    effects: Floats  # blocks and then covariates x genes
    members: Floats  # rows x blocks
    covariates: Floats  # rows x covariates
    within_sets: bool

    def amounts(self, mass: Floats) -> Floats:
        covariates = self.covariates
        if self.within_sets:  # a set's own mean has taken its mean covariates along
            weighted = self.members.T * mass
            covariates = covariates - self.members @ ratio(weighted @ covariates, weighted.sum(axis=1, keepdims=True))
        return np.asarray(np.hstack([self.members, covariates]) * (mass > 0)[:, None])


@dataclass(frozen=True)
class NuisanceEffects:
    """On deviations, over the genes of a fit. Matched sets have none: each new set is centred on its own mean."""

    covariates: Floats
    covariate_mean: Floats
    batches: Floats
    matched_sets: bool

    def of_batches(self, batch: Ints, covariates: Floats) -> Adjustment:
        """For rows in these batches. One that the fit does not know, -1, is left as it is."""
        known = np.unique(batch[(batch >= 0) & (batch < len(self.batches))])
        effects = np.vstack([self.batches[known], self.covariates])
        return Adjustment(effects, (batch[:, None] == known).astype(float), covariates - self.covariate_mean, False)

    def of_sets(
        self, block: Ints, totals: Floats, origin: Floats, covariates: Floats, weighting: Weighting
    ) -> Adjustment:
        """For rows that make up whole matched sets, from each set's totals about an origin."""
        sets, count = np.unique(block, return_counts=True)
        deviation, mass = weighting.pooled(totals, count.astype(float), origin)
        effects = np.vstack([deviation * ratio(1.0, mass)[:, None], self.covariates])
        return Adjustment(effects, (block[:, None] == sets).astype(float), covariates, True)

    def of_held_out(self, parts: Parts, held_out: Mask, weighting: Weighting) -> Adjustment:
        block, covariates = parts.design.blocks.codes[held_out], parts.design.covariates[held_out]
        if not self.matched_sets:
            return self.of_batches(block, covariates)
        totals = parts.block_totals(held_out, np.unique(block), weighting.genes)
        return self.of_sets(block, totals, parts.origin, covariates, weighting)
