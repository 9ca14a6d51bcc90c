"""A matrix in h5ad or zarr, as a Dask array whose blocks of samples are read by whoever works on them.

anndata's lazy datasets do the reading. What is here makes sure that the file is still the one whose annotations
were read, and that it is whole.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.array
import h5py
import numpy as np
from anndata.io import sparse_dataset
from scipy import sparse

from pcabga.data.errors import InputError
from pcabga_adapters.labelled import damage_reported
from pcabga_adapters.regrouping import regrouped

_BLOCK_VALUES = 2**22
_CSC_SLAB_VALUES = 2**24
_MOST_BLOCK_ROWS = 2**15
_MOST_WATCHED_FILES = 300


@dataclass(frozen=True)
class _Stored:
    """Where a matrix is: all that has to travel to a worker."""

    name: str
    path: Path
    key: str
    stamps: dict[Path, tuple[int, int] | None]  # of its files, when the annotations were read
    edges: list[int]  # of its blocks

    def block(self, block_id: tuple[int, int]) -> Any:
        start, stop = self.edges[block_id[0] : block_id[0] + 2]
        with self._opened() as element:
            if hasattr(element, "shape"):
                return np.asarray(element[start:stop])
            matrix = sparse_dataset(element, should_cache_indptr=False)
            if matrix.format == "csr":
                return sparse.csr_array(_checked(matrix[start:stop]))
            return regrouped(self.name).block(block_id[0], self.edges, _slabs_of_genes(matrix))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """The check comes last, so that it covers a change during the reading, and explains an error in it."""
        try:
            with damage_reported(self.path, "an AnnData"):
                if self.path.is_dir():
                    import zarr

                    yield zarr.open(self.path, path=self.key, mode="r")
                else:
                    with h5py.File(self.path) as file:
                        yield file[self.key]
        finally:
            if any(_stamp(path) != stamp for path, stamp in self.stamps.items()):
                raise InputError(
                    f"{self.path.name} has changed since it was read, so its values may no longer belong to the "
                    "samples and genes that were read from it. Read it again."
                )


def streamed(element: Any) -> dask.array.Array:
    """``element`` is an h5py or zarr dataset, or a group that holds a sparse matrix."""
    is_hdf5, is_dense = isinstance(element, h5py.HLObject), hasattr(element, "shape")
    path = Path(element.file.filename if is_hdf5 else element.store.root).absolute()
    key = element.name if is_hdf5 else element.path
    stamps = {file: _stamp(file) for file in ([path] if is_hdf5 else _watched_files(path, key))}
    if not (is_hdf5 or is_dense):
        _require_every_chunk(element, path)
    matrix = element if is_dense else sparse_dataset(element)
    n_samples, n_genes = map(int, matrix.shape)
    n_values = n_samples * n_genes if is_dense else element["data"].shape[0]
    height = min(max(_BLOCK_VALUES * n_samples // max(n_values, 1), 1), _MOST_BLOCK_ROWS)
    stored = _Stored(f"read-{uuid4().hex}", path, key, stamps, [*range(0, max(n_samples, 1), height), n_samples])
    meta = np.empty((0, 0), matrix.dtype) if is_dense else sparse.csr_array((0, 0), dtype=matrix.dtype)
    chunks = (tuple(np.diff(stored.edges).tolist()), (n_genes,))
    blocks: dask.array.Array = dask.array.map_blocks(
        stored.block, chunks=chunks, dtype=matrix.dtype, meta=meta, name=stored.name
    )
    return blocks


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _watched_files(store: Path, key: str) -> list[Path]:
    """The nearest files and folders of the matrix. A folder's time changes when a chunk is replaced or removed."""
    nearest_first = (file for pattern in ("*", "*/*", "*/*/*") for file in (store / key).glob(pattern))
    return [store / key, *islice(nearest_first, _MOST_WATCHED_FILES)]


def _require_every_chunk(group: Any, store: Path) -> None:
    """zarr reads a chunk that is absent as zeros. A sparse matrix does not store a chunk of those."""
    for part in ("data", "indices", "indptr") if group["data"].shape[0] > 1 else ():
        array = group[part]
        # zarr counts every chunk that a stored shard has room for, even those beyond the array's end.
        (length,), (chunk,), (shard,) = array.shape, array.chunks, array.shards or array.chunks
        n_files = math.ceil(length / shard)
        if n_absent := n_files - array.nchunks_initialized * chunk // shard:
            raise InputError(
                f"{store.name} lacks {n_absent:,} of the {n_files:,} {'shards' if array.shards else 'chunks'} of "
                f"{group.path}/{part}. Copy or save it again."
            )


def _slabs_of_genes(matrix: Any) -> Iterator[Any]:
    n_genes = matrix.shape[1]
    width = max(_CSC_SLAB_VALUES * n_genes // max(matrix.group["data"].shape[0], 1), 1)
    return (_checked(matrix[:, start : start + width]) for start in range(0, n_genes, width))


def _checked(matrix: Any) -> Any:
    matrix.check_format()  # SciPy trusts indices, and would crash on those of a damaged file
    return matrix
