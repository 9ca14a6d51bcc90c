"""``noise_stability``: the components of a table against those of the same table with noise added."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np
import xarray as xr

from pcabga.components.decomposition import MOST_COMPONENTS, Components, centred, covariance
from pcabga.components.overlap import Comparison, GeneSets
from pcabga.components.points import Points, PointsOptions, take_points
from pcabga.components.tally import THRESHOLDS, Repeat, Settings, Tally, shuffled_covariances, stands_out
from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.notices import keeps_notices, progress
from pcabga.data.replicates import flattened
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats
from pcabga.preprocess.prepare import prepare
from pcabga.results.cube import assemble

PERCENTAGES = (0.5, 1, 2, 3, 5, 10, 15, 20)


@keeps_notices
def noise_stability(
    data: Any,
    *,
    noise: Sequence[float] | None = None,
    sigma: Sequence[float] | None = None,
    thresholds: Sequence[float] = THRESHOLDS,
    n_replicates: int = 5,
    n_components: int = MOST_COMPONENTS,
    min_recovery: float = 0.5,
    seed: int = 0,
    **options: Unpack[PointsOptions],
) -> xr.Dataset:
    """How much Gaussian noise each component's extreme genes survive.

    Parameters
    ----------
    noise, sigma
        The levels, as percentages of the log2 table's grand mean (by default eight, from 0.5 to 20), or as
        absolute standard deviations, which log ratios need. Data with replicates adds a level of its own.
    thresholds, n_replicates, n_components, seed
        The tail probabilities that make a gene extreme; the repeats at each level; the most components to keep.
    min_recovery
        The mean best Jaccard index that a robust component must have.
    **options
        As for `interpret_pca`.

    Returns
    -------
    ``overlap(noise, replicate, threshold)``, ``jaccard``, ``chance_overlap``, ``recovery``, ``n_robust`` and
    ``gene_recovery``, with each level's ``sigma``. See docs/cubes.md.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.noise_stability(pcabga.datasets.srbct()[0], log2=True, sigma=[0, 0.5])
    >>> float(result.overlap.sel(noise=0).min())
    1.0
    """
    settings = Settings(tuple(dict.fromkeys(thresholds)), n_replicates, n_components, min_recovery, seed)
    points = take_points(data, **options)
    levels, unit, estimate = _levels(points, noise, sigma)
    values, column = points.by_label()
    table = centred(values)
    spread, cuts = covariance(table), settings.cuts
    original = Components.of(spread, n_components)
    original_sets = GeneSets.beyond(original.standardiser @ table, cuts)

    def repeats(replicate: int) -> list[Repeat]:
        # One draw serves every level, so that the levels differ in nothing but the noise's size.
        random = settings.random(1, replicate)
        draw = centred(random.standard_normal(table.shape))
        results = []
        for level in levels * unit:
            noisy = table + level * draw
            sets = GeneSets.beyond(Components.of(covariance(noisy), n_components).standardiser @ noisy, cuts)
            results.append(Repeat.of(Comparison(original_sets, sets), random))
        return results

    n_kept = len(original.variance)
    tally = Tally(len(levels), n_kept, table.shape[1], settings)
    for replicate, results in enumerate(
        progress(on_threads(repeats, range(n_replicates)), "Adding noise", n_replicates)
    ):
        for level, repeat in enumerate(results):
            tally.add(level, replicate, repeat)
    above = stands_out(original.variance, original.is_level, shuffled_covariances(table, settings))

    entries = points.entries() | settings.entries(n_kept) | points.by_gene(tally.entries("noise", above[None]), column)
    entries |= {
        "noise": ("noise", levels, "noise, as a percentage of the grand mean" if sigma is None else "noise sigma"),
        "sigma": ("noise", levels * unit, "standard deviation of the noise, in log2 units"),
        "noise_is_estimated": ("noise", levels == estimate, "whether the level comes from the data's replicates"),
        "variance_ratio": ("pc", ratio(original.variance, np.trace(spread)), "share of the variance"),
        "above_shuffled": ("pc", above, "whether the variance stands above that of the shuffled table"),
        "is_level": ("pc", original.is_level, "whether the component is only the genes' overall level"),
    }
    parameters = {"noise_unit": "percent" if sigma is None else "sigma"} | asdict(settings) | points.parameters
    return assemble("stability noise", entries, points.data, parameters)


def _levels(
    points: Points, noise: Sequence[float] | None, sigma: Sequence[float] | None
) -> tuple[Floats, float, float]:
    """The levels in ascending order, the sigma of one unit of them, and the level of the data's replicates."""
    if noise is not None and sigma is not None:
        raise InputError("Give the levels either as --noise percentages or as --sigma, not both.")
    levels = np.atleast_1d(np.array(PERCENTAGES if noise is None else noise) if sigma is None else sigma).astype(
        np.float64
    )
    if not len(levels) or not (np.isfinite(levels) & (levels >= 0)).all():
        raise InputError("Noise levels must be numbers from 0 up.")
    mean = float(points.values.mean())
    if sigma is None and (mean <= 0 or (points.values.min() < 0 and mean < points.values.std() / 2)):
        raise InputError(
            f"These look like log ratios: their grand mean is {mean:.3g}, so a percentage of it adds next to no "
            "noise. Give absolute levels instead, such as --sigma 0.1,0.25,0.5."
        )
    unit = mean / 100 if sigma is None else 1.0
    estimate = _replicate_sigma(points) / unit
    return np.unique(levels if np.isnan(estimate) else np.append(levels, estimate)), unit, estimate


def _replicate_sigma(points: Points) -> float:
    """The pooled standard deviation of one measurement about its sample's mean."""
    if "replicate" not in points.data.dims:
        return np.nan
    flat, sample, _ = flattened(points.data)
    n_samples = points.data.sizes["sample"]
    if len(sample) == n_samples:
        return np.nan
    eligible = points.on_all_genes(np.ones(len(points.genes), dtype=bool))
    values = centred(prepare(admit(flat), points.prepared.recipe, eligible).table.to_numpy())
    means = sum_by(values, sample, n_samples) / np.bincount(sample)[:, None]
    return float(np.sqrt(np.square(values - means[sample]).sum() / ((len(sample) - n_samples) * values.shape[1])))
