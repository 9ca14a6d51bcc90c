"""New samples through a stored model's preprocessing, and into line with its training samples."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.matrices import map_stored
from pcabga.data.notices import notice
from pcabga.data.probes import Probes
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.cells import holds_cells
from pcabga.preprocess.alignment import LEAST_GENES, Align, Reference
from pcabga.preprocess.fill import filled
from pcabga.preprocess.kinds import check_values
from pcabga.preprocess.missing import count_missing
from pcabga.preprocess.prepare import in_memory, require_no_empty_sample
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.scale import OtherScale
from pcabga.preprocess.step import Draft
from pcabga.preprocess.steps import steps_of
from pcabga.preprocess.survey import Survey, survey_of
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import GeneWeights, Loadings
from pcabga.results.schema.preprocessing import SelectedGenes, TrainingValues, TypicalSample

_MOST_CONTRIBUTION_FILLED = 0.25


class Replayed(NamedTuple):
    table: Table  # of the model's selected genes, in the model's order
    alignment: Align


def replay(
    model: xr.Dataset,
    data: xr.DataArray,
    *,
    fill_absent: bool,
    check_scale: bool,
    allow_absent: bool = False,
    align: Align = "none",
    in_known_blocks: bool = False,
) -> Replayed:
    """Preprocess and align admitted data.

    Absent genes get their training means. With ``allow_absent``, the caller judges whether too many are.
    """
    selected, probes = SelectedGenes.of(model).selected, Probes.of(model, data)
    mean, absent = GeneWeights.of(model).gene_mean[selected], ~probes.is_found[selected]
    if absent.all():
        raise InputError(
            f"The new data ({listing(data.indexes['gene'], 3)}) has none of the model's genes "
            f"({listing(model.indexes['gene'][selected], 3)}). Give both the same kind of gene id."
        )
    if absent.any() and not allow_absent:
        _allow_absent(model, absent, fill_absent)

    new = _NewData(model, data, probes, Recipe.stored_in(model), check_scale)
    table, genes, alignment = new.aligned(align, in_known_blocks)
    # An absent gene borrows a neighbour's column, which the fill then replaces.
    table = table.genes(np.searchsorted(genes, np.flatnonzero(selected)).clip(max=len(genes) - 1))
    has_holes = alignment == "none" and new.survey.has_missing and not new.recipe.fills
    if has_holes:
        _allow_holes(model, table, absent, data)
    if has_holes or absent.any():
        table = filled(table, mean, absent)
    return Replayed(in_memory(table, new.survey).about(mean), alignment)


@dataclass(frozen=True)
class _NewData:
    model: xr.Dataset
    data: xr.DataArray
    probes: Probes
    recipe: Recipe
    check_scale: bool

    @cached_property
    def raw(self) -> Table:
        return table_of(self.data)

    @cached_property
    def survey(self) -> Survey:
        return survey_of(self.raw, self.data)

    def aligned(self, align: Align, in_known_blocks: bool) -> tuple[Table, Ints, Align]:
        """Return the values of some of the model's genes, which genes those are, and how they were aligned."""
        shared, other = self._alignable_genes(align), self._other_scale
        if other and (shared is None or (align == "auto" and not other.has_levels)):
            raise InputError(other.refusal)
        if shared is None:
            genes = np.flatnonzero(SelectedGenes.of(self.model).selected & self.probes.is_found)
            return self._preprocessed(genes), genes, "none"
        reference = Reference.stored_in(self.model, shared)
        if align == "cohort":
            return reference.by_cohort(self._on_the_models_scale(reference, shared)), shared, align
        if align == "auto" and not other:
            values, as_shares = self._preprocessed(shared), bool(self.model.get("signature_total", 0))
            if in_known_blocks or not reference.is_far_from(values, as_shares=as_shares):
                return values, shared, "none"
        require_no_empty_sample(self.survey, self.data)
        if align == "auto":
            notice(
                f"The new data is {'on another scale than' if other else 'plainly shifted from'} the training data, so "
                f"each sample's quantiles were mapped to the training ones, over {len(shared):,} genes. Each gene may "
                "still be biased in its own way, and the cross-validated figures do not hold here. If the new samples "
                'are about as mixed as the training ones, `align="cohort"` does better.'
            )
        return self._by_sample(reference, shared), shared, "sample"

    @cached_property
    def _other_scale(self) -> OtherScale | None:
        return OtherScale.of(self.model, self.data, self.raw, self.survey, self.recipe) if self.check_scale else None

    def _on_the_models_scale(self, reference: Reference, genes: Ints) -> Table:
        """Values that were centred gene by gene have no quantiles to map, and stay as they are."""
        if not (other := self._other_scale):
            return self._preprocessed(genes)
        return self._by_sample(reference, genes) if other.has_levels else self.probes.collapsed(self.raw, genes)

    def _by_sample(self, reference: Reference, genes: Ints) -> Table:
        return reference.by_sample(self.probes.collapsed(self.raw, genes), missing_is_low=self.recipe.missing == "low")

    def _alignable_genes(self, align: Align) -> Ints | None:
        """Return the genes to align on, unless none is to be."""
        can_align = TrainingValues.is_in(self.model)
        if align == "none" or (align == "auto" and not (can_align and self.check_scale and not holds_cells(self.data))):
            return None
        if not can_align:
            raise InputError(
                "`align` needs the spread of the training values. A model keeps that under the default `rule`, unless "
                "it is of cells or from an earlier version. Fit it again, or leave `align` out."
            )
        shared = np.flatnonzero(~np.isnan(TrainingValues.of(self.model).training_mean) & self.probes.is_found)
        if len(shared) < LEAST_GENES and align == "sample":
            raise InputError(f'`align="sample"` needs {LEAST_GENES} shared genes or more, and there are {len(shared)}.')
        return shared if len(shared) >= LEAST_GENES or align == "cohort" else None

    def _preprocessed(self, wanted: Ints) -> Table:
        model, recipe, survey, is_found = self.model, self.recipe, self.survey, self.probes.is_found
        check_values(survey, recipe)
        parameters = parameters_of(model)
        on_profiles = parameters["method"] in ("coa", "nsc") and not recipe.clips and not GeneWeights.of(model).offset
        of_cells = parameters["cells"] or survey.share_of_zeros > 1 / 2
        if self.check_scale and (on_profiles or recipe.normalises) and not of_cells and is_found.all():
            require_no_empty_sample(survey, self.data)
        genes = wanted
        if recipe.normalises:
            genes = np.union1d(wanted, np.flatnonzero((TypicalSample.of(model).count_reference > 0) & is_found))
        table = self.probes.collapsed(self.raw, genes)
        draft = Draft(self.data, survey, recipe, table, genes, survey.low, model=model)
        for step in steps_of(recipe):
            step.apply(draft)
        return draft.table.genes(np.searchsorted(genes, wanted))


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
