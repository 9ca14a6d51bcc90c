"""Samples that deserve a second look: outliers, near duplicates, and those that sit with another group.

Each must pass two bars. It must differ from the other samples by a large factor, since with thousands of genes even
a trifle is significant. And it must lie further out than their own variety explains, allowing for how many there are.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
from scipy.special import stdtrit

from pcabga.data.grouping import indicator
from pcabga.data.labels import Factor, decode
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.results.schema.quality import Suspects

_LEVEL = 0.03  # of each kind of finding, for the whole study
_FEWEST_SAMPLES = 5
_FEWEST_IN_A_CLASS = 3
_NEIGHBOURS = 3
_TOO_MANY_TO_COINCIDE = 16  # one labelling of 16 in a hundred is within a swap of a given split
_OUTLYING = 1.4  # times the usual distance, which takes 1.7 times the usual noise
_DUPLICATE = 0.5
_IDENTICAL = 1e-6  # of the largest distance
_LEAST_SEPARATION = 3.0  # of two classes, in their standard deviations


def find_suspects(distance: Floats, design: Design, annotations: Mapping[str, Factor], n_genes: int) -> Suspects:
    """Check the samples, and the labels of the groups or, where there are none, of every annotation."""
    checked = annotations if design.interest is None else {design.interest.name: design.groups}
    isolated, is_outlier = isolation(distance, list({**annotations, **checked}.values()))
    is_outlier &= design.groups.sizes[design.groups.codes] > 1  # a group of one is meant to stand alone
    sits_with = np.full((len(distance), len(checked)), "", dtype=object)
    for column, labels in zip(sits_with.T, checked.values(), strict=True):
        trusted = Factor(labels.levels, np.where(is_outlier, -1, labels.codes))
        other = misplaced(distance, trusted, list(annotations.values()), sits_with.size)
        column[:] = decode(labels.levels.astype(str), other)
    return Suspects(
        is_outlier=is_outlier,
        isolation=isolated,
        duplicate_of=decode(design.samples.to_numpy(str), duplicates(distance, n_genes)),
        sits_with=sits_with,
        annotation=np.array(list(checked), dtype=object),
    )


def isolation(distance: Floats, classes: Sequence[Factor]) -> tuple[Floats, Mask]:
    """Each sample's distance to its nearest neighbour over what is usual, and which are outliers.

    A small group that stands apart has neighbours, and so is no outlier. One that lost its only replicate has a
    second neighbour as near as anyone's. The members of a widely spread class are measured against each other.
    """
    apart = np.where(distance > _IDENTICAL * distance.max(), distance, distance.max())
    nearest, second = np.log(np.partition(apart, (0, 1), axis=1)[:, :2].T)
    excess, second_excess = (logs - _usual(logs, classes) for logs in (nearest, second))
    least = np.log(_OUTLYING)
    return np.exp(excess), stands_out(nearest, least, excess) & (second_excess > least)


def stands_out(values: Floats, least: float, excess: Floats | None = None) -> Mask:
    """Which values lie above the rest by ``least``, and beyond chance. ``excess`` is over what, if not their median."""
    residuals = values - np.median(values)
    if len(values) < _FEWEST_SAMPLES:
        return np.zeros(len(values), dtype=bool)
    by_chance = _bar(len(values), len(values)) * _robust_sd(residuals)
    return np.asarray((residuals if excess is None else excess) > max(least, by_chance))


def _usual(values: Floats, classes: Sequence[Factor]) -> Floats:
    """For each sample, the median of all, or that of one of its classes if that is higher."""
    usual = np.full(len(values), np.median(values))
    for known in classes:
        for code in np.flatnonzero(known.sizes >= _FEWEST_IN_A_CLASS):
            members = known.codes == code
            usual[members] = np.maximum(usual[members], np.median(values[members]))
    return usual


def duplicates(distance: Floats, n_genes: int) -> Ints:
    """For each sample, the one that it nearly duplicates, or -1.

    However dense the samples are around one, its nearest neighbour lies within a share s of the second's distance with
    probability s to the power of the data's dimension (Facco et al. 2017, Sci Rep 7:12140).
    """
    n_samples = len(distance)
    apart = np.where(np.eye(n_samples, dtype=bool), np.inf, distance)
    nearest, second = np.partition(apart, (0, 1), axis=1)[:, :2].T
    found = nearest <= _IDENTICAL * distance.max()
    if n_samples >= _FEWEST_SAMPLES and not found.all():
        per_dimension = max(np.median(np.log2(second[~found] / nearest[~found])), 1 / n_genes)
        by_chance = (_LEVEL / n_samples) ** (per_dimension * (1 + 10 / n_samples))  # few samples tell it poorly
        found |= (nearest < min(_DUPLICATE, by_chance) * second) & (nearest < _DUPLICATE * np.median(nearest))
    return np.where(found, apart.argmin(axis=1), -1)


def misplaced(distance: Floats, labels: Factor, others: Sequence[Factor], n_checks: int) -> Ints:
    """For each sample, the other class that it sits with, or -1. ``n_checks`` counts all the labels checked."""
    codes, found = labels.codes, np.full(len(distance), -1)
    to_centres = _squared_distances_to_centres(np.square(distance), labels)
    margin = to_centres[np.arange(len(codes)), codes, None] - to_centres  # how much nearer each class is than its own
    nearest = np.nan_to_num(margin, nan=-np.inf).argmax(axis=1)
    # A batch can carry a part of one class toward another. Those samples still have their own kind for neighbours.
    n_neighbours = min(_NEIGHBOURS, len(codes) - 1)
    neighbours = np.argpartition(distance + np.diag(np.full(len(codes), np.inf)), n_neighbours - 1)[:, :n_neighbours]
    nearest[2 * (codes[neighbours] == nearest[:, None]).sum(axis=1) < n_neighbours] = -1
    for own, other in permutations(np.flatnonzero(labels.sizes >= _FEWEST_IN_A_CLASS), 2):
        members = codes == own
        if not (nearest[members] == other).any():
            continue
        here, there = margin[members, other], -margin[codes == other, own]
        residuals = np.concatenate([here - np.median(here), there - np.median(there)])
        sd = max(_robust_sd(residuals), _robust_sd(residuals[: len(here)]) * (len(here) >= _FEWEST_SAMPLES))
        rows = np.concatenate([np.flatnonzero(members), np.flatnonzero(codes == other)])
        if len(rows) < _TOO_MANY_TO_COINCIDE and _is_borrowed(np.concatenate([here, there]), rows, labels, others):
            continue
        if np.median(there) - np.median(here) > _LEAST_SEPARATION * sd:
            least = max(np.median(here) + _bar(len(residuals), n_checks) * sd, (np.median(here) + np.median(there)) / 2)
            found[members & (nearest == other) & (margin[:, other] > least)] = other
    return found


def _is_borrowed(position: Floats, rows: Ints, labels: Factor, others: Sequence[Factor]) -> bool:
    """Whether another annotation fits the gap between two classes far better. A few labels can follow it by chance."""

    def variance_within(known: Factor) -> float:
        code = np.unique(known.codes[rows], return_inverse=True)[1]
        residuals, df = position - (np.bincount(code, position) / np.bincount(code))[code], len(rows) - code.max() - 1
        return float(residuals @ residuals / df) if df else np.inf

    return any(2 * variance_within(other) < variance_within(labels) for other in others)


def _squared_distances_to_centres(squares: Floats, labels: Factor) -> Floats:
    """Samples x classes, without the sample itself, and less each centre's own sampling variance."""
    members = indicator(labels.codes, len(labels.levels), most_dense=len(labels.levels)).T
    totals, sizes = squares @ members, labels.sizes - members
    within = np.vecdot(members.T, totals.T) - 2 * totals * members
    distances = ratio(totals, sizes) - ratio(within, 2 * sizes * (sizes - 1))
    return np.where(labels.sizes >= _FEWEST_IN_A_CLASS, distances, np.nan)


def _bar(n_values: int, n_checks: int) -> float:
    """In robust standard deviations, which are worth about two thirds of the degrees of freedom of plain ones."""
    return -float(stdtrit(2 * (n_values - 2) / 3, _LEVEL / n_checks))


def _robust_sd(residuals: Floats) -> float:
    """Tukey's biweight, of residuals from a median: a few wild ones have no say."""
    squares = np.square(ratio(residuals, 9 * np.median(np.abs(residuals))))
    weight = np.maximum(1 - squares, 0) * (np.median(np.abs(residuals)) > 0)
    return float(ratio(np.sqrt(len(residuals) * np.square(residuals) @ weight**4), weight @ (1 - 5 * squares)))
