"""The sheets of a workbook as comma-separated text, so that they are read as any other table is."""

import csv
import io
import zipfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from pcabga.data.errors import InputError, listing
from pcabga.data.limits import MAX_WHOLE_FILE_BYTES
from pcabga.data.notices import notice
from pcabga_adapters.labelled import damage_reported, require_size
from pcabga_adapters.text.decoding import plain
from pcabga_adapters.text.grid import Grid

WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def largest_sheet(path: Path, name: str | None) -> Grid:
    """Or the one that is named."""
    sheets = _sheets(path, name)
    cells = max(sheets, key=lambda cells: cells.height * cells.width)
    if len(sheets) > 1:
        others = listing(other.name for other in sheets if other is not cells)
        notice(f"Read the largest sheet of {path.name}, {cells.name!r}. Choose another ({others}) with `name`.")
    return _as_grid(cells, path.name)


def every_sheet(path: Path) -> Iterator[Grid]:
    sheets = _sheets(path, None)
    return (_as_grid(cells, f"{path.name} ({cells.name})" if len(sheets) > 1 else path.name) for cells in sheets)


def _sheets(path: Path, name: str | None) -> list[Any]:
    from python_calamine import CalamineWorkbook

    with damage_reported(path, "a spreadsheet"), path.open("rb") as file:
        if zipfile.is_zipfile(path):
            _require_workbook(path)
        workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        if name is not None and name not in names:
            raise InputError(f"{path.name} has no sheet {name!r}. It has: {listing(names, 20)}.")
        sheets = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in ([name] if name else names)]
    for cells in sheets:
        require_size(cells.height, cells.width, path.name)
    if not any(cells.height for cells in sheets):
        raise InputError(f"{path.name} is empty.")
    return [cells for cells in sheets if cells.height]


def _require_workbook(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
        raise InputError(f"{path.name} is a zip archive. Unpack it, and pass the file or the folder that it holds.")
    if sum(member.file_size for member in members) > MAX_WHOLE_FILE_BYTES:
        raise InputError(
            f"{path.name} holds more than the limit of {MAX_WHOLE_FILE_BYTES / 2**30:g} GiB for a workbook. "
            "Save the table as CSV."
        )


def _as_grid(cells: Any, name: str) -> Grid:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_as_typed(cell) for cell in row] for row in cells.iter_rows())
    return Grid(name, plain(text.getvalue()).encode(), separator=",")


def _as_typed(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    return cell.isoformat() if isinstance(cell, date) else " ".join(str(cell).split())
