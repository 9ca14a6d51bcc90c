"""Whether new data is on the training data's scale. Ordinary batch differences must pass."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from pcabga.data.grouping import sums_by
from pcabga.data.table import Table
from pcabga.data.types import Floats, Matrix
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import HIGHEST_LOG_VALUE, Survey
from pcabga.results.schema.axes import GeneWeights
from pcabga.results.schema.preprocessing import InputValues, SelectedGenes

_GROSS_FOLD = 10.0
_LEAST_GENES = 20
# The lower quartile, over genes, of |mean| / standard error. It is 0.32 for genes that average zero by chance.
_CENTRED = 0.01
_UNIT_VARIANCE = 1e-4
_NEARLY_CENTRED = 0.2  # as a part of a table that was scaled whole is


class OtherScale(NamedTuple):
    """Why the model's preprocessing cannot be replayed on some new data."""

    refusal: str
    has_levels: bool = True  # whether a sample's genes can still be ranked

    @classmethod
    def of(cls, model: xr.Dataset, data: xr.DataArray, raw: Table, survey: Survey, recipe: Recipe) -> OtherScale | None:
        low, high = InputValues.of(model).input_minimum, InputValues.of(model).input_maximum
        ranges = (
            f"Training values run from {low:.4g} to {high:.4g}, and the new ones from {survey.low:.4g} to "
            f"{survey.high:.4g}"
        )
        has_every_sample = model.indexes["sample"].isin(data.indexes["sample"]).all()
        if has_every_sample and np.allclose([survey.low, survey.high], [low, high]):
            return None  # the training data itself, which may well have been scaled
        if _scaled_on_its_own(raw, survey):
            return cls(
                "The new data was centred or scaled gene by gene on its own (as by sc.pp.scale), which removes what "
                f"sets it apart from the other groups. {ranges}. Pass values from before scaling: raw, or one of the "
                'layers (`layer`). If it is a cohort of mixed groups, use `align="cohort"`. To go on regardless, use '
                "`check_scale=False`.",
                has_levels=False,
            )
        if _only_training_was_centred(model, survey):
            return cls(
                "The training data was centred or scaled gene by gene (as by sc.pp.scale), and the new data was not. "
                f"{ranges}. Fit the model on values from before scaling: raw, or one of the layers (`layer`). To go on "
                "regardless, use `check_scale=False`."
            )
        if _on_another_scale(model, survey, recipe, low, high):
            return cls(
                f"The new data is on another scale than the training data, as if only one were logged. {ranges}. "
                "Pass it in the form that the training data had, or use `check_scale=False` to go on."
            )
        return None


def _only_training_was_centred(model: xr.Dataset, survey: Survey) -> bool:
    """Centred genes average zero, and so do samples that were centred with them."""
    low, means = InputValues.of(model).input_minimum, GeneWeights.of(model).gene_mean[SelectedGenes.of(model).selected]
    if low >= 0 or survey.n_genes < _LEAST_GENES or np.median(np.abs(means)) > _NEARLY_CENTRED * min(-low, 1):
        return False
    return bool(survey.low >= 0 or np.median(survey.totals) / survey.n_genes > -low)


def _on_another_scale(model: xr.Dataset, survey: Survey, recipe: Recipe, low: float, high: float) -> bool:
    trained_on_counts = InputValues.of(model).input_is_counts
    if trained_on_counts and survey.are_whole_amounts:
        return False
    if recipe.normalises:  # size factors take up any change of units
        return survey.is_signed or (survey.could_be_log1p and high > HIGHEST_LOG_VALUE)
    # The new data may hold only the selected genes, so it is held to their means, not to the largest value.
    top_mean = float(np.abs(recipe.unlogged(GeneWeights.of(model).gene_mean[SelectedGenes.of(model).selected])).max())
    size, new_size = max(high, -low), max(survey.high, -survey.low)
    far_larger, far_smaller = new_size > _GROSS_FOLD * size, new_size < top_mean / _GROSS_FOLD
    logs_after_counts = trained_on_counts and high > HIGHEST_LOG_VALUE and survey.could_be_log1p
    counts_after_logs = high < HIGHEST_LOG_VALUE and survey.are_whole_amounts and new_size > 3 * size
    logs_after_ratios = low >= 0 and -survey.low > survey.high / 2 and survey.high < HIGHEST_LOG_VALUE
    ratios_after_logs = -low > high / 2 and survey.low >= 0 and survey.high > 2 * size
    return any([far_larger, far_smaller, logs_after_counts, counts_after_logs, logs_after_ratios, ratios_after_logs])


def _scaled_on_its_own(table: Table, survey: Survey) -> bool:
    n_samples = table.n_samples
    if n_samples < 3 or survey.whole_numbers:
        return False
    zeros = np.zeros(table.n_genes)

    def moments(chunk: Matrix, _: slice) -> Floats:
        return sums_by(chunk, np.zeros(chunk.shape[0], dtype=np.intp), 1, zeros, squares=True)[:, 0]

    total, squares = sum(table.map(moments, "Checking the scale"), np.zeros((2, table.n_genes)))
    spread = squares - total**2 / n_samples
    varies = spread > 1e-9 * squares
    if varies.sum() < _LEAST_GENES:
        return False
    total, spread = total[varies], spread[varies]
    off_unit = np.minimum(np.abs(spread / n_samples - 1), np.abs(spread / (n_samples - 1) - 1))
    return bool(np.quantile(np.abs(total) / np.sqrt(spread), 0.25) < _CENTRED or np.median(off_unit) < _UNIT_VARIANCE)
