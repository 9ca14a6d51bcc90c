"""New samples through a stored model's preprocessing, with the training statistics alone."""

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import positions
from pcabga.data.matrices import map_stored
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.preprocess.counts import Reference
from pcabga.preprocess.missing import count_missing, filled
from pcabga.preprocess.prepare import check_values, require_no_empty_sample, transformed
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.scale import refuse_other_scale
from pcabga.preprocess.survey import survey_of
from pcabga.results.cube import parameters_of

_MOST_CONTRIBUTION_FILLED = 0.25
_LEAST_SHARE_OF_REFERENCE = 0.5


def replay(model: xr.Dataset, data: xr.DataArray, *, fill_absent: bool, check_scale: bool) -> Table:
    """Admitted data as a table of the model's selected genes, in the model's order."""
    parameters = parameters_of(model)
    recipe = Recipe.stored_in(parameters)
    selected = model["selected"].values
    mean = model["gene_mean"].values[selected]
    everywhere = positions(model.indexes["gene"], data.indexes["gene"])
    where = everywhere[selected]
    absent = where < 0
    if absent.any():
        _allow_absent(model, absent, fill_absent)

    raw = table_of(data)
    survey = survey_of(raw, data)
    if check_scale:
        refuse_other_scale(model, data, raw, survey, recipe)
    check_values(survey, recipe)
    on_profiles = parameters["method"] in ("coa", "nsc") and not recipe.clips and model["offset"] == 0
    if check_scale and (on_profiles or recipe.counts) and survey.low == 0 and (everywhere >= 0).all():
        require_no_empty_sample(survey, data)

    size_factors = _size_factors(model, raw, everywhere) if recipe.counts else None
    columns = np.where(absent, where.max(), where)  # any real column will do where the fill replaces it
    table = transformed(raw.genes(columns), recipe, size_factors)
    if survey.has_missing and "fill_value" not in model:
        _allow_holes(model, table, absent, data, fill_absent)
    if survey.has_missing or absent.any():
        fill = np.where(absent, mean, model["fill_value"].values[selected]) if "fill_value" in model else mean
        table = filled(table, fill, absent)
    return table.settled().about(mean)


def _allow_absent(model: xr.Dataset, absent: Mask, fill_absent: bool) -> None:
    names = model.indexes["gene"][model["selected"].values][absent]
    lack = f"The new data lacks {len(names):,} of the model's {len(absent):,} genes ({listing(names)})"
    if not fill_absent:
        raise InputError(
            f"{lack}. Fill them from training with --missing mean, or fit on the shared genes with run --test."
        )
    if (share := _contribution(model, absent)) > _MOST_CONTRIBUTION_FILLED:
        raise InputError(
            f"{lack}, which carry {share:.0%} of the contribution to an axis: too much to fill in. "
            "Fit on the shared genes with run --test."
        )
    notice(f"{lack}. They carry up to {share:.1%} of an axis, and were filled with their training means.")


def _allow_holes(model: xr.Dataset, table: Table, absent: Mask, data: xr.DataArray, fill: bool) -> None:
    holed = (count_missing(table)[1] > 0) & ~absent
    if not holed.any():
        return
    names = model.indexes["gene"][model["selected"].values][holed]
    holes = f"The new data has missing values in {counted(len(names), 'gene')} of the model ({listing(names)})"
    if not fill:
        raise InputError(f"{holes}. Fill them from training with --missing mean.")
    shares = _contributions(model)
    lost = np.concatenate(list(table.map(lambda chunk, _: map_stored(np.isnan, chunk) @ shares, "Checking")))
    if (gutted := lost.max(axis=1) > _MOST_CONTRIBUTION_FILLED).any():
        raise InputError(
            f"The missing values of {listing(data.indexes['sample'][gutted])} carry up to {lost.max():.0%} of the "
            "contribution to an axis: too much to fill in. Fit on the shared genes with run --test."
        )
    notice(f"{holes}. They were filled with the training means.")


def _contributions(model: xr.Dataset) -> Floats:
    return model["contribution"].isel(gene=model["selected"].values).transpose("gene", "axis").values


def _contribution(model: xr.Dataset, genes: Mask) -> float:
    return float(_contributions(model)[genes].sum(axis=0).max())


def _size_factors(model: xr.Dataset, raw: Table, where: Ints) -> Floats:
    values = model["count_reference"].values
    found = (values > 0) & (where >= 0)
    if found.sum() < _LEAST_SHARE_OF_REFERENCE * np.count_nonzero(values):
        raise InputError(
            f"Size factors need the model's {np.count_nonzero(values):,} reference genes, and the new data has "
            f"{found.sum():,} of them. Pass the whole count table, not only the selected genes."
        )
    return Reference(values[found], bool(model["size_factor_by_totals"])).size_factors(raw.genes(where[found]))
