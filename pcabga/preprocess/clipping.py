"""The floor and the ceiling."""

import xarray as xr

from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step


class Clipping(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.clips

    def apply(self, draft: Draft) -> None:
        draft.transform_each(draft.recipe.clipped)

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        limits = {"floor": recipe.floor, "ceiling": recipe.ceiling}
        named = (f"a {name} of {limit:g}" for name, limit in limits.items() if limit is not None)
        return [f"Values were limited to {' and '.join(named)}."]
