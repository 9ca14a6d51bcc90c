"""``interpret_pca``: what each principal component means."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import xarray as xr

from pcabga.components.covariates import covariate_entries
from pcabga.components.decomposition import MOST_COMPONENTS, Components, centred, covariance, cut_off
from pcabga.components.enrichment import enrichment_entries
from pcabga.components.inference import rank_sum_p
from pcabga.components.points import Points, PointsOptions, take_points
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.ids import label_order
from pcabga.data.labels import sample_annotations
from pcabga.data.matrices import ratio
from pcabga.data.notices import keeps_notices
from pcabga.data.order import leading, signs_by_largest
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import Entries, assemble

_DEFAULT_THRESHOLD = 0.001
_DIRECTION_LEVEL = 0.05
_SHOWN_VALUES, _SHOWN_AT_EACH_END = 2**18, (3, 30)


@keeps_notices
def interpret_pca(
    data: Any,
    *,
    threshold: float | None = None,
    n_extreme: int | None = None,
    n_components: int = MOST_COMPONENTS,
    covariates: Sequence[str] | None = None,
    gene_sets: Mapping[str, Collection[str]] | None = None,
    symbols: str | Mapping[str, str] | None = None,
    seed: int = 0,
    **options: Unpack[PointsOptions],
) -> xr.Dataset:
    """For each component of a log2 table: its extreme genes, the samples in which they are Up, Flat or Down,
    and the covariates and gene sets that go with them. Genes are the points here, and samples the dimensions.

    Parameters
    ----------
    threshold, n_extreme
        A gene is extreme if its Gaussian tail probability is at most ``threshold`` (0.001 by default), or
        if it is among the ``n_extreme`` at either end.
    n_components
        The most components to keep.
    covariates
        The sample annotations to score. By default, all of them.
    gene_sets, symbols
        Sets of symbols, as from `read_gene_sets`. Where the gene ids are not symbols, the name of a gene
        annotation that holds them, or a mapping as from `read_chip`.
    seed
        For the permutation p-values of discrete covariates.
    check_scale
        Refuse values that are plainly not logs.
    **options
        ``keep``, ``replicates`` and preprocessing, as for `bga`.

    Returns
    -------
    ``variance_ratio(pc)``, ``eigenvector(sample, pc)``, ``gene_score(gene, pc)``, ``extreme(gene, pc)`` and
    ``direction(sample, pc)`` as -1, 0 or +1, ``covariate_q`` and ``gene_set_q``. See docs/cubes.md.

    References
    ----------
    Roden et al. (2006). Mining gene expression data by interpreting principal components.
    BMC Bioinformatics 7:194.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.interpret_pca(pcabga.datasets.srbct()[0], log2=True)
    >>> bool(result.is_level.sel(pc=1)), bool(result.covariate_q.min() < 0.05)
    (True, True)
    """
    if threshold is not None and n_extreme is not None:
        raise InputError("Choose extreme genes either by --threshold or by --n-extreme, not both.")
    if n_extreme is None and threshold is None:
        threshold = _DEFAULT_THRESHOLD
    require_whole_number("--n-components", n_components, least=1)
    require_whole_number("--seed", seed, least=0)
    points = take_points(data, **options)
    table = centred(points.values)
    spread = covariance(table)
    found = Components.of(spread, n_components)
    found = Components(
        found.variance, found.eigenvector * signs_by_largest(found.eigenvector, points.data.indexes["sample"])
    )
    standard = found.standardiser @ table
    extreme = _extremes(standard, points, threshold, n_extreme)
    difference, p = _directions(points.values, extreme)
    direction = (np.sign(difference) * (p <= _DIRECTION_LEVEL)).astype(np.int8)

    gene_score = standard.T * np.sqrt(found.variance)
    entries = points.entries() | _trajectories(points, standard * (extreme != 0))
    entries |= {
        "pc": ("pc", np.arange(1, len(extreme) + 1), "principal component"),
        "variance": ("pc", found.variance, "variance of the gene scores; 0 for a null component"),
        "variance_ratio": ("pc", ratio(found.variance, np.trace(spread)), "share of the variance"),
        "is_level": ("pc", found.is_level, "whether the component is only the genes' overall level"),
        "eigenvector": ("sample pc", found.eigenvector, "weight of the sample in the component"),
        "gene_score": ("gene pc", points.on_all_genes(gene_score), "gene score"),
        "extreme": ("gene pc", points.on_all_genes(extreme.T), "+1 for a high extreme gene, -1 for a low one"),
        "direction": ("sample pc", direction.T, "+1 Up, 0 Flat, -1 Down"),
        "direction_p": ("sample pc", p.T, "rank-sum p-value of high against low genes; descriptive only"),
        "direction_difference": ("sample pc", difference.T, "mean of the high genes minus that of the low genes"),
    }
    names = (
        sample_annotations(points.data)
        if covariates is None
        else [covariates]
        if isinstance(covariates, str)
        else covariates
    )
    if names:
        entries |= covariate_entries(
            points.data, names, direction, found.variance > 0, np.argsort(points.sample_order), seed
        )
    if gene_sets is not None:
        entries |= enrichment_entries(points, extreme, gene_sets, symbols)
    parameters = {"threshold": threshold, "n_extreme": n_extreme, "n_components": n_components, "seed": seed}
    return assemble("interpret", entries, points.data, parameters | points.parameters)


def _extremes(standard: Floats, points: Points, threshold: float | None, n_extreme: int | None) -> Ints:
    """Components x genes: +1, 0 or -1."""
    if threshold is not None:
        cut = cut_off(threshold)
        by_tail: Ints = (standard >= cut).view(np.int8) - (standard <= -cut).view(np.int8)
        return by_tail
    count = require_whole_number("--n-extreme", n_extreme, least=1)
    if 2 * count > standard.shape[1]:
        raise InputError(f"--n-extreme can be at most half of the {standard.shape[1]:,} genes analysed, not {count:,}.")
    extreme = np.zeros(standard.shape, dtype=np.int8)
    for marks, scores in zip(extreme, standard, strict=True):
        if scores.any():
            marks[leading(scores - scores.min() + 1, points.gene_ids, count)] = 1
            marks[leading((scores.max() - scores + 1) * (marks == 0), points.gene_ids, count)] = -1
    return extreme


def _directions(values: Floats, extreme: Ints) -> tuple[Floats, Floats]:
    """Components x samples: the high genes' mean minus the low genes', and the p-value of their ranks."""
    difference, p = np.zeros((len(extreme), len(values))), np.ones((len(extreme), len(values)))
    for component, marks in enumerate(extreme):
        genes = np.flatnonzero(marks)
        is_high = marks[genes] > 0
        if is_high.any() and not is_high.all():
            chosen = values.take(genes, axis=1)
            difference[component] = chosen @ (is_high / is_high.sum() - ~is_high / (~is_high).sum())
            p[component] = rank_sum_p(chosen, is_high)
    return difference, p


def _trajectories(points: Points, extreme_scores: Floats) -> Entries:
    """The values of each component's most extreme genes, so that its figures need no other file."""
    count = int(np.clip(_SHOWN_VALUES // (2 * len(extreme_scores) * len(points.values)), *_SHOWN_AT_EACH_END))
    shown = []
    for scores in extreme_scores:
        genes = np.flatnonzero(scores)
        genes = genes[np.argsort(scores[genes])]
        shown += [genes[:count], genes[-count:]]
    genes = np.unique(np.concatenate(shown))
    genes = genes[np.argsort(label_order(points.gene_ids[genes]))]
    return {
        "shown_gene": ("shown_gene", points.gene_ids[genes], "one of the most extreme genes"),
        "expression": ("shown_gene sample", points.values.T[genes], "preprocessed value"),
    }
