"""Samples that a fit never saw, with their place in its design: held-out ones and new ones alike."""

from dataclasses import dataclass

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.table import Table, totals_by
from pcabga.data.types import Floats, Ints
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import Columns, Parts


@dataclass(frozen=True)
class UnseenSamples:
    table: Table
    rows: Ints  # ascending
    block: Ints  # a place among the fit's batches, or -1; matched sets are numbered among themselves
    covariates: Floats
    in_matched_sets: bool
    parts: Parts | None = None  # of their study, whose sums spare a pass

    @classmethod
    def held_out(cls, parts: Parts, rows: Ints, in_matched_sets: bool) -> UnseenSamples:
        block = parts.design.blocks.codes[rows]
        block = np.unique(block, return_inverse=True)[1] if in_matched_sets else block
        return cls(parts.table, rows, block, parts.design.covariates[rows], in_matched_sets, parts)

    def set_totals(self, genes: Columns) -> tuple[Floats, Floats]:
        """Return each matched set's totals of some genes, and the origin of all genes that they are about."""
        if self.parts is None:
            return totals_by(self.table, self.block)[:, genes], self.table.baseline
        sets, weight = (
            np.unique(self.parts.design.blocks.codes[self.rows]),
            np.bincount(self.rows, minlength=self.table.n_samples),
        )
        return self.parts.block_totals(weight.astype(np.float64), sets, genes), self.parts.origin

    def adjusted(self, values: Floats, effects: NuisanceEffects, training_mean: Floats) -> Floats:
        """Remove nuisance effects from the samples' values. A matched set is moved to the training mean."""
        if self.in_matched_sets:
            sizes = np.bincount(self.block)[:, None]
            set_means = sum_by(values, self.block, len(sizes)) / sizes - training_mean
            effects = effects.of_new_sets(set_means, self.block, self.covariates)
        return effects.removed(values, self.block, self.covariates)
