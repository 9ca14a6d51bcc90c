"""Sample annotations scored against each component.

Findings rest on the ranks of the samples' weights. Roden et al.'s scores of the Up, Flat and Down samples are given
too, but they are blind to a component whose extreme genes lie in one tail, since all its samples are Flat.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pcabga.components.decomposition import Components
from pcabga.components.rank_tests import normalised_mutual_information, rank_sum_p, ranks
from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.grouping import sum_by
from pcabga.data.labels import annotation_names, as_measurement, combined, factor
from pcabga.data.matrices import ratio
from pcabga.data.notices import progress
from pcabga.data.types import Floats, Ints
from pcabga.ordination.study import Study
from pcabga.results.cube import Entries

CONTRASTS = {"Up-Flat": (1, 0), "Up-Down": (1, -1), "Flat-Down": (0, -1)}

_TIED_DECIMALS = 10  # duplicate samples have one weight, but for rounding
_LEAST_PERMUTATIONS = 9_999
_PERMUTATIONS_PER_TEST = 40  # so that a lone finding can still reach an adjusted p of 0.025
_ENOUGH_EXCEEDANCES = 20
_VALUES_PER_BATCH = 2**20


def covariate_entries(study: Study, names: Sequence[str], found: Components, direction: Ints, seed: int) -> Entries:
    """``direction`` is components x samples. The genes' overall level is not tested."""
    shape = (len(direction), len(names))
    nmi, share, p = np.full((3, *shape), np.nan)
    contrast_p, is_numeric = np.full((*shape, len(CONTRASTS)), np.nan), []
    real, by_label = found.variance > 0, np.argsort(study.design.order)
    tested, n_permutations = real & ~found.is_level, max(_LEAST_PERMUTATIONS, _PERMUTATIONS_PER_TEST * p.size)
    weights = found.eigenvector.T[tested]
    for column, name in enumerate(progress(names, "Covariates")):
        levels = factor(study.data, name, "`covariates`")
        numbers = as_measurement(study.data[name].data) if name in study.data.coords else None
        is_numeric.append(numbers is not None)
        if not len(known := by_label[levels.codes[by_label] >= 0]):
            continue
        units, unit_weights = _independent(study, name, levels.codes, known, weights)
        if numbers is None:
            nmi[real, column] = _nmi(levels.codes[known], direction[real][:, known])
            explained = partial(_by_levels, levels.codes[units])
        else:
            contrast_p[real, column] = _contrasts(numbers[known], direction[real][:, known])
            explained = partial(_by_trend, _unit_ranks(numbers[units]))
        share[tested, column], p[tested, column] = _permutation_test(
            explained, _unit_ranks(unit_weights.round(_TIED_DECIMALS)).T, n_permutations, np.random.default_rng(seed)
        )
    q = benjamini_hochberg(p.ravel()).reshape(shape)
    return {
        "covariate": ("covariate", np.array(names, dtype=object), "sample annotation"),
        "contrast": ("contrast", list(CONTRASTS), "directions compared"),
        "covariate_is_numeric": ("covariate", is_numeric, "whether the covariate is continuous"),
        "covariate_nmi": ("pc covariate", nmi, "normalised mutual information of a discrete covariate"),
        "covariate_rank_sum_p": ("pc covariate contrast", contrast_p, "rank-sum p-value of a continuous covariate"),
        "covariate_share": ("pc covariate", share, "share of the variance of the weights' ranks that it explains"),
        "covariate_p": ("pc covariate", p, "permutation p-value of that share"),
        "covariate_q": ("pc covariate", q, "p-value adjusted across components and covariates"),
    }


def _independent(study: Study, name: str, codes: Ints, known: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """One of the ``known`` samples for each unit that can be shuffled, and components x units of mean weights.

    What is constant within subjects was observed once a subject. Whether the subjects differ is asked of the samples.
    """
    if "subject" in study.design.given and name not in annotation_names(study.data, study.options["subject"] or None):
        owner, first = combined(study.design.subjects.codes[known])
        if (codes[known] == codes[known[first]][owner]).all():
            return known[first], sum_by(weights[:, known].T, owner, len(first)).T / np.bincount(owner)
    return known, weights[:, known]


def _unit_ranks(values: Floats) -> Floats:
    """Ranks along the last axis, with a mean of zero and a sum of squares of one."""
    centred = ranks(values) - (values.shape[-1] + 1) / 2
    return ratio(centred, np.linalg.norm(centred, axis=-1, keepdims=True))


def _by_levels(codes: Ints, unit_ranks: Floats) -> Floats:
    """Kruskal and Wallis' H / (n - 1). Samples are on the first axis."""
    sizes = np.bincount(codes)
    return np.tensordot(ratio(1.0, sizes), np.square(sum_by(unit_ranks, codes, len(sizes))), 1)


def _by_trend(covariate: Floats, unit_ranks: Floats) -> Floats:
    """Spearman's correlation, squared."""
    return np.square(np.tensordot(covariate, unit_ranks, 1))


def _permutation_test(
    statistic: Callable[[Floats], Floats], values: Floats, n_permutations: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Of samples x components. Shuffling stops for one whose p-value is plainly large (Besag and Clifford 1991)."""
    n_samples, n_components = values.shape
    observed = statistic(values) if n_components else np.empty(0)
    p, n_reached = np.ones(n_components), np.zeros(n_components, dtype=np.intp)
    undecided, done = np.arange(n_components), 0
    while len(undecided) and done < n_permutations:
        fitting = _VALUES_PER_BATCH // (n_samples * len(undecided)) + 1
        size = min(max(done, 2 * _ENOUGH_EXCEEDANCES), n_permutations - done, fitting)
        orders = random.permuted(np.broadcast_to(np.arange(n_samples), (size, n_samples)), axis=1)
        reached = statistic(values[:, undecided][orders.T]) >= observed[undecided] - 1e-12
        running = n_reached[undecided] + reached.cumsum(axis=0)
        enough = running >= _ENOUGH_EXCEEDANCES
        n_reached[undecided], stopped_at = running[-1], done + enough.argmax(axis=0) + 1
        p[undecided] = np.where(enough[-1], _ENOUGH_EXCEEDANCES / stopped_at, (running[-1] + 1) / (n_permutations + 1))
        undecided, done = undecided[~enough[-1]], done + size
    return observed, p


def _nmi(codes: Ints, direction: Ints) -> Floats:
    has_direction = direction.T[:, :, None] == np.array([-1, 0, 1])
    return normalised_mutual_information(np.moveaxis(sum_by(has_direction, codes, codes.max() + 1), 0, -1))


def _contrasts(values: Floats, direction: Ints) -> Floats:
    p = np.empty((len(direction), len(CONTRASTS)))
    for row, classes in zip(p, direction, strict=True):
        for column, (one, other) in enumerate(CONTRASTS.values()):
            compared = (classes == one) | (classes == other)
            row[column] = rank_sum_p(values[compared], classes[compared] == one)
    return p
