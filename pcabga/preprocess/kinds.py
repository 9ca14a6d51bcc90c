"""Reading from the values what they are, so that each kind gets its own preprocessing unasked."""

import numpy as np

from pcabga.data.errors import InputError
from pcabga.preprocess.recipe import Kind, Recipe
from pcabga.preprocess.survey import Survey

_LEAST_HIGHEST_COUNT = 100
_TWOS_ABOVE_THE_FLOOR = 0.05  # single reads are common, whereas a clipped array is seldom just above its floor
_DEPTH_OF_INTENSITIES = 100.0  # the median over the first percentile, which is 10 to 30 in proteomics
_MOST_UNDETECTED = 2 / 3  # cells and microbes have more zeros


def kind_of(survey: Survey) -> Kind:
    if survey.is_signed:
        return "as-is"
    for kind in ("counts", "abundance", "intensity"):
        if survey.declared == kind and not survey.could_be_log1p:  # a DataArray keeps its attributes under np.log
            return kind
    if survey.rests_on_a_floor:
        # Someone who has set a floor has begun preprocessing in their own way.
        return "counts plus one" if _are_counts_plus_one(survey) else "as-is"
    if survey.looks_like_counts:
        return "counts"
    spread = survey.percentiles
    if not spread.are_like_amounts:
        return "as-is"
    return "intensity" if survey.has_holes and _stop_at_a_limit_of_detection(survey) else "abundance"


def _stop_at_a_limit_of_detection(survey: Survey) -> bool:
    """Tell intensities from scaled counts, which go far below their median, or in steps of one read."""
    positive, spread = np.sort(survey.probe[survey.probe > 0]), survey.percentiles
    lowest = positive[: len(positive) // 10]
    are_steps = 2 * len(np.unique(lowest)) < len(lowest)
    return (
        spread.median < _DEPTH_OF_INTENSITIES * spread.first
        and not are_steps
        and survey.share_of_zeros < _MOST_UNDETECTED
    )


def _are_counts_plus_one(survey: Survey) -> bool:
    if not (survey.whole_numbers and survey.low == 1 and survey.high > _LEAST_HIGHEST_COUNT):
        return False
    return bool(np.sum(survey.probe == survey.low + 1) > _TWOS_ABOVE_THE_FLOOR * np.sum(survey.probe > survey.low))


def check_values(survey: Survey, recipe: Recipe) -> None:
    """Refuse values that the recipe cannot be meant for."""
    lowest = float(recipe.clipped(survey.low))
    if recipe.counts and (survey.is_signed or survey.could_be_log1p):
        raise InputError(
            f"`counts=True` needs raw counts, but these values run from {survey.low:.4g} to {survey.high:.4g} and "
            "look already transformed. Pass the raw counts (with `layer` for AnnData), or leave it out."
        )
    if recipe.normalises and survey.is_signed and recipe.floor is None:
        raise InputError(
            f'`values="{recipe.values}"` needs unlogged values from zero up, but the smallest is {survey.low:g}. '
            'Pass those, raise the low ones with `floor`, or use `values="as-is"`.'
        )
    if recipe.log2 and not recipe.normalises and lowest <= 0:
        raise InputError(
            f"`log2=True` needs positive values, but the smallest is {lowest:g}. Raise the low ones with `floor` "
            "(such as `floor=1`), or use `counts=True` for RNA-seq."
        )
    if recipe.min_fold is not None and lowest < 0:
        raise InputError(f"`min_fold` needs positive values, but the smallest is {lowest:g}. Add `floor`.")
