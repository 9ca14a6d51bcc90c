"""The components of one subset of the samples against those of another."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pcabga.components.decomposition import Components, covariance, lone_entries
from pcabga.components.log_table import in_data_order, in_label_order
from pcabga.components.overlap import Comparison, GeneSets
from pcabga.components.repeats import Grid, Repeat, Settings
from pcabga.components.trust import chance_variance, score_recovery, shuffled_covariances, stands_out
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.labels import Factor
from pcabga.data.notices import progress
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints, Mask
from pcabga.ordination.study import Study
from pcabga.results.cube import Entries

_DEFAULT_NUMBER_OF_SIZES = 8


class Outcome(NamedTuple):
    """Of one pair of subsets."""

    repeat: Repeat
    variance: Floats  # means of the two subsets, as is the next
    is_level: Floats
    shared: float


def subset_entries(study: Study, groups: Factor, sizes: list[int], settings: Settings) -> Entries:
    """``sizes`` count the samples from each group. One more level, the last, is that of the disjoint halves."""
    table, by_label = in_label_order(study), np.argsort(study.design.order)
    members = [np.flatnonzero(groups.codes[by_label] == group) for group in range(len(groups.levels))]
    all_sizes = [*sizes, int(groups.sizes.min()) // 2]
    # Samples are centred one by one, so a subset's covariance is a part of the whole table's.
    spread, shuffled = covariance(table), shuffled_covariances(table, settings.shuffles())
    by_chance = [chance_variance(c[:n, :n] for c in shuffled) for n in np.multiply(all_sizes, len(members))]

    def compare(task: tuple[int, int]) -> Outcome:
        level, replicate = task
        random = settings.random(2, all_sizes[level], level == len(sizes), replicate)
        subsets = _draw(members, all_sizes[level], random, disjoint=level == len(sizes))
        found = [Components.of(spread[np.ix_(rows, rows)], settings.n_components) for rows in subsets]
        sets = (GeneSets.beyond(f.standardiser @ table[r], settings.cuts) for f, r in zip(found, subsets, strict=True))
        first, second = (_without_lone_samples(one, by_chance[level]) for one in found)
        return Outcome(
            Repeat.of(Comparison(*sets), score_recovery(first, second, spread[np.ix_(*subsets)]), random),
            np.mean([first.variance, second.variance], axis=0),
            np.mean([first.is_level, second.is_level], axis=0),
            float(np.isin(subsets[0], subsets[1]).mean()),
        )

    n_kept, n_replicates = min(max(all_sizes) * len(members), settings.n_components), settings.n_replicates
    grid = Grid(len(all_sizes), n_kept, table.shape[1], settings)
    tasks = list(product(range(len(all_sizes)), range(n_replicates)))
    shared, (variance, share_level) = np.zeros(len(all_sizes)), np.zeros((2, len(all_sizes), n_kept))
    outcomes = progress(on_threads(compare, tasks), "Comparing subsets", len(tasks))
    for (level, replicate), outcome in zip(tasks, outcomes, strict=True):
        grid.add(level, replicate, outcome.repeat)
        shared[level] += outcome.shared / n_replicates
        variance[level, : len(outcome.variance)] += outcome.variance / n_replicates
        share_level[level, : len(outcome.variance)] += outcome.is_level / n_replicates

    is_level, above = share_level > 1 / 2, np.zeros(variance.shape, dtype=bool)
    for level, bound in enumerate(by_chance):
        above[level, : len(bound)] = stands_out(variance[level, : len(bound)], is_level[level, : len(bound)], bound)
    whole = Components.of(spread, n_kept)
    disjoint = in_data_order(study, grid.entries("", above, -1))
    return (
        grid.coordinates()
        | in_data_order(study, grid.entries("subset_size", above, slice(-1)))
        | {f"disjoint_{name}": (dims, v, f"{text}, in disjoint halves") for name, (dims, v, text) in disjoint.items()}
        | lone_entries(_lone_samples(whole, chance_variance(shuffled)), study.design.samples.to_numpy()[by_label])
        | {
            "label": ("sample", groups.values, "known group"),
            "subset_size": ("subset_size", sizes, "samples drawn from each group"),
            "shared_fraction": ("subset_size", shared[:-1], "share of their samples that two subsets have in common"),
            "disjoint_size": ("", all_sizes[-1], "samples from each group in a disjoint half"),
            "is_level": ("pc", is_level[-1], "whether the component is only the genes' overall level, in the halves"),
        }
    )


def subset_sizes(groups: Factor, sizes: Sequence[int] | None) -> list[int]:
    smallest, name = int(groups.sizes.min()), groups.levels[groups.sizes.argmin()]
    if smallest < 2:
        raise InputError(f"Subsets need two samples in every group, and {name} has one. Leave it out with `keep`.")
    if sizes is None or not len(sizes):
        return list(range(max(smallest - _DEFAULT_NUMBER_OF_SIZES + 1, 2), smallest + 1))
    chosen = sorted({require_whole_number("sizes", size, least=1) for size in sizes})
    if chosen[-1] > smallest:
        raise InputError(
            f"A subset cannot take {chosen[-1]} samples from {name}, which has {smallest}. "
            f"Use `sizes` up to {smallest}."
        )
    return chosen


def _draw(members: list[Ints], size: int, random: np.random.Generator, disjoint: bool) -> list[Ints]:
    orders = [random.permutation(group) for group in members]
    others = [order[size:] if disjoint else random.permutation(order) for order in orders]
    return [np.sort(np.concatenate([order[:size] for order in side])) for side in (orders, others)]


def _lone_samples(found: Components, by_chance: Floats) -> Ints:
    above = stands_out(found.variance, found.is_level, by_chance)
    return np.where(above, found.lone_sample(above), -1)


def _without_lone_samples(found: Components, by_chance: Floats) -> Components:
    """They become null and go last, so that the others keep their numbers whether or not such a sample was drawn."""
    is_lone: Mask = _lone_samples(found, by_chance) >= 0
    order = np.argsort(is_lone, kind="stable")
    return Components((found.variance * ~is_lone)[order], found.eigenvector[:, order])
