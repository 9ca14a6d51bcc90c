"""A matrix in h5ad or zarr, as a Dask array whose blocks of samples are read by whoever works on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.array
import h5py
import numpy as np
from scipy import sparse

from pcabga_adapters.labelled import damage_reported
from pcabga_adapters.regrouping import regrouped

_BLOCK_VALUES = 2**22
_CSC_SLAB_VALUES = 2**24
_MOST_BLOCK_ROWS = 2**15


@dataclass(frozen=True)
class _Stored:
    """Where a matrix is: all that has to travel to a worker."""

    name: str
    location: Any  # the path of an HDF5 file, or a zarr store
    key: str
    encoding: str
    edges: list[int]  # of its blocks

    def block(self, number: int) -> Any:
        if not isinstance(self.location, Path):
            import zarr

            with damage_reported(Path(str(self.location)), "a zarr store"):
                return self._block(zarr.open(self.location, path=self.key, mode="r"), number)
        with damage_reported(self.location, "an h5ad file"), h5py.File(self.location) as file:
            return self._block(file[self.key], number)

    def _block(self, element: Any, number: int) -> Any:
        start, stop = self.edges[number : number + 2]
        if self.encoding == "csr":
            return _slab(sparse.csr_array, element, start, stop, (stop - start, _shape(element)[1]))
        if self.encoding == "csc":
            return regrouped(self.name).block(number, self.edges, _slabs_of_genes(element))
        return np.asarray(element[start:stop])


def streamed(element: Any) -> dask.array.Array:
    """``element`` is an h5py or zarr dataset, or a group that holds a sparse matrix."""
    is_hdf5 = isinstance(element, h5py.HLObject)
    location, key = (Path(element.file.filename).absolute(), element.name) if is_hdf5 else (element.store, element.path)
    encoding = str(element.attrs.get("encoding-type", element.attrs.get("h5sparse_format", "")))[:3]
    n_samples, n_genes = _shape(element)
    if encoding == "csr":
        edges = _edges(np.asarray(element["indptr"]), _BLOCK_VALUES)
    else:
        n_values = element["data"].shape[0] if encoding == "csc" else n_samples * n_genes
        edges = _edges(np.linspace(0, n_values, n_samples + 1), _BLOCK_VALUES)
    dtype = element["data"].dtype if encoding in ("csr", "csc") else element.dtype
    meta = sparse.csr_array((0, 0), dtype=dtype) if encoding in ("csr", "csc") else np.empty((0, 0), dtype)
    stored = _Stored(f"read-{uuid4().hex}", location, key, encoding, edges)

    def block(block_id: tuple[int, int]) -> Any:
        return stored.block(block_id[0])

    chunks = (tuple(np.diff(edges).tolist()), (n_genes,))
    return dask.array.map_blocks(block, chunks=chunks, dtype=dtype, meta=meta, name=stored.name)  # type: ignore[no-any-return]


def _shape(element: Any) -> tuple[int, int]:
    attributes = element.attrs
    n_samples, n_genes = (
        element.shape if hasattr(element, "shape") else attributes.get("shape", attributes.get("h5sparse_shape"))
    )
    return int(n_samples), int(n_genes)


def _edges(offsets: Any, n_values: int) -> list[int]:
    """Where to cut rows that start at these offsets, for about ``n_values`` in each piece."""
    n_rows = len(offsets) - 1
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], n_values))
    edges = np.unique([0, *cuts, n_rows]).tolist()
    return [*(edge for a, b in pairwise(edges) for edge in range(a, b, _MOST_BLOCK_ROWS)), n_rows]


def _slabs_of_genes(element: Any) -> Iterator[Any]:
    n_samples = _shape(element)[0]
    for start, stop in pairwise(_edges(np.asarray(element["indptr"]), _CSC_SLAB_VALUES)):
        yield _slab(sparse.csc_array, element, start, stop, (n_samples, stop - start))


def _slab(kind: Any, element: Any, start: int, stop: int, shape: tuple[int, int]) -> Any:
    offsets = np.asarray(element["indptr"][start : stop + 1])
    stretch = slice(offsets[0], offsets[-1])
    indices = element["indices"][stretch]
    slab = kind(
        (element["data"][stretch], indices, (offsets - offsets[0]).astype(np.result_type(indices, np.int32))),
        shape=shape,
    )
    slab.check_format()  # SciPy trusts indices, and would crash on those of a damaged file
    return slab
