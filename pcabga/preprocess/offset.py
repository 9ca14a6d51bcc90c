"""What is added to an abundance before its log. It comes from the data, since abundances have no fixed unit."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pcabga.data.matrices import per_sample, ratio, stored
from pcabga.design.design import Design
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import SampleDepths

_PERCENTILE = 5
_MOST_SAMPLES, _MOST_VALUES = 200, 2**22
_READS_OF_A_MEASURED_GENE = 10


class AbundanceOffset(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.values == "abundance"

    def learn(self, draft: Draft) -> None:
        n_rows = min(_MOST_SAMPLES, _MOST_VALUES // draft.table.n_genes + 1)
        rows = np.flatnonzero(Design(draft.data.indexes["sample"]).tie_break < n_rows)
        some = draft.table.samples(rows).gathered()
        scaled = stored(some) * per_sample(some, ratio(1.0, draft.recall(SampleDepths).size_factor[rows]))
        offset = float(np.percentile(scaled[scaled > 0], _PERCENTILE)) if (scaled > 0).any() else 1.0
        # Where there are zeros, the smallest values are single reads, and a gene needs as many as it does in counts.
        least = offset * (_READS_OF_A_MEASURED_GENE if draft.survey.has_holes else 1)
        draft.recipe = replace(draft.recipe, pseudocount=offset, least_abundance=least)

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return []
