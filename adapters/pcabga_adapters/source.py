"""A file that is about to be read, and what a format is."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.limits import MAX_WHOLE_FILE_BYTES
from pcabga_adapters.labelled import damage_reported
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.decoding import text_blocks, unpacked_name
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header, find_header
from pcabga_adapters.text.workbook import WORKBOOK_MAGIC, largest_sheet

_HDF5_MAGIC = b"\x89HDF"
_OPENING_BYTES = 2**12
_LONG_LINES = 4  # beyond those bytes, as a wide table's header needs


@dataclass(frozen=True)
class Source:
    """A file or folder. What several formats look at to recognise it is worked out once."""

    path: Path
    sheet: str | None = None  # of a workbook

    @property
    def name(self) -> str:
        return self.path.name or str(self.path)

    def ends_in(self, *endings: str) -> bool:
        return unpacked_name(self.path).lower().endswith(endings)

    @cached_property
    def magic(self) -> bytes:
        if self.path.is_dir():
            return b""
        try:
            with self.path.open("rb") as file:
                return file.read(8)
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}. Check the path.") from error

    @property
    def is_workbook(self) -> bool:
        return self.magic.startswith(WORKBOOK_MAGIC)

    def has_hdf5_entry(self, key: str) -> bool:
        """A star stands for any group at the top."""
        if not self.magic.startswith(_HDF5_MAGIC):
            return False
        import h5py

        with damage_reported(self.path, "an HDF5 file"), h5py.File(self.path) as file:
            return any(key.replace("*", top) in file for top in file)

    @cached_property
    def grid(self) -> Grid:
        """The file as text. Of a large one, only the first block is in memory."""
        if self.path.is_dir():
            raise InputError(f"{self.path} is a folder. Pass a file.")
        if self.is_workbook:
            return largest_sheet(self.path, self.sheet)
        if self.magic.startswith(_HDF5_MAGIC):
            raise InputError(
                f"{self.name} is an HDF5 file, but not h5ad, GCTX or a 10x matrix. "
                "A result of pcabga opens with pcabga.load."
            )
        text, is_last = next(text_blocks(self.path))
        return Grid(self.name, text, later_blocks=None if is_last else self._later_blocks)

    def _later_blocks(self) -> Iterator[bytes]:
        return (text for text, _ in islice(text_blocks(self.path), 1, None))

    def opens_with(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Whether the pattern starts near the top, where a title or a comment may stand above it."""
        text = self.grid.text
        end = _OPENING_BYTES
        for _ in range(_LONG_LINES):
            end = text.find(b"\n", end) + 1 or len(text)
        return pattern.search(text, 0, end)

    @cached_property
    def header(self) -> Header:
        return find_header(self.grid)

    def whole_grid(self) -> Grid:
        """For sheets and lists, which are not read in blocks."""
        if self.grid.later_blocks is None:
            return self.grid
        text = bytearray()
        for block, _ in text_blocks(self.path):
            text += block
            if len(text) > MAX_WHOLE_FILE_BYTES:
                limit = f"{MAX_WHOLE_FILE_BYTES / 2**30:g} GiB"
                raise InputError(f"{self.name} holds more than the limit of {limit} for a file of annotations.")
        return Grid(self.name, bytes(text))


@dataclass(frozen=True)
class Format:
    title: str  # as in "x.gct is read as a GCT file"
    recognises: Callable[[Source], object]
    read: Callable[[Source, ReadOptions], xr.DataArray]
    options: Collection[str] = ()  # those that have a meaning for it
