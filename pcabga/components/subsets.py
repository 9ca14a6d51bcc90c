"""``subset_stability``: the components of one subset of the samples against those of another."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from typing import Any, Unpack

import numpy as np
import xarray as xr

from pcabga.components.decomposition import MOST_COMPONENTS, Components, centred, covariance
from pcabga.components.overlap import Comparison, GeneSets
from pcabga.components.points import PointsOptions, take_points
from pcabga.components.tally import THRESHOLDS, Repeat, Settings, Tally, shuffled_covariances, stands_out
from pcabga.data.admit import admit
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.labels import Annotation, Factor
from pcabga.data.notices import keeps_notices, progress
from pcabga.data.sampling import choose_samples
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Ints
from pcabga.results.cube import assemble

_DEFAULT_NUMBER_OF_SIZES = 8


@keeps_notices
def subset_stability(
    data: Any,
    groups: Annotation,
    *,
    sizes: Sequence[int] | None = None,
    thresholds: Sequence[float] = THRESHOLDS,
    n_replicates: int = 10,
    n_components: int = MOST_COMPONENTS,
    min_recovery: float = 0.5,
    seed: int = 0,
    **options: Unpack[PointsOptions],
) -> xr.Dataset:
    """Whether other samples of the same groups would give the same components.

    ``sizes`` are the samples drawn from each group: by default the eight largest that the smallest group
    allows. The other options are those of `noise_stability`.

    Returns
    -------
    The variables of `noise_stability` on ``subset_size``, with the ``shared_fraction`` of the two subsets,
    which inflates them. The ``disjoint_`` variables compare halves that share no sample: judge by those.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.subset_stability(pcabga.datasets.srbct()[0], "group", log2=True, sizes=[4, 8])
    >>> int(result.disjoint_size)
    4
    """
    settings = Settings(tuple(dict.fromkeys(thresholds)), n_replicates, n_components, min_recovery, seed)
    keep, replicates = options.pop("keep", None), options.pop("replicates", None)
    array, factors = choose_samples(admit(data), {"--groups": groups}, keep, replicates, labelled_by="--groups")
    known = factors["--groups"]
    chosen_sizes = _sizes(known, sizes)
    points = take_points(array, **options)
    values, column = points.by_label()
    table = centred(values)
    spread, cuts = covariance(table), settings.cuts
    codes = known.codes[np.argsort(points.sample_order)]
    members = [np.flatnonzero(codes == group) for group in range(len(known.levels))]
    all_sizes = [*chosen_sizes, int(known.sizes.min()) // 2]  # the last is for the disjoint halves

    def draw(level: int, random: np.random.Generator) -> list[Ints]:
        size, orders = all_sizes[level], [random.permutation(group) for group in members]
        others = [order[size:] if level == len(chosen_sizes) else random.permutation(order) for order in orders]
        return [np.sort(np.concatenate([order[:size] for order in side])) for side in (orders, others)]

    def compare(task: tuple[int, int]) -> tuple[Repeat, list[Components], float]:
        level, replicate = task
        random = settings.random(2, all_sizes[level], level == len(chosen_sizes), replicate)
        subsets = draw(level, random)
        # Samples are centred one by one, so a subset's covariance is a part of the whole table's.
        found = [Components.of(spread[np.ix_(rows, rows)], n_components) for rows in subsets]
        first, second = (
            GeneSets.beyond(f.standardiser @ table[rows], cuts) for f, rows in zip(found, subsets, strict=True)
        )
        return Repeat.of(Comparison(first, second), random), found, float(np.isin(subsets[0], subsets[1]).mean())

    n_kept = min(max(all_sizes) * len(members), n_components)
    tally = Tally(len(all_sizes), n_kept, table.shape[1], settings)
    tasks = list(product(range(len(all_sizes)), range(n_replicates)))
    shared, spectra = np.zeros(len(all_sizes)), np.zeros((len(all_sizes), 2, n_kept))
    results = progress(on_threads(compare, tasks), "Comparing subsets", len(tasks))
    for (level, replicate), (repeat, found, fraction) in zip(tasks, results, strict=True):
        tally.add(level, replicate, repeat)
        shared[level] += fraction / n_replicates
        for one in found:
            spectra[level, :, : len(one.variance)] += np.array([one.variance, one.is_level]) / (2 * n_replicates)

    shuffled, is_level = shuffled_covariances(table, settings), spectra[:, 1] > 0.5
    above = np.zeros(is_level.shape, dtype=bool)
    for level, size in enumerate(all_sizes):
        n_samples = size * len(members)
        parts = (matrix[:n_samples, :n_samples] for matrix in shuffled)
        above[level, :n_samples] = stands_out(spectra[level, 0, :n_samples], is_level[level, :n_samples], parts)

    disjoint = points.by_gene(tally.entries("", above, -1), column)
    entries = points.entries() | settings.entries(n_kept)
    entries |= points.by_gene(tally.entries("subset_size", above, slice(-1)), column)
    entries |= {
        f"disjoint_{name}": (dims, v, f"{text}, in disjoint halves") for name, (dims, v, text) in disjoint.items()
    }
    entries |= {
        "label": ("sample", known.values, "known group"),
        "subset_size": ("subset_size", chosen_sizes, "samples drawn from each group"),
        "shared_fraction": ("subset_size", shared[:-1], "share of their samples that two subsets have in common"),
        "disjoint_size": ("", all_sizes[-1], "samples from each group in a disjoint half"),
        "is_level": ("pc", is_level[-1], "whether the component is only the genes' overall level, in the halves"),
    }
    chosen = {"groups": groups if isinstance(groups, str) else "(array)", "keep": keep, "replicates": replicates}
    return assemble("stability subsets", entries, points.data, asdict(settings) | points.parameters | chosen)


def _sizes(groups: Factor, sizes: Sequence[int] | None) -> list[int]:
    smallest, name = int(groups.sizes.min()), groups.levels[groups.sizes.argmin()]
    if smallest < 2:
        raise InputError(f"Subsets need two samples in every group, and {name} has one. Leave it out with --keep.")
    if sizes is None or not len(sizes):
        return list(range(max(smallest - _DEFAULT_NUMBER_OF_SIZES + 1, 2), smallest + 1))
    chosen = sorted({require_whole_number("--sizes", size, least=1) for size in sizes})
    if chosen[-1] > smallest:
        raise InputError(
            f"A subset cannot take {chosen[-1]} samples from {name}, which has {smallest}. "
            f"Use --sizes up to {smallest}."
        )
    return chosen
