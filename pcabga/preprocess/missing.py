"""Genes with missing values: which of them are left out."""

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.matrices import map_stored
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import MissingValues


class IncompleteGenes(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return True

    def learn(self, draft: Draft) -> None:
        table = draft.table
        by_sample, by_gene = (
            count_missing(table) if draft.has_missing else (np.zeros(table.n_samples), np.zeros(table.n_genes))
        )
        n_missing = draft.on_all_genes(by_gene.astype(np.int32))
        draft.store(MissingValues(missing_fraction=by_sample / len(by_gene), n_missing=n_missing))
        if draft.has_missing:
            draft.keep(usable_genes(by_sample, by_gene, draft.recipe, draft.data))

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        if not (n_holed := int(np.count_nonzero(MissingValues.of(result).n_missing))):
            return []
        holed = f"{counted(n_holed, 'gene')} had missing values"
        if not recipe.fills:
            return [f"{holed}, and those genes were left out."]
        least = _least_present(recipe, result.sizes["sample"])
        return [
            f"{holed}, and those present in fewer than {least} samples were left out." if least > 1 else f"{holed}."
        ]


def count_missing(table: Table) -> tuple[Floats, Floats]:
    """The number of missing values of each sample, and of each gene."""

    def count(chunk: Matrix, _: slice) -> tuple[Floats, Floats]:
        holes = map_stored(np.isnan, chunk)
        return holes.sum(axis=1), holes.sum(axis=0)

    by_sample, by_gene = [], np.zeros(table.n_genes)
    for of_samples, of_genes in table.map(count, "Counting missing values"):
        by_sample.append(of_samples)
        by_gene += of_genes
    return np.concatenate(by_sample, dtype=np.float64), by_gene


def usable_genes(by_sample: Floats, by_gene: Floats, recipe: Recipe, data: xr.DataArray) -> Mask:
    n_samples, n_genes = len(by_sample), len(by_gene)
    if (blank := by_sample == n_genes).any():
        raise InputError(
            f"Sample {listing(data.indexes['sample'][blank])} has no values at all. Remove it from the table."
        )
    least = _least_present(recipe, n_samples) if recipe.fills else n_samples
    usable = n_samples - by_gene >= least
    n_left_out = int((~usable).sum())
    if n_left_out:
        reason = f"present in fewer than {counted(least, 'sample')}" if recipe.fills else "with missing values"
        notice(f"Left out {counted(n_left_out, 'gene')} {reason}.")
    return usable


def _least_present(recipe: Recipe, n_samples: int) -> int:
    wanted = recipe.min_present or 0
    return max(int(np.ceil((wanted if wanted > 1 else wanted * n_samples) - 1e-9)), 1)
