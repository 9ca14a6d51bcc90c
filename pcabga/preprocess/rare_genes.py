"""Leaving out barely detected genes.

The log of a low count depends on depth even after scaling, and thousands of such genes add up to a false
separation. So a gene needs a fair mean or, like the marker of a small group, a high value twice.
"""

import numpy as np
import xarray as xr

from pcabga.data.matrices import stored, with_stored
from pcabga.data.types import Mask
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step

_LEAST_MEAN = {"counts": 10.0, "abundance": 1.0}
_MARKER_FOLD = 5
_UNEVEN_DEPTH = 5


class RareGenes(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.values in _LEAST_MEAN

    def learn(self, draft: Draft) -> None:
        if draft.recall("size_factor_by_totals") and draft.recipe.min_count is None:
            draft.keep(draft.recall_by_gene("n_detected") >= 2)
        else:
            draft.keep(_well_measured(draft, _least_mean(draft.recipe)))

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        if result["size_factor_by_totals"] and recipe.min_count is None:
            return ["Genes that were detected in fewer than two samples were left out."]
        least = _least_mean(recipe)
        rule = f"Genes with a mean below {least:g} were left out, unless two samples had {_MARKER_FOLD * least:g}"
        shallowest = "; so were those below it at the shallowest group's depth" * ("shallowest_depth" in result)
        return [f"{rule}{shallowest}."]


def _least_mean(recipe: Recipe) -> float:
    return _LEAST_MEAN[recipe.values] if recipe.min_count is None else recipe.min_count


def _well_measured(draft: Draft, least: float) -> Mask:
    mean, high = draft.recall_by_gene("input_mean"), _MARKER_FOLD * least
    n_high = sum(draft.table.map(lambda chunk, _: with_stored(chunk, stored(chunk) >= high).sum(axis=0), "Rare genes"))
    kept: Mask = (mean >= least) | (n_high >= 2)
    if draft.recipe.counts and draft.groups is not None:
        factors = draft.recall("size_factor")
        depth = np.bincount(draft.groups.codes, factors) / draft.groups.sizes
        if depth.max() > _UNEVEN_DEPTH * depth.min():
            draft.entries["shallowest_depth"] = ("", depth.min(), "mean size factor of the shallowest group")
            kept &= mean * depth.min() / factors.mean() >= least
    return kept
