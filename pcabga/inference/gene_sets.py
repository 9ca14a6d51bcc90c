"""The competitive gene-set test of Wu and Smyth (2012, Nucleic Acids Res 40:e133), as limma's ``cameraPR``.

It is a two-sample t test of the genes' statistics, those in a set against all others. Genes of one pathway rise
and fall together, so the variance of their mean is inflated for a small correlation among them. That ranks sets
well, but real ones are often far more correlated, and then stand out under any labels. So verdicts rest on a strict
q-value, for which a set must also stand out from its own variation between units.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.special only once it is used
from scipy.sparse import csr_array

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.genes import GeneSetMatch
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.inference.gene_models import Residuals
from pcabga.inference.moderation import moderated
from pcabga.results.markers import one_gene_a_symbol

CORRELATION = 0.01


class SetTests(NamedTuple):
    size: Ints  # of each set: its symbols that were tested
    t: Floats  # contrasts x sets
    p: Floats
    q: Floats
    strict_q: Floats


def set_tests(statistic: Floats, level: Floats, sets: GeneSetMatch, residuals: Residuals) -> SetTests:
    """From the contrasts x genes ``statistic``. The probes of one symbol count once, by the one of highest level."""
    chosen = one_gene_a_symbol(sets.codes, np.where(np.isnan(statistic).all(axis=0), np.nan, level))
    place = np.full(len(sets.symbols), -1)
    place[sets.codes[chosen]] = np.arange(len(chosen))
    members = [place[symbols][place[symbols] >= 0] for symbols in sets.members.values()]
    t = _competitive_t(statistic[:, chosen], members)
    p = 2 * scipy.special.stdtr(len(chosen) - 2, -np.abs(t))
    t[np.isnan(p)] = np.nan

    strict_p = np.maximum(p, _p_among_units(statistic, chosen, members, residuals))
    size = np.array([len(genes) for genes in members])
    return SetTests(size, t, p, benjamini_hochberg(p), benjamini_hochberg(strict_p))


def _p_among_units(statistic: Floats, chosen: Ints, members: Sequence[Ints], residuals: Residuals) -> Floats:
    """Each set's mean t less that of all genes, against how much the same difference varies in the residuals.

    Those variances hold the sets' own correlations. They are moderated across sets, as genes' are across genes.
    """
    size = np.array([len(genes) for genes in members])
    rows = [*members, np.arange(len(chosen))]
    lengths = np.append(size, len(chosen))
    layout = np.repeat(ratio(1.0, lengths), lengths), chosen[np.concatenate(rows)], np.append(0, lengths.cumsum())
    means = csr_array(layout, shape=(len(rows), statistic.shape[1]))
    of_t, left = means @ statistic.T, residuals.of_sums(means)
    squares = np.square(left[:, :-1] - left[:, -1:]).sum(axis=0)

    p, df = np.full((len(statistic), len(size)), np.nan), residuals.weights.df
    if (tested := (size > 0) & (size < len(chosen)) & (squares > 0)).any():
        usual = CORRELATION + (1 - CORRELATION) / size[tested]
        inflation = moderated(squares[tested] / df / usual, df, np.zeros(len(usual)))
        t = (of_t[:-1] - of_t[-1])[tested].T / np.sqrt(usual * inflation.variance)
        p[:, tested] = 2 * scipy.special.stdtr(inflation.df, -np.abs(t))
    return p


def _competitive_t(statistic: Floats, members: Sequence[Ints]) -> Floats:
    """A set of no gene, or of every gene, has none."""
    n_genes, inside = statistic.shape[1], np.array([len(genes) for genes in members])
    outside = n_genes - inside
    with np.errstate(divide="ignore", invalid="ignore"):
        centred = statistic - statistic.sum(axis=1, keepdims=True) / n_genes
        total = np.column_stack([centred[:, genes].sum(axis=1) for genes in members])
        difference = total / inside + total / outside
        pooled = (np.square(centred).sum(axis=1, keepdims=True) - total * difference) / (n_genes - 2)
        return np.asarray(difference / np.sqrt(pooled * ((1 + (inside - 1) * CORRELATION) / inside + 1 / outside)))
