"""From admitted data to the table that an analysis works on."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor
from pcabga.data.matrices import map_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.preprocess.counts import check_counts, learn_reference, normalised
from pcabga.preprocess.missing import count_missing, filled, learn_fill, usable_genes
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import Survey, survey_of
from pcabga.results.cube import Entries, on_all_genes


@dataclass(frozen=True)
class Prepared:
    """The transformed table, before the variation filter, which each cross-validation fold relearns."""

    table: Table
    genes: Ints  # where the table's columns stand among the data's genes
    raw: Table
    survey: Survey
    recipe: Recipe
    entries: Entries  # what was learned, for the result cube and for `predict`

    @property
    def low(self) -> float:
        """No transformed value is below this."""
        return 0.0 if self.recipe.counts else float(self.recipe.transformed(self.survey.low))

    def on_all_genes(self, values: Labels, fill: float = 0, columns: Ints | slice = slice(None)) -> Labels:
        """Values for (some of) the table's columns, spread along their first axis over all genes of the data."""
        return on_all_genes(values, self.genes[columns], self.raw.n_genes, fill)

    def filtered(self) -> tuple[Floats, Ints]:
        """For analyses without folds: the dense samples x genes values that pass, and which genes they are."""
        values = self.table.to_numpy()
        if not self.recipe.filters:
            return values, self.genes
        passes = self.recipe.passes_filter(values.min(axis=0), values.max(axis=0))
        require_genes(passes)
        return values[:, passes], self.genes[passes]


def prepare(data: xr.DataArray, recipe: Recipe, eligible: Mask | None = None, groups: Factor | None = None) -> Prepared:
    """Check admitted data, and learn and apply the recipe on its eligible genes."""
    raw = table_of(data)
    survey = survey_of(raw, data)
    recipe = replace(recipe, values="as-is") if recipe.values == "auto" else recipe
    check_values(survey, recipe)
    n_genes = raw.n_genes
    genes = np.arange(n_genes) if eligible is None else np.flatnonzero(eligible)
    entries: Entries = {
        "input_minimum": ("", survey.low, "smallest value of the input"),
        "input_maximum": ("", survey.high, "largest value of the input"),
        "input_is_counts": ("", survey.looks_like_counts, "whether the input looks like raw counts"),
    }
    if survey.has_missing:
        by_sample, by_gene = count_missing(raw.genes(genes))
        entries["missing_fraction"] = ("sample", by_sample / len(genes), "share of values that were missing")
        entries["n_missing"] = ("gene", on_all_genes(by_gene.astype(int), genes, n_genes), "missing values")
        genes = genes[usable_genes(by_sample, by_gene, recipe, data)]
    size_factors = None
    if recipe.counts:
        require_no_empty_sample(survey, data)
        reference, detected = learn_reference(raw.genes(genes), recipe)
        size_factors = reference.size_factors(raw.genes(genes))
        entries["size_factor"] = ("sample", size_factors, "sequencing depth relative to the reference")
        entries["count_reference"] = ("gene", on_all_genes(reference.values, genes, n_genes), "reference count")
        entries["size_factor_by_totals"] = ("", reference.by_totals, "whether size factors are totals")
        genes = genes[detected]
    require_genes(genes >= 0)
    table = transformed(raw.genes(genes), recipe, size_factors)
    if recipe.missing in ("mean", "low"):
        fill = learn_fill(table, recipe)
        entries["fill_value"] = ("gene", on_all_genes(fill, genes, n_genes), "what replaces a missing value")
        table = filled(table, fill)
    return Prepared(table.settled(), genes, raw, survey, recipe, entries)


def transformed(table: Table, recipe: Recipe, size_factors: Floats | None) -> Table:
    if size_factors is not None:
        table = normalised(table, size_factors)
    if not (recipe.clips or recipe.logs):
        return table
    has_zeros = table.sparse and (recipe.counts or not recipe.log2 or recipe.clipped(0.0) > 0)
    zero = float(recipe.transformed(0.0)) if has_zeros else 0.0

    def transform(values: Floats) -> Floats:
        return recipe.transformed(values) - zero if zero else recipe.transformed(values)

    return table.then(lambda chunk, _: map_stored(transform, chunk), np.full(table.n_genes, zero))


def check_values(survey: Survey, recipe: Recipe) -> None:
    lowest = float(recipe.clipped(survey.low))
    if recipe.counts:
        check_counts(survey)
    elif recipe.log2 and lowest <= 0:
        raise InputError(
            f"--log2 needs positive values, but the smallest is {lowest:g}. Raise the low ones with --floor "
            "(such as --floor 1), or use --counts for RNA-seq."
        )
    elif recipe.min_fold is not None and lowest < 0:
        raise InputError(f"--min-fold needs positive values, but the smallest is {lowest:g}. Add --floor.")


def require_no_empty_sample(survey: Survey, data: xr.DataArray) -> None:
    if (empty := survey.totals == 0).any():
        raise InputError(
            f"Sample {listing(data.indexes['sample'][empty])} is empty: all its values are zero. "
            "Remove it from the table, or leave it out with --keep."
        )


def require_genes(kept: Mask) -> None:
    if not kept.any():
        raise InputError(
            "No gene is left to analyse. Loosen --min-fold, --min-range, --min-count or --min-present, or "
            "fill missing values with --missing."
        )
