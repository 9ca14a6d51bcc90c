"""Blocks of samples from a matrix that is stored by gene.

Any such block has entries all over the file, and scanning the file for each would take quadratic time. So each
process scans it once, and keeps the pieces in a temporary file.
"""

import pickle
import tempfile
import weakref
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from threading import Lock
from typing import Any

from scipy import sparse

from pcabga.data.errors import InputError


class Regrouped:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = Lock()
        self._offsets: list[list[int]] = []  # slabs x blocks

    def block(self, number: int, edges: list[int], slabs: Iterable[Any]) -> Any:
        """The rows between two edges, as CSR. Only the first call reads the slabs of genes."""
        with self._lock:
            if not self._offsets:
                self._offsets = [self._cut_and_store(slab.tocsr(), edges) for slab in slabs]
            pieces = [self._load(offsets[number]) for offsets in self._offsets]
        return sparse.hstack(pieces).tocsr()

    def _cut_and_store(self, slab: Any, edges: list[int]) -> list[int]:
        offsets = []
        try:
            for start, stop in pairwise(edges):
                offsets.append(self._file.tell())
                pickle.dump(slab[start:stop].tocsc(), self._file)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"A matrix stored by gene (CSC) is copied to {tempfile.gettempdir()} to be read by cell, which "
                f"failed: {error.strerror}. Set TMPDIR to a folder with room for it, or store it as CSR."
            ) from error
        return offsets

    def _load(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


@lru_cache(maxsize=2)  # a reference and a query
def regrouped(_matrix_name: str) -> Regrouped:
    return Regrouped()
