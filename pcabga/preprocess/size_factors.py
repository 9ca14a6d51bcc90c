"""Each sample's depth or brightness: the median of ratios (Anders and Huber 2010, Genome Biol 11:R106)."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.matrices import dense, map_stored, stored, with_stored
from pcabga.data.notices import notice
from pcabga.data.table import Table, take_genes
from pcabga.data.types import Floats, Matrix
from pcabga.design.cells import holds_cells
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft, Step
from pcabga.results.schema.preprocessing import SampleDepths, TypicalSample

_ENOUGH_GENES = 100
_ENOUGH_SHARE = 0.1
_BULK_MEAN_COUNT = 10
_LEAST_SHARE_OF_REFERENCE = 0.5


class SizeFactors(Step):
    """Learns the typical sample. A gene whose value in it is zero has no part in the factors."""

    def is_part_of(self, recipe: Recipe) -> bool:
        return recipe.normalises

    def learn(self, draft: Draft) -> None:
        table, recipe = draft.table, draft.recipe
        seen, total, log_total = sum(table.map(_gene_totals, "Reference sample"), np.zeros((3, table.n_genes)))
        complete, mean = seen == table.n_samples, total / table.n_samples
        enough = max(min(_ENOUGH_GENES, _ENOUGH_SHARE * np.count_nonzero(seen)), 1)
        # A few cells of one type share hundreds of genes, but the filter for bulk counts would leave little else.
        shallow = recipe.counts and np.count_nonzero(mean >= _BULK_MEAN_COUNT) < _ENOUGH_SHARE * np.count_nonzero(seen)
        by_totals = bool(complete.sum() < enough or (shallow and recipe.min_count is None))
        if by_totals and not holds_cells(draft.data):
            notice("Too few genes are well measured in every sample for the median of ratios: size factors are totals.")
        reference = mean if by_totals else np.where(complete, np.exp(log_total / table.n_samples), 0)
        typical = TypicalSample(
            count_reference=draft.on_all_genes(reference),
            n_detected=draft.on_all_genes(seen.astype(int)),
            input_mean=draft.on_all_genes(mean),
            size_factor_by_totals=by_totals,
        )
        draft.store(typical)
        draft.recipe = replace(recipe, pseudocount=float(recipe.counts and by_totals))

    def apply(self, draft: Draft) -> None:
        typical = draft.recall(TypicalSample)
        reference, by_totals = typical.count_reference[draft.genes], typical.size_factor_by_totals
        n_found, n_wanted = int(np.count_nonzero(reference)), int(np.count_nonzero(typical.count_reference))
        if n_found < (min(_ENOUGH_GENES, n_wanted) if by_totals else n_wanted) * _LEAST_SHARE_OF_REFERENCE:
            raise InputError(
                f"Size factors need the model's {n_wanted:,} reference genes, and the new data has {n_found:,} of "
                "them. Pass the whole table, not only the selected genes."
            )
        factors = _totals(draft, reference) if by_totals else _medians_of_ratios(draft.table, reference)
        draft.store(SampleDepths(size_factor=factors))

    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        kind = "total-count" if TypicalSample.of(result).size_factor_by_totals else "median-of-ratios"
        factors = SampleDepths.of(result).size_factor
        low, high = factors.min(), factors.max()
        return [f"Samples were brought to one level by {kind} size factors ({low:.2g} to {high:.2g})."]


def _gene_totals(chunk: Matrix, _: slice) -> Floats:
    """How often each gene is above zero; its total; and if it always is, the total of its logs."""
    values = stored(chunk)
    seen = with_stored(chunk, values > 0).sum(axis=0)
    total = with_stored(chunk, np.fmax(values, 0, dtype=np.float64)).sum(axis=0)
    log_total = np.zeros(chunk.shape[1])
    if len(everywhere := np.flatnonzero(seen == chunk.shape[0])):
        log_total[everywhere] = np.log(dense(take_genes(chunk, everywhere))).sum(axis=0)
    return np.stack([seen, total, log_total])


def _totals(draft: Draft, reference: Floats) -> Floats:
    if draft.model is None and len(reference) == draft.data.sizes["gene"]:
        return draft.survey.totals / float(reference.sum())  # which saves reading a million cells once more
    table = draft.table.genes(np.flatnonzero(reference)).then(lambda chunk, _: map_stored(np.nan_to_num, chunk))
    return table.row_totals / float(reference.sum())


def _medians_of_ratios(table: Table, reference: Floats) -> Floats:
    genes = np.flatnonzero(reference)
    typical = reference[genes]

    def factors(chunk: Matrix, _: slice) -> Floats:
        values = dense(take_genes(chunk, genes))
        medians = _median_of_logs(values / typical)
        # A new sample may be zero in half of the reference genes.
        return np.where(medians > 0, medians, np.nansum(values, axis=1) / typical.sum())

    return np.concatenate(list(table.map(factors, "Size factors")))


def _median_of_logs(ratios: Floats) -> Floats:
    """Each row's median on the log scale, so the geometric mean of the middle two. NaN does not count."""
    ordered = np.sort(ratios, axis=1)
    n_present = (~np.isnan(ordered)).sum(axis=1)
    rows = np.arange(len(ordered))
    middle: Floats = np.sqrt(ordered[rows, (n_present - 1) // 2] * ordered[rows, n_present // 2])
    return middle
