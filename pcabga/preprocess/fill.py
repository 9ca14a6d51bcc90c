"""What stands in for a missing value: the gene's mean, or a value at the limit of detection."""

import numpy as np
import xarray as xr

from pcabga.data.matrices import dense, per_gene, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.preprocess.missing import count_missing
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import FillValues, MissingValues

_LOW_PERCENTILE = 1
_FILLS = {"mean": "the gene's mean", "low": "a low value (the first percentile)"}


class Fill(Step):
    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.fills

    def learn(self, draft: Draft) -> None:
        fill = _low_value(draft.table) if draft.recipe.missing == "low" else _gene_means(draft.table)
        draft.store(FillValues(fill_value=draft.on_all_genes(fill)))

    def apply(self, draft: Draft) -> None:
        if draft.has_missing:
            draft.table = filled(draft.table, draft.recall(FillValues).fill_value[draft.genes])

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        has_holes = MissingValues.of(result).n_missing.any()
        return [f"Missing values were filled with {_FILLS[str(recipe.missing)]}."] if has_holes else []


def filled(table: Table, fill: Floats, absent: Mask | None = None) -> Table:
    """The table with its missing values, and all values of its ``absent`` genes, replaced by the fill."""
    whole_genes = np.zeros(table.n_genes, dtype=bool) if absent is None else absent
    baseline = np.where(whole_genes, fill, table.baseline)
    above_baseline = fill - baseline

    def step(chunk: Matrix, _: slice) -> Matrix:
        values = stored(chunk)
        holes = np.isnan(values) | per_gene(chunk, whole_genes)
        return with_stored(chunk, np.where(holes, per_gene(chunk, above_baseline), values))

    return table.then(step, baseline)


def percentiles(table: Table, percent: float) -> Floats:
    """Of each sample's values that are present."""
    baseline = table.baseline

    def of_rows(chunk: Matrix, _: slice) -> list[float]:
        rows = (dense(chunk[[row]])[0] + baseline for row in range(chunk.shape[0]))
        return [np.nan if np.isnan(row).all() else np.nanpercentile(row, percent) for row in rows]

    return np.concatenate(list(table.map(of_rows, "Finding low values")))


def _low_value(table: Table) -> Floats:
    return np.full(table.n_genes, np.nanmedian(percentiles(table, _LOW_PERCENTILE)))


def _gene_means(table: Table) -> Floats:
    totals = sum(filled(table, table.baseline).map(lambda chunk, _: chunk.sum(axis=0), "Filling"))
    means: Floats = table.baseline + totals / (table.n_samples - count_missing(table)[1])
    return means
