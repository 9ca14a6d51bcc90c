"""Each group against a reference, or against the mean of the others: every gene's effect and moderated t."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.grouping import indicator
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense
from pcabga.data.scheduling import on_threads
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.design.linear_model import LinearModel
from pcabga.inference.gene_models import fit_genes
from pcabga.inference.moderation import moderated

_CONFIDENCE = 0.95
_ROUNDS = 8


class Contrasts(NamedTuple):
    """Groups x genes, and NaN where there is nothing to estimate or to test."""

    mean: Floats
    effect: Floats
    margin: Floats  # half the width of the effect's interval
    t: Floats
    p: Floats
    q: Floats
    df: Floats  # of each group's t
    weight: Floats  # of each group
    noise: Floats  # of each group: what sampling is expected to add to the sum of its squared effects


class Cells(NamedTuple):
    """The single cells behind a table's rows.

    A gene varies only among the cells that express it, which no factor shared by all genes can describe. One count
    would make a marker of a small group; and the few cells of a rare type, all zero, would agree across donors too
    well. So no standard error is less than sampling the cells gives, by the groups' own variances or their pooled one.
    """

    sizes: Ints  # how many make up each row
    squares: Floats | None  # groups x genes, about each group's mean; None if each row is one cell


def contrasts(
    table: Table, design: Design, ids: "pd.Index[Any]", reference: int | None, cells: Cells | None = None
) -> Contrasts:
    """On rows that are independent of each other, given the design."""
    weights, fits = fit_genes(table, design, ids, n_rounds=0 if cells and cells.squares is None else _ROUNDS)
    compared = estimable(weights.model, reference)
    effect = against(fits.means, reference)
    effect[~compared] = np.nan
    margin, t, p, q = np.full((4, *effect.shape), np.nan)
    if weights.df == 0 or not fits.squares.any():
        unknown = np.full(design.n_groups, np.nan)
        return Contrasts(fits.means, effect, margin, t, p, q, unknown, weights.weight, unknown)

    variance = weights.weight @ fits.squares / weights.df
    posterior = moderated(variance[fits.varies], weights.df, fits.average[fits.varies])
    deviation = np.full(table.n_genes, np.nan)
    deviation[fits.varies] = np.sqrt(posterior.variance)
    unscaled = np.where(compared, np.linalg.norm(against(weights.model.group_root, reference), axis=1), np.nan)
    df, least = np.where(compared, posterior.df, np.nan), np.zeros(design.n_groups)
    if cells:
        squares = fits.squares if cells.squares is None else cells.squares
        least, own_df = _sampling_of_cells(squares, cells.sizes, design.groups, reference)
        df = np.minimum(df, own_df)

    def test(group: int) -> None:
        error = np.maximum(unscaled[group] * deviation, least[group])
        margin[group], t[group] = stdtrit(df[group], (1 + _CONFIDENCE) / 2) * error, effect[group] / error
        p[group] = 2 * stdtr(df[group], -np.abs(t[group]))
        q[group] = benjamini_hochberg(p[group])

    list(on_threads(test, np.flatnonzero(compared).tolist()))
    return Contrasts(fits.means, effect, margin, t, p, q, df, weights.weight, unscaled**2 * variance.sum())


def _sampling_of_cells(squares: Floats, sizes: Ints, groups: Factor, reference: int | None) -> tuple[Floats, Floats]:
    """Each contrast's standard errors, as in Welch's test or Student's, and Satterthwaite's degrees of freedom."""

    def summed(values: Floats, power: int) -> Floats:
        """Over groups, each times a power of its coefficient in the contrast."""
        others = (values.sum(axis=0) - values) / (len(values) - 1) ** power if reference is None else values[reference]
        return np.asarray(values + others)

    df = np.maximum(np.bincount(groups.codes, sizes) - 1.0, 1)
    of_mean = np.bincount(groups.codes, 1 / sizes) / np.square(groups.sizes)  # its variance, if a cell's is one
    own = summed(squares * (of_mean / df)[:, None], 2)
    pooled = np.outer(summed(of_mean, 2), squares.sum(axis=0) / df.sum())
    return np.sqrt(np.maximum(own, pooled, out=own), out=own), summed(of_mean, 2) ** 2 / summed(of_mean**2 / df, 4)


def against(values: Floats, reference: int | None) -> Floats:
    """Each group's row, less the reference's or else the plain mean of the other groups' rows."""
    if reference is None:
        return np.asarray((values - values.mean(axis=0)) * len(values) / (len(values) - 1))
    return np.asarray(values - values[reference])


def estimable(model: LinearModel, reference: int | None) -> Mask:
    """Which groups have a contrast that the nuisance terms leave whole. The reference has none of its own."""
    design = model.design
    others = np.arange(design.n_groups) != reference
    if model.group_rank == design.n_groups - 1:
        return np.asarray(others)
    # Fit a study in which one group stands above the rest by one, for each group: a whole contrast finds that.
    found = model.effects(model.totals(dense(indicator(design.groups.codes, design.n_groups)).T)).groups
    missed = against(found - np.eye(design.n_groups), reference)
    return np.asarray(others & (np.abs(missed).max(axis=1) < 1e-6))
