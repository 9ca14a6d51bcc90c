"""Does a term of a linear model matter, to the table as a whole and to each gene?

Each term is judged on its own independent units, after its rivals, and against the residuals of the whole model. The
statistic is that of `pcabga.inference.robust_f`. It is the term's labels that are shuffled, and they are freed of the
other terms anew each time. Shuffling residuals would carry the imprint of those terms along, which with thousands of
genes is larger than the noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.terms import ModelTerm, TermColumns, rivals
from pcabga.design.units import Units
from pcabga.inference.labellings import Labellings, checked_random
from pcabga.inference.moderation import moderated
from pcabga.inference.robust_f import Gram
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries

_MOST_UNITS = 2_000
_ROUNDS = 8
_ROUNDING = 1e-10  # the share of a sum of squares, or of a degree of freedom, that subtraction can leave of it


def term_test_entries(
    study: Study,
    weighted: WeightedTable,
    terms: Sequence[ModelTerm],
    models: Sequence[Sequence[ModelTerm]],
    n_permutations: int,
    seed: int,
) -> Entries:
    """``models`` holds, for each term, all the terms that it is fitted with."""
    fitter, tests, by_gene, n_units = TermFitter(weighted, study.design, seed), [], [], []
    for fit in map(fitter.fit, terms, models):
        tests.append(shuffle_test(fit, n_permutations, seed))
        by_gene.append(gene_tests(fit))
        n_units.append(len(fit.basis))
    statistic, p_value, smallest = np.transpose(tests)
    f, p, q = (study.on_all_genes(x.T, np.nan, weighted.weighting.genes) for x in np.swapaxes(by_gene, 0, 1))
    return {
        "statistic": ("term", statistic, "F statistic that allows for unequal spread"),
        "p_value": ("term", p_value, "permutation p-value of the term"),
        "smallest_p_value": ("term", smallest, "smallest p-value that the design can reach"),
        "n_units": ("term", n_units, "independent units that the term was tested on"),
        "term_f": ("gene term", f, "moderated F of the gene"),
        "term_p": ("gene term", p, "p-value of that F"),
        "term_q": ("gene term", q, "that p-value, adjusted over the genes"),
    }


class UnitRows(NamedTuple):
    """The rows of some units in the analysed table."""

    units: Ints
    table: WeightedTable
    products: Floats


@dataclass(frozen=True)
class TermFit:
    """A term on its units. Whatever else the whole model explains is a nuisance of ``gram``."""

    table: WeightedTable
    gram: Gram
    basis: Floats  # units x degrees of freedom: what the term adds, orthonormal

    @property
    def freedom(self) -> Floats:
        """One less each unit's leverage, under the whole model."""
        freedom = 1 - self.gram.nuisance.leverage[0] - np.vecdot(self.basis, self.basis)
        return np.where((freedom > _ROUNDING) & (self.gram.weight > 0), freedom, 0.0)

    @property
    def can_be_tested(self) -> bool:
        return bool(self.basis.size and self.freedom.any())


@dataclass
class TermFitter:
    """Fits the terms of one study. Those that have the same units share their inner products."""

    weighted: WeightedTable
    design: Design
    seed: int
    _last: tuple[Ints, UnitRows] | None = field(default=None, init=False)

    def fit(self, term: ModelTerm, model: Sequence[ModelTerm]) -> TermFit:
        others = rivals(term, model)
        adjust = dict(self.design.adjust) | {name: x for other in others for name, x in other.design.adjust.items()}
        units = Units.of(replace(self.design.with_role("groups", term.design.groups), adjust=adjust))
        kept, table, products = self._rows_of(units)
        first = np.unique(units.codes, return_index=True)[1]
        # An interaction with something that varies within the units has been averaged out of them.
        interactions = [t for t in model if t.contains(term) and _is_constant(t, first[units.codes])]
        margins = [t for t in others if term.contains(t)]
        design, own = units.design, [term, *margins, *interactions]
        if len(kept) < len(units.codes):
            design, own = design.subset(kept), [t.subset(first[kept]) for t in own]
        term, margins, interactions = own[0], own[1 : 1 + len(margins)], own[1 + len(margins) :]

        columns, per_root = TermColumns([term, *interactions], design, table.mass), ratio(1.0, np.sqrt(table.mass))
        basis = columns.values @ columns.basis([term])
        beyond = columns.values @ columns.basis(interactions, after=[term])
        extra = {f"{term.name}: interaction {number}": x * per_root for number, x in enumerate(beyond.T)}
        design = replace(design, adjust=dict(design.adjust) | extra)
        is_plain = basis.shape[1] == design.n_groups - 1
        coding = None if is_plain or not basis.size else _coding(term, margins, basis, table.mass)
        return TermFit(table, Gram(design, table.mass, products, coding), basis)

    def _rows_of(self, units: Units) -> UnitRows:
        if self._last and np.array_equal(self._last[0], units.codes):
            return self._last[1]
        kept, means = np.arange(len(units)), units.means(self.weighted.table)
        table = self.weighted if means is self.weighted.table else replace(self.weighted, table=means)
        if len(units) <= _MOST_UNITS:
            self._last = units.codes, UnitRows(kept, table, table.inner_products())
            return self._last[1]
        notice(f"A term with more than {_MOST_UNITS:,} independent units was tested on a random {_MOST_UNITS:,}.")
        kept = units.subsample(_MOST_UNITS, np.random.default_rng(self.seed))
        table = table.subset(kept)
        return UnitRows(kept, table, table.inner_products())


def _is_constant(term: ModelTerm, first_of_unit: Ints) -> bool:
    labels = term.design.groups.codes
    return bool((labels == labels[first_of_unit]).all())


def _coding(term: ModelTerm, margins: Sequence[ModelTerm], basis: Floats, weight: Floats) -> Floats:
    """Labels x degrees of freedom: the contrasts among the term's labels that are tested.

    They are free of its main effects, so that a shuffled interaction has no more degrees of freedom than the true one.
    """
    own = TermColumns([term, *margins], Design(term.design.samples), weight)
    span = own.values @ own.basis([term, *margins])
    labels, root = term.design.groups.codes, np.sqrt(weight)
    totals = np.zeros((term.design.n_groups, basis.shape[1]))
    np.add.at(totals, labels, root[:, None] * (span @ (span.T @ basis)))
    return ratio(totals, np.bincount(labels, weight)[:, None])


class TermTest(NamedTuple):
    statistic: float = np.nan
    p_value: float = np.nan
    smallest_p: float = np.nan


def shuffle_test(fit: TermFit, n_permutations: int, seed: int) -> TermTest:
    random = checked_random(n_permutations, seed) if n_permutations else None
    if random is None or not fit.can_be_tested:
        return TermTest()
    gram, labellings = fit.gram, Labellings.of(fit.gram.design, n_permutations, random)
    statistics = labellings.map(lambda labels: gram.partition(labels).f, gram.labellings_per_batch)
    statistic, statistics[0] = statistics[0], statistics[0] / _understatement(fit)
    return TermTest(statistic, labellings.p_value(statistics), _smallest_p(labellings, statistics))


def _smallest_p(labellings: Labellings, statistics: Floats) -> float:
    """Which labellings tie depends on the term. Where all were tried, those that tie with the best can be counted."""
    if not labellings.exact:
        return 1 / len(statistics)
    return labellings.p_value(np.append(statistics.max(), statistics[1:]))


def _understatement(fit: TermFit) -> float:
    """How many times too small the denominator of F is, if it is.

    Other terms mix the units' residuals, so that a unit with a wide spread passes some of it on to the rest. With M
    for the matrix that makes residuals, their expected squares are (M * M) @ variances. Jacobi's method undoes that.
    """
    gram, freedom = fit.gram, fit.freedom
    fitted = gram.partition(gram.design.groups.codes[None])
    mixing = np.square(gram.nuisance.removed(np.eye(len(freedom))[None])[0] - fit.basis @ fit.basis.T)
    hat, variance, step = fitted.hat[0], fitted.variance[0], ratio(1.0, freedom)
    stated = hat @ variance
    for _ in range(_ROUNDS):
        variance = variance + step * (fitted.residual[0] - mixing @ variance)
    return max(float(ratio(hat @ variance, stated)), 1.0)


class GeneTests(NamedTuple):
    f: Floats
    p: Floats
    q: Floats


def gene_tests(fit: TermFit) -> GeneTests:
    """Each gene's moderated F, for the genes of the table's weighting. Genes that do not vary have NaN.

    A unit's variance is the gene's times a factor that all genes share. The effects are weighed by the covariance
    that those factors give them, and the residuals have Satterthwaite's degrees of freedom. With equal factors this
    is limma's F.
    """
    weighting = fit.table.weighting
    f, p = np.full((2, len(weighting.mean)), np.nan)
    if not fit.can_be_tested:
        return GeneTests(f, p, p)
    effects, squares, varies, shares = _gene_sums(fit)
    if not squares.any():
        return GeneTests(f, p, p)
    freedom = fit.freedom
    factor = _variance_factors(shares, freedom, np.count_nonzero(squares))
    covariance = fit.basis.T @ (factor[:, None] * fit.basis)
    df = freedom.sum() ** 2 / (freedom @ np.square(factor))

    scale = ratio(1.0, weighting.metric[varies])  # variances are moderated on the scale of the values
    variance = moderated(scale * squares[varies] / freedom.sum(), df, weighting.mean[varies])
    explained = np.vecdot(effects @ np.linalg.inv(covariance), effects)[varies]
    f[varies] = scale * explained / len(covariance) / variance.variance
    p[varies] = fdtrc(len(covariance), variance.df, f[varies])
    return GeneTests(f, p, benjamini_hochberg(p))


def _gene_sums(fit: TermFit) -> tuple[Floats, Floats, Floats, Floats]:
    """Each gene's effects, its residual sum of squares, and whether it varies; and each unit's share of those sums."""
    nuisance, parts, shares = fit.gram.nuisance, [], np.zeros(len(fit.basis))
    for strip in fit.table.strips():
        values = strip.T * nuisance.root[0]
        left = nuisance.removed(values[None])[0]
        effects = left @ fit.basis
        left -= effects @ fit.basis.T
        squares, noise = np.square(left, out=left).sum(axis=1), _ROUNDING**2 * np.vecdot(values, values)
        squares *= squares > noise
        shares += ratio(1.0, squares) @ left
        parts.append((effects, squares, squares + np.vecdot(effects, effects) > noise))
    effects, squares, varies = map(np.concatenate, zip(*parts, strict=True))
    return effects, squares, varies, shares


def _variance_factors(shares: Floats, freedom: Floats, n_genes: int) -> Floats:
    """They average one, and are drawn together as far as so few genes leave them in doubt."""
    known = freedom > 0
    own = moderated(shares[known] / freedom[known], n_genes, np.zeros(known.sum())).variance
    factor = np.full(len(freedom), own.max())  # a unit that is fitted exactly is taken to be as noisy as any
    factor[known] = own
    return factor / np.average(factor, weights=freedom)
