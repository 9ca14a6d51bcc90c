"""Writing a file so that a full disk or an interrupt leaves whatever was there before."""

import mmap
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pcabga.data.errors import InputError

_FORMAT_SUFFIXES = {
    *(".nc", ".html", ".htm", ".json", ".pdf", ".png", ".svg", ".md", ".docx"),
    *(".csv", ".tsv", ".tab", ".txt", ".xls", ".xlsx", ".ods", ".parquet", ".feather", ".npy", ".npz", ".pkl"),
    *(".h5ad", ".h5mu", ".zarr", ".loom", ".mtx", ".rds", ".rda", ".rdata"),
    *(".gct", ".gctx", ".res", ".cls", ".gmt", ".chip", ".rnk", ".soft", ".gz", ".bz2", ".xz", ".zip", ".zst"),
}


@dataclass(frozen=True)
class FileKind:
    """What is being written: an output takes no other format's suffix, and replaces no other kind of file."""

    name: str
    suffixes: tuple[str, ...]
    start: bytes
    marks: tuple[bytes, ...] = ()

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return content[: len(self.start)] == self.start and all(content.find(mark) >= 0 for mark in self.marks)


def check_writable(path: str | os.PathLike[str], kind: FileKind | None = None) -> Path:
    """The file that a write would replace, or a refusal that can be given before any work is done."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.R_OK | os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    if kind is not None:
        if (suffix := Path(path).suffix.lower()) in _FORMAT_SUFFIXES and suffix not in kind.suffixes:
            raise InputError(
                f"Cannot write {path}: {kind.name} is no {suffix} file. End its name in {kind.suffixes[0]}."
            )
        if target.exists() and target.stat().st_size and not kind.describes(target):
            raise InputError(f"{path} exists and is not {kind.name}, so it is kept. Choose another name, or delete it.")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str], kind: FileKind | None = None) -> Iterator[Path]:
    """A temporary path beside the target, which takes the target's place once it is written whole."""
    target = check_writable(path, kind)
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


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and termination until the end. Interrupted, xarray can wait for ever on a lock that it holds."""
    stopping = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: arrived.append(number))
        for number in stopping
        if callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def make_folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. Choose another place.") from error
    return folder
