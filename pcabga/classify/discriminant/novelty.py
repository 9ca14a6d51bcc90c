"""How unlike its group a new sample is, against held-out training samples.

The squared distance is that of process control: Hotelling's T² along the factor model's directions, in which a kindred
type shows, plus the squared residual beyond them, in which another tissue does. Held-out samples have as much of each.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from pcabga.classify.conformal import Conformal
from pcabga.classify.discriminant.factor_model import FactorModel
from pcabga.classify.discriminant.inner_folds import InnerFold
from pcabga.classify.discriminant.shrunken import Discriminants
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.results.schema.calls import FactorDirections, ListedGenes
from pcabga.results.variables import Variables

_NO_RESIDUAL = 1e-3  # of a few genes, the directions leave only rounding


@dataclass(frozen=True)
class Novelty:
    factors: FactorModel
    hotelling_weight: float
    conformal: Conformal

    @classmethod
    def learn(cls, fit: Discriminants, folds: list[InnerFold]) -> Self:
        parts, groups = np.empty((0, 2)), np.empty(0, np.intp)
        for fold in folds:
            residuals = fold.values - fold.fit.deviation[fold.truth]
            parts = np.vstack([parts, FactorModel.of(fold.fit).products(residuals, residuals)])
            groups = np.append(groups, fold.truth)
        along, beyond = parts.sum(axis=0)
        weight = float(ratio(max(beyond, _NO_RESIDUAL * along), along))
        return cls(FactorModel.of(fit), weight, Conformal.of(parts @ np.array([weight, 1.0]), groups, len(fit.sizes)))

    def of(self, residuals: Floats, groups: Ints) -> Floats:
        """Return the novelty of scaled rows less their groups' means."""
        return self.conformal.scores(self._inner(residuals, residuals), groups)

    def shared_shifts(self, residuals: Floats, groups: Ints) -> Floats:
        """Return groups x genes: as much of each group's mean residual as the other groups of a batch have too.

        A new type shifts only the group that it is taken for. A shift that is longer than an ordinary residual is
        allowed for less and less, or another tissue would pass for another batch.
        """
        n_groups = len(self.factors.deviation)
        totals, sizes = sum_by(residuals, groups, n_groups), np.bincount(groups, minlength=n_groups)
        others = ratio(totals.sum(axis=0) - totals, len(groups) - sizes[:, None])
        shared = ratio(self._inner(totals, others), sizes * self._inner(others, others)).clip(0, 1)
        most = (2 * np.sqrt(ratio(self.factors.squared_residual, np.vecdot(others, others))) - 1).clip(min=0)
        return np.asarray(np.minimum(shared, most)[:, None] * others)

    def _inner(self, left: Floats, right: Floats) -> Floats:
        return np.asarray(self.factors.products(left, right) @ np.array([self.hotelling_weight, 1.0]))

    def variables(self) -> list[Variables]:
        factors = self.factors
        directions = FactorDirections(
            novelty_basis=factors.basis,
            novelty_variance=factors.variance,
            novelty_residual=factors.squared_residual,
            novelty_weight=self.hotelling_weight,
        )
        return [directions, self.conformal.variables()]

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        deviation, stored = ListedGenes.of(model).listed_deviation, FactorDirections.of(model)
        factors = FactorModel(deviation, stored.novelty_basis, stored.novelty_variance, stored.novelty_residual)
        return cls(factors, stored.novelty_weight, Conformal.stored_in(model))
