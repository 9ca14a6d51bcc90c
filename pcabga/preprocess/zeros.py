"""A mass spectrometer reports zero for what it did not see."""

import numpy as np
import xarray as xr

from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import InputValues

_TINY = 1e-300


class ZerosAreMissing(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.values == "intensity"

    def apply(self, draft: Draft) -> None:
        draft.transform_dense(lambda values, _: np.where(values == 0, np.nan, values))
        draft.low = draft.low or _TINY

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return ["Zeros were taken as missing."] if InputValues.of(result).input_minimum == 0 else []
