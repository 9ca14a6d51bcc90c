"""How good some calls are, and how far that could be luck. Codes of -1, for no label or no call, are not counted.

The calls of one subject, or of one matched set, rise and fall together, so such a *cluster* counts as one.
"""

from typing import NamedTuple

import numpy as np

from pcabga.data.types import Floats, Ints, Labels
from pcabga.design.balance import Balance
from pcabga.design.design import Design, linked
from pcabga.results.cube import Entries

_Z_95 = 1.959963984540054
# Held-out calls are not independent: two samples that look alike by chance each vote for the other. On noise, that
# gives the number of right calls this many times the variance of coin tosses.
_OVERDISPERSION = 1 + 2 / np.pi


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


class Accuracy(NamedTuple):
    accuracy: float = np.nan
    accuracy_low: float = np.nan
    accuracy_high: float = np.nan
    balanced_accuracy: float = np.nan
    chance: float = np.nan
    chance_high: float = np.nan
    n_independent: int = 0

    @classmethod
    def of(cls, truth: Ints, predicted: Ints, dependence: Dependence) -> Accuracy:
        known = (truth >= 0) & (predicted >= 0)
        if not known.any():
            return cls()
        right, clusters = (truth == predicted)[known], dependence.clusters[known]
        sizes, dispersion = np.bincount(clusters), _OVERDISPERSION if dependence.held_out else 1.0
        n_effective = sizes.sum() ** 2 / np.square(sizes).sum()  # Kish: unequal clusters are worth fewer
        if dependence.matched:  # without this, six null pairs are all called right one time in twelve
            n_effective /= dispersion
        weight, chance = Balance.of(truth[known], dependence.batches[known])
        error = np.linalg.norm(np.bincount(clusters, weight * np.sqrt(dispersion * chance * (1 - chance))))
        return cls(
            right.mean(),
            *wilson_interval(right.mean(), n_effective),
            float(np.average(right, weights=weight)),
            float(weight @ chance),
            float(weight @ chance + _Z_95 * error),
            int(np.count_nonzero(sizes)),
        )


_MEANINGS = {
    "accuracy": "{} accuracy",
    "accuracy_low": "lower end of the 95% Wilson interval of {} accuracy",
    "accuracy_high": "upper end of the 95% Wilson interval of {} accuracy",
    "balanced_accuracy": "{} accuracy, averaged over groups (within batches, if there are any)",
    "chance": "{} balanced accuracy that guessing gives on average",
    "chance_high": "{} balanced accuracy that guessing exceeds one time in forty",
    "n_independent": "independent samples, subjects or matched sets behind the {} accuracy",
}


def cv_accuracy_entries(design: Design, predicted: Ints, dims: str = "", suffix: str = "") -> Entries:
    """Of held-out calls, with the samples on the last axis and any other axes on ``dims``."""
    groups, dependence = design.groups, Dependence.of_held_out(design)
    return _entries(groups.codes, predicted, groups.levels, dependence, "cv", "cross-validated", dims, suffix)


def accuracy_entries(
    truth: Ints,
    predicted: Ints,
    groups: Labels,
    prefix: str,
    kind: str,
    dims: str = "",
    suffix: str = "",
    *,
    clusters: Ints | None = None,
) -> Entries:
    """Of new samples' calls, named ``<prefix>_<figure><suffix>``. ``kind`` is the adjective of their long names."""
    dependence = Dependence(np.arange(len(truth)) if clusters is None else clusters, np.zeros_like(truth))
    return _entries(truth, predicted, groups, dependence, prefix, kind, dims, suffix)


def _entries(
    truth: Ints, predicted: Ints, groups: Labels, dependence: Dependence, prefix: str, kind: str, dims: str, suffix: str
) -> Entries:
    shape, runs = predicted.shape[:-1], predicted.reshape(-1, len(truth))
    figures = zip(*(Accuracy.of(truth, calls, dependence) for calls in runs), strict=True)
    entries: Entries = {
        name: (dims, np.reshape(values, shape), _MEANINGS[name].format(kind))
        for name, values in zip(Accuracy._fields, figures, strict=True)
    }
    table = np.reshape([confusion(truth, calls, len(groups)) for calls in runs], (*shape, len(groups), len(groups)))
    entries["group_accuracy"] = (f"{dims} group", recall(table), f"{kind} accuracy in each group")
    entries["confusion"] = (f"{dims} group predicted_group", table, f"{kind} calls, by true and predicted group")
    named = {f"{prefix}_{name}{suffix}": entry for name, entry in entries.items()}
    return named | {"predicted_group": ("predicted_group", groups, "predicted group")}


def confusion(truth: Ints, predicted: Ints, n_groups: int) -> Ints:
    known = (truth >= 0) & (predicted >= 0)
    return np.bincount(truth[known] * n_groups + predicted[known], minlength=n_groups**2).reshape(n_groups, n_groups)


def recall(table: Ints) -> Floats:
    """Each group's share of right calls, from confusion matrices on the last two axes."""
    n_calls = table.sum(axis=-1)
    return np.where(n_calls > 0, np.diagonal(table, axis1=-2, axis2=-1) / np.maximum(n_calls, 1), np.nan)


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """The 95% score interval for a proportion."""
    margin = _Z_95 * np.sqrt(n * share * (1 - share) + _Z_95**2 / 4)
    centre, scale = n * share + _Z_95**2 / 2, n + _Z_95**2
    return max((centre - margin) / scale, 0.0), min((centre + margin) / scale, 1.0)
