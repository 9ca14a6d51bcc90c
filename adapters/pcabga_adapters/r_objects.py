"""R's objects as the parser gives them, converted only where they are asked for."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject, parse_data

from pcabga.data.errors import InputError
from pcabga.data.limits import MAX_TEXT_BYTES
from pcabga_adapters.labelled import counted_off, damage_reported
from pcabga_adapters.text.decoding import opened

_BLOCK_BYTES = 2**24
_MATRIX_CLASSES = frozenset(["dgCMatrix", "dgTMatrix", "dgeMatrix"])


@dataclass(frozen=True)
class RValue:
    parsed: RObject

    @classmethod
    def of(cls, parsed: RObject) -> RValue:
        return cls(parsed.referenced_object or parsed)

    @classmethod
    def in_file(cls, path: Path) -> RValue:
        """The object of an .rds file, or the named objects of a workspace. No code in the file is run."""
        with damage_reported(path, "an R data file"):
            data = _unpacked(path)
            try:
                return cls.of(parse_data(data, extension=".rda" if data.startswith(b"RD") else ".rds").object)
            except (NotImplementedError, KeyError, RecursionError) as error:
                raise InputError(
                    f"{path.name} holds a kind of object that cannot be read without R ({error}). In R, save the "
                    "table alone with saveRDS(), as a matrix or a data frame."
                ) from error

    @property
    def type(self) -> str:
        return self.parsed.info.type.name

    @cached_property
    def attributes(self) -> dict[str, RValue]:
        """Which are also an S4 object's slots. One that is NULL is left out."""
        return {name: value for name, value in _pairs(self.parsed.attributes) if value.type not in ("SYM", "NILVALUE")}

    def text(self, attribute: str) -> list[str]:
        return list(self.attributes[attribute].vector()) if attribute in self.attributes else []

    @property
    def classes(self) -> list[str]:
        return self.text("class")

    @cached_property
    def items(self) -> dict[str, RValue]:
        """The members of a list, a workspace, an environment or a Bioconductor list. Unnamed ones are numbered."""
        if self.type == "VEC":
            names = self.text("names") or [""] * len(self.parsed.value)
            members = enumerate(zip(names, self.parsed.value, strict=True), start=1)
            return {name or str(number): RValue.of(member) for number, (name, member) in members}
        if self.type == "ENV":
            table = self.parsed.value.hash_table
            chains = [self.parsed.value.frame, *(table.value if table.info.type.name == "VEC" else [])]
            return {name: value for chain in chains for name, value in _pairs(chain)}
        if inner := self.attributes.get("listData") or self.attributes.get(".xData"):
            return inner.items
        return dict(_pairs(self.parsed))

    @property
    def is_vector(self) -> bool:
        return "Rle" in self.classes or (self.type in ("LGL", "INT", "REAL", "STR") and "dim" not in self.attributes)

    def vector(self) -> Any:
        """As a NumPy array, with factors and dates as text, and NA as NaN."""
        if "Rle" in self.classes:
            return np.repeat(self.attributes["values"].vector(), self.attributes["lengths"].vector())
        if self.type == "STR":
            words = (convert_char(word, default_encoding="utf8") for word in self.parsed.value)
            return np.array([np.nan if word is None else word for word in words], dtype=object)
        values = self.parsed.value
        values = np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else np.asarray(values)
        if "levels" in self.attributes:
            return np.array([np.nan, *self.text("levels")], dtype=object)[np.nan_to_num(values).astype(int)]
        if "Date" in self.classes:
            return pd.to_datetime(values, unit="D").strftime("%Y-%m-%d").to_numpy()
        return values

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a numeric matrix, R's own or the Matrix package's. Anything else has none."""
        if self.type not in ("INT", "REAL") and _MATRIX_CLASSES.isdisjoint(self.classes):
            return ()
        sizes = self.text("dim") or self.text("Dim")
        return tuple(map(int, sizes)) if len(sizes) == 2 else ()

    @property
    def dimnames(self) -> list[list[str]]:
        """The names of a matrix's rows and of its columns, of which there may be none."""
        dimnames = self.attributes.get("dimnames") or self.attributes.get("Dimnames")
        sides = [RValue.of(side) for side in dimnames.parsed.value] if dimnames else []
        return [list(side.vector()) if side.type == "STR" else [] for side in sides] or [[], []]

    def matrix(self) -> Any:
        """Dense, or CSC."""
        slots = self.attributes
        if "i" not in slots:
            return slots.get("x", self).vector().reshape(self.shape, order="F")
        from scipy import sparse

        values, rows = slots["x"].vector(), slots["i"].vector()
        parts = (values, rows, slots["p"].vector()) if "p" in slots else (values, (rows, slots["j"].vector()))
        matrix = sparse.csc_array(parts, self.shape)
        matrix.check_format()  # SciPy trusts indices, and would crash on those of a damaged file
        return matrix

    @property
    def is_frame(self) -> bool:
        return "data.frame" in self.classes or "nrows" in self.attributes

    def frame(self) -> pd.DataFrame:
        """A data frame or a DataFrame, without the columns that are lists or matrices."""
        columns = {name: column.vector() for name, column in self.items.items() if column.is_vector}
        names: list[Any] = self.text("row.names") or self.text("rownames")
        if len(names) == 2 and pd.isna(names[0]):  # R's short form of 1 to n
            names = counted_off(abs(int(names[1])))
        return pd.DataFrame(columns, pd.Index([str(name) for name in names], dtype=object) if names else None)


def _unpacked(path: Path) -> bytes:
    data = io.BytesIO()
    with opened(path) as file:
        while block := file.read(_BLOCK_BYTES):
            if data.tell() + len(block) > MAX_TEXT_BYTES:
                raise InputError(
                    f"{path.name} holds more than the limit of {MAX_TEXT_BYTES / 2**30:g} GiB for an R file. "
                    "Save the table as h5ad or zarr, which are streamed."
                )
            data.write(block)
    return data.getvalue()


def _pairs(node: RObject | None) -> Iterator[tuple[str, RValue]]:
    while node is not None and node.info.type.name == "LIST":
        if node.tag is not None:
            yield str(convert_char(RValue.of(node.tag).parsed.value, default_encoding="utf8")), RValue.of(node.value[0])
        node = node.value[1]
