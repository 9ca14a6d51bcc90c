"""A competitive test of gene sets: do a set's genes move more than all other genes?

It is a two-sample t test of the genes' statistics (Wu and Smyth 2012, Nucleic Acids Res 40:e133). Genes of one pathway
rise and fall together, often far more than the correlation of 0.01 that limma's ``cameraPR`` assumes, and then stand
out under any labels. So a set's standard error is never less than its own variation between units gives.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # which loads scipy.special only once it is used
from scipy.sparse import csr_array

from pcabga.data.genes import GeneSetMatch
from pcabga.data.matrices import dense, ratio
from pcabga.data.types import Floats, Ints
from pcabga.inference.gene_models import GeneModels
from pcabga.inference.moderation import fit_prior
from pcabga.results.markers import one_gene_a_symbol
from pcabga.results.schema.markers import GeneSetMembers

CORRELATION = 0.01


class SetTests(NamedTuple):
    size: Ints  # of each set: its symbols that were tested
    t: Floats  # contrasts x sets
    p: Floats


def set_tests(statistic: Floats, level: Floats, sets: GeneSetMatch, models: GeneModels) -> SetTests:
    """Test on contrasts x genes of t. The probes of one symbol count once, by the one of highest level."""
    chosen = one_gene_a_symbol(sets.codes, np.where(np.isnan(statistic).all(axis=0), np.nan, level))
    place = np.full(len(sets.symbols), -1)
    place[sets.codes[chosen]] = np.arange(len(chosen))
    members = [place[symbols][place[symbols] >= 0] for symbols in sets.members.values()]
    among_genes = _competitive_t(statistic[:, chosen], members)
    among_units, df = _t_among_units(statistic, chosen, members, models)
    p = 2 * np.maximum(
        scipy.special.stdtr(len(chosen) - 2, -np.abs(among_genes)), scipy.special.stdtr(df, -np.abs(among_units))
    )
    t = np.where(np.isnan(p), np.nan, np.sign(among_genes) * np.minimum(np.abs(among_genes), np.abs(among_units)))
    return SetTests(np.array([len(genes) for genes in members]), t, p)


def set_members(sets: GeneSetMatch, ids: pd.Index[Any]) -> GeneSetMembers:
    """Name each set's genes, with every probe of a symbol, in an order that owes nothing to the table's."""
    probes: dict[int, list[str]] = {}
    for symbol, gene in zip(sets.codes.tolist(), ids.astype(str), strict=True):
        probes.setdefault(symbol, []).append(gene)
    genes = ([gene for symbol in symbols.tolist() for gene in probes[symbol]] for symbols in sets.members.values())
    return GeneSetMembers(gene_set_genes=np.array(["\t".join(sorted(own)) for own in genes], dtype=object))


def _t_among_units(
    statistic: Floats, chosen: Ints, members: Sequence[Ints], models: GeneModels
) -> tuple[Floats, float]:
    """Set each set's mean t, less that of all genes, against how much that difference varies in the residuals.

    Those variances hold the sets' own correlations. They are moderated across sets, as genes' are across genes.
    """
    size = np.array([len(genes) for genes in members])
    rows = [*members, np.arange(len(chosen))]
    lengths = np.append(size, len(chosen))
    layout = np.repeat(ratio(1.0, lengths), lengths), chosen[np.concatenate(rows)], np.append(0, lengths.cumsum())
    means = csr_array(layout, shape=(len(rows), statistic.shape[1]))
    of_t, model = means @ statistic.T, models.model
    standardised = (means * ratio(1.0, np.sqrt(np.nan_to_num(models.moderated_variance)))).T
    left = model.residuals(
        np.vstack(list(models.values.table.map(lambda chunk, _: dense(chunk @ standardised), "Gene sets")))
    )
    squares, t = model.weight @ np.square(left[:, :-1] - left[:, -1:]), np.full((len(statistic), len(size)), np.nan)
    if not (tested := (size > 0) & (size < len(chosen)) & (squares > 0)).any():
        return t, np.nan
    usual, df = CORRELATION + (1 - CORRELATION) / size[tested], model.residual_df
    inflation = squares[tested] / df / usual
    prior = fit_prior(inflation, df, np.zeros(len(usual)))
    # Residuals were divided by their own spread and effects were not, so a t varies more than other sets' residuals.
    prior = prior._replace(variance=prior.variance * (1 + 2 / max(models.df - 2, 1)))
    t[:, tested] = (of_t[:-1] - of_t[-1])[tested].T / np.sqrt(usual * prior.posterior(inflation, df))
    return t, prior.total_df(df)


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
