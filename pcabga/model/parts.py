"""The first pass over a table: sums over its *parts*, the samples that share a group and a fold.

Any training set is then some of the parts, and needs no other look at the table. Totals and squares are about the
origin, and extremes are true values.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property
from typing import Literal

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.grouping import Accumulator, indicator, partial_extremes, partial_sums, sum_by, sums_by
from pcabga.data.labels import combined
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.matrices import dense, is_sparse, strips, strips_of
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.design.design import Design

type Columns = Ints | slice
type Statistic = Literal["total", "squares", "low", "high"]

ALL = slice(None)
EXTREMES: dict[Statistic, np.ufunc] = {"low": np.minimum, "high": np.maximum}
_MOST_VALUES_COPIED = 2**24


class Parts(ABC):
    """``statistics`` names those that are kept besides the total."""

    def __init__(
        self,
        table: Table,
        design: Design,
        statistics: Collection[Statistic],
        part: Ints,
        first: Ints,
        pivot: Floats | None,
    ) -> None:
        self.table, self.design, self.statistics, self.pivot = table, design, statistics, pivot
        self.first = first  # a sample of each part, by which to look up its group and its folds
        self.count = np.bincount(part).astype(np.float64)
        self.group = design.groups.codes[first]
        self.origin = table.baseline if pivot is None else table.origin

    @staticmethod
    def of(table: Table, design: Design, statistics: Collection[Statistic], *folds: Ints) -> Parts:
        """Sum finely enough that any of the folds, or any union of them, can be held out."""
        n_parts = len(combined(*folds, design.groups.codes)[1])
        if (table.sparse or table.lazy) and n_parts * table.n_genes > MAX_TABLE_VALUES:
            raise InputError(
                f"The folds and groups split the samples into {n_parts:,} parts, too many to hold a sum of "
                f"{table.n_genes:,} genes for each. Analyse fewer groups or `genes`, or lower `cv`."
            )
        # Plain totals lose nothing about a distant origin. Squares do, and so do those of the nuisance effects.
        pivot = table.pivot if "squares" in statistics or design.has_nuisance else None
        if 2 * n_parts > table.n_samples and not table.sparse:
            return SampleParts(table, design, statistics, pivot)
        return PooledParts(table, design, statistics, pivot, *folds)

    @abstractmethod
    def values(self, statistic: Statistic, parts: Ints | slice = ALL, genes: Columns = ALL) -> Floats:
        """Return parts x genes. One of the two must be a slice."""

    @abstractmethod
    def block_totals(self, weight: Floats, blocks: Ints, genes: Columns) -> Floats:
        """Return the weighted totals of some ascending blocks. The weights must be constant within folds."""

    @abstractmethod
    def numeric_totals(self, weight: Floats, genes: Columns) -> Floats:
        """Return the weighted products of the genes with `numeric_columns`."""

    def summed(self, statistic: Statistic, parts: Ints | slice, codes: Ints, n_codes: int) -> Floats:
        """Add up some parts by their codes."""
        strips = [sum_by(self.values(statistic, parts, genes), codes, n_codes) for genes in self._strips(len(codes))]
        return strips[0] if len(strips) == 1 else np.hstack(strips)

    def by_group(self, statistic: Statistic) -> Floats:
        if len(self.group) == self.design.n_groups and (np.diff(self.group) > 0).all():
            return self.values(statistic)
        return self.summed(statistic, ALL, self.group, self.design.n_groups)

    @cached_property
    def extremes(self) -> dict[Statistic, Floats]:
        return {
            name: np.concatenate(
                [extreme.reduce(self.values(name, genes=genes)) for genes in self._strips(len(self.first))]
            )
            for name, extreme in EXTREMES.items()
            if name in self.statistics
        }

    @cached_property
    def n_at_extremes(self) -> dict[Statistic, Ints]:
        """How many parts reach each gene's extreme."""
        strips = self._strips(len(self.first))
        return {
            name: np.concatenate([(self.values(name, genes=genes) == ends[genes]).sum(axis=0) for genes in strips])
            for name, ends in self.extremes.items()
        }

    def _strips(self, n_parts: int) -> list[slice]:
        return list(strips_of(n_parts, self.table.n_genes))


class PooledParts(Parts):
    """Stored sums. Those of blocks and numeric columns are kept by fold, and not by group as well."""

    def __init__(
        self, table: Table, design: Design, statistics: Collection[Statistic], pivot: Floats | None, *folds: Ints
    ) -> None:
        part, first = combined(*folds, design.groups.codes)
        super().__init__(table, design, statistics, part, first, pivot)
        numeric, has_blocks = numeric_columns(design), design.n_blocks > 1
        fold, self._fold_first = combined(np.zeros(len(first), dtype=np.intp), *(codes[first] for codes in folds))
        fold, self._fold_first = fold[part], first[self._fold_first]
        cell, self._cell_first = combined(design.blocks.codes, fold) if has_blocks else (part, first)
        powers = ["total", "squares"][: 1 + ("squares" in statistics)]
        extremes = [name for name in EXTREMES if name in statistics]

        def kernel(chunk: Matrix, rows: slice) -> dict[str, tuple[Ints, Matrix]]:
            sums = dict(zip(powers, partial_sums(chunk, part[rows], pivot, squares=len(powers) > 1), strict=True))
            sums |= {name: partial_extremes(EXTREMES[name], chunk, part[rows]) for name in extremes}
            if has_blocks:
                (sums["cells"],) = partial_sums(chunk, cell[rows], pivot)
            if numeric.size:
                sums["numeric"] = _numeric_sums(chunk, pivot, numeric[rows], fold[rows])
            return sums

        pools: dict[str, Accumulator] = {name: Accumulator(len(first)) for name in powers}
        pools |= {name: Accumulator(len(first), EXTREMES[name]) for name in extremes}
        pools |= {
            "cells": Accumulator(len(self._cell_first)),
            "numeric": Accumulator(len(self._fold_first) * numeric.shape[1]),
        }
        for sums in table.map(kernel, "Summing"):
            for name, of_chunk in sums.items():
                pools[name].include(*of_chunk)
        self._sums = {name: pools[name].values for name in powers}
        self._sums |= {name: pools[name].values + table.baseline for name in extremes}
        self._cell_totals = pools["cells"].values if has_blocks else self._sums["total"]
        """Cells x genes, where a cell is the samples that share a block and a fold."""
        self._fold_products = np.reshape(
            pools["numeric"].values if numeric.size else [], (len(self._fold_first), numeric.shape[1], table.n_genes)
        )
        """Folds x numeric columns x genes."""

    def values(self, statistic: Statistic, parts: Ints | slice = ALL, genes: Columns = ALL) -> Floats:
        return self._sums[statistic][parts, genes]

    def block_totals(self, weight: Floats, blocks: Ints, genes: Columns) -> Floats:
        first = self._cell_first
        return _by_block(self._cell_totals, self.design.blocks.codes[first], weight[first], blocks, genes)

    def numeric_totals(self, weight: Floats, genes: Columns) -> Floats:
        return np.tensordot(weight[self._fold_first], self._fold_products[..., genes], 1)


class SampleParts(Parts):
    """Each sample as a part of its own. Its sums would only be copies of the table, which serves instead."""

    def __init__(self, table: Table, design: Design, statistics: Collection[Statistic], pivot: Floats | None) -> None:
        everyone, rows = np.arange(table.n_samples), table.gathered()
        super().__init__(table, design, statistics, everyone, everyone, pivot)
        is_copied = not table.sparse and rows.size <= _MOST_VALUES_COPIED  # folds take whole rows
        self.rows: Matrix = np.ascontiguousarray(rows) if is_copied else rows

    def values(self, statistic: Statistic, parts: Ints | slice = ALL, genes: Columns = ALL) -> Floats:
        values = dense(self._by_gene[parts, genes])
        if statistic in EXTREMES:
            return values + self.table.baseline[genes]
        values = values if self.pivot is None else values - self.pivot[genes]
        return np.square(values) if statistic == "squares" else values

    def take(self, rows: Ints, genes: Ints) -> Floats:
        """Return some rows of some genes, as they are stored."""
        if self.table.sparse:
            return dense(self.rows[rows][:, genes])
        return dense(self.rows.take(rows[:, None] * self.rows.shape[1] + genes))

    def summed(self, statistic: Statistic, parts: Ints | slice, codes: Ints, n_codes: int) -> Floats:
        if not self.table.sparse:
            return super().summed(statistic, parts, codes, n_codes)
        rows = self.rows if isinstance(parts, slice) else self.rows[parts]
        return sums_by(rows.power(2) if statistic == "squares" else rows, codes, n_codes)[0]  # type: ignore[no-any-return]

    def block_totals(self, weight: Floats, blocks: Ints, genes: Columns) -> Floats:
        block = self.design.blocks.codes
        totals = _by_block(self._by_gene, block, weight, blocks, genes)
        return self._about_pivot(totals, np.bincount(block, weight)[blocks], genes)

    def numeric_totals(self, weight: Floats, genes: Columns) -> Floats:
        if not len(weighted := numeric_columns(self.design).T * weight):
            return np.zeros((0, len(self.origin[genes])))
        return self._about_pivot(dense(weighted @ self._by_gene[:, genes]), weighted.sum(axis=1), genes)

    def _about_pivot(self, totals: Floats, amounts: Floats, genes: Columns) -> Floats:
        return totals if self.pivot is None else totals - np.outer(amounts, self.pivot[genes])

    @cached_property
    def _by_gene(self) -> Matrix:
        return self.rows.tocsc() if self.table.sparse else self.rows


def numeric_columns(design: Design) -> Floats:
    """Return the columns that no totals by level give: the covariates, and then a term of interest with numbers."""
    return np.hstack([design.covariates, design.term.columns]) if design.term.numbers else design.covariates


def _by_block(values: Matrix, block: Ints, weight: Floats, wanted: Ints, genes: Columns) -> Floats:
    weight = weight * np.isin(block, wanted)
    rows: Ints | slice = np.flatnonzero(weight)
    if is_sparse(values) or np.count_nonzero(weight) > len(weight) / 2:  # adding zeros is then cheaper than a copy
        rows, values = ALL, values[:, genes]
    else:
        values = values[rows][:, genes] if not isinstance(genes, slice) else values[rows, genes]
    members = indicator(np.searchsorted(wanted, block[rows]).clip(max=len(wanted) - 1), len(wanted))
    return dense((members * weight[rows]) @ values)


def _numeric_sums(chunk: Matrix, pivot: Floats | None, columns: Floats, fold: Ints) -> tuple[Ints, Floats]:
    """Return a row for each fold of the chunk and each column, and where those rows stand among all folds'."""
    folds, n_columns = np.unique(fold), columns.shape[1]
    sums = np.empty((len(folds), n_columns, chunk.shape[1]))
    for genes, strip in strips(chunk, pivot):
        for out, name in zip(sums, folds, strict=True):
            rows = np.flatnonzero(fold == name)
            out[:, genes] = columns[rows].T @ strip[rows]
    return (folds[:, None] * n_columns + np.arange(n_columns)).ravel(), sums.reshape(-1, chunk.shape[1])
