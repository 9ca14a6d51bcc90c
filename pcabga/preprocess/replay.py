"""New samples through a stored model's preprocessing, with the training statistics alone."""

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.genes import match_genes
from pcabga.data.matrices import map_stored
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask
from pcabga.preprocess.fill import filled
from pcabga.preprocess.kinds import check_values
from pcabga.preprocess.missing import count_missing
from pcabga.preprocess.prepare import in_memory, require_no_empty_sample
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.scale import refuse_other_scale
from pcabga.preprocess.step import Draft
from pcabga.preprocess.steps import steps_of
from pcabga.preprocess.survey import survey_of
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import GeneWeights, Loadings
from pcabga.results.schema.preprocessing import SelectedGenes, TypicalSample

_MOST_CONTRIBUTION_FILLED = 0.25


def replay(
    model: xr.Dataset, data: xr.DataArray, *, fill_absent: bool, check_scale: bool, allow_absent: bool = False
) -> Table:
    """Admitted data as a table of the model's selected genes, in the model's order.

    Absent genes get their training means. With ``allow_absent``, the caller judges whether too many are.
    """
    parameters = parameters_of(model)
    recipe = Recipe.stored_in(model)
    selected = SelectedGenes.of(model).selected
    mean = GeneWeights.of(model).gene_mean[selected]
    where = match_genes(model, data, "the new data", trust_order=True)
    absent = where[selected] < 0
    if absent.all():
        raise InputError(
            f"The new data ({listing(data.indexes['gene'], 3)}) has none of the model's genes "
            f"({listing(model.indexes['gene'][selected], 3)}). Give both the same kind of gene id."
        )
    if absent.any() and not allow_absent:
        _allow_absent(model, absent, fill_absent)

    raw = table_of(data)
    survey = survey_of(raw, data)
    if check_scale:
        refuse_other_scale(model, data, raw, survey, recipe)
    check_values(survey, recipe)
    on_profiles = parameters["method"] in ("coa", "nsc") and not recipe.clips and not GeneWeights.of(model).offset
    of_cells = parameters["cells"] or survey.share_of_zeros > 1 / 2
    if check_scale and (on_profiles or recipe.normalises) and not of_cells and (where >= 0).all():
        require_no_empty_sample(survey, data)

    needed = selected | (TypicalSample.of(model).count_reference > 0) if recipe.normalises else selected
    genes = np.flatnonzero(needed & (where >= 0))
    draft = Draft(data, survey, recipe, raw.genes(where[genes]), genes, survey.low, model=model)
    for step in steps_of(recipe):
        step.apply(draft)
    # An absent gene borrows a neighbour's column, which the fill then replaces.
    table = draft.table.genes(np.searchsorted(genes, np.flatnonzero(selected)).clip(max=len(genes) - 1))
    has_holes = draft.has_missing and not recipe.fills
    if has_holes:
        _allow_holes(model, table, absent, data)
    if has_holes or absent.any():
        table = filled(table, mean, absent)
    return in_memory(table, survey).about(mean)


def _allow_absent(model: xr.Dataset, absent: Mask, fill_absent: bool) -> None:
    names = model.indexes["gene"][SelectedGenes.of(model).selected][absent]
    lack = f"The new data lacks {len(names):,} of the model's {len(absent):,} genes ({listing(names)})"
    if not fill_absent:
        raise InputError(
            f'{lack}. Fill them from training with `missing="mean"`, or fit on the shared genes with `test`.'
        )
    if (share := _contribution(model, absent)) > _MOST_CONTRIBUTION_FILLED:
        raise InputError(
            f"{lack}, which carry {share:.0%} of the contribution to an axis: too much to fill in. "
            "Fit on the shared genes with `test`."
        )
    notice(f"{lack}. They carry up to {share:.1%} of an axis, and were filled with their training means.")


def _allow_holes(model: xr.Dataset, table: Table, absent: Mask, data: xr.DataArray) -> None:
    holed = (count_missing(table)[1] > 0) & ~absent
    if not holed.any():
        return
    names = model.indexes["gene"][SelectedGenes.of(model).selected][holed]
    holes = f"The new data has missing values in {counted(len(names), 'gene')} of the model ({listing(names)})"
    shares = _contributions(model)
    lost = np.concatenate(list(table.map(lambda chunk, _: map_stored(np.isnan, chunk) @ shares, "Checking")))
    if (gutted := lost.max(axis=1) > _MOST_CONTRIBUTION_FILLED).any():
        raise InputError(
            f"The missing values of {listing(data.indexes['sample'][gutted])} carry up to {lost.max():.0%} of the "
            "contribution to an axis: too much to fill in. Fit on the shared genes with `test`."
        )
    notice(f"{holes}. They were filled with the training means.")


def _contributions(model: xr.Dataset) -> Floats:
    return Loadings.of(model).contribution[SelectedGenes.of(model).selected]


def _contribution(model: xr.Dataset, genes: Mask) -> float:
    return float(_contributions(model)[genes].sum(axis=0).max())
