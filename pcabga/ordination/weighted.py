"""The analysed table with its weights, as ade4's ``dudi``. It is never built, and is known by its products."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import iadd

import numpy as np

from pcabga.data.matrices import dense, is_sparse, ratio, square_in_place, strips, strips_of, times
from pcabga.data.table import Table, totals_by
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.ordination.weighting import Weighting

_LEAST_STRIP_VALUES, _LEAST_STRIP_GENES = 2**16, 512  # within the cache, unless BLAS needs more to work on


@dataclass(frozen=True)
class WeightedTable:
    """Z is samples x ``weighting.genes``: deviations times the root of the metric, so its inner products are plain."""

    table: Table
    weighting: Weighting

    @cached_property
    def mass(self) -> Floats:
        return self.weighting.mass(1.0, self._excess)

    @cached_property
    def weight(self) -> Floats:
        """The sample weights w, which add up to one."""
        return ratio(self.mass, self.mass.sum())

    @cached_property
    def inertia(self) -> float:
        known = self.weighting.inertia
        return float(self.weight @ self.squared_lengths() if known is None else known)

    def subset(self, rows: Ints) -> WeightedTable:
        """Some ascending rows, gathered in memory, still about the average of them all."""
        return replace(self, table=self.table.samples(rows))

    def for_many_passes(self) -> WeightedTable:
        return WeightedTable(self._used.for_many_passes(), replace(self.weighting, genes=slice(None)))

    def pooled(self, codes: Ints) -> WeightedTable:
        """A row for each code: the mean of its samples, which weighs as much as one of them does on average."""
        means = totals_by(self.table, codes) / np.bincount(codes)[:, None]
        return replace(self, table=self.table.holding(means))

    def times(self, vectors: Floats) -> Floats:
        """Z @ V."""
        vectors = np.ascontiguousarray(vectors * self._root_metric[:, None])
        products = np.concatenate(list(self._used.map(lambda chunk, _: _times(chunk, vectors), "Multiplying")))
        products -= self._shift @ vectors
        if self.weighting.profile is not None:
            products -= np.outer(self._excess, self.weighting.profile @ vectors)
        products *= self._per_mass[:, None]
        return products

    def transposed_times(self, vectors: Floats) -> Floats:
        """Z' @ U."""
        vectors = vectors * self._per_mass[:, None]
        products = self._used.map(lambda chunk, rows: _transposed_times(chunk, vectors[rows]), "Multiplying")
        totals = reduce(iadd, products)
        return self._weighted(totals, vectors.sum(axis=0), self._excess @ vectors, slice(None)).T

    def squared_lengths(self) -> Floats:
        """Of each row of Z."""
        table, metric, profile = self._used, self.weighting.metric, self.weighting.profile
        pivot, shift = table.pivot, self.weighting.mean - table.origin
        vectors = np.column_stack([shift, 0 * shift if profile is None else profile])
        weighted = vectors * metric[:, None]

        def kernel(chunk: Matrix, _: slice) -> Floats:
            sums = np.zeros((chunk.shape[0], 3))
            for genes, strip in strips(chunk, pivot):
                sums += np.column_stack([strip @ weighted[genes], square_in_place(strip) @ metric[genes]])
            return sums

        sums = np.concatenate(list(table.map(kernel, "Measuring")))
        amounts = np.column_stack([np.ones(len(sums)), self._excess])  # of the two vectors, taken from each row
        lengths = sums[:, 2] + np.vecdot(amounts, amounts @ (vectors.T @ weighted) - 2 * sums[:, :2])
        return np.asarray(np.maximum(lengths, 0) * self._per_mass**2)

    def strips(self) -> Iterator[Floats]:
        """Z itself, dense, a few genes at a time. The samples are gathered in memory first."""
        values, (n_rows, n_genes) = self._used.gathered(), (self.table.n_samples, self._used.n_genes)
        values = values.tocsc() if is_sparse(values) else values
        for genes in strips_of(n_rows, n_genes, max(_LEAST_STRIP_VALUES, max(_LEAST_STRIP_GENES, n_rows) * n_rows)):
            strip = self._weighted(dense(values[:, genes]), np.ones(n_rows), self._excess, genes)
            strip *= self._per_mass[:, None]
            yield strip

    def inner_products(self) -> Floats:
        """Z @ Z'."""
        products = np.zeros((self.table.n_samples, self.table.n_samples))
        for strip in self.strips():
            products += strip @ strip.T
        return products

    def cross_products(self) -> Floats:
        """Z' @ diag(w) @ Z, in one pass."""
        factor, table = self._per_mass * np.sqrt(self.weight), self._used
        weighting, excess, baseline = self.weighting, self._excess, table.baseline

        def kernel(chunk: Matrix, rows: slice) -> Floats:
            values = weighting.deviations(dense(chunk), np.ones(chunk.shape[0]), excess[rows], baseline, slice(None))
            values *= factor[rows, None]
            return values.T @ values

        return reduce(iadd, table.map(kernel, "Multiplying")) * np.outer(self._root_metric, self._root_metric)

    def _weighted(self, total: Floats, count: Floats, excess: Floats, genes: slice) -> Floats:
        deviations = self.weighting.deviations(total, count, excess, self._used.baseline, genes)
        deviations *= self._root_metric[genes]
        return deviations

    @cached_property
    def _used(self) -> Table:
        return self.table.genes(np.arange(self.table.n_genes)[self.weighting.genes])

    @cached_property
    def _shift(self) -> Floats:
        return self.weighting.mean - self._used.baseline

    @cached_property
    def _root_metric(self) -> Floats:
        return np.sqrt(self.weighting.metric)

    @cached_property
    def _excess(self) -> Floats:
        return self.weighting.excess(self.table)

    @cached_property
    def _per_mass(self) -> Floats:
        return ratio(1.0, self.mass)


def _times(chunk: Matrix, vectors: Floats) -> Floats:
    return np.asarray(sum(times(strip, vectors[genes]) for genes, strip in strips(chunk)))


def _transposed_times(chunk: Matrix, vectors: Floats) -> Floats:
    parts = [vectors.T @ strip for _, strip in strips(chunk)]
    return np.hstack(parts) if len(parts) > 1 else np.require(parts[0], requirements="W")
