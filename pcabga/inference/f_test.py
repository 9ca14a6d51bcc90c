"""The test of a term: its robust F against that of shuffled labels.

It is the labels that are shuffled, and they are freed of the other terms anew each time. Shuffling residuals would
carry the imprint of those terms along, which with thousands of genes is larger than the noise.

Where units differ in spread they are not exchangeable, and the true labels' F can be biased, or vary more than a
shuffled one. Both are measured on the residuals, where no effect of the labels is left, and taken off the true F.
"""

from typing import NamedTuple

import numpy as np

from pcabga.data.matrices import product, ratio, strips_of
from pcabga.data.types import Floats, Ints
from pcabga.design.shuffles import Shuffles
from pcabga.inference.permutation import Labellings, checked_random
from pcabga.inference.term_fit import TermFit

_ROUNDS = 8
_DEALS = 8


class FTest(NamedTuple):
    statistic: float
    null: Floats
    labellings: Labellings
    between: Floats  # the sum of squares that each labelling explains, the true one first

    @classmethod
    def of(cls, fit: TermFit, n_permutations: int, random: np.random.Generator) -> FTest:
        gram, labellings = fit.gram, Labellings.of(fit.gram.design, n_permutations, random)

        def statistics(labels: Ints) -> Floats:
            squares = gram.sums_of_squares(labels)
            return np.array([squares.f, squares.between])

        f, between = labellings.evaluate(statistics, gram.labellings_per_batch)
        return cls(corrected(float(f[0]), fit, random), f[1:], labellings, between)

    @classmethod
    def if_possible(cls, fit: TermFit, n_permutations: int, seed: int) -> FTest | None:
        """Return None where no shuffles are asked for, or nothing is left of the term or to judge it by."""
        random = checked_random(n_permutations, seed) if n_permutations else None
        return cls.of(fit, n_permutations, random) if random and fit.can_be_tested else None

    @property
    def p_value(self) -> float:
        return self.labellings.p_value(self.statistic, self.null)


def corrected(f: float, fit: TermFit, random: np.random.Generator) -> float:
    """Lower F for the bias of its denominator and for its overdispersion, on the scale of its cube root."""
    variance = _unmixed_variance(fit)
    f /= max(float(ratio(fit.hat @ variance, fit.hat @ fit.variance)), 1.0)
    overdispersion = max(_overdispersion_by_spreads(fit, random), _overdispersion_by_directions(fit, variance))
    return f if overdispersion <= 1 else min(f, float(1 + (np.cbrt(f) - 1) / overdispersion) ** 3)


def _unmixed_variance(fit: TermFit) -> Floats:
    """Estimate each unit's variance, given that a wide unit passes spread on to the others' residuals.

    The equations of their expected squares are solved by Jacobi's method.
    """
    step, variance = ratio(1.0, fit.freedom), fit.variance
    for _ in range(_ROUNDS):
        variance = variance + fit.variance - step * fit.expected_residual_squares(variance)
    return variance


def _overdispersion_by_spreads(fit: TermFit, random: np.random.Generator) -> float:
    """Return how many times more F varies with the true labels than with shuffled ones.

    Where one of several contrasts falls on the widely spread units, it swamps the others, and F has in effect fewer
    degrees of freedom. A shuffle deals those units out among all the contrasts.
    """
    if fit.basis.shape[1] == 1:
        return 1.0
    units = np.arange(len(fit.basis))
    orders = np.vstack([units, Shuffles.of(fit.gram.design).shuffled(units, _DEALS, random)])
    covariances = (fit.basis.T @ (variance[:, None] * fit.basis) for variance in fit.variance[orders])
    relative_sd = [ratio(np.linalg.norm(covariance), np.trace(covariance)) for covariance in covariances]
    return float(ratio(relative_sd[0], np.mean(relative_sd[1:])))


def _overdispersion_by_directions(fit: TermFit, variance: Floats) -> float:
    """Return the same where a small group varies along a few directions of its own, so that its mean is less sure.

    The numerator of F has the variance 2 sum H_ij^2 trace(S_i S_j), over distinct units with covariances S. Each trace
    is estimated by the square of two residuals' inner product (Chen and Qin 2010, Ann Stat 38:808).
    """
    n_units, per_freedom, sums = len(fit.basis), ratio(1.0, fit.freedom), np.zeros(3)
    for units in strips_of(n_units, n_units):
        products = fit.residual_products(units) - fit.residuals(variance[:, None] * fit.residual_maker(units))
        traces = np.square(products) * np.outer(per_freedom, per_freedom[units])
        weights = np.square(product(fit.basis, fit.basis[units].T))
        for pairs in (traces, weights):
            np.fill_diagonal(pairs[units], 0)
        sums += [np.vdot(weights, traces), weights.sum(), traces.sum()]
    of_numerator = ratio(sums[0] * n_units * (n_units - 1), sums[1] * sums[2])
    of_denominator = ratio(fit.hat @ fit.variance, fit.hat.sum() * fit.variance.mean())
    return float(ratio(np.sqrt(of_numerator), of_denominator))
