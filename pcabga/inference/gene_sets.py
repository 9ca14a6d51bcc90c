"""The competitive gene-set test of Wu and Smyth (2012, Nucleic Acids Res 40:e133), as limma's ``cameraPR``.

It is a two-sample t test of the genes' statistics, those in a set against all others. Genes of one pathway rise
and fall together, so the variance of their mean is inflated for a small correlation among them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.genes import GeneSetMatch
from pcabga.data.types import Floats, Ints
from pcabga.results.markers import one_gene_a_symbol

CORRELATION = 0.01


class SetTests(NamedTuple):
    size: Ints  # of each set: its symbols that were tested
    t: Floats  # contrasts x sets
    p: Floats
    q: Floats


def set_tests(statistic: Floats, level: Floats, sets: GeneSetMatch) -> SetTests:
    """From the contrasts x genes ``statistic``. The probes of one symbol count once, by the one of highest level."""
    chosen = one_gene_a_symbol(sets.codes, np.where(np.isnan(statistic).all(axis=0), np.nan, level))
    place = np.full(len(sets.symbols), -1)
    place[sets.codes[chosen]] = np.arange(len(chosen))
    members = [place[symbols][place[symbols] >= 0] for symbols in sets.members.values()]
    t = _competitive_t(statistic[:, chosen], members)
    p = 2 * stdtr(len(chosen) - 2, -np.abs(t))
    t[np.isnan(p)] = np.nan
    return SetTests(np.array([len(genes) for genes in members]), t, p, benjamini_hochberg(p))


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
