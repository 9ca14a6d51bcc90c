"""The optimism of a discriminant's own training means, and how it is taken out of the scores.

Weights share their errors with the means and nuisance effects that were fitted beside them. So a group's mean
scores higher than its new members will, which would take calls from the small groups; and a sample's score
follows any batch or covariate that goes with the groups, even on noise. Both biases are the optimism times a
covariance that the design gives. It is measured on the held-out rows, with the estimate that all groups share
counting as one more row, and never with the row that is being judged.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.model.linear_fit import LinearFit
from pcabga.model.linear_model import LinearModel
from pcabga.model.nuisance import NuisanceEffects


class MeanErrors(NamedTuple):
    """How the error in each group's deviation covaries with other errors, for a gene of unit variance."""

    with_own_mean: Floats
    with_nuisance: NuisanceEffects  # not zero where a batch or a covariate goes with the groups

    @classmethod
    def of(cls, fit: LinearFit, n_in_means: Floats) -> MeanErrors:
        design, present = fit.design, fit.moments.count > 0
        if not design.has_nuisance:
            return cls(ratio(1 - 1 / present.sum(), n_in_means), NuisanceEffects.of(len(present)))
        covariance = fit.model.root @ fit.model.root.T
        covariance = (covariance - covariance[:, present].mean(axis=1, keepdims=True)) * present
        alone = LinearModel(replace(design, interest=None), fit.weight)
        return cls(covariance.diagonal(), alone.nuisance_effects(alone.fit(covariance[design.groups.codes])))


def debias_in_place(scores: Floats, own: Floats, truth: Ints, fold_of: Ints, error: Floats, leak: Floats) -> Floats:
    """Correct held-out scores, and return each candidate's optimism for each group.

    The optimism is a slope through the origin: of how far a held-out row scores below its group's training mean, on
    ``error - leak``.

    ``scores`` are candidates x rows x groups, and ``own`` is candidates x folds x groups: the score of each group's
    training mean. ``error`` (folds x groups) and ``leak`` (rows x groups) are the two covariances of `MeanErrors`.
    """
    rows, n_groups = np.arange(len(truth)), scores.shape[-1]
    expected, seen = error[fold_of, truth] - leak[rows, truth], own[..., fold_of, truth] - scores[..., rows, truth]
    one_row, pooled = np.square(error).mean(axis=0), ratio(seen @ expected, expected @ expected)[..., None]
    products = sum_by((seen * expected).T, truth, n_groups).T + one_row * pooled
    squares = np.bincount(truth, np.square(expected), n_groups) + one_row
    optimism = ratio(products, squares)
    without_row = ratio(products[..., truth] - seen * expected, squares[truth] - np.square(expected))

    bias = intercept_bias(error)[fold_of] - leak
    for candidate in np.ndindex(scores.shape[:-2]):
        scores[candidate] += optimism[candidate] * bias - own[candidate][fold_of] / 2
    scores[..., rows, truth] += (without_row - optimism[..., truth]) * bias[rows, truth]
    return optimism


def intercept_bias(error: Floats) -> Floats:
    """Return the bias of an intercept for a unit of optimism. The mean of the groups shares each one's error."""
    n_groups: int = error.shape[-1]
    return error * n_groups / max(n_groups - 1, 1) / 2
