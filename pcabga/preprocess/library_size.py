"""Cells that come as log1p(counts / total x target): new ones are brought to the target of the training cells."""

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.matrices import map_stored, row_totals
from pcabga.data.notices import notice
from pcabga.data.types import Floats
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.preprocess.survey import Survey
from pcabga.results.schema.preprocessing import CellTotals

_ROWS_LOOKED_AT = 16
_EQUAL = 1e-3
_USUAL_RATIOS = (1.0, 0.01, 100.0)  # between a target of ten thousand and one of a million


class LibrarySize(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return not recipe.logs

    def learn(self, draft: Draft) -> None:
        total, mean = np.nan, np.nan
        if _are_logs_of_cells(survey := draft.survey):
            total, mean = _common_total(draft.data), survey.totals.sum() / survey.detected.sum()
        draft.store(CellTotals(library_size=total, input_mean_detected=mean))

    def apply(self, draft: Draft) -> None:
        training = draft.recall(CellTotals)
        if draft.model is None or np.isnan(training.input_mean_detected) or not _are_logs_of_cells(draft.survey):
            return
        ratio = training.library_size / _common_total(draft.data)
        if np.isnan(ratio):  # totals no longer show the target once genes are left out
            detected, wanted = draft.survey.probe[draft.survey.probe > 0], training.input_mean_detected
            ratio = min(_USUAL_RATIOS, key=lambda usual: float(abs(_rescaled(detected, usual).mean() - wanted)))
        if abs(ratio - 1) > _EQUAL:
            notice(
                "The new cells were normalised to another library size than the training cells. "
                f"Their values were multiplied by {ratio:.3g} under the log to match."
            )
            draft.transform_each(lambda values: _rescaled(values, ratio))

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        return []


def _are_logs_of_cells(survey: Survey) -> bool:
    return survey.low == 0 and survey.could_be_log1p and survey.share_of_zeros > 1 / 4 and bool(survey.probe.any())


def _rescaled(values: Floats, ratio: float) -> Floats:
    return np.log1p(ratio * np.expm1(values))


def _common_total(data: xr.DataArray) -> float:
    """What every cell added up to before the log, or NaN."""
    table = table_of(data)
    cells = table.samples(np.arange(min(_ROWS_LOOKED_AT, table.n_samples))).gathered()
    totals = row_totals(map_stored(np.expm1, cells))
    totals = totals[totals > 0]
    return float(f"{totals[0]:.4g}") if len(totals) > 1 and np.ptp(totals) < _EQUAL * totals[0] else np.nan
