"""One limit of detection for all groups.

A dim sample misses scarce proteins that a bright one sees, and no size factor brings them back. So where brightness
follows the groups, what the dimmest group could barely have seen is hidden from the others too.
"""

import numpy as np
import xarray as xr

from pcabga.preprocess.fill import percentiles
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import DimmestLimit, SampleDepths

_UNEVEN_BRIGHTNESS = 1.15
_BARELY_SEEN = 10  # a percentile: the limit is soft, and values are lost some way above the lowest


class DetectionLimit(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.values == "intensity" and recipe.missing == "low"

    def learn(self, draft: Draft) -> None:
        limit = np.nan
        if draft.groups is not None and draft.has_missing:
            brightness = draft.groups.means(draft.recall(SampleDepths).size_factor)
            if brightness.max() > _UNEVEN_BRIGHTNESS * brightness.min():
                limit = np.nanmedian(percentiles(draft.table, _BARELY_SEEN)[draft.groups.codes == brightness.argmin()])
        draft.store(DimmestLimit(detection_limit=limit))

    def apply(self, draft: Draft) -> None:
        if not np.isnan(limit := draft.recall(DimmestLimit).detection_limit):
            draft.transform_each(lambda values: np.maximum(values, limit))

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        if np.isnan(limit := DimmestLimit.of(result).detection_limit):
            return []
        return [
            "Since the groups differed in brightness, values were raised to the dimmest group's limit of detection "
            f"(its {_BARELY_SEEN}th percentile, {limit:.3g})."
        ]
