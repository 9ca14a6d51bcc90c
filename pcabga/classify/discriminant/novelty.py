"""How unlike its group a new sample is, as a conformal p-value: its rank among held-out training samples."""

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


@dataclass(frozen=True)
class Novelty:
    factors: FactorModel
    conformal: Conformal

    @classmethod
    def learn(cls, fit: Discriminants, folds: list[InnerFold]) -> Self:
        distances, groups = [np.empty(0)], [np.empty(0, np.intp)]
        for fold in folds:
            residuals = fold.values - fold.fit.deviation[fold.truth]
            distances.append(FactorModel.of(fold.fit).inner(residuals, residuals))
            groups.append(fold.truth)
        return cls(FactorModel.of(fit), Conformal.of(np.concatenate(distances), np.concatenate(groups), len(fit.sizes)))

    def of(self, residuals: Floats, groups: Ints) -> Floats:
        """Return the novelty of scaled rows less their groups' means."""
        return self.conformal.scores(self.factors.inner(residuals, residuals), groups)

    def shared_shifts(self, residuals: Floats, groups: Ints) -> Floats:
        """Return groups x genes: as much of each group's mean residual as the other groups of a batch have too.

        A new type shifts only the group that it is taken for. A shift that is longer than an ordinary residual is
        allowed for less and less, or another tissue would pass for another batch.
        """
        factors, n_groups = self.factors, len(self.factors.deviation)
        totals, sizes = sum_by(residuals, groups, n_groups), np.bincount(groups, minlength=n_groups)
        others = ratio(totals.sum(axis=0) - totals, len(groups) - sizes[:, None])
        shared = ratio(factors.inner(totals, others), sizes * factors.inner(others, others)).clip(0, 1)
        most = (2 * np.sqrt(ratio(factors.squared_residual, np.vecdot(others, others))) - 1).clip(min=0)
        return np.asarray(np.minimum(shared, most)[:, None] * others)

    def variables(self) -> list[Variables]:
        factors = self.factors
        directions = FactorDirections(
            novelty_basis=factors.basis, novelty_variance=factors.variance, novelty_residual=factors.squared_residual
        )
        return [directions, self.conformal.variables()]

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        deviation, stored = ListedGenes.of(model).listed_deviation, FactorDirections.of(model)
        factors = FactorModel(deviation, stored.novelty_basis, stored.novelty_variance, stored.novelty_residual)
        return cls(factors, Conformal.stored_in(model))
