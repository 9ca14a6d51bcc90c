"""What blocks and covariates add to some columns: to genes, or to scores that are linear in them."""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.types import Floats, Ints


@dataclass(frozen=True)
class Nuisance:
    blocks: Floats  # blocks x columns
    covariates: Floats  # covariates x columns
    covariate_mean: Floats
    mean: Floats  # of the training samples

    def on(self, columns: Ints | slice) -> Nuisance:
        return Nuisance(self.blocks[:, columns], self.covariates[:, columns], self.covariate_mean, self.mean[columns])

    def times(self, weights: Floats) -> Nuisance:
        return Nuisance(self.blocks @ weights, self.covariates @ weights, self.covariate_mean, self.mean @ weights)

    def plus(self, other: Nuisance) -> Nuisance:
        return replace(self, blocks=self.blocks + other.blocks, covariates=self.covariates + other.covariates)

    def of_new_sets(self, totals: Floats, block: Ints, covariates: Floats) -> Nuisance:
        """For matched sets that the fit never saw, with these totals: each is moved to the training mean."""
        totals = totals - sum_by(covariates - self.covariate_mean, block, len(totals)) @ self.covariates
        return replace(self, blocks=totals / np.bincount(block)[:, None] - self.mean)

    def removed(self, values: Floats, block: Ints, covariates: Floats) -> Floats:
        """A batch that is unknown, -1, is left as it is."""
        if len(self.covariates):
            values = values - (covariates - self.covariate_mean) @ self.covariates
        return values - self.blocks[block] * (block >= 0)[:, None] if len(self.blocks) else values

    def removed_from_held_out(self, values: Floats, block: Ints, covariates: Floats, whole_sets: bool) -> Floats:
        if not whole_sets:
            return self.removed(values, block, covariates)
        sets, block = np.unique(block, return_inverse=True)
        return self.of_new_sets(sum_by(values, block, len(sets)), block, covariates).removed(values, block, covariates)
