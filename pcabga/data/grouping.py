"""Sums and extremes over the rows that share a code."""

import math
from dataclasses import dataclass, field

import numpy as np

from pcabga.data.matrices import by_rows, is_sparse, sparse_less, square_in_place, strips, strips_of, with_stored
from pcabga.data.types import Floats, Ints, Mask, Matrix

_MOST_CODES_FOR_BLAS = 16  # beyond this, a dense indicator matrix is mostly multiplications by zero
_MOST_SUMS_PER_ENTRY = 2


def indicator(codes: Ints, n_codes: int, most_dense: int = _MOST_CODES_FOR_BLAS) -> Matrix:
    """Codes x rows, with a one where the row has the code."""
    if n_codes <= most_dense:
        return (codes == np.arange(n_codes)[:, None]).astype(np.float64)
    from scipy import sparse

    steps = np.arange(len(codes) + 1)
    return sparse.csc_array((np.ones(len(codes)), codes, steps), shape=(n_codes, len(codes)))


def sum_by(values: Floats | Mask, codes: Ints, n_codes: int) -> Floats:
    """Of a small dense array, with any number of dimensions."""
    sums: Floats = indicator(codes, n_codes) @ values.reshape(len(values), math.prod(values.shape[1:]))
    return sums.reshape(n_codes, *values.shape[1:])


def sums_by(chunk: Matrix, codes: Ints, n_codes: int, pivot: Floats | None = None, squares: bool = False) -> Floats:
    """Of a chunk minus the pivot, and then if asked for, of its squares: 1 or 2 x codes x genes.

    Squares need a pivot. Values are visited in the order in which they are stored.
    """
    sums = np.empty((1 + squares, n_codes, chunk.shape[1]))
    if is_sparse(chunk):
        for power, out in enumerate(sums, start=1):
            _unsummed(sparse_less(chunk, pivot), codes, n_codes, power).toarray(out=out)
    elif by_rows(chunk):
        for code, rows in enumerate(_members(codes, n_codes)):
            for genes in strips_of(len(rows), chunk.shape[1]):
                part = chunk[rows, genes].astype(np.float64, copy=False)
                if pivot is not None:
                    part -= pivot[genes]
                np.add.reduce(part, out=sums[0, code, genes])
                if squares:
                    np.einsum("ij,ij->j", part, part, out=sums[1, code, genes])
    else:
        members = indicator(codes, n_codes)
        for genes, strip in strips(chunk, pivot):
            sums[0, :, genes] = members @ strip
            if squares:
                sums[1, :, genes] = members @ square_in_place(strip)
    return sums


def partial_sums(
    chunk: Matrix, codes: Ints, pivot: Floats | None = None, squares: bool = False
) -> list[tuple[Ints, Matrix]]:
    """As `sums_by`, for an `Accumulator`: each with the codes that the chunk has, and a row for those alone.

    Sums that would outgrow a sparse chunk come as its entries, not yet added.
    """
    present, local = np.unique(codes, return_inverse=True)
    if not is_sparse(chunk) or len(present) * chunk.shape[1] <= _MOST_SUMS_PER_ENTRY * chunk.nnz:
        return [(present, sums) for sums in sums_by(chunk, local, len(present), pivot, squares)]
    about_pivot = sparse_less(chunk, pivot)
    return [(present, _unsummed(about_pivot, local, len(present), power)) for power in range(1, 2 + squares)]


@dataclass
class Accumulator:
    """Codes x genes, combined over chunks that each have only some of the codes."""

    n_codes: int
    combine: np.ufunc = np.add
    values: Floats = field(init=False)

    def include(self, present: Ints, part: Matrix) -> None:
        if not hasattr(self, "values"):
            if len(present) == self.n_codes and not is_sparse(part):
                self.values = np.require(part, requirements="W")
                return
            self.values = np.full((self.n_codes, part.shape[1]), identity(self.combine))
        if is_sparse(part):
            self.combine.at(self.values.reshape(-1), present[part.row] * part.shape[1] + part.col, part.data)
            return
        for code, row in zip(present, part, strict=True):  # fancy indexing would copy every row twice more
            self.combine(self.values[code], row, out=self.values[code])


@dataclass
class SparseAccumulator:
    """The same for sums that stay mostly zero."""

    n_codes: int
    values: Matrix = 0

    def include(self, present: Ints, part: Matrix) -> None:
        from scipy import sparse

        entries, shape = sparse.coo_array(part), (self.n_codes, part.shape[1])
        self.values = self.values + sparse.csr_array((entries.data, (present[entries.row], entries.col)), shape)


def identity(combine: np.ufunc) -> float:
    """The value that changes no sum, minimum or maximum."""
    return 0.0 if combine is np.add else -float(combine(-np.inf, np.inf))


def partial_extremes(extreme: np.ufunc, chunk: Matrix, codes: Ints) -> tuple[Ints, Floats]:
    """Likewise, the ``np.minimum`` or ``np.maximum``."""
    present, codes = np.unique(codes, return_inverse=True)
    if not is_sparse(chunk):
        return present, np.array([extreme.reduce(chunk[rows]) for rows in _members(codes, len(present))], np.float64)
    (n_stored,) = sums_by(with_stored(chunk, np.ones(chunk.nnz)), codes, len(present))
    extremes = np.where(n_stored < np.bincount(codes)[:, None], 0.0, identity(extreme))
    cells = np.repeat(codes * chunk.shape[1], np.diff(chunk.indptr)) + chunk.indices
    extreme.at(extremes.reshape(-1), cells, chunk.data.astype(np.float64))
    return present, extremes


def _unsummed(chunk: Matrix, codes: Ints, n_codes: int, power: int) -> Matrix:
    """Codes x genes as a COO array, whose entries that share a position are added when it is made dense."""
    from scipy import sparse

    positions = (np.repeat(codes.astype(chunk.indices.dtype), np.diff(chunk.indptr)), chunk.indices)
    values = np.square(chunk.data, dtype=np.float64) if power == 2 else chunk.data.astype(np.float64, copy=False)
    return sparse.coo_array((values, positions), shape=(n_codes, chunk.shape[1]))


def _members(codes: Ints, n_codes: int) -> list[Ints]:
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes, minlength=n_codes).cumsum()[:-1])
