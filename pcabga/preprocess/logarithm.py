"""The log."""

import numpy as np
import xarray as xr

from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step


class Logarithm(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.logs

    def apply(self, draft: Draft) -> None:
        added = draft.recipe.pseudocount
        draft.transform_each(lambda values: np.log2(values + added if added else values))

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return [
            f"Values were transformed to {f'log2(x + {recipe.pseudocount:.3g})' if recipe.pseudocount else 'log2'}."
        ]
