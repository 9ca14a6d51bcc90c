"""The few operations that dense and sparse chunks do differently, so that the analyses are written once."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from pcabga.data.types import Floats, Ints, Labels, Mask, Matrix

_STRIP_VALUES = 2**17  # a strip, and what is computed from it, stays in the processor's cache
_SLAB_VALUES = 2**19
_PANEL_VALUES, _LEAST_PANEL_WIDTH = 2**18, 8


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def by_rows(matrix: Matrix) -> bool:
    """Whether a sample's values lie next to each other in memory."""
    return is_sparse(matrix) or bool(abs(matrix.strides[0]) >= abs(matrix.strides[1]))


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


def per_sample(matrix: Matrix, values: Floats | Ints) -> Labels:
    """One value a sample, laid out to combine with ``stored(matrix)``."""
    return np.repeat(values, np.diff(matrix.indptr)) if is_sparse(matrix) else values[:, None]


def per_gene(matrix: Matrix, values: Labels) -> Labels:
    """One value a gene, laid out to combine with ``stored(matrix)``."""
    spread: Labels = values[matrix.indices] if is_sparse(matrix) else values
    return spread


def row_totals(matrix: Matrix) -> Floats:
    if is_sparse(matrix):
        return np.asarray(matrix @ np.ones(matrix.shape[1]))
    return np.asarray(np.einsum("ij->i", matrix, dtype=float) if by_rows(matrix) else matrix.sum(axis=1, dtype=float))


def stack_rows(parts: list[Matrix]) -> Matrix:
    if not is_sparse(parts[0]):
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack(parts, format="csr")


def strips_of(n_rows: int, n_columns: int, n_values: int = _STRIP_VALUES) -> Iterator[slice]:
    """Cut the columns of a matrix into strips of about so many values."""
    width = max(n_values // max(n_rows, 1), 128)
    return (slice(start, start + width) for start in range(0, max(n_columns, 1), width))


def slabs(chunk: Matrix) -> Iterator[Floats]:
    """The stored values, in views that fit the cache."""
    values = stored(chunk) if by_rows(chunk) else chunk.T
    height = max(_SLAB_VALUES * len(values) // max(values.size, 1), 1)
    return (values[top : top + height] for top in range(0, len(values), height))


def strips(chunk: Matrix, pivot: Floats | None = None) -> Iterator[tuple[slice, Matrix]]:
    """The chunk minus the table's pivot, in float64, a few genes at a time.

    With a pivot, a strip is scratch space: it may be overwritten, and the next one overwrites it. A sparse
    chunk comes as one strip.
    """
    if pivot is None and chunk.dtype == np.float64:
        yield slice(None), chunk
        return
    if is_sparse(chunk):
        yield slice(None), sparse_less(with_stored(chunk, chunk.data.astype(np.float64)), pivot)
        return
    scratch = None
    for genes in strips_of(*chunk.shape):
        part = chunk[:, genes]
        if scratch is None or scratch.shape != part.shape:
            scratch = np.empty_like(part, dtype=np.float64)
        yield genes, np.subtract(part, 0.0 if pivot is None else pivot[genes], out=scratch)


def sparse_less(chunk: Matrix, pivot: Floats | None) -> Matrix:
    """A sparse chunk minus its pivot, which is zero for nearly every gene."""
    if pivot is None or not pivot.any():
        return chunk
    return chunk - type(chunk)(np.ones((chunk.shape[0], 1))) @ type(chunk)(pivot[None])


def square_in_place(strip: Matrix) -> Matrix:
    np.square(stored(strip), out=stored(strip))
    return strip


def product(left: Floats, right: Floats, out: Floats | None = None) -> Floats:
    """``left @ right``. With an inner size of one, as for two groups, matmul itself is several times slower."""
    return np.asarray((np.multiply if left.shape[-1] == 1 else np.matmul)(left, right, out=out))


def times(chunk: Matrix, vectors: Floats) -> Floats:
    """``chunk @ vectors``. A sparse row reads the vectors all over, so they go in panels that stay in the cache."""
    n_panels = -(-vectors.shape[1] // max(_PANEL_VALUES // max(len(vectors), 1), _LEAST_PANEL_WIDTH))
    if not is_sparse(chunk) or n_panels <= 1:
        return np.asarray(chunk @ vectors)
    return np.hstack([chunk @ panel for panel in np.array_split(vectors, n_panels, axis=1)])


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient where the denominator is positive, and zero elsewhere."""
    is_positive = np.greater(denominator, 0)
    if is_positive.all():
        return np.asarray(np.divide(numerator, denominator))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_positive, np.divide(numerator, denominator), 0.0)
