"""Each group against a reference, or against the mean of the others: every gene's effect and moderated t."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # which loads scipy.special only once it is used

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.grouping import indicator
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.inference.gene_models import GroupWeights, Residuals, fit_genes, has_group_specific_variances
from pcabga.inference.moderation import moderated
from pcabga.inference.student import two_sided_p
from pcabga.model.linear_model import LinearModel
from pcabga.results.wording import SIGNIFICANCE

_CONFIDENCE = 0.95
_ROUNDS = 8
_BEYOND_CHANCE = 1e-4  # gaps come together in a shallow run, which the binomial law does not allow for


class Contrasts(NamedTuple):
    """Groups x genes, and NaN where there is nothing to estimate or to test."""

    mean: Floats
    effect: Floats
    low: Floats
    high: Floats
    t: Floats
    p: Floats
    q: Floats
    strict_q: Floats  # of each gene
    df: Floats  # of each group's t
    weight: Floats  # of each group
    uses_welch_floor: bool  # whether each gene's variance in each group had to be taken by itself
    noise: Floats  # of each group: what sampling is expected to add to the sum of its squared effects
    residuals: Residuals


class CellSampling(NamedTuple):
    """The single cells behind a table's rows.

    A gene varies only among the cells that express it, which no factor shared by all genes can describe. One count
    would make a marker of a small group; and the few cells of a rare type, all zero, would agree across donors too
    well. So no standard error is less than sampling the cells gives, by the groups' own variances or their pooled one.
    """

    sizes: Ints  # how many make up each row
    squares: Floats | None  # groups x genes, about each group's mean; None if each row is one cell


class GeneFacts(NamedTuple):
    """What preprocessing knows of the table's columns."""

    ids: pd.Index[Any]
    n_filled: Ints  # of each gene's values
    are_mostly_zero: bool


def contrasts(
    table: Table, design: Design, genes: GeneFacts, reference: int | None, cells: CellSampling | None
) -> Contrasts:
    """Test each contrast by a moderated t, on rows that are independent given the design.

    Where the genes share no pattern of variances among the groups, no standard error is less than Welch's.
    """
    uses_welch_floor = not cells and genes.are_mostly_zero
    weigh_alike = uses_welch_floor or (cells and cells.squares is None)
    weights, fits = fit_genes(table, design, genes.ids, n_rounds=0 if weigh_alike else _ROUNDS)
    if not (cells or uses_welch_floor) and has_group_specific_variances(weights, fits):
        uses_welch_floor = True
        weights, fits = fit_genes(table, design, genes.ids, n_rounds=0)
    compared = estimable(weights.model, reference)
    effect = against(fits.means, reference)
    effect[~compared] = np.nan
    variance = weights.weight @ fits.squares / (weights.df or np.nan)
    deviation, df = np.full(table.n_genes, np.nan), np.full(design.n_groups, np.nan)
    if (variance > 0).any():
        posterior = moderated(variance[fits.varies], weights.df, fits.average[fits.varies])
        deviation[fits.varies], df[compared] = np.sqrt(posterior.variance), posterior.df
    unscaled = np.linalg.norm(against(weights.model.root, reference), axis=1)
    unscaled[np.isnan(df)] = np.nan
    error = np.outer(unscaled, deviation)
    if uses_welch_floor:
        error = np.maximum(error, _welch_error(fits.squares, weights, reference))
    if cells:
        squares = fits.squares if cells.squares is None else cells.squares
        error, df = _with_sampling(error, df, squares, cells.sizes, design.groups, reference)

    margin = scipy.special.stdtrit(df, (1 + _CONFIDENCE) / 2)[:, None] * error
    interval = effect - margin, np.add(effect, margin, out=margin)
    t = np.divide(effect, error, out=error)
    p = np.array([two_sided_p(*of_group) for of_group in zip(t, df, strict=True)])
    q = benjamini_hochberg(p)
    may_have_dropped_out = (genes.n_filled > 0) & (not _gaps_follow_groups(genes.n_filled, fits.squares, design))
    strict_q = _strict_q(effect, t, q, df, fits.squares, weights, reference, may_have_dropped_out)
    noise = unscaled**2 * variance.sum()
    residuals = Residuals(table, weights, deviation)
    return Contrasts(
        fits.means, effect, *interval, t, p, q, strict_q, df, weights.weight, uses_welch_floor, noise, residuals
    )


def _strict_q(
    effect: Floats,
    t: Floats,
    q: Floats,
    df: Floats,
    squares: Floats,
    weights: GroupWeights,
    reference: int | None,
    may_have_dropped_out: Mask,
) -> Floats:
    """For each gene, a q-value that can stand against an overall test that found nothing.

    It allows for the number of contrasts, and takes no error to be less than the groups' own variances give. In
    skewed values, one extreme sample in a small group is otherwise enough for a tiny p. So is a protein that
    drops out of a few samples by chance, as its fills agree perfectly.
    """
    strict, genes = np.ones(t.shape[1]), np.flatnonzero((q < SIGNIFICANCE).any(axis=0))
    with np.errstate(divide="ignore", invalid="ignore"):
        welch = np.abs(effect[:, genes]) / _welch_error(squares[:, genes], weights, reference)
    tested = np.flatnonzero(~np.isnan(df))[: 1 if len(df) == 2 else None]  # two groups have one contrast
    for group in tested:
        among = q[group, genes] < SIGNIFICANCE
        size = np.fmin(welch[group, among], np.abs(t[group, genes[among]]))
        size = np.where(may_have_dropped_out[genes[among]], np.sqrt(of_score_test(size**2, 1, weights.df)), size)
        p = 2 * scipy.special.stdtr(df[group], -size)
        n_tests = len(tested) * np.count_nonzero(~np.isnan(t[group]))
        strict[genes[among]] = np.minimum(strict[genes[among]], benjamini_hochberg(p) * n_tests / max(len(p), 1))
    return strict


def of_score_test(f: Floats, n_effects: int, df: float) -> Floats:
    """An F whose effects count toward its error too. That bounds what a few filled values can show."""
    return f * (df + n_effects) / (df + n_effects * f)


def _gaps_follow_groups(n_filled: Ints, squares: Floats, design: Design) -> bool:
    """Whether more genes are missing from just one group, or from all others, than chance would place so.

    A pull-down's partners are like that. A group whose values are all fills has no squares.
    """
    if not n_filled.any():
        return False
    n_units, total, p_values = len(design.samples), squares.sum(axis=0), []
    for size, own in zip(design.groups.sizes.tolist(), squares, strict=True):
        for n_gaps, left in ((size, own), (n_units - size, total - own)):
            candidates = (n_filled == n_gaps) & (total > 0)
            n_found = np.count_nonzero(left[candidates] == 0) * (n_gaps > 1)
            p_values.append(scipy.special.bdtrc(n_found - 1, candidates.sum(), 1 / math.comb(n_units, size)))
    return bool(min(p_values) * len(p_values) < _BEYOND_CHANCE)


def _welch_error(squares: Floats, weights: GroupWeights, reference: int | None) -> Floats:
    """Of each contrast, by the groups' own variances."""
    of_means = squares * ratio(1.0, weights.group_df * weights.model.design.groups.sizes)[:, None]
    return np.sqrt(_summed(of_means, 2, reference))


def _with_sampling(
    error: Floats, df: Floats, squares: Floats, sizes: Ints, groups: Factor, reference: int | None
) -> tuple[Floats, Floats]:
    """Errors no less than Welch's and Student's among the cells, on no more than Satterthwaite's degrees of freedom."""
    own_df = np.maximum(np.bincount(groups.codes, sizes) - 1.0, 1)
    of_mean = np.bincount(groups.codes, 1 / sizes) / np.square(groups.sizes)  # its variance, if a cell's is one
    of_contrast = _summed(of_mean, 2, reference)
    welch = _summed(squares * (of_mean / own_df)[:, None], 2, reference)
    least = np.sqrt(np.maximum(welch, np.outer(of_contrast, squares.sum(axis=0) / own_df.sum())))
    return np.maximum(error, least), np.minimum(df, of_contrast**2 / _summed(of_mean**2 / own_df, 4, reference))


def _summed(values: Floats, power: int, reference: int | None) -> Floats:
    """For each contrast: the groups' rows, each times an even power of its coefficient, added up."""
    others = (values.sum(axis=0) - values) / (len(values) - 1) ** power if reference is None else values[reference]
    return np.asarray(values + others)


def against(values: Floats, reference: int | None) -> Floats:
    """Each group's row, less the reference's or else the plain mean of the other groups' rows."""
    if reference is None:
        return np.asarray((values - values.mean(axis=0)) * len(values) / (len(values) - 1))
    return np.asarray(values - values[reference])


def estimable(model: LinearModel, reference: int | None) -> Mask:
    """Which groups have a contrast that the nuisance terms leave whole. The reference has none of its own."""
    design = model.design
    others = np.arange(design.n_groups) != reference
    if model.rank == design.n_groups - 1:
        return np.asarray(others)
    # Fit a study in which one group stands above the rest by one, for each group: a whole contrast finds that.
    found = model.fit(dense(indicator(design.groups.codes, design.n_groups)).T).interest
    missed = against(found - np.eye(design.n_groups), reference)
    return np.asarray(others & (np.abs(missed).max(axis=1) < 1e-6))
