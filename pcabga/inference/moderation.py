"""Gene variances that borrow strength from all genes (Smyth 2004, Stat Appl Genet Mol Biol 3:3).

True variances follow a scaled inverse chi-squared prior, whose scale is a smooth function of the gene's mean
(Law et al. 2014, Genome Biol 15:R29). The log of a sample variance is then that trend plus the log of an F
variable, whose mean and variance are digamma and trigamma functions of its degrees of freedom.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.special only once it is used

from pcabga.data.types import Floats

_LEAST_SHARE_OF_MEDIAN = 1e-5  # a variance of zero has no log
_GENES_FOR_EACH_KNOT = (0, 3, 6, 30)  # as in limma, so that small panels agree with it too


class Prior(NamedTuple):
    variance: Floats  # of each gene
    df: float

    def posterior(self, variance: Floats, df: float) -> Floats:
        share = df / (self.df + df)
        return np.asarray(share * variance + (1 - share) * self.variance)

    def total_df(self, df: float) -> float:
        """Return the degrees of freedom of a moderated statistic, which cannot exceed those of all genes pooled."""
        return min(df + self.df, df * len(self.variance))


def fit_prior(variance: Floats, df: float, mean: Floats) -> Prior:
    """Estimate the prior from residual variances on ``df`` degrees of freedom. Not all of them may be zero."""
    floor = _LEAST_SHARE_OF_MEDIAN * (np.median(variance) or variance.max())
    logs = np.log(np.maximum(variance, floor)) - _mean_log_chi_square(df)
    basis = _natural_spline(mean)
    coefficients, _, rank, _ = np.linalg.lstsq(basis, logs)
    if rank == len(logs):
        return Prior(variance, 0.0)
    trend = basis @ coefficients
    excess = np.square(logs - trend).sum() / (len(logs) - rank) - scipy.special.polygamma(1, df / 2)
    if excess <= 0:  # genes differ no more than sampling would make them
        return Prior(np.exp(trend), np.inf)
    prior_df = 2 * _inverse_trigamma(excess)
    return Prior(np.exp(trend + _mean_log_chi_square(prior_df)), prior_df)


def _mean_log_chi_square(df: float) -> float:
    """The expected log of a chi-squared variable over its degrees of freedom."""
    return float(scipy.special.digamma(df / 2) - np.log(df / 2))


def _inverse_trigamma(value: float) -> float:
    """By Newton's method on 1 / trigamma, which is convex and nearly straight, so that steps only shrink."""
    x, step = 0.5 + 1 / value, np.inf
    while step > 1e-10 * x:
        trigamma = scipy.special.polygamma(1, x)
        step = trigamma * (trigamma / value - 1) / scipy.special.polygamma(2, x)
        x -= step
    return float(x)


def _natural_spline(x: Floats) -> Floats:
    """A basis of the cubic splines that are straight beyond their knots, which lie at evenly spaced quantiles."""
    n_knots = int(np.searchsorted(_GENES_FOR_EACH_KNOT, len(x), side="right"))
    knots = np.unique(np.quantile(x, np.linspace(0, 1, n_knots)))
    if len(knots) == 1:
        return np.ones((len(x), 1))
    # Powers that vanish above a knot stay distinct when means have a long upper tail, as unlogged ones do.
    below = np.maximum(knots[1:, None] - x, 0)
    cubics = below * below * below / (knots[1:, None] - knots[0])
    basis = np.vstack([np.ones(len(x)), below[-1], cubics[1:] - cubics[0]])
    scaled: Floats = (basis / basis.max(axis=1, keepdims=True)).T
    return scaled
