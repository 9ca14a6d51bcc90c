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
    low: Floats
    high: Floats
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
    variance = weights.weight @ fits.squares / (weights.df or np.nan)
    deviation, df = np.full(table.n_genes, np.nan), np.full(design.n_groups, np.nan)
    if (variance > 0).any():
        posterior = moderated(variance[fits.varies], weights.df, fits.average[fits.varies])
        deviation[fits.varies], df[compared] = np.sqrt(posterior.variance), posterior.df
    unscaled = np.linalg.norm(against(weights.model.group_root, reference), axis=1)
    unscaled[np.isnan(df)] = np.nan
    error = np.outer(unscaled, deviation)
    if cells:
        squares = fits.squares if cells.squares is None else cells.squares
        error, df = _with_sampling(error, df, squares, cells.sizes, design.groups, reference)

    margin = stdtrit(df, (1 + _CONFIDENCE) / 2)[:, None] * error
    interval = effect - margin, np.add(effect, margin, out=margin)
    t = np.divide(effect, error, out=error)
    return Contrasts(fits.means, effect, *interval, t, *_tests(t, df), df, weights.weight, unscaled**2 * variance.sum())


def _tests(t: Floats, df: Floats) -> tuple[Floats, Floats]:
    """The p- and q-values. They take longer than the fit, so the contrasts share the cores."""
    p, q = np.empty((2, *t.shape))

    def test(group: int) -> None:
        p[group] = 2 * stdtr(df[group], -np.abs(t[group]))
        q[group] = benjamini_hochberg(p[group])

    list(on_threads(test, range(len(t))))
    return p, q


def _with_sampling(
    error: Floats, df: Floats, squares: Floats, sizes: Ints, groups: Factor, reference: int | None
) -> tuple[Floats, Floats]:
    """Errors no less than Welch's and Student's among the cells, on no more than Satterthwaite's degrees of freedom."""

    def summed(values: Floats, power: int) -> Floats:
        """Over groups, each times a power of its coefficient in the contrast."""
        others = (values.sum(axis=0) - values) / (len(values) - 1) ** power if reference is None else values[reference]
        return np.asarray(values + others)

    own_df = np.maximum(np.bincount(groups.codes, sizes) - 1.0, 1)
    of_mean = np.bincount(groups.codes, 1 / sizes) / np.square(groups.sizes)  # its variance, if a cell's is one
    of_contrast = summed(of_mean, 2)
    welch = summed(squares * (of_mean / own_df)[:, None], 2)
    least = np.sqrt(np.maximum(welch, np.outer(of_contrast, squares.sum(axis=0) / own_df.sum())))
    return np.maximum(error, least), np.minimum(df, of_contrast**2 / summed(of_mean**2 / own_df, 4))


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
