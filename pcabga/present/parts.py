"""What a summary is made of, and how it reads as plain text."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_WIDTH = 100


@dataclass(frozen=True)
class Listing:
    header: Sequence[object]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Listing]


@dataclass(frozen=True)
class Summary:
    title: str
    findings: list[str]
    sections: list[Section] = field(default_factory=list)

    def as_text(self) -> str:
        blocks = [self.title, "\n".join(_wrapped(finding, "* ") for finding in self.findings)]
        for section in self.sections:
            parts = (_wrapped(part, "  ") if isinstance(part, str) else _aligned(part) for part in section.parts)
            blocks.append("\n".join([section.title, *parts]))
        return "\n\n".join(block for block in blocks if block)


def _printable(cell: object) -> str:
    return "".join(character if character.isprintable() else " " for character in str(cell))


def _wrapped(text: str, indent: str) -> str:
    """Only a terminal gets wrapped lines: in a file or a pipe, a sentence stays whole, to be searched for."""
    width = _WIDTH if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(_printable(text), width, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False)


def _aligned(listing: Listing) -> str:
    rows = [[_printable(cell) for cell in row] for row in (listing.header, *listing.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("    " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def present(sections: Iterable[Section | None]) -> list[Section]:
    return [section for section in sections if section is not None and section.parts]
