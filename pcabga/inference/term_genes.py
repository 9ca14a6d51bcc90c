"""Which genes follow a term: a moderated F that allows for unequal spread.

A unit's variance is the gene's own times a factor that all genes share. A gene's effects are weighed by the covariance
that those factors give them, and its residuals have Satterthwaite's degrees of freedom. With equal factors, this is
the F of limma's ``eBayes(trend=TRUE)``.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Mask
from pcabga.inference.moderation import moderated
from pcabga.inference.term_fit import TermFit

_ROUNDING = 1e-20  # the share of a sum of squares that subtracting the fit can leave of it


class _GeneSums(NamedTuple):
    effects: Floats  # genes x the terms' degrees of freedom
    squares: Floats  # of each gene's residuals
    varies: Mask
    unit_shares: Floats  # each unit's share of a gene's squares, added over the genes


def gene_tests(fits: Sequence[TermFit], as_shares: bool) -> Floats:
    """Terms x (F and p) x genes, for terms that have the same residuals. What cannot be tested is NaN.

    Unless ``as_shares``, a method on profiles does not divide a sample's values by their total.
    """
    weighting, freedom = fits[0].table.weighting, fits[0].freedom
    found = np.full((len(fits), 2, len(weighting.mean)), np.nan)
    effects, squares, varies, unit_shares = _gene_sums(fits, as_shares)
    if not (freedom.any() and squares.any()):
        return found
    factor = _variance_factors(unit_shares, freedom, int(np.count_nonzero(squares)))
    df = freedom.sum() ** 2 / (freedom @ np.square(factor))
    scale = 1 / weighting.metric[varies]  # variances are moderated on the scale of the values
    variance = moderated(scale * squares[varies] / freedom.sum(), df, weighting.mean[varies])

    ends = np.cumsum([fit.basis.shape[1] for fit in fits])
    for fit, own, (f, p) in zip(fits, np.split(effects[varies], ends[:-1], axis=1), found, strict=True):
        if fit.can_be_tested:
            precision = np.linalg.inv(fit.basis.T @ (factor[:, None] * fit.basis))
            f[varies] = scale * np.vecdot(own @ precision, own) / len(precision) / variance.variance
            p[varies] = fdtrc(len(precision), variance.df, f[varies])
    return found


def _gene_sums(fits: Sequence[TermFit], as_shares: bool) -> _GeneSums:
    fit, bases = fits[0], np.hstack([fit.basis for fit in fits])
    parts, unit_shares = [], np.zeros(len(bases))
    undivided = replace(fit.table.weighting, profile=None, mean_mass=np.ones(()))
    for strip in (fit.table if as_shares else replace(fit.table, weighting=undivided)).strips():
        values = np.multiply(strip.T, np.sqrt(fit.gram.weight), order="C")
        effects, left, noise = values @ bases, fit.residuals(values), _ROUNDING * np.vecdot(values, values)
        squares = np.vecdot(left, left)
        squares *= squares > noise
        unit_shares += ratio(1.0, squares) @ np.square(left, out=left)
        parts.append((effects, squares, squares + np.vecdot(effects, effects) > noise))
    effects, squares, varies = map(np.concatenate, zip(*parts, strict=True))
    return _GeneSums(effects, squares, varies, unit_shares)


def _variance_factors(unit_shares: Floats, freedom: Floats, n_genes: int) -> Floats:
    """They average one, and are drawn together as far as so few genes leave them in doubt."""
    known = freedom > 0
    own = moderated(unit_shares[known] / freedom[known], n_genes, np.zeros(known.sum())).variance
    factor = np.full(len(freedom), own.max())  # a unit that is fitted exactly is taken to be as noisy as any
    factor[known] = own
    return np.asarray(factor / np.average(factor, weights=freedom))
