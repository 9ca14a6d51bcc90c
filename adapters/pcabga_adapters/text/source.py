"""From a file to its text: decompressed, decoded, and within the size limit."""

import csv
import gzip
import io
import unicodedata
import zipfile
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

from pcabga.data.errors import InputError, listing
from pcabga.data.limits import MAX_TEXT_BYTES
from pcabga.data.notices import notice
from pcabga_adapters.labelled import damage_reported, require_size

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UNMEASURED_BYTES = 2**27
_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def opening_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, sheet: str | None = None, ids: Collection[str] = ()) -> bytes:
    """The file as UTF-8 with plain line ends.

    A workbook comes as tab-separated text: its named sheet, or the one that lists the most ids, or its largest.
    """
    magic = opening_bytes(path)
    if magic.startswith((_ZIP, _OLD_EXCEL)):
        return _spreadsheet(path, sheet, ids, zipped=magic.startswith(_ZIP))
    _require_within_limit(path, path.stat().st_size)
    text = _decompressed(path) if magic.startswith(_GZIP) else path.read_bytes()
    if not text.isascii():
        from charset_normalizer import from_bytes

        # Any bytes are Windows-1252, so it is the answer only where the others are not.
        matches = from_bytes(text, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
        decoded = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        text = b"\0" if decoded is None else _plain(str(decoded)).encode()
    if b"\0" in text:
        raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    if not text or text.isspace():
        raise InputError(f"{path.name} is empty.")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _plain(text: str) -> str:
    """Ids that look the same must be the same."""
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\u00a0", " "))


def _decompressed(path: Path) -> bytes:
    with damage_reported(path, "a gzip file"), gzip.open(path) as file:
        if len(text := file.read(_UNMEASURED_BYTES)) < _UNMEASURED_BYTES:
            return text
        # Measured before it is kept, so that a small file that expands without end costs little memory.
        _require_within_limit(path, file.seek(MAX_TEXT_BYTES + 1))
        file.rewind()
        return file.read()


def _require_within_limit(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(
            f"{path.name} holds more than the limit of {MAX_TEXT_BYTES / 2**30:g} GiB of text. "
            "Save the table as h5ad or zarr, which are streamed."
        )


def _spreadsheet(path: Path, sheet: str | None, ids: Collection[str], zipped: bool) -> bytes:
    from python_calamine import CalamineWorkbook

    with damage_reported(path, "a spreadsheet"), path.open("rb") as file:
        if zipped:
            with zipfile.ZipFile(path) as archive:
                _require_within_limit(path, sum(member.file_size for member in archive.infolist()))
        workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"{path.name} has no sheet {sheet!r}. It has: {listing(names, 20)}.")
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in ([sheet] if sheet else names)]
        sheets = [cells for cells in sheets if cells.height]
        if not sheets:
            raise InputError(f"{path.name} is empty.")
        for cells in sheets:
            require_size(cells.height, cells.width, path.name)
        cells = max(sheets, key=lambda cells: (_rows_that_name(ids, cells), cells.height * cells.width))
        if len(sheets) > 1:
            notice(f"Read the sheet {cells.name!r} of {path.name}. It has: {listing(names)}.")
        text = io.StringIO()
        rows = ([_as_typed(cell) for cell in row] for row in cells.iter_rows())
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return _plain(text.getvalue()).encode()


def _rows_that_name(ids: Collection[str], cells: Any) -> int:
    return sum(any(str(_as_typed(cell)) in ids for cell in row) for row in cells.iter_rows()) if ids else 0


def _as_typed(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    return cell.isoformat() if isinstance(cell, date) else " ".join(str(cell).split())
