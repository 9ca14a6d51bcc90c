"""Dividing each sample by its size factor.

The mean of log2(x / factor + 1) depends on depth. For bulk counts, half a count is added before dividing and
nothing after, which removes that to first order. Cells keep their zeros, and so stay sparse.
"""

import numpy as np
import xarray as xr

from pcabga.data.matrices import per_sample, stored, with_stored
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import SampleDepths

_HALF_COUNT = 0.5


class Scaling(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.normalises

    def apply(self, draft: Draft) -> None:
        factors = draft.recall(SampleDepths).size_factor
        divisors = np.where(factors > 0, factors, 1.0)
        if _adds_half(draft.recipe):
            draft.transform_dense(lambda values, rows: (values + _HALF_COUNT) / divisors[rows, None])
            draft.low = _HALF_COUNT / divisors.max()
        else:
            draft.table = draft.table.then(
                lambda chunk, rows: with_stored(chunk, stored(chunk) / per_sample(chunk, divisors[rows]))
            )
            draft.low /= divisors.max()

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return ["Half a count was added before dividing by the size factors."] if _adds_half(recipe) else []


def _adds_half(recipe: Recipe) -> bool:
    return recipe.counts and not recipe.pseudocount
