"""The values on which genes are tested: one row for each independent unit."""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.matrices import dense, per_sample, ratio, stored, with_stored
from pcabga.data.table import Table, totals_by
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.ordination.study import Study
from pcabga.preprocess.pseudobulk import Pseudobulk, as_counts, precision_of
from pcabga.preprocess.recipe import require_genes


@dataclass(frozen=True)
class GeneValues:
    table: Table
    design: Design
    columns: Ints  # where the table's columns stand among the study's
    gene_order: Ints
    is_log2: bool
    is_scaled: bool = False  # whether each sample was brought to one total
    are_cells: bool = False  # single cells, each counted as a unit
    precision: Floats | None = None  # of each row, where those are sums of cells

    @classmethod
    def of(cls, study: Study, units: Units) -> GeneValues:
        """Average each unit's samples or, of cells in subjects, sum their counts."""
        columns = tested_genes(study)
        if (counts := pooled_counts(study, units, columns)) is not None:
            return cls.of_counts(study, counts, units.design, columns)
        table = study.table.genes(columns)
        if is_scaled := study.compares_shares_under(study.method):
            table = _at_one_total(table)
        are_cells = study.of_cells and len(units) == table.n_samples
        # The mean log of cells' counts, most of which are zero, is far from the log of their mean.
        is_log2, order = study.recipe.logs and not study.of_cells, study.prepared.gene_order[columns]
        precision = precision_of(units.sizes) if study.of_cells and not are_cells else None
        return cls(units.means(table), units.design, columns, order, is_log2, is_scaled, are_cells, precision)

    @classmethod
    def of_counts(cls, study: Study, counts: Floats, design: Design, columns: Ints) -> GeneValues:
        """Take sums of cells as a bulk study."""
        bulk = Pseudobulk.of(counts, design.groups, study.recipe.min_count)
        columns = columns[bulk.genes]
        order, table = study.prepared.gene_order[columns], Table.of(bulk.logs)
        return cls(table, design.subset(bulk.rows), columns, order, is_log2=True, precision=bulk.precision)

    def subset(self, rows: Ints) -> GeneValues:
        precision = None if self.precision is None else self.precision[rows]
        return replace(self, table=self.table.samples(rows), design=self.design.subset(rows), precision=precision)


def tested_genes(study: Study) -> Ints:
    if not study.recipe.filters:
        return np.arange(study.table.n_genes)
    require_genes(passes := study.passing(study.moments([])))
    return np.flatnonzero(passes)


def pooled_counts(study: Study, units: Units, columns: Ints) -> Floats | None:
    """Sum each unit's counts, where the rows are cells in subjects and their values are counts or logs of counts."""
    prepared = study.prepared
    if not (study.of_cells and study.design.subject) or (counts := as_counts(prepared.raw, prepared.survey)) is None:
        return None
    if len(units) * len(columns) > MAX_TABLE_VALUES:
        raise InputError(
            f"Subjects and groups make {len(units):,} sums of cells, too many to hold. Analyse fewer `genes`."
        )
    return totals_by(counts.genes(prepared.genes[columns]), units.codes)


def _at_one_total(table: Table) -> Table:
    """Scale each sample to the mean total, as methods on profiles see it."""
    level = table.baseline
    totals = table.row_totals + level.sum()
    factors, keeps_zeros = ratio(totals.mean(), totals), not level.any()

    def scaled(chunk: Matrix, rows: slice) -> Matrix:
        values = chunk if keeps_zeros else dense(chunk) + level
        return with_stored(values, stored(values) * per_sample(values, factors[rows]))

    return replace(table.then(scaled, np.zeros(table.n_genes)), sparse=table.sparse and keeps_zeros)
