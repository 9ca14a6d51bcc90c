"""Missing values: which genes are left out, and what fills the holes in the others."""

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.matrices import dense, map_stored, per_gene, stored, with_stored
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.preprocess.recipe import Recipe

_MOST_DROPPED_UNASKED = 0.2
_LOW_PERCENTILE = 1


def count_missing(table: Table) -> tuple[Floats, Floats]:
    """The number of missing values of each sample, and of each gene."""

    def count(chunk: Matrix, _: slice) -> tuple[Floats, Floats]:
        holes = map_stored(lambda values: np.isnan(values).astype(np.float64), chunk)
        return holes.sum(axis=1), holes.sum(axis=0)

    by_sample, by_gene = zip(*table.map(count, "Counting missing values"), strict=True)
    return np.concatenate(by_sample), np.sum(by_gene, axis=0)


def usable_genes(by_sample: Floats, by_gene: Floats, recipe: Recipe, data: xr.DataArray) -> Mask:
    n_samples, n_genes = len(by_sample), len(by_gene)
    if (blank := by_sample == n_genes).any():
        raise InputError(
            f"Sample {listing(data.indexes['sample'][blank])} has no values at all. Remove it from the table."
        )
    if recipe.missing in ("mean", "low"):
        wanted = recipe.min_present or 0
        least = max(wanted if wanted > 1 else wanted * n_samples, 1)
        usable = n_samples - by_gene >= least - 1e-9
        reason = f"present in fewer than {counted(int(np.ceil(least - 1e-9)), 'sample')}"
    else:
        usable = by_gene == 0
        reason = "with missing values"
    n_left_out = int((~usable).sum())
    if recipe.missing is None and n_left_out > _MOST_DROPPED_UNASKED * n_genes:
        raise InputError(
            f"{n_left_out:,} of {n_genes:,} genes have missing values, too many to leave out unasked. Choose "
            "--missing mean, --missing low (for proteomics, where missing means scarce) or --missing drop. "
            "With mean or low, --min-present leaves out genes that were seldom measured."
        )
    if n_left_out:
        notice(f"Left out {counted(n_left_out, 'gene')} {reason}.")
    return usable


def learn_fill(table: Table, recipe: Recipe) -> Floats:
    """For each gene of the transformed table, the value that stands in for a missing one."""
    if recipe.missing == "low":
        baseline = table.baseline

        def percentiles(chunk: Matrix, _: slice) -> list[float]:
            rows = (dense(chunk[[row]])[0] + baseline for row in range(chunk.shape[0]))
            return [np.nanpercentile(row, _LOW_PERCENTILE) for row in rows if not np.isnan(row).all()]

        return np.full(table.n_genes, np.median(np.concatenate(list(table.map(percentiles, "Filling")))))
    zeroed = filled(table, table.baseline)
    totals = np.sum(list(zeroed.map(lambda chunk, _: chunk.sum(axis=0), "Filling")), axis=0)
    means: Floats = table.baseline + totals / (table.n_samples - count_missing(table)[1])
    return means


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
