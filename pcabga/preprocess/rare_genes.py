"""Leaving out barely detected genes.

The log of a low count depends on depth even after scaling, and thousands of such genes add up to a false
separation. So a gene needs a fair mean or, like the marker of a small group, a high value twice.
"""

import numpy as np
import xarray as xr

from pcabga.data.matrices import stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Ints
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import CountFilter, SampleDepths, TypicalSample

_LEAST_MEAN_COUNT = 10.0
_MARKER_FOLD = 5
_UNEVEN_DEPTH = 5


class RareGenes(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.values in ("counts", "abundance")

    def learn(self, draft: Draft) -> None:
        typical, shallowest = draft.recall(TypicalSample), np.nan
        if typical.size_factor_by_totals and draft.recipe.min_count is None:
            kept = typical.n_detected[draft.genes] >= 2
        else:
            least, mean, shallowest = (
                _least_mean(draft.recipe),
                typical.input_mean[draft.genes],
                _shallowest_depth(draft),
            )
            kept = (mean >= least) | (_times_reached(draft.table, _MARKER_FOLD * least) >= 2)
            if not np.isnan(shallowest):
                kept &= mean * shallowest / draft.recall(SampleDepths).size_factor.mean() >= least
        draft.store(CountFilter(shallowest_depth=shallowest))
        draft.keep(kept)

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        if TypicalSample.of(result).size_factor_by_totals and recipe.min_count is None:
            return ["Genes that were detected in fewer than two samples were left out."]
        least = _least_mean(recipe)
        rule = f"Genes with a mean below {least:.3g} were left out, unless two samples had {_MARKER_FOLD * least:.3g}"
        if np.isnan(CountFilter.of(result).shallowest_depth):
            return [f"{rule}."]
        return [f"{rule}; so were those below it at the shallowest group's depth."]


def _least_mean(recipe: Recipe) -> float:
    if recipe.min_count is not None:
        return recipe.min_count
    return _LEAST_MEAN_COUNT if recipe.counts else recipe.least_abundance


def _times_reached(table: Table, level: float) -> Ints:
    counts = table.map(lambda chunk, _: with_stored(chunk, stored(chunk) >= level).sum(axis=0), "Rare genes")
    return np.asarray(sum(counts))


def _shallowest_depth(draft: Draft) -> float:
    """Return the shallowest group's mean size factor where the groups' depths are very uneven, and otherwise NaN."""
    if not draft.recipe.counts or draft.groups is None:
        return np.nan
    depth = draft.groups.means(draft.recall(SampleDepths).size_factor)
    return float(depth.min()) if depth.max() > _UNEVEN_DEPTH * depth.min() else np.nan
