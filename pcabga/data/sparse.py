"""Sparse values inside a DataArray.

xarray cannot hold a SciPy sparse matrix, and asking a Dask array of sparse blocks for ``.values`` silently
gives a 0-d object array. This wrapper stays sparse under selection and transposition, which is all that
the analyses do to it, and gives the numbers to anything else.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from pcabga.data.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class SparseValues(NDArrayOperatorsMixin):
    """A samples x genes CSR array, or a Dask array of sparse blocks, as an xarray duck array."""

    matrix: Any
    transposed: bool = False
    ndim = 2

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape[:: -1 if self.transposed else 1])

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.matrix.dtype
        return dtype

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def by_rows(self) -> Any:
        """The matrix as this array's own rows and columns."""
        return self.matrix.T if self.transposed else self.matrix

    def __repr__(self) -> str:
        return f"<sparse {self.shape[0]} x {self.shape[1]} of {self.dtype}>"

    def transpose(self, axes: tuple[int, ...] | None = None) -> SparseValues:
        return SparseValues(self.matrix, self.transposed ^ (axes is None or tuple(axes) == (1, 0)))

    def astype(self, dtype: DTypeLike, **_: Any) -> SparseValues:
        return SparseValues(self.matrix.astype(dtype), self.transposed)

    def __getitem__(self, key: Any) -> Any:
        given = [part for part in (key if isinstance(key, tuple) else (key,)) if part is not Ellipsis]
        parts: list[Any] = [*given, slice(None), slice(None)][:2]
        outer = sum(np.ndim(part) for part in parts) <= 1 or _is_mesh(*parts)
        if len(given) > 2 or any(part is None for part in parts) or not outer:
            return np.asarray(self)[key]
        rows, genes = (p if isinstance(p, slice) else np.ravel(p) for p in parts[:: -1 if self.transposed else 1])
        matrix = self.matrix if _is_all(rows) else self.matrix[rows, :]
        picked = SparseValues(matrix if _is_all(genes) else matrix[:, genes], self.transposed)
        scalars = tuple(i for i, part in enumerate(parts) if not isinstance(part, slice) and np.ndim(part) == 0)
        return np.asarray(picked).squeeze(scalars) if scalars else picked

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        values = Table.of(self.matrix).gathered().toarray() if self.size else np.zeros(self.matrix.shape)
        return np.asarray(values.T if self.transposed else values, dtype=dtype or self.dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return getattr(ufunc, method)(*_as_numpy(inputs), **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.transpose:
            return self.transpose(*args[1:], **kwargs)
        if function is np.result_type:
            return function(*(arg.dtype if isinstance(arg, SparseValues) else arg for arg in args))
        return function(*_as_numpy(args), **{name: _as_numpy(value) for name, value in kwargs.items()})


def _is_all(part: Any) -> bool:
    return isinstance(part, slice) and part == slice(None)


def _is_mesh(rows: Any, columns: Any) -> bool:
    """Whether the key is ``np.ix_(rows, columns)``, which is how xarray selects on both dimensions."""
    return np.ndim(rows) == np.ndim(columns) == 2 and np.shape(rows)[1] == np.shape(columns)[0] == 1


def _as_numpy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_as_numpy(item) for item in value)
    return np.asarray(value) if isinstance(value, SparseValues) else value
