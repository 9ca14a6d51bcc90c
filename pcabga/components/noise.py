"""The components of a table against those of the same table with noise added."""

from collections.abc import Sequence

import numpy as np

from pcabga.components.decomposition import Components, centred, covariance, sample_names
from pcabga.components.log_table import in_label_order
from pcabga.components.overlap import Comparison, ExtremeSets
from pcabga.components.repeats import Grid, Repeat, Settings
from pcabga.components.trust import chance_variance, score_recovery, shuffled_covariances, standing
from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga.data.grouping import sum_by
from pcabga.data.notices import progress
from pcabga.data.replicates import flattened
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats
from pcabga.ordination.study import Study
from pcabga.preprocess.prepare import prepare
from pcabga.results.cube import Contents
from pcabga.results.schema.components import NoiseLevels

PERCENTAGES = (0.5, 1, 2, 3, 5, 10, 15, 20)


def recovery_under_noise(study: Study, sigmas: Floats, settings: Settings) -> Contents:
    table = in_label_order(study)
    spread, n_genes = covariance(table), table.shape[1]
    original = Components.of(spread, settings.n_components)
    original_sets = ExtremeSets.beyond(settings.cuts, original.standardiser, lambda genes: table[:, genes], n_genes)

    def at_each_level(replicate: int) -> list[Repeat]:
        # One draw serves every level, so that the levels differ in nothing but the noise's size.
        random = settings.random(1, replicate)
        draw = centred(random.standard_normal(table.shape))
        cross, of_draw = table @ draw.T / (n_genes - 1), covariance(draw)

        def at_level(sigma: float) -> Repeat:
            between = spread + sigma * cross
            found = Components.of(between + sigma * cross.T + sigma**2 * of_draw, settings.n_components)
            sets = ExtremeSets.beyond(
                settings.cuts, found.standardiser, lambda genes: sigma * draw[:, genes] + table[:, genes], n_genes
            )
            return Repeat.of(Comparison(original_sets, sets), score_recovery(original, found, between), random)

        return [at_level(sigma) for sigma in sigmas]

    grid, n_replicates = Grid(len(sigmas), len(original.variance), n_genes, settings), settings.n_replicates
    results = progress(on_threads(at_each_level, range(n_replicates)), "Adding noise", n_replicates)
    for replicate, repeats in enumerate(results):
        for level, repeat in enumerate(repeats):
            grid.add(level, replicate, repeat)

    by_chance = chance_variance(shuffled_covariances(table, settings.shuffles()))
    above, lone, is_shared = standing(original, spread, by_chance)
    names = sample_names(lone, study.design.samples.to_numpy()[np.argsort(study.design.order)])
    return [grid.recovery(study, is_shared).stored(along="noise"), original.shares(np.trace(spread), names, above)]


def noise_levels(study: Study, noise: Sequence[float] | None, sigma: Sequence[float] | None) -> NoiseLevels:
    """Return the levels in ascending order. The data's replicates add a level of their own."""
    if noise is not None and sigma is not None:
        raise InputError("Give the levels either as `noise` percentages or as `sigma`, not both.")
    asked = sigma if sigma is not None else noise if noise is not None else PERCENTAGES
    levels, values = np.atleast_1d(np.array(asked, dtype=np.float64)), study.table.gathered()
    if not len(levels) or not (np.isfinite(levels) & (levels >= 0)).all():
        raise InputError("Noise levels must be numbers from 0 up.")
    mean = float(values.mean())
    if sigma is None and (mean <= 0 or (values.min() < 0 and mean < values.std() / 2)):
        raise InputError(
            f"These look like log ratios: their grand mean is {mean:.3g}, so a percentage of it adds next to no "
            "noise. Give absolute levels instead, such as `sigma=[0.1, 0.25, 0.5]`."
        )
    unit = mean / 100 if sigma is None else 1.0
    estimate = _replicate_sigma(study) / unit
    levels = np.unique(levels if np.isnan(estimate) else np.append(levels, estimate))
    return NoiseLevels(sigma=levels * unit, noise_is_estimated=levels == estimate, noise=levels)


def _replicate_sigma(study: Study) -> float:
    """The pooled standard deviation of one measurement about its sample's mean."""
    if "replicate" not in study.data.dims:
        return np.nan
    flat, sample, _ = flattened(study.data)
    n_samples = study.table.n_samples
    if len(sample) == n_samples:
        return np.nan
    eligible = study.on_all_genes(np.ones(study.table.n_genes, dtype=bool))
    values = centred(prepare(admit(flat), study.recipe, eligible).table.to_numpy())
    means = sum_by(values, sample, n_samples) / np.bincount(sample)[:, None]
    return float(np.sqrt(np.square(values - means[sample]).sum() / ((len(sample) - n_samples) * values.shape[1])))
