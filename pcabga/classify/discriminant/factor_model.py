"""A factor model of the scaled genes: a few directions in which the groups differ or mainly vary, and noise."""

from dataclasses import dataclass

import numpy as np

from pcabga.classify.discriminant.shrunken import Discriminants
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Mask
from pcabga.ordination.decomposition import decompose

# These bound the work alone.
_MOST_BETWEEN, _MOST_WITHIN = 30, 8
_ROWS_FOR_DIRECTIONS, _ROWS_FOR_VARIANCES = 200, 500


@dataclass(frozen=True)
class FactorModel:
    deviation: Floats  # groups x genes
    basis: Floats  # genes x directions, orthonormal
    variance: Floats  # within groups, along each direction
    squared_residual: float  # of the average training sample

    @classmethod
    def of(cls, fit: Discriminants) -> FactorModel:
        residuals, n_groups = fit.residuals(_ROWS_FOR_VARIANCES), len(fit.sizes)
        groups = fit.moments.design.groups.codes[fit.rows[: len(residuals)]]
        freedom = round(np.sum(1 - 1 / fit.sizes[groups]))
        between = _main_directions(fit.deviation[:_ROWS_FOR_DIRECTIONS], min(n_groups - 1, _MOST_BETWEEN))
        within = _main_directions(residuals[:_ROWS_FOR_DIRECTIONS], min(freedom // 4, _MOST_WITHIN))
        basis = _main_directions(np.hstack([between, within]).T, between.shape[1] + within.shape[1])

        along, squared = residuals @ basis, float(np.vdot(residuals, residuals)) / max(freedom, 1) or 1.0
        squares, rotation = decompose(along.T @ along, basis.shape[1], smallest=0)
        basis = basis @ rotation
        # The average gene counts as one more row, so that a few samples leave no direction without variance.
        variance = (squares + squared / len(basis)) / (freedom + 1)
        return cls(fit.deviation, basis * signs_by_first(basis), variance, squared)

    def products(self, left: Floats, right: Floats) -> Floats:
        """Return rows x two inner products: Hotelling's along the directions, and the plain one beyond them.

        For the residual of a training sample with itself, each is about one.
        """
        along = left @ self.basis
        along *= along if right is left else right @ self.basis
        noise = max(self.squared_residual - self.variance.sum(), self._gene_variance)
        beyond = np.vecdot(left, right) - along.sum(axis=1)
        return np.column_stack([along @ (1 / (len(self.variance) * self.variance)), beyond / noise])

    def imputation(self, absent: Mask) -> Floats:
        """Present genes x directions: with ``basis[absent].T``, the regression of the absent genes on the others."""
        along = self.deviation @ self.basis
        factors, basis = along.T @ along / len(along) + np.diag(self.variance), self.basis[~absent]
        system = factors @ basis.T @ basis + self._gene_variance * np.eye(len(factors))
        return np.asarray(basis @ np.linalg.solve(system, factors).T)

    def sharpness(self, weights: Floats) -> float:
        """Of genes x groups: how far apart the scores put the groups, over the scores' variance within them."""
        along = self.basis.T @ weights
        beyond = np.vdot(weights, weights) - np.vdot(along, along)
        variance = self.variance @ np.square(along).sum(axis=1) + self._gene_variance * beyond
        return float(ratio(np.vdot(weights, self.deviation.T), variance))

    @property
    def _gene_variance(self) -> float:
        return self.squared_residual / len(self.basis)


def _main_directions(rows: Floats, count: int) -> Floats:
    """Genes x at most that many orthonormal directions."""
    if not count:
        return rows[:0].T
    squares, vectors = decompose(rows @ rows.T, count)
    return np.asarray(rows.T @ vectors[:, squares > 0] / np.sqrt(squares[squares > 0]))
