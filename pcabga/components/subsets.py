"""The components of one subset of the samples against those of another."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from pcabga.components.decomposition import MOSTLY, Components, covariance, sample_names
from pcabga.components.log_table import in_label_order
from pcabga.components.overlap import Comparison, ExtremeSets
from pcabga.components.repeats import Grid, Repeat, Settings
from pcabga.components.trust import chance_variance, score_recovery, shuffled_covariances, standing
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.labels import Factor
from pcabga.data.notices import progress
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Ints, Mask
from pcabga.ordination.study import Study
from pcabga.results.cube import Contents
from pcabga.results.schema.components import ComponentShares, SubsetSizes

_DEFAULT_NUMBER_OF_SIZES = 8


def recovery_in_subsets(study: Study, groups: Factor, sizes: list[int], settings: Settings) -> Contents:
    """``sizes`` count the samples from each group. One more level, the last, is that of the disjoint halves."""
    table, by_label = in_label_order(study), np.argsort(study.design.order)
    members = [np.flatnonzero(groups.codes[by_label] == group) for group in range(len(groups.levels))]
    all_sizes = [*sizes, int(groups.sizes.min()) // 2]
    # Samples are centred one by one, so a subset's covariance is a part of the whole table's.
    spread, n_kept = covariance(table), min(max(all_sizes) * len(members), settings.n_components)
    # Whether a component is more than noise, or than one sample, is asked of the whole table, which shows it best.
    whole = Components.of(spread, n_kept)
    _, lone, is_shared = standing(whole, spread, chance_variance(shuffled_covariances(table, settings.shuffles())))
    is_lone_sample, lone_last = np.isin(np.arange(len(table)), lone), np.argsort(lone >= 0, kind="stable")

    def analyse(rows: Ints) -> tuple[ExtremeSets, Components]:
        found = Components.of(spread[np.ix_(rows, rows)], settings.n_components)
        sets = ExtremeSets.beyond(settings.cuts, found.standardiser, lambda genes: table[rows, genes], table.shape[1])
        return sets, _without(found, is_lone_sample[rows])

    def compare(task: tuple[int, int]) -> tuple[Repeat, float]:
        level, replicate = task
        random = settings.random(2, all_sizes[level], level == len(sizes), replicate)
        subsets = _draw(members, all_sizes[level], random, disjoint=level == len(sizes))
        sets, (first, second) = zip(*map(analyse, subsets), strict=True)
        recovery = score_recovery(first, second, spread[np.ix_(*subsets)])
        return Repeat.of(Comparison(*sets), recovery, random), float(np.isin(subsets[0], subsets[1]).mean())

    grid, n_replicates = Grid(len(all_sizes), n_kept, table.shape[1], settings), settings.n_replicates
    tasks = list(product(range(len(all_sizes)), range(n_replicates)))
    shared, outcomes = np.zeros(len(all_sizes)), progress(on_threads(compare, tasks), "Comparing subsets", len(tasks))
    for (level, replicate), (repeat, in_both) in zip(tasks, outcomes, strict=True):
        grid.add(level, replicate, repeat)
        shared[level] += in_both / n_replicates

    eligible = is_shared[lone_last]
    names = sample_names(lone, study.design.samples.to_numpy()[by_label])
    return [
        grid.recovery(study, eligible, -1).stored("disjoint_", note="in disjoint halves"),
        grid.recovery(study, eligible, slice(-1)).stored(along="subset_size"),
        ComponentShares(is_level=whole.is_level[lone_last], lone_sample=names, pc=np.arange(1, n_kept + 1)),
        SubsetSizes(
            subset_size=np.array(sizes), shared_fraction=shared[:-1], disjoint_size=all_sizes[-1], label=groups.values
        ),
    ]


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


def _without(found: Components, is_lone_sample: Mask) -> Components:
    """Those samples' components become null and go last, so that the rest keep their numbers in every draw."""
    is_lone = np.square(found.eigenvector[is_lone_sample]).sum(axis=0) > MOSTLY
    order = np.argsort(is_lone, kind="stable")
    return Components((found.variance * ~is_lone)[order], found.eigenvector[:, order])
