"""Why a gene of the input has no results."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pcabga.data.types import Labels, Mask
from pcabga.preprocess.missing import IncompleteGenes
from pcabga.preprocess.rare_genes import RareGenes
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.variation import VariationFilter
from pcabga.results.cube import parameters_of
from pcabga.results.schema.markers import MarkerScale, MarkerTests
from pcabga.results.schema.preprocessing import MissingValues, SelectedGenes, TrainingValues, TypicalSample

_RECODES = "recodes the groups: "
_EITHER = "It was left out for one of these reasons. "


def reasons(result: xr.Dataset) -> Labels:
    """Give each gene's reason, or empty text for one that was analysed.

    A result does not record which step dropped a gene. Where it cannot tell two apart, both are given.
    """
    said, is_open = np.full(result.sizes["gene"], "", dtype=object), ~_analysed(result)
    if not is_open.any():
        return said
    for applies, reason in _certain(result):
        said[is_open & applies] = reason
        is_open &= ~applies
    count = np.zeros(len(said), dtype=np.intp)
    for applies, reason in _possible(result):
        said = np.where(is_open & applies, said + f"{reason} ", said)
        count += is_open & applies
    said[count > 1] = _EITHER + said[count > 1]
    said[is_open & (count == 0)] = "It does not vary between the samples, so it was left out."
    return np.array([text.strip() for text in said], dtype=object)


def _analysed(result: xr.Dataset) -> Mask:
    if MarkerTests.is_in(result):  # which covers the genes that `select` passed over, too
        return np.asarray(~np.isnan(np.atleast_2d(MarkerTests.of(result).marker_level)).all(axis=0))
    if SelectedGenes.is_in(result):
        return SelectedGenes.of(result).selected.astype(bool)
    return np.ones(result.sizes["gene"], dtype=bool)


def _certain(result: xr.Dataset) -> Iterator[tuple[Mask, str]]:
    ids, recipe = result.indexes["gene"], Recipe.stored_in(result)
    if (chosen := parameters_of(result).get("genes")) is not None:
        yield ~ids.isin(chosen), "It is not among the genes that were chosen for this analysis."
    for text in _notices(result, _RECODES):
        yield ids.astype(str).isin(text.partition(": ")[2].removesuffix(".").split(", ")), text
    if MissingValues.is_in(result) and not recipe.fills:
        yield MissingValues.of(result).n_missing > 0, "It has missing values, and such genes were left out."


def _possible(result: xr.Dataset) -> Iterator[tuple[Mask, str]]:
    recipe, every = Recipe.stored_in(result), np.ones(result.sizes["gene"], dtype=bool)
    # A model knows which genes came through preprocessing, and so fell to a later filter.
    early = np.isnan(TrainingValues.of(result).training_mean) if TrainingValues.is_in(result) else every
    late = ~early if TrainingValues.is_in(result) else every
    typical = TypicalSample.of(result) if TypicalSample.is_in(result) else None
    unseen = early & (typical.n_detected == 0) if typical else early
    if any(text.endswith(" more.") for text in _notices(result, _RECODES)):  # which names only the first few
        yield unseen, "It only recodes the groups."
    if _notices(result, "shared with the test data"):
        yield unseen, "The new samples lack it, or some of its values."
    if MissingValues.is_in(result) and (is_holed := MissingValues.of(result).n_missing > 0).any():
        yield early & is_holed, " ".join(["It has too few values.", *IncompleteGenes().describe(result, recipe)])
    if typical and RareGenes().is_part_of(recipe):
        yield early, " ".join(["It is too rare.", *RareGenes().describe(result, recipe)])
    if recipe.filters:
        yield late, " ".join(["It varies too little.", *VariationFilter().describe(result, recipe)])
    if not MarkerTests.is_in(result):
        if parameters_of(result).get("select"):
            yield late, "It is not among the best genes, which alone were used."
    elif MarkerScale.of(result).marker_is_pseudobulk:
        yield late, "It has too few counts in the subjects' sums of cells to be tested."


def _notices(result: xr.Dataset, about: str) -> list[str]:
    return [text for text in result.attrs.get("notices", "").splitlines() if about in text]
