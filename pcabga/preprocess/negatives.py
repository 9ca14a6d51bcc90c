"""Amounts that background correction or rounding has left below zero."""

import numpy as np
import xarray as xr

from pcabga.data.matrices import map_stored
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.preprocess.survey import survey_of
from pcabga.results.schema.preprocessing import InputValues


class NegativesAreZero(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.normalises or recipe.starts_at_zero

    def apply(self, draft: Draft) -> None:
        if draft.survey.low < 0:
            draft.table = draft.table.then(lambda chunk, _: map_stored(lambda values: np.maximum(values, 0), chunk))
            draft.survey, draft.low = survey_of(draft.table, draft.data), 0.0

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return ["Values below zero were taken as zero."] if InputValues.of(result).input_minimum < 0 else []
