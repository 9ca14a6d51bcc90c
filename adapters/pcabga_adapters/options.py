"""What a user can tell a reader, where the file alone does not settle it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from pcabga.data.errors import require_choice

ClsOrder = Literal["index", "appearance"]


class ReadKeywords(TypedDict, total=False):
    layer: str | None
    raw: bool
    samples_in_rows: bool
    annotations: Sequence[str]
    decimal: Literal[".", ","] | None
    name: str | None
    cls_order: ClsOrder | None


@dataclass(frozen=True)
class ReadOptions:
    """Keyword arguments of ``pcabga.read``.

    layer, raw
        For AnnData: read this layer, or ``.raw``, instead of ``.X``.
    samples_in_rows
        For a plain table: its rows are samples, and its columns genes.
    annotations
        For a plain table: columns of numbers that are annotations, not measurements.
    decimal
        The decimal mark, where a number such as 1,234 could be read in two ways.
    name
        Which sheet of a workbook, or which object of an .rda file.
    cls_order
        For CLS labels 0, 1, ...: they ``index`` the class names, or take them in order of ``appearance``.
    """

    layer: str | None = None
    raw: bool = False
    samples_in_rows: bool = False
    annotations: Sequence[str] = ()
    decimal: Literal[".", ","] | None = None
    name: str | None = None
    cls_order: ClsOrder | None = None

    def __post_init__(self) -> None:
        require_choice("--decimal", self.decimal, (None, ".", ","))
        require_choice("--cls-order", self.cls_order, (None, *get_args(ClsOrder)))
        if isinstance(self.annotations, str):
            object.__setattr__(self, "annotations", (self.annotations,))
