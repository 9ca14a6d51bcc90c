"""Reading from the values what they are, so that each kind gets its own preprocessing unasked."""

import numpy as np

from pcabga.data.errors import InputError
from pcabga.preprocess.recipe import Kind, Recipe
from pcabga.preprocess.survey import Survey

_HIGHEST_GENOTYPE = 2
_HIGHEST_PERCENTAGE = 100
_HIGHEST_LOWEST_COUNT = 15  # a filtered count table need not reach down to zero
_WHOLE_IN_ESTIMATED_COUNTS = 0.3  # RSEM and salmon share out only the ambiguous reads
_SKEWED = 2.0  # mean / median: SRBCT's ratios have 1.7, unlogged arrays 3, and TPM 3 to 15
_GAP = 50.0  # no count or TPM table has its first percentile this far above its zeros
_TWOS_ABOVE_THE_FLOOR = 0.05  # single reads are common, whereas a clipped array is seldom just above its floor
_BEYOND_ANY_SCANNER = 2.0**16


def kind_of(survey: Survey) -> Kind:
    positive = survey.probe[survey.probe > 0]
    if survey.low < 0 or not len(positive):
        return "as-is"
    for kind in ("counts", "abundance", "intensity"):
        if survey.declared == kind and not survey.looks_logged:  # a DataArray keeps its attributes under np.log
            return kind
    lowest, scarce, median = np.quantile(positive, [0, 0.01, 0.5])
    skewed = survey.totals.sum() >= _SKEWED * median * survey.detected.sum()
    has_holes = survey.low == 0 or survey.has_missing
    if skewed and (median > _BEYOND_ANY_SCANNER or (has_holes and scarce >= _GAP)):
        return "intensity"
    if survey.rests_on_a_floor:
        # Someone who has set a floor has begun preprocessing in their own way.
        return "counts plus one" if _are_counts_plus_one(survey) else "as-is"
    large = survey.high > _HIGHEST_PERCENTAGE
    whole = survey.whole_numbers or (large and np.mean(positive % 1 == 0) > _WHOLE_IN_ESTIMATED_COUNTS)
    reaches_down = survey.low == 0 or (skewed and large)
    if whole and reaches_down and lowest <= _HIGHEST_LOWEST_COUNT and survey.high > _HIGHEST_GENOTYPE:
        return "counts"
    return "abundance" if skewed and large else "as-is"


def _are_counts_plus_one(survey: Survey) -> bool:
    if not (survey.whole_numbers and survey.low == 1 and survey.high > _HIGHEST_PERCENTAGE):
        return False
    return bool(np.sum(survey.probe == survey.low + 1) > _TWOS_ABOVE_THE_FLOOR * np.sum(survey.probe > survey.low))


def check_values(survey: Survey, recipe: Recipe) -> None:
    """Refuse values that the recipe cannot be meant for."""
    lowest = float(recipe.clipped(survey.low))
    if recipe.counts and (survey.low < 0 or survey.looks_logged):
        raise InputError(
            f"`counts=True` needs raw counts, but these values run from {survey.low:.4g} to {survey.high:.4g} and "
            "look already transformed. Pass the raw counts (with `layer` for AnnData), or leave it out."
        )
    if recipe.normalises and survey.low < 0:
        raise InputError(
            f'`values="{recipe.values}"` needs unlogged values from zero up, but the smallest is {survey.low:g}. '
            'Pass those, or use `values="as-is"`.'
        )
    if recipe.log2 and not recipe.normalises and lowest <= 0:
        raise InputError(
            f"`log2=True` needs positive values, but the smallest is {lowest:g}. Raise the low ones with `floor` "
            "(such as `floor=1`), or use `counts=True` for RNA-seq."
        )
    if recipe.min_fold is not None and lowest < 0:
        raise InputError(f"`min_fold` needs positive values, but the smallest is {lowest:g}. Add `floor`.")
