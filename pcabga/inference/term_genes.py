"""Which genes follow a term: a moderated F that allows for unequal spread.

A unit's variance is the gene's own times a factor that all genes share. A gene's effects are weighed by the covariance
that those factors give them, and its residuals have Satterthwaite's degrees of freedom. With equal factors, this is
the F of limma's ``eBayes(trend=TRUE)``.

In skewed values, one extreme sample can give that F a tiny p. Whether any gene at all follows the term is therefore
judged more strictly: no gene's F is taken to be above the one that its own units' variances give.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Mask
from pcabga.inference.contrasts import of_score_test
from pcabga.inference.moderation import moderated
from pcabga.inference.term_fit import TermFit
from pcabga.ordination.weighted import WeightedTable

_ROUNDING = 1e-20  # the share of a sum of squares that subtracting the fit can leave of it
_LEADING_GENES = 200


class GeneTests(NamedTuple):
    """Of one term. What cannot be tested is NaN."""

    f: Floats
    p: Floats
    any_gene_p: float = np.nan


class _GeneSums(NamedTuple):
    effects: Floats  # genes x the terms' degrees of freedom
    by_chance: Floats  # genes x terms: what the squared effects should add up to, by that gene's residuals alone
    squares: Floats  # of each gene's residuals
    varies: Mask
    unit_shares: Floats  # each unit's squared residual over the gene's evened sum of them, added over the genes


def gene_tests(fits: Sequence[TermFit], table: WeightedTable, as_shares: bool, has_fills: Mask) -> list[GeneTests]:
    """For terms that have the same residuals.

    Unless ``as_shares``, a method on profiles does not divide a sample's values by their total.
    """
    weighting, freedom = table.weighting, fits[0].freedom
    untested = GeneTests(*np.full((2, len(weighting.mean)), np.nan))
    effects, by_chance, squares, varies, unit_shares = _gene_sums(fits, table, as_shares)
    if not (freedom.any() and squares.any()):
        return [untested] * len(fits)
    factor = _variance_factors(unit_shares, freedom, int(np.count_nonzero(squares)))
    df = float(freedom.sum() ** 2 / (freedom @ np.square(factor)))
    scale = 1 / weighting.metric[varies]  # variances are moderated on the scale of the values
    variance = moderated(scale * squares[varies] / freedom.sum(), df, weighting.mean[varies])

    def tested(fit: TermFit, own: Floats, by_chance: Floats) -> GeneTests:
        precision, n_effects = np.linalg.inv(fit.basis.T @ (factor[:, None] * fit.basis)), own.shape[1]
        f, p = untested.f.copy(), untested.p.copy()
        f[varies] = scale * np.vecdot(own @ precision, own) / n_effects / variance.variance
        p[varies] = fdtrc(n_effects, variance.df, f[varies])
        with np.errstate(divide="ignore", invalid="ignore"):
            strict_f = np.fmin(f[varies], np.vecdot(own, own) / by_chance)
        strict_f = np.where(has_fills[varies], of_score_test(strict_f, n_effects, freedom.sum()), strict_f)
        return GeneTests(f, p, _any_gene_p(strict_f, n_effects, variance.df))

    by_term = np.split(effects[varies], np.cumsum([fit.basis.shape[1] for fit in fits])[:-1], axis=1)
    terms = zip(fits, by_term, by_chance[varies].T, strict=True)
    return [tested(fit, *of_term) if fit.can_be_tested else untested for fit, *of_term in terms]


def _any_gene_p(f: Floats, n_effects: int, df: float) -> float:
    """Simes' test, which is the smallest q-value, on the leading genes."""
    p = fdtrc(n_effects, df, np.sort(f)[::-1][:_LEADING_GENES])
    return min(float(benjamini_hochberg(p).min()) * len(f) / len(p), 1.0)


def _gene_sums(fits: Sequence[TermFit], table: WeightedTable, as_shares: bool) -> _GeneSums:
    fit, bases = fits[0], np.hstack([fit.basis for fit in fits])
    parts, unit_shares = [], np.zeros(len(bases))
    undivided = replace(table.weighting, profile=None, mean_mass=np.ones(()))
    evening, influence = _evening_weights(fit), ratio([each.hat for each in fits], fit.freedom).T
    for strip in (table if as_shares else replace(table, weighting=undivided)).strips():
        values = np.multiply(strip.T, np.sqrt(fit.gram.weight), order="C")
        effects, left, noise = values @ bases, fit.residuals(values.T).T, _ROUNDING * np.vecdot(values, values)
        squares = np.square(left, out=left).sum(axis=1)
        squares *= squares > noise
        unit_shares += ratio(squares > 0, left @ evening) @ left
        parts.append((effects, left @ influence, squares, squares + np.vecdot(effects, effects) > noise))
    effects, by_chance, squares, varies = map(np.concatenate, zip(*parts, strict=True))
    return _GeneSums(effects, by_chance, squares, varies, unit_shares)


def _evening_weights(fit: TermFit) -> Floats:
    """Against a plain sum of squares, of which they make up much, widely spread units would look narrower."""
    usual = np.median(fit.variance[fit.freedom > 0]) if fit.freedom.any() else 0.0
    return ratio(usual, np.maximum(fit.variance, usual)) if usual else np.ones(len(fit.variance))


def _variance_factors(unit_shares: Floats, freedom: Floats, n_genes: int) -> Floats:
    """They average one, and are drawn together as far as so few genes leave them in doubt."""
    known = freedom > 0
    own = moderated(unit_shares[known] / freedom[known], n_genes, np.zeros(known.sum())).variance
    factor = np.full(len(freedom), own.max())  # a unit that is fitted exactly is taken to be as noisy as any
    factor[known] = own
    return np.asarray(factor / np.average(factor, weights=freedom))
