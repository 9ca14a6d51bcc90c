"""How good the calls are. Codes of -1, for a missing label or a missing call, are not counted."""

import numpy as np

from pcabga.between.rules import centroid_gaps
from pcabga.data.grouping import sum_by
from pcabga.data.types import Floats, Ints, Labels
from pcabga.results.cube import Entries

_Z_95 = 1.959963984540054


def confusion(truth: Ints, predicted: Ints, n_groups: int) -> Ints:
    known = (truth >= 0) & (predicted >= 0)
    cells = np.bincount(truth[known] * n_groups + predicted[known], minlength=n_groups**2)
    return cells.reshape(n_groups, n_groups)


def recall(table: Ints) -> Floats:
    """Each group's share of right calls, from confusion matrices on the last two axes."""
    return _share(np.diagonal(table, axis1=-2, axis2=-1), table.sum(axis=-1))


def mean_recall(table: Ints) -> Floats:
    return _share(np.nansum(recall(table), axis=-1), np.count_nonzero(table.sum(axis=-1), axis=-1))


def balanced_accuracy(truth: Ints, predicted: Ints) -> float:
    return float(mean_recall(confusion(truth, predicted, max(truth.max(), predicted.max()) + 1)))


def wilson_interval(correct: Ints, total: Ints) -> tuple[Floats, Floats]:
    """The 95% score interval for a proportion."""
    margin = _Z_95 * np.sqrt(_share(correct * (total - correct), total) + _Z_95**2 / 4)
    centre, scale = correct + _Z_95**2 / 2, total + _Z_95**2
    return np.clip((centre - margin) / scale, 0, 1), np.clip((centre + margin) / scale, 0, 1)


def accuracy_entries(table: Ints, groups: Labels, prefix: str, kind: str, dims: str = "", suffix: str = "") -> Entries:
    """Every accuracy figure, from confusion matrices that lie on ``dims``."""
    correct, total = np.trace(table, axis1=-2, axis2=-1), table.sum(axis=(-2, -1))
    low, high = wilson_interval(correct, total)
    entries: Entries = {
        "accuracy": (dims, _share(correct, total), f"{kind} accuracy"),
        "accuracy_low": (dims, low, f"lower end of the 95% Wilson interval of {kind} accuracy"),
        "accuracy_high": (dims, high, f"upper end of the 95% Wilson interval of {kind} accuracy"),
        "balanced_accuracy": (dims, mean_recall(table), f"{kind} accuracy, averaged over groups"),
        "group_accuracy": (f"{dims} group", recall(table), f"{kind} accuracy in each group"),
        "confusion": (f"{dims} group predicted_group", table, f"{kind} calls, by true and predicted group"),
    }
    named = {f"{prefix}_{name}{suffix}": entry for name, entry in entries.items()}
    return named | {"predicted_group": ("predicted_group", groups, "predicted group")}


def spurious_separation(score: Floats, centroid: Floats, cv_score: Floats, groups: Ints) -> float:
    """How much more the groups overlap once cross-validated (Thioulouse et al. 2021), from 0 to about 100."""
    scored = ~np.isnan(cv_score[:, 0])
    levels, codes = np.unique(groups[scored], return_inverse=True)
    if len(levels) < 2:
        return np.nan
    sizes = np.bincount(codes)[:, None]

    def overlap(points: Floats, centres: Floats) -> float:
        gaps = centroid_gaps(points[:, None], centres[None])[:, 0]
        nearer = gaps < gaps[np.arange(len(codes)), codes, None]
        return float((sum_by(nearer, codes, len(levels)) / sizes).mean())

    cv_centres = sum_by(cv_score[scored], codes, len(levels)) / sizes
    return 200 * (overlap(cv_score[scored], cv_centres) - overlap(score[scored], centroid[levels]))


def _share(part: Floats | Ints, whole: Ints) -> Floats:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)
