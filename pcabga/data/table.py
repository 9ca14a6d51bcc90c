"""A samples x genes table that is visited in chunks of samples, wherever and however it is stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from pcabga.data.grouping import Accumulator, partial_sums
from pcabga.data.matrices import by_rows, dense, is_sparse, row_totals, stack_rows, stored, with_stored
from pcabga.data.notices import progress
from pcabga.data.scheduling import has_cluster, on_dask, on_threads
from pcabga.data.types import Floats, Ints, Matrix

type ChunkFunction = Callable[[Matrix, slice], Matrix]

_CHUNK_VALUES = 2**22
_MOST_CHUNK_ROWS = 8192
_EVEN_SHARES = (1, 2, 4, 8)  # five chunks would leave one of two threads idle for a third of every pass
_MOST_VALUES_HELD = 10**8
_ROWS_BY_GENE = 1536
_SPARSE_PROBES, _NEARLY_CONSTANT = 31, 1e-2


class Request(NamedTuple):
    """For some numbers about each of some rows."""

    rows: Ints  # ascending
    genes: Ints | slice
    measure: Callable[[Matrix, Ints], Floats]  # of a chunk's part of those rows and genes, and its row numbers


@dataclass(frozen=True)
class Table:
    """Chunks of rows, and the steps that each goes through when it is visited.

    A chunk holds each value minus its gene's ``baseline``. That is how a floor, or the log of one, leaves
    the zeros of a sparse table implicit.
    """

    chunks: tuple[tuple[Any, slice], ...]
    n_genes: int
    sparse: bool
    lazy: bool
    baseline: Floats
    steps: tuple[ChunkFunction, ...] = ()
    centre: Floats | None = None
    is_cut: bool = False  # whether each chunk comes with its own rows alone, and not with the whole matrix

    @classmethod
    def of(cls, matrix: Any) -> Table:
        """From a NumPy array, a CSR array, or a Dask array of dense or sparse blocks."""
        n_samples, n_genes = matrix.shape
        zeros = np.zeros(n_genes)
        if hasattr(matrix, "dask"):
            from dask.array.utils import meta_from_array

            blocks = matrix.rechunk({1: -1}).to_delayed().ravel()
            edges = np.cumsum([0, *matrix.chunks[0]])
            pairs = zip(blocks, _slices(edges), strict=True)
            filled = tuple((block, rows) for block, rows in pairs if rows.stop > rows.start)
            return cls(filled, n_genes, is_sparse(meta_from_array(matrix)), True, zeros)
        n_values = matrix.nnz if is_sparse(matrix) else matrix.size
        # In a table stored by gene, a chunk of few samples is read in many short pieces.
        size = _CHUNK_VALUES if by_rows(matrix) else min(4 * _CHUNK_VALUES, max(n_values // 2 + 1, _CHUNK_VALUES))
        needed = max(-(-n_values // size), -(-n_samples // _MOST_CHUNK_ROWS))
        n_chunks = min(next((n for n in _EVEN_SHARES if n >= needed), needed), n_samples)
        edges = np.arange(n_chunks + 1) * n_samples // n_chunks
        return cls(tuple((matrix, rows) for rows in _slices(edges)), n_genes, is_sparse(matrix), False, zeros)

    @property
    def n_samples(self) -> int:
        return int(self.chunks[-1][1].stop)

    def map[R](self, kernel: Callable[[Matrix, slice], R], label: str) -> Iterator[R]:
        """One pass: the kernel's result for each chunk and the rows that it covers, in order."""
        # The visit is sent to workers, so it must not hold the table.
        steps, lazy, is_cut = self.steps, self.lazy, self.is_cut

        def visit(source: Any, rows: slice) -> R:
            chunk = source if is_cut else _canonical(source if lazy else _view(source, rows))
            for step in steps:
                chunk = step(chunk, rows)
            return kernel(chunk, rows)

        results = on_dask(visit, self.chunks) if lazy else on_threads(lambda c: visit(*c), self.chunks)
        return progress(results, label, len(self.chunks))

    def read_out(self, requests: Sequence[Request], label: str) -> list[Floats]:
        """One pass that serves several requests."""

        def answer(request: Request, chunk: Matrix, rows: slice) -> Floats | None:
            here = within(request.rows, rows)
            return request.measure(_part(chunk, here - rows.start, request.genes), here) if len(here) else None

        def kernel(chunk: Matrix, rows: slice) -> list[Floats | None]:
            return [answer(request, chunk, rows) for request in requests]

        answers: dict[int, Floats] = {}  # filled in place: joining their parts would hold them twice
        for (_, rows), parts in zip(self.chunks, self.map(kernel, label), strict=True):
            for number, (request, part) in enumerate(zip(requests, parts, strict=True)):
                if part is not None:
                    if number not in answers:
                        answers[number] = np.empty((len(request.rows), *part.shape[1:]), part.dtype)
                    answers[number][np.searchsorted(request.rows, rows.start) :][: len(part)] = part
        return [answers[number] for number in range(len(requests))]

    def then(self, step: ChunkFunction, baseline: Floats | None = None) -> Table:
        baseline = self.baseline if baseline is None else baseline
        return replace(self, steps=(*self.steps, step), baseline=baseline, n_genes=len(baseline))

    def genes(self, columns: Ints) -> Table:
        if np.array_equal(columns, np.arange(self.n_genes)):
            return self
        return self.then(lambda chunk, _: take_genes(chunk, columns), self.baseline[columns])

    def samples(self, wanted: Ints) -> Table:
        """The given rows, in ascending order, gathered in memory."""

        def pick(chunk: Matrix, rows: slice) -> Matrix:
            return chunk[within(wanted, rows) - rows.start]

        holders = tuple(chunk for chunk in self.chunks if len(within(wanted, chunk[1])))
        return self.holding(stack_rows(list(replace(self, chunks=holders).map(pick, "Gathering samples"))))

    def holding(self, matrix: Matrix) -> Table:
        """A table of other rows of the same genes, which are about the same baseline."""
        return replace(Table.of(matrix), baseline=self.baseline)

    def gathered(self) -> Matrix:
        """All chunks as one matrix in memory, about the baseline. A sparse table stays sparse."""
        if not (self.lazy or self.steps or self.is_cut):
            return _canonical(self.chunks[0][0])
        chunks = self.map(lambda chunk, _: chunk, "Reading")
        if self.sparse or len(self.chunks) == 1:
            return stack_rows(list(chunks))
        whole = np.empty((self.n_samples, self.n_genes))  # filled in place: joining the chunks would hold them twice
        for (_, rows), chunk in zip(self.chunks, chunks, strict=True):
            whole[rows] = chunk
        return whole

    def to_numpy(self) -> Floats:
        return dense(self.gathered()) + self.baseline

    def for_many_passes(self) -> Table:
        """With its chunks read, cut and their steps done once and for all, if they fit in memory as 64-bit numbers.

        Such a table serves only for products.
        """
        is_ready = self.is_cut or not (self.lazy or self.sparse or self.steps or self.chunks[0][0].dtype != np.float64)
        if is_ready or (self.lazy and has_cluster()):
            return self
        (n_in_first,) = replace(self, chunks=self.chunks[:1]).map(lambda chunk, _: stored(chunk).size, "Reading")
        if n_in_first * self.n_samples / self.chunks[0][1].stop > _MOST_VALUES_HELD:
            return self
        ready = chain.from_iterable(self.map(_for_products, "Preparing"))
        return replace(self, chunks=tuple(ready), steps=(), lazy=False, is_cut=True)

    def about(self, centre: Floats) -> Table:
        """The table with a given origin, which then owes nothing to its own samples."""
        return replace(self, centre=centre)

    @cached_property
    def row_totals(self) -> Floats:
        """Of each sample, about the baseline."""
        return np.concatenate(list(self.map(lambda chunk, _: row_totals(chunk), "Adding up samples")))

    @cached_property
    def pivot(self) -> Floats:
        """What kernels subtract from a chunk, so that a large mean does not swamp a small variance.

        The median of three samples is a value that the gene really has, and is never a lone outlier.
        """
        if self.centre is not None and not self.sparse:
            return self.centre - self.baseline
        n_rows, first = _SPARSE_PROBES if self.sparse else 3, replace(self, chunks=self.chunks[:1])
        (rows,) = first.map(lambda chunk, _: chunk[np.arange(n_rows) % chunk.shape[0]], "Reading")
        if self.sparse:
            return _sparse_pivot(rows)
        rows = dense(rows)
        low, high = np.minimum(rows[0], rows[1]), np.maximum(rows[0], rows[1])
        return np.asarray(np.minimum(np.maximum(rows[2], low), high))

    @cached_property
    def origin(self) -> Floats:
        """The true value, for each gene, that sums are taken about."""
        return self.baseline + self.pivot


def totals_by(table: Table, codes: Ints) -> Floats:
    """Codes x genes, about the baseline, in one pass."""
    totals = Accumulator(int(codes.max()) + 1)
    for (of_chunk,) in table.map(lambda chunk, rows: partial_sums(chunk, codes[rows]), "Summing"):
        totals.include(*of_chunk)
    return totals.values


def above_zero(table: Table, zero: float = 0) -> Table:
    """Mark the values of a raw table that are detected, so that sums count them. ``zero`` stands for none."""
    return table.then(lambda chunk, _: with_stored(chunk, stored(chunk) > zero))


def within(wanted: Ints, rows: slice) -> Ints:
    """Those of some ascending row numbers that fall in a chunk."""
    start, stop = np.searchsorted(wanted, [rows.start, rows.stop])
    return wanted[start:stop]


def take_genes(chunk: Matrix, columns: Ints | slice) -> Matrix:
    if isinstance(columns, slice):
        return chunk if columns == slice(None) else chunk[:, columns]
    return chunk[:, columns] if is_sparse(chunk) or not chunk.flags.c_contiguous else chunk.take(columns, 1)


def _for_products(chunk: Matrix, rows: slice) -> list[tuple[Matrix, slice]]:
    """Store a sparse chunk by gene, in blocks of so few rows that their side of a product stays in the cache."""
    if not is_sparse(chunk):
        return [(chunk.astype(np.float64, copy=False), rows)]
    edges = np.linspace(0, chunk.shape[0], -(-chunk.shape[0] // _ROWS_BY_GENE) + 1, dtype=np.intp)
    blocks = (_view(chunk, own).tocsc().astype(np.float64, copy=False) for own in _slices(edges))
    return list(zip(blocks, _slices(edges + rows.start), strict=True))


def _sparse_pivot(rows: Matrix) -> Floats:
    """Zero, which keeps a table sparse, but for genes that are never zero and hardly vary about a large value."""
    pivot = np.zeros(rows.shape[1])
    full = np.flatnonzero(np.bincount(rows.indices, minlength=len(pivot)) == rows.shape[0])
    values = dense(rows[:, full])
    median = np.median(values, axis=0)
    pivot[full] = median * (np.median(np.abs(values - median), axis=0) < _NEARLY_CONSTANT * np.abs(median))
    return pivot


def _part(chunk: Matrix, rows: Ints, genes: Ints | slice) -> Matrix:
    if len(rows) == chunk.shape[0]:
        return take_genes(chunk, genes)
    return (
        take_genes(chunk[rows], genes) if is_sparse(chunk) or isinstance(genes, slice) else chunk[np.ix_(rows, genes)]
    )


def _slices(edges: Ints) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(edges.tolist())]


def _view(matrix: Matrix, rows: slice) -> Matrix:
    """Some rows, sharing the matrix's memory. SciPy's own slicing would copy them in every pass."""
    if not is_sparse(matrix) or matrix.format != "csr":
        return matrix[rows]
    offsets = matrix.indptr[rows.start : rows.stop + 1]
    view, stretch = type(matrix)((len(offsets) - 1, matrix.shape[1]), dtype=matrix.dtype), slice(*offsets[[0, -1]])
    view.data, view.indices, view.indptr = matrix.data[stretch], matrix.indices[stretch], offsets - offsets[0]
    view.has_canonical_format = matrix.has_canonical_format  # which the matrix finds out only once
    return view


def _canonical(chunk: Matrix) -> Matrix:
    """A NumPy array, or a CSR array that stores each position once."""
    if isinstance(chunk, np.ndarray):
        return np.asarray(chunk)
    from scipy import sparse

    rows = chunk if isinstance(chunk, sparse.csr_array) else sparse.csr_array(chunk)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows
