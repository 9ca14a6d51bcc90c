"""Where units differ in spread, the true labels' F can have advantages over shuffled ones, even with equal means.

Each is measured on the residuals, where no effect of the labels is left, and taken off the true labels' F.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcabga.data.matrices import ratio
from pcabga.data.types import Floats
from pcabga.design.shuffles import Shuffles
from pcabga.inference.robust_f import Gram, indicators

_ROUNDING = 1e-10  # what subtraction can leave of a degree of freedom
_ROUNDS = 8
_DEALS = 8
_BEYOND_CHANCE = 1.5  # a few residuals tell their directions poorly


@dataclass(frozen=True)
class TrueFit:
    """The fit of the labels as they are. Whatever else the model explains is a nuisance of ``gram``."""

    gram: Gram
    basis: Floats  # units x degrees of freedom: what the labels add, orthonormal

    @staticmethod
    def of_groups(gram: Gram) -> TrueFit:
        columns = indicators(gram.design.groups.codes[None], gram.design.n_groups)
        return TrueFit(gram, gram.nuisance.basis_for(gram.nuisance.root * columns)[0].T)

    @cached_property
    def freedom(self) -> Floats:
        """One less each unit's leverage."""
        freedom = 1 - self.gram.nuisance.leverage[0] - self.hat
        return np.where((freedom > _ROUNDING) & (self.gram.weight > 0), freedom, 0.0)

    def residuals(self, vectors: Floats) -> Floats:
        """Of vectors x units, which are scaled by the root of the weights."""
        left = self.gram.nuisance.removed(vectors[None])[0]
        left -= (left @ self.basis) @ self.basis.T
        return np.asarray(left)

    def understatement(self) -> float:
        """How many times too small the denominator of F is, if it is."""
        return max(float(ratio(self.hat @ self._unmixed_variance, self.hat @ self.variance)), 1.0)

    def overdispersion_by_spreads(self, random: np.random.Generator) -> float:
        """How many times more F varies with the true labels than with shuffled ones, if it does.

        Where one of several contrasts falls on the widely spread units, it swamps the others, and F has in effect fewer
        degrees of freedom. A shuffle deals those units out among all the contrasts.
        """
        units = np.arange(len(self.basis))
        orders = np.vstack([units, Shuffles.of(self.gram.design).shuffled(units, _DEALS, random)])
        covariances = np.array([self.basis.T @ (own[:, None] * self.basis) for own in self.variance[orders]])
        relative_sd = ratio(np.linalg.norm(covariances, axis=(1, 2)), np.linalg.trace(covariances))
        return max(float(ratio(relative_sd[0], relative_sd[1:].mean())), 1.0)

    def overdispersion_by_directions(self) -> float:
        """The same, where a small group varies along a few directions of its own: its mean is then far less sure.

        The numerator of F has the variance 2 sum H_ij^2 trace(S_i S_j), over distinct units with covariances S. Each
        trace is estimated by the square of two residuals' inner product (Chen and Qin 2010, Ann Stat 38:808).
        """
        of_own_variances = self.residuals(self._maker * self._unmixed_variance)
        traces = ratio(np.square(self._products - of_own_variances), np.outer(self.freedom, self.freedom))
        weights = np.square(self.basis @ self.basis.T)
        for pairs in (traces, weights):
            np.fill_diagonal(pairs, 0)
        n_units = len(traces)
        of_numerator = ratio(np.vdot(weights, traces) * n_units * (n_units - 1), weights.sum() * traces.sum())
        of_denominator = ratio(self.hat @ self.variance, self.hat.sum() * self.variance.mean())
        times = float(ratio(np.sqrt(of_numerator), of_denominator))
        return times if times > _BEYOND_CHANCE else 1.0

    @cached_property
    def hat(self) -> Floats:
        return np.asarray(np.vecdot(self.basis, self.basis))

    @cached_property
    def _maker(self) -> Floats:
        """M, the matrix that makes residuals."""
        return self.residuals(np.eye(len(self.basis)))

    @cached_property
    def _products(self) -> Floats:
        return self.residuals(self.residuals(self.gram.products).T)

    @cached_property
    def variance(self) -> Floats:
        """Each unit's, as F estimates it."""
        return ratio(np.maximum(self._products.diagonal(), 0), self.freedom)

    @cached_property
    def _unmixed_variance(self) -> Floats:
        """A wide unit passes spread on to the others' residuals, whose expected squares are (M * M) @ variances."""
        mixing, step, variance = np.square(self._maker), ratio(1.0, self.freedom), self.variance
        for _ in range(_ROUNDS):  # Jacobi's method
            variance = variance + self.variance - step * (mixing @ variance)
        return variance


def tempered(statistic: float, overdispersion: float) -> float:
    """An F that lies so many times less far above one, on the scale on which it is nearly normal: its cube root."""
    if overdispersion == 1:
        return statistic
    return min(statistic, float(1 + (np.cbrt(statistic) - 1) / overdispersion) ** 3)
