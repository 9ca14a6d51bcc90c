"""Sample annotations scored against each component's Up, Flat and Down samples."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from pcabga.components.inference import benjamini_hochberg, normalised_mutual_information, rank_sum_p
from pcabga.data.labels import as_measurement, factor
from pcabga.data.notices import progress
from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.cube import Entries

CONTRASTS = {"Up-Flat": (1, 0), "Up-Down": (1, -1), "Flat-Down": (0, -1)}

_LEAST_PERMUTATIONS = 9_999
_PERMUTATIONS_PER_TEST = 40  # so that a lone finding can still reach an adjusted p of 0.025
_ENOUGH_EXCEEDANCES = 20
_LABELS_PER_BATCH = 2**20


def covariate_entries(
    data: xr.DataArray, names: Sequence[str], direction: Ints, is_real: Mask, by_label: Ints, seed: int
) -> Entries:
    """``direction`` is components x samples, and ``by_label`` lists the samples in label order."""
    shape = (len(direction), len(names))
    nmi, p, contrast_p = (np.full(shape, np.nan), np.full(shape, np.nan), np.full((*shape, len(CONTRASTS)), np.nan))
    n_permutations = max(_LEAST_PERMUTATIONS, _PERMUTATIONS_PER_TEST * p.size)
    direction, is_numeric = direction[is_real][:, by_label], []
    for column, name in enumerate(progress(names, "Covariates")):
        codes, values = factor(data, name, "a covariate").codes[by_label], as_measurement(data[name].data)
        known = codes >= 0
        is_numeric.append(values is not None)
        if values is not None:
            tests = _contrasts(values[by_label][known], direction[:, known])
            contrast_p[is_real, column] = tests
            p[is_real, column] = np.minimum(np.fmin.reduce(tests, axis=1) * (~np.isnan(tests)).sum(axis=1), 1)
        elif known.any():
            random = np.random.default_rng(seed)
            nmi[is_real, column], p[is_real, column] = _nmi_test(
                codes[known], direction[:, known], n_permutations, random
            )
    return {
        "covariate": ("covariate", np.array(names, dtype=object), "sample annotation"),
        "contrast": ("contrast", list(CONTRASTS), "directions compared"),
        "covariate_is_numeric": ("covariate", is_numeric, "whether the covariate is continuous"),
        "covariate_nmi": ("pc covariate", nmi, "normalised mutual information of a discrete covariate"),
        "covariate_rank_sum_p": ("pc covariate contrast", contrast_p, "rank-sum p-value of a continuous covariate"),
        "covariate_p": (
            "pc covariate",
            p,
            "permutation p-value of the NMI, or the Bonferroni-corrected rank-sum p-value",
        ),
        "covariate_q": ("pc covariate", benjamini_hochberg(p), "p-value adjusted across components and covariates"),
    }


def _contrasts(values: Floats, direction: Ints) -> Floats:
    p = np.empty((len(direction), len(CONTRASTS)))
    for row, classes in zip(p, direction, strict=True):
        for column, (one, other) in enumerate(CONTRASTS.values()):
            compared = (classes == one) | (classes == other)
            row[column] = rank_sum_p(values[compared], classes[compared] == one)
    return p


def _nmi_test(codes: Ints, direction: Ints, n_permutations: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Shuffling stops for a component once its p-value is plainly large (Besag and Clifford 1991)."""
    n_levels = codes.max() + 1

    def nmi(labellings: Ints, classes: Ints) -> Floats:
        """Components x labellings."""
        n_tables = len(classes) * len(labellings)
        tables = np.arange(n_tables).reshape(len(classes), -1, 1)
        cells = (tables * 3 + classes[:, None] + 1) * n_levels + labellings
        counts = np.bincount(cells.ravel(), minlength=n_tables * 3 * n_levels)
        return normalised_mutual_information(counts.reshape(len(classes), -1, 3, n_levels).astype(np.float64))

    observed = nmi(codes[None], direction)[:, 0]
    p, n_reached = np.ones(len(direction)), np.zeros(len(direction), dtype=np.intp)
    undecided, done = np.flatnonzero(observed > 0), 0
    while len(undecided) and done < n_permutations:
        size = min(
            max(done, 2 * _ENOUGH_EXCEEDANCES),
            n_permutations - done,
            _LABELS_PER_BATCH // (len(codes) * len(undecided)) + 1,
        )
        shuffled = random.permuted(np.broadcast_to(codes, (size, len(codes))), axis=1)
        reached = nmi(shuffled, direction[undecided]) >= observed[undecided, None] - 1e-12
        running = n_reached[undecided, None] + reached.cumsum(axis=1)
        enough = running >= _ENOUGH_EXCEEDANCES
        n_reached[undecided] = running[:, -1]
        stopped_at = done + enough.argmax(axis=1) + 1
        p[undecided] = np.where(
            enough[:, -1], _ENOUGH_EXCEEDANCES / stopped_at, (running[:, -1] + 1) / (n_permutations + 1)
        )
        undecided, done = undecided[~enough[:, -1]], done + size
    return observed, p
