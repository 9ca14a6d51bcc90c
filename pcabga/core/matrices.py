"""The few operations that dense and sparse chunks do differently. All other code is written once."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from pcabga.core.types import Floats, Ints, Labels, Mask, Matrix

_STRIP_VALUES = 2**17  # a strip, and what is computed from it, stays in the processor's cache
_MOST_CODES_FOR_BLAS = 16  # beyond this, a dense indicator matrix is mostly multiplications by zero


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix, dtype=np.float64)


def stored(matrix: Matrix) -> Floats:
    """The values that the matrix holds in memory: for a sparse one, all but its implied zeros."""
    values: Floats = matrix.data if is_sparse(matrix) else matrix
    return values


def with_stored(matrix: Matrix, values: Floats | Mask) -> Matrix:
    """The matrix with other stored values. A sparse one shares its structure with the original."""
    if not is_sparse(matrix):
        return values
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def map_stored(function: Callable[[Floats], Floats], matrix: Matrix) -> Matrix:
    return with_stored(matrix, function(stored(matrix)))


def per_sample(matrix: Matrix, values: Floats) -> Floats:
    """One value a sample, laid out to combine with ``stored(matrix)``."""
    return np.repeat(values, np.diff(matrix.indptr)) if is_sparse(matrix) else values[:, None]


def per_gene(matrix: Matrix, values: Labels) -> Labels:
    """One value a gene, laid out to combine with ``stored(matrix)``."""
    spread: Labels = values[matrix.indices] if is_sparse(matrix) else values
    return spread


def times_rows(matrix: Matrix, factors: Floats, codes: Ints) -> Matrix:
    """Each row multiplied, gene by gene, by the row of ``factors`` that its code names."""
    if not is_sparse(matrix):
        return matrix * factors[codes]
    return with_stored(matrix, matrix.data * factors[np.repeat(codes, np.diff(matrix.indptr)), matrix.indices])


def stack_rows(parts: list[Matrix]) -> Matrix:
    if not is_sparse(parts[0]):
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack(parts, format="csr")


def gene_slices(n_rows: int, n_genes: int, n_values: int = _STRIP_VALUES) -> Iterator[slice]:
    width = max(n_values // max(n_rows, 1), 128)
    return (slice(start, start + width) for start in range(0, n_genes, width))


def strips(chunk: Matrix, pivot: Floats) -> Iterator[tuple[slice, Matrix]]:
    """The chunk minus the table's pivot, in float64, a few genes at a time.

    A sparse chunk's pivot is zero, and it comes as one strip.
    """
    if is_sparse(chunk):
        yield slice(None), with_stored(chunk, chunk.data.astype(np.float64, copy=False))
        return
    for genes in gene_slices(*chunk.shape):
        yield genes, chunk[:, genes] - pivot[genes]


def indicator(codes: Ints, n_codes: int) -> Matrix:
    """Codes x rows, with a one where the row has the code."""
    if n_codes <= _MOST_CODES_FOR_BLAS:
        return (codes == np.arange(n_codes)[:, None]).astype(np.float64)
    from scipy import sparse

    steps = np.arange(len(codes) + 1)
    return sparse.csc_array((np.ones(len(codes)), codes, steps), shape=(n_codes, len(codes)))


def row_adder(chunk: Matrix, codes: Ints, n_codes: int) -> Callable[[Matrix], Floats]:
    """A function that adds up the rows that share a code, in any strip of this chunk."""
    if not is_sparse(chunk):
        members = indicator(codes, n_codes)
        return lambda strip: members @ strip
    from scipy import sparse

    # Entries that share a position are added when a COO array is made dense.
    positions = (np.repeat(codes.astype(chunk.indices.dtype), np.diff(chunk.indptr)), chunk.indices)
    shape = (n_codes, chunk.shape[1])
    return lambda strip: sparse.coo_array((strip.data, positions), shape=shape).toarray()


def extremes_by(extreme: np.ufunc, chunk: Matrix, codes: Ints, n_codes: int) -> Floats:
    """Each gene's ``np.minimum`` or ``np.maximum`` over the rows that share a code. All codes occur."""
    if not is_sparse(chunk):
        return np.array([extreme.reduce(chunk[codes == code]) for code in range(n_codes)], dtype=np.float64)
    n_stored = row_adder(chunk, codes, n_codes)(with_stored(chunk, np.ones(chunk.nnz)))
    extremes = np.where(n_stored < np.bincount(codes)[:, None], 0.0, -extreme(-np.inf, np.inf))
    cells = np.repeat(codes * chunk.shape[1], np.diff(chunk.indptr)) + chunk.indices
    extreme.at(extremes.reshape(-1), cells, chunk.data.astype(np.float64))
    return extremes


def sum_by(values: Floats | Mask, codes: Ints, n_codes: int) -> Floats:
    """Add up the rows of a dense array, of any dimensions, that share a code."""
    flat = values.reshape(len(values), -1)
    sums: Floats = indicator(codes, n_codes) @ flat
    return sums.reshape(n_codes, *values.shape[1:])


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient where the denominator is positive, and zero elsewhere."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(denominator, 0), np.divide(numerator, denominator), 0.0)
