"""Sample annotations scored against each component.

Findings rest on the ranks of the samples' weights. Roden et al.'s scores of the Up, Flat and Down samples are given
too, but they are blind to a component whose extreme genes lie in one tail, since all its samples are Flat.
"""

from collections.abc import Sequence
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
from pcabga.inference.permutation import sequential_p_values
from pcabga.ordination.study import Study
from pcabga.results.schema.components import CovariateScores

CONTRASTS = {"Up-Flat": (1, 0), "Up-Down": (1, -1), "Flat-Down": (0, -1)}

_TIED_DECIMALS = 10  # duplicate samples have one weight, but for rounding
_LEAST_PERMUTATIONS = 9_999
_PERMUTATIONS_PER_TEST = 40  # so that a lone finding can still reach an adjusted p of 0.025


def covariate_scores(
    study: Study, names: Sequence[str], found: Components, direction: Ints, seed: int
) -> CovariateScores:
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
        share[tested, column], p[tested, column] = sequential_p_values(
            explained, _unit_ranks(unit_weights.round(_TIED_DECIMALS)).T, n_permutations, np.random.default_rng(seed)
        )
    q = benjamini_hochberg(p.ravel()).reshape(shape)
    return CovariateScores(
        covariate_q=q,
        covariate_p=p,
        covariate_share=share,
        covariate_nmi=nmi,
        covariate_rank_sum_p=contrast_p,
        covariate_is_numeric=np.array(is_numeric),
        covariate=np.array(names, dtype=object),
        contrast=np.array(list(CONTRASTS)),
    )


def _independent(study: Study, name: str, codes: Ints, known: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """One of the ``known`` samples for each unit that can be shuffled, and components x units of mean weights.

    What is constant within subjects was observed once a subject. Whether the subjects differ is asked of the samples.
    """
    if study.design.subject and name not in annotation_names(study.data, study.options["subject"] or None):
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


def _nmi(codes: Ints, direction: Ints) -> Floats:
    has_direction = direction.T[:, :, None] == np.array([-1, 0, 1])
    return normalised_mutual_information(np.moveaxis(sum_by(has_direction, codes, int(codes.max()) + 1), 0, -1))


def _contrasts(values: Floats, direction: Ints) -> Floats:
    p = np.empty((len(direction), len(CONTRASTS)))
    for row, classes in zip(p, direction, strict=True):
        for column, (one, other) in enumerate(CONTRASTS.values()):
            compared = (classes == one) | (classes == other)
            row[column] = rank_sum_p(values[compared], classes[compared] == one)
    return p
