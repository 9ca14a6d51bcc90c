"""How good some calls are, and how far that could be luck. Codes of -1, for no label or no call, are not counted.

The calls of one subject, or of one matched set, rise and fall together, so such a *cluster* counts as one.
"""

from typing import Any, NamedTuple

import numpy as np

from pcabga.classify.balance import Balance
from pcabga.classify.new_samples import NewSamples
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.design.design import Design, linked
from pcabga.results.schema.calls import Accuracy
from pcabga.results.schema.design import Groups
from pcabga.results.variables import Stored

Z_95 = 1.959963984540054
# Held-out calls are not independent: two samples that look alike by chance each vote for the other. On noise, that
# gives the number of right calls this many times the variance of coin tosses.
OVERDISPERSION = 1 + 2 / np.pi


class Dependence(NamedTuple):
    """What makes some calls worth fewer than they are."""

    clusters: Ints
    batches: Ints
    held_out: bool = False
    matched: bool = False

    @classmethod
    def of_held_out(cls, design: Design) -> Dependence:
        subjects, blocks, matched = design.subjects.codes, design.blocks.codes, design.has_matched_sets
        return cls(linked(subjects, blocks) if matched else subjects, blocks * design.has_batches, True, matched)

    @classmethod
    def of_new(cls, new: NewSamples) -> Dependence:
        subjects, rows = new.subjects(), np.arange(new.data.sizes["sample"])
        return cls(rows if subjects is None else subjects, np.zeros_like(rows))


def accuracy_of(truth: Ints, predicted: Ints, groups: Labels, dependence: Dependence) -> Accuracy:
    """Judge calls that have the samples on their last axis. Any other axes lead every figure."""
    shape, runs, n_groups = predicted.shape[:-1], predicted.reshape(-1, len(truth)), len(groups)
    figures: Any = np.transpose([_figures(truth, calls, dependence) for calls in runs]).reshape(-1, *shape)
    accuracy, low, high, balanced, chance, chance_high, n_independent = figures
    table = np.reshape([confusion(truth, calls, n_groups) for calls in runs], (*shape, n_groups, n_groups))
    return Accuracy(
        accuracy=accuracy,
        accuracy_low=low,
        accuracy_high=high,
        balanced_accuracy=balanced,
        chance=chance,
        chance_high=chance_high,
        n_independent=n_independent.astype(np.intp),
        group_accuracy=recall(table),
        confusion=table,
        predicted_group=groups,
    )


def held_out_accuracy(design: Design, predicted: Ints, suffix: str = "", along: str = "") -> Stored:
    accuracy = accuracy_of(design.groups.codes, predicted, design.groups.levels, Dependence.of_held_out(design))
    return accuracy.stored("cv_", suffix, along=along, note="cross-validated")


def new_accuracy(new: NewSamples, predicted: Ints, along: str = "") -> Stored:
    return accuracy_of(new.known_groups(), predicted, Groups.of(new.model).group, Dependence.of_new(new)).stored(
        "test_", along=along, note="test"
    )


def _figures(truth: Ints, predicted: Ints, dependence: Dependence) -> list[Any]:
    known = (truth >= 0) & (predicted >= 0)
    if not known.any():
        return [np.nan] * 6 + [0]
    right, clusters = (truth == predicted)[known], dependence.clusters[known]
    dispersion = OVERDISPERSION if dependence.held_out else 1.0
    weight, chance = Balance.of(truth[known], dependence.batches[known])
    error = np.linalg.norm(np.bincount(clusters, weight * np.sqrt(dispersion * chance * (1 - chance))))
    by_chance = [weight @ chance, weight @ chance + Z_95 * error]
    interval = wilson_interval(right.mean(), n_effective(dependence, known))
    return [right.mean(), *interval, np.average(right, weights=weight), *by_chance, len(np.unique(clusters))]


def n_effective(dependence: Dependence, counted: Mask) -> float:
    """Return how many independent calls some are worth. Unequal clusters are worth fewer (Kish)."""
    sizes = np.bincount(dependence.clusters[counted])
    # Without this, six null pairs are all called right one time in twelve.
    dispersion = OVERDISPERSION if dependence.matched and dependence.held_out else 1
    return float(sizes.sum() ** 2 / np.square(sizes).sum() / dispersion)


def confusion(truth: Ints, predicted: Ints, n_groups: int) -> Ints:
    known = (truth >= 0) & (predicted >= 0)
    return np.bincount(truth[known] * n_groups + predicted[known], minlength=n_groups**2).reshape(n_groups, n_groups)


def recall(table: Ints) -> Floats:
    """Each group's share of right calls, from confusion matrices on the last two axes."""
    n_calls = table.sum(axis=-1)
    return np.where(n_calls > 0, np.diagonal(table, axis1=-2, axis2=-1) / np.maximum(n_calls, 1), np.nan)


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """The 95% score interval for a proportion."""
    margin = Z_95 * np.sqrt(n * share * (1 - share) + Z_95**2 / 4)
    centre, scale = n * share + Z_95**2 / 2, n + Z_95**2
    return max((centre - margin) / scale, 0.0), min((centre + margin) / scale, 1.0)
