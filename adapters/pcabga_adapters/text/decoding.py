"""From a file to its text: decompressed and decoded, a block at a time."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zstd
from pathlib import Path
from typing import Any

from pcabga.data.errors import InputError
from pcabga.data.limits import MAX_TEXT_BYTES
from pcabga_adapters.labelled import damage_reported

_BLOCK_BYTES = 2**26
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,  # a skippable frame, with which pzstd starts
}
# As Chinese and Japanese keyboards type a number. Within a name, such digits are the user's own spelling.
_FULL_WIDTH_NUMBER = re.compile(r"[\uff0d\uff10-\uff19](?<!\w.)[\uff0e\uff10-\uff19]*+(?!\w)")
_COMPRESSED_ENDING = re.compile(r"(?i)\.(gz|bz2|xz|zstd?)$")


def unpacked_name(path: Path) -> str:
    """Return the file's name without the ending that compression added."""
    return _COMPRESSED_ENDING.sub("", path.name)


def opened(path: Path) -> Any:
    """For reading its bytes, decompressed."""
    with path.open("rb") as file:
        magic = file.read(8)
    return next((how for start, how in _COMPRESSIONS.items() if magic.startswith(start)), open)(path, "rb")


def text_blocks(path: Path) -> Iterator[tuple[bytes, bool]]:
    """Whole lines of UTF-8 with plain line ends, and whether they are the last. Most files are one block."""
    with damage_reported(path, "a compressed file"), opened(path) as file:
        block, size, rest = file.read(_BLOCK_BYTES), _BLOCK_BYTES, b""
        decoder = codecs.getincrementaldecoder(_encoding(block, path))()
        while file.tell() <= MAX_TEXT_BYTES:
            is_last = len(block) < size
            text = rest + _with_plain_line_ends(_as_utf8(block, decoder, is_last, path))
            if is_last:
                yield text, True
                return
            end = text.rfind(b"\n") + 1
            if len(text) - end >= _BLOCK_BYTES:
                raise InputError(f"{path.name} is not a table: a line is longer than {_BLOCK_BYTES // 2**20} MiB.")
            yield text[:end], False
            size = _BLOCK_BYTES // 4  # parsing takes many times a block's memory, which a growing table now needs
            block, rest = file.read(size), text[end:]
    raise InputError(
        f"{path.name} holds more than the limit of {MAX_TEXT_BYTES / 2**30:g} GiB of text. "
        "Save the table as h5ad or zarr, which are streamed."
    )


def _encoding(block: bytes, path: Path) -> str:
    if not block or block.isspace():
        raise InputError(f"{path.name} is empty.")
    if block[257:262] == b"ustar" or block.startswith((b"\x89HDF", b"PK\x03\x04")):
        raise InputError(f"{path.name} is an archive. Unpack it, and pass the file or the folder that it holds.")
    if block.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    whole_characters = block if len(block) < _BLOCK_BYTES else block[: block.rfind(b"\n")]
    # A table is too unlike prose to be judged as such, so the encoding only has to fit every byte.
    best = from_bytes(whole_characters, steps=1, chunk_size=1, threshold=10, cp_isolation=_ENCODINGS).best()
    if best is None:
        raise _not_text(path)
    return best.encoding


def _as_utf8(block: bytes, decoder: codecs.IncrementalDecoder, is_last: bool, path: Path) -> bytes:
    if block.isascii() and b"\0" not in block:
        return block
    try:
        text = decoder.decode(block, is_last)
    except UnicodeError:
        raise _not_text(path) from None
    if "\0" in text:
        raise _not_text(path)
    return plain(text).encode()


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path.name} is in none of the formats that pcabga reads, and is not text in UTF-8, UTF-16 or "
        "Windows-1252. Save the table as CSV in UTF-8."
    )


def plain(text: str) -> str:
    """Ids and numbers that look the same must be the same."""
    text = _FULL_WIDTH_NUMBER.sub(lambda number: unicodedata.normalize("NFKC", number[0]), text)
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\u00a0", " "))


def _with_plain_line_ends(text: bytes) -> bytes:
    """Among lines that end in a line feed, a bare carriage return is a stray in a cell."""
    if b"\r" not in text:
        return text
    text = text.replace(b"\r\n", b"\n")
    return text.replace(b"\r", b" " if b"\r" in text and text.count(b"\n") > text.count(b"\r") else b"\n")
