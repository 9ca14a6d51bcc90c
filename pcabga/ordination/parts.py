"""The first pass over a table: sums over the *parts* of a study, the samples that share a group and a fold.

Any training set is then some of the parts, and needs no other look at the table. Totals and squares are about the
origin, and extremes are true values.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.grouping import Accumulator, partial_extremes, partial_sums, sum_by
from pcabga.data.labels import combined
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.matrices import dense, gene_slices, strips
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design

EXTREMES: dict[str, np.ufunc] = {"low": np.minimum, "high": np.maximum}

type Genes = Ints | slice
_ALL = slice(None)
_MOST_VALUES_COPIED = 2**24


class Parts(ABC):
    """``statistics`` names those that are kept besides the total: ``squares``, ``low`` and ``high``."""

    def __init__(self, table: Table, design: Design, statistics: Collection[str], part: Ints, first: Ints) -> None:
        self.table, self.design, self.statistics = table, design, statistics
        self.first = first  # a sample of each part, by which to look up its group and its folds
        self.count = np.bincount(part).astype(np.float64)
        self.group = design.groups.codes[first]
        # Plain totals lose nothing about a distant origin. Squares do, and so do those of the nuisance effects.
        self.pivot = table.pivot if "squares" in statistics or design.has_nuisance else None
        self.origin = table.baseline if self.pivot is None else table.origin

    @staticmethod
    def of(table: Table, design: Design, statistics: Collection[str] = (), *folds: Ints) -> Parts:
        """Fine enough that any of the folds, or any union of them, can be held out."""
        part, first = combined(*folds, design.groups.codes)
        if (table.sparse or table.lazy) and len(first) * table.n_genes > MAX_TABLE_VALUES:
            raise InputError(
                f"The folds and groups split the samples into {len(first):,} parts, too many to hold a sum of "
                f"{table.n_genes:,} genes for each. Analyse fewer groups or `genes`, or lower `cv`."
            )
        if 2 * len(first) > table.n_samples and not table.sparse:
            return _Samples(table, design, statistics)
        return _Pools(table, design, statistics, part, first, combined(np.zeros_like(part), *folds)[0])

    @abstractmethod
    def values(self, statistic: str, parts: Ints | slice = _ALL, genes: Genes = _ALL) -> Floats:
        """Parts x genes. One of the two must be a slice."""

    @abstractmethod
    def block_totals(self, included: Mask, blocks: Ints, genes: Genes) -> Floats:
        """Some ascending blocks x genes, over the included samples."""

    @abstractmethod
    def covariate_totals(self, included: Mask, genes: Genes) -> Floats:
        """Covariates x genes: the sums of covariate x value, over the included samples."""

    @cached_property
    def group_total(self) -> Floats:
        return self._by_group("total")

    @cached_property
    def group_squares(self) -> Floats:
        return self._by_group("squares")

    @cached_property
    def squares(self) -> Floats:
        return np.asarray(self.group_squares.sum(axis=0))

    @cached_property
    def magnitude(self) -> Floats:
        """Of the terms that any training set's mean of a gene is made from."""
        return np.asarray(np.abs(self.origin) + np.abs(self.group_total.sum(axis=0)) / self.table.n_samples)

    @cached_property
    def extremes(self) -> dict[str, Floats]:
        return {
            name: np.concatenate([extreme.reduce(self.values(name, genes=genes)) for genes in self._strips])
            for name, extreme in EXTREMES.items()
            if name in self.statistics
        }

    @cached_property
    def n_at_extremes(self) -> dict[str, Ints]:
        """How many parts reach each gene's extreme."""
        return {
            name: np.concatenate(
                [(self.values(name, genes=genes) == ends[genes]).sum(axis=0) for genes in self._strips]
            )
            for name, ends in self.extremes.items()
        }

    def _by_group(self, statistic: str) -> Floats:
        if len(self.group) == self.design.n_groups and (np.diff(self.group) > 0).all():
            return self.values(statistic)
        sums = (sum_by(self.values(statistic, genes=genes), self.group, self.design.n_groups) for genes in self._strips)
        return np.hstack(list(sums))

    @property
    def _strips(self) -> list[slice]:
        return list(gene_slices(len(self.first), self.table.n_genes))


class _Pools(Parts):
    """Stored sums. Those of blocks and covariates are kept by fold, and not by group as well."""

    def __init__(
        self, table: Table, design: Design, statistics: Collection[str], part: Ints, first: Ints, fold: Ints
    ) -> None:
        super().__init__(table, design, statistics, part, first)
        block, self._block_first = combined(design.blocks.codes, fold) if design.has_nuisance else (part, first)
        self._fold_first = np.unique(fold, return_index=True)[1] if design.adjust else first[:0]
        covariates, pivot, has_nuisance = design.covariates, self.pivot, design.has_nuisance
        n_covariates, powers = covariates.shape[1], ["total", "squares"][: 1 + ("squares" in statistics)]
        extremes = [name for name in EXTREMES if name in statistics]

        def kernel(chunk: Matrix, rows: slice) -> dict[str, tuple[Ints, Matrix]]:
            sums = dict(zip(powers, partial_sums(chunk, part[rows], pivot, squares=len(powers) > 1), strict=True))
            sums |= {name: partial_extremes(EXTREMES[name], chunk, part[rows]) for name in extremes}
            if has_nuisance:
                (sums["blocks"],) = partial_sums(chunk, block[rows], pivot)
            if n_covariates:
                sums["covariates"] = _covariate_sums(chunk, pivot, covariates[rows], fold[rows])
            return sums

        n_rows = {"blocks": len(self._block_first), "covariates": len(self._fold_first) * n_covariates}
        pools: dict[str, Accumulator] = {}
        for sums in table.map(kernel, "Summing"):
            for name, (present, values) in sums.items():
                pool = Accumulator(n_rows.get(name, len(first)), EXTREMES.get(name, np.add))
                pools.setdefault(name, pool).include(present, values)
        self._sums = {
            name: pool.values + table.baseline if name in EXTREMES else pool.values for name, pool in pools.items()
        }

    def values(self, statistic: str, parts: Ints | slice = _ALL, genes: Genes = _ALL) -> Floats:
        return self._sums[statistic][parts, genes]

    def block_totals(self, included: Mask, blocks: Ints, genes: Genes) -> Floats:
        return _by_block(self._sums["blocks"], self.design.blocks.codes, self._block_first, included, blocks, genes)

    def covariate_totals(self, included: Mask, genes: Genes) -> Floats:
        sums = self._sums.get("covariates", np.zeros((0, self.table.n_genes)))[:, genes]
        by_fold = sums.reshape(len(self._fold_first), self.design.covariates.shape[1], sums.shape[1])
        return np.asarray(by_fold[included[self._fold_first]].sum(axis=0))


class _Samples(Parts):
    """Where most parts would be single samples, their sums would only be copies of the table, which serves instead."""

    def __init__(self, table: Table, design: Design, statistics: Collection[str]) -> None:
        everyone = np.arange(table.n_samples)
        super().__init__(table, design, statistics, everyone, everyone)
        rows = table.gathered()
        self._rows = np.ascontiguousarray(rows) if rows.size <= _MOST_VALUES_COPIED else rows  # folds take whole rows

    def values(self, statistic: str, parts: Ints | slice = _ALL, genes: Genes = _ALL) -> Floats:
        values = dense(self._rows[parts, genes])
        if statistic in EXTREMES:
            return values + self.table.baseline[genes]
        values = values if self.pivot is None else values - self.pivot[genes]
        return np.square(values) if statistic == "squares" else values

    def block_totals(self, included: Mask, blocks: Ints, genes: Genes) -> Floats:
        totals = _by_block(self._rows, self.design.blocks.codes, self.first, included, blocks, genes)
        count = np.bincount(self.design.blocks.codes, included)[blocks]
        return totals - np.outer(count, self.table.pivot[genes])

    def covariate_totals(self, included: Mask, genes: Genes) -> Floats:
        if not self.design.adjust:
            return np.zeros((0, len(self.origin[genes])))
        return np.asarray((self.design.covariates.T * included) @ self.values("total", genes=genes))


def _by_block(values: Floats, block: Ints, first: Ints, included: Mask, wanted: Ints, genes: Genes) -> Floats:
    is_wanted, place = included[first] & np.isin(block[first], wanted), np.searchsorted(wanted, block[first])
    if isinstance(genes, slice) and is_wanted.mean() > 1 / 2:  # summing the rest apart is cheaper than a copy
        return sum_by(values[:, genes], np.where(is_wanted, place, len(wanted)), len(wanted) + 1)[:-1]
    picked = values[is_wanted, genes] if isinstance(genes, slice) else values[np.ix_(is_wanted, genes)]
    return sum_by(picked, place[is_wanted], len(wanted))


def _covariate_sums(chunk: Matrix, pivot: Floats | None, covariates: Floats, fold: Ints) -> tuple[Ints, Floats]:
    """A row for each fold of the chunk and each covariate, and where those rows stand among all folds'."""
    folds, n_covariates = np.unique(fold), covariates.shape[1]
    sums = np.empty((len(folds), n_covariates, chunk.shape[1]))
    for genes, strip in strips(chunk, pivot):
        for out, name in zip(sums, folds, strict=True):
            rows = np.flatnonzero(fold == name)
            out[:, genes] = covariates[rows].T @ strip[rows]
    return (folds[:, None] * n_covariates + np.arange(n_covariates)).ravel(), sums.reshape(-1, chunk.shape[1])
