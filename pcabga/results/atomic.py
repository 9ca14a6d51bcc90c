"""Writing a file so that a full disk or an interrupt leaves whatever was there before."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pcabga.data.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The file that a write would replace, or a refusal that can be given before any work is done."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path beside the target, which takes the target's place once it is written whole."""
    target = check_writable(path)
    partial = target.with_name(f".pcabga-{secrets.token_hex(6)}.partial")
    try:
        try:
            partial.touch(exist_ok=False)
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file of that name is unchanged."
        ) from error


def make_folder(path: str | os.PathLike[str]) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. Choose another place.") from error
