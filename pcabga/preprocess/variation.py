"""The variation filter. Every fold learns it again, by `Recipe.passes_filter`, so here it only has its place."""

import xarray as xr

from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Step


class VariationFilter(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.filters

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        demands = {"max/min": recipe.min_fold, "max - min": recipe.min_range}
        named = (f"{name} of at least {least:g}" for name, least in demands.items() if least is not None)
        return [f"A gene had to have {' and '.join(named)}."]
