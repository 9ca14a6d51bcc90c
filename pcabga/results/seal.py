"""A checksum at the end of a result's file, where NetCDF readers do not look.

It is checked before the NetCDF library sees the file, because damage can send that library into an endless loop.
"""

import hashlib
import os
from pathlib import Path

_LABEL = b"\npcabga sha256 "
_LENGTH = len(_LABEL) + 64
_CHUNK = 2**20


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(path: Path) -> None:
    digest = sha256_of(path)
    with path.open("ab") as file:
        file.write(_LABEL + digest.encode())


def is_intact(path: Path) -> bool | None:
    """None if the file has no seal."""
    with path.open("rb") as file:
        size = file.seek(max(file.seek(0, os.SEEK_END) - _LENGTH, 0))
        label, recorded = file.read(len(_LABEL)), file.read()
        if label != _LABEL:
            return None
        file.seek(0)
        digest = hashlib.sha256()
        for start in range(0, size, _CHUNK):
            digest.update(file.read(min(_CHUNK, size - start)))
    return digest.hexdigest().encode() == recorded
