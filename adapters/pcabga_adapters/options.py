"""What a user can tell a reader, where the file alone does not settle it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pcabga.data.errors import InputError, listing, require_choice

ClsOrder = Literal["index", "appearance"]
Decimal = Literal[".", ","]

_OF_SOME_FORMATS = ("layer", "raw", "samples_in_rows", "annotations", "id_column", "decimal", "name")


@dataclass(frozen=True)
class ReadOptions:
    """The options of `pcabga.read`, and what its other arguments say about the table.

    Parameters
    ----------
    layer
        Which values to read, where a file has several: a layer of an AnnData, an assay of an R object, or a
        measure such as ``"tpm"`` or ``"ibaq"``.
    raw
        Read an AnnData's ``.raw`` instead of ``.X``.
    samples_in_rows
        Whether the rows of a plain table are its samples. By default they are genes, unless the sample sheet, the
        groups or a column of labels shows otherwise.
    annotations
        Columns or rows of numbers in a plain table that are annotations, not measurements.
    id_column
        The column of a plain table that holds its rows' ids.
    sample_column
        The column that holds the sample ids, in a sample sheet or in a table with one row for each value.
    decimal
        The decimal mark, where a number such as 1,234 could be read in two ways.
    name
        Which sheet of a workbook, object of an R file, or matrix of a 10x folder.
    cls_order
        For CLS labels 0, 1, ...: they ``"index"`` the class names, or take them in order of ``"appearance"``.
    """

    layer: str | None = None
    raw: bool = False
    samples_in_rows: bool | None = None
    annotations: Sequence[str] = ()
    id_column: str | None = None
    sample_column: str | None = None
    decimal: Decimal | None = None
    name: str | None = None
    cls_order: ClsOrder | None = None

    groups: Sequence[str] = ()  # names of annotations that the table itself should hold
    listed: Sequence[Sequence[str]] = ()  # the columns of the sample sheets, of which some hold sample ids
    sheet_titles: Collection[str] = ()  # of those columns
    known_genes: Collection[str] = ()  # those of a table that this one will be matched to

    def __post_init__(self) -> None:
        require_choice("decimal", self.decimal, (None, *get_args(Decimal)))
        require_choice("cls_order", self.cls_order, (None, *get_args(ClsOrder)))
        if isinstance(self.annotations, str):
            object.__setattr__(self, "annotations", (self.annotations,))

    def refuse_all_but(self, taken: Collection[str], file: str, kind: str) -> None:
        """An option that could have no effect shows that the user expects another reading."""
        if idle := [f"`{name}`" for name in _OF_SOME_FORMATS if getattr(self, name) and name not in taken]:
            raise InputError(f"{file} is read as {kind}, to which {listing(idle)} does not apply. Leave it out.")

    def chosen_layer(self, offered: Sequence[str], file: str) -> str:
        """The one that was asked for, in any case, or else the first."""
        alike = [name for name in offered if self.layer is None or name.casefold() == self.layer.casefold()]
        if not alike:
            raise InputError(f"{file} has no layer {self.layer!r}. It has: {listing(offered, 20)}.")
        return self.layer if self.layer in alike else alike[0]
