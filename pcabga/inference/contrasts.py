"""Each group against a reference, or against the mean of the others: every gene's effect and moderated t."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.grouping import indicator
from pcabga.data.matrices import dense
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask
from pcabga.design.design import Design
from pcabga.design.linear_model import LinearModel
from pcabga.inference.gene_models import fit_genes
from pcabga.inference.moderation import moderated

_CONFIDENCE = 0.95


class Contrasts(NamedTuple):
    """Groups x genes, and NaN where there is nothing to estimate or to test."""

    mean: Floats
    effect: Floats
    margin: Floats  # half the width of the effect's interval
    t: Floats
    p: Floats
    q: Floats
    df: float  # of the moderated t; zero if nothing could be tested
    weight: Floats  # of each group
    noise: Floats  # of each group: what sampling is expected to add to the sum of its squared effects


def contrasts(table: Table, design: Design, ids: "pd.Index[Any]", reference: int | None) -> Contrasts:
    """On rows that are independent of each other, given the design."""
    weighting, fits = fit_genes(table, design, ids)
    compared = estimable(weighting.model, reference)
    effect = against(fits.means, reference)
    effect[~compared] = np.nan
    margin, t, p, q = np.full((4, *effect.shape), np.nan)
    if weighting.df == 0 or not fits.squares.any():
        return Contrasts(fits.means, effect, margin, t, p, q, 0.0, weighting.weight, np.full(len(effect), np.nan))

    variance = weighting.weight @ fits.squares / weighting.df
    posterior = moderated(variance[fits.varies], weighting.df, fits.average[fits.varies])
    deviation = np.full(table.n_genes, np.nan)
    deviation[fits.varies] = np.sqrt(posterior.variance)
    unscaled = np.where(compared, np.linalg.norm(against(weighting.model.group_root, reference), axis=1), np.nan)
    quantile = stdtrit(posterior.df, (1 + _CONFIDENCE) / 2)
    for group in np.flatnonzero(compared):
        error = unscaled[group] * deviation
        margin[group], t[group] = quantile * error, effect[group] / error
        p[group] = 2 * stdtr(posterior.df, -np.abs(t[group]))
        q[group] = benjamini_hochberg(p[group])
    return Contrasts(fits.means, effect, margin, t, p, q, posterior.df, weighting.weight, unscaled**2 * variance.sum())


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
