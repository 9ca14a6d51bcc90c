"""Counts to which one was added, so that logs could be taken. Depth cannot be removed from that one."""

import numpy as np
import xarray as xr

from pcabga.data.matrices import map_stored
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.preprocess.survey import survey_of


class OneAdded(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.has_one_added

    def apply(self, draft: Draft) -> None:
        if draft.survey.low >= 1:  # new samples that have zeros are plain counts
            draft.table = draft.table.then(lambda chunk, _: map_stored(lambda counts: counts - np.float64(1), chunk))
            draft.survey, draft.low = survey_of(draft.table, draft.data), draft.low - 1

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return ["The one that had been added to every count was taken off."]
