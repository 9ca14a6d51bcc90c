"""What a summary is made of, and how it reads as plain text.

The text has a section's sentences and listings. The report has its figures and data tables too, and `export` writes
those tables. Both are made only when they are wanted, so a summary costs no more than its words.
"""

import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd

from pcabga.present.heat_map import HeatMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH = 100

type Spelling = Callable[[str], str]
"""Rewrites the parameters that a sentence names in backticks, for the interface that shows it."""


@dataclass(frozen=True)
class Listing:
    """A table short enough to print."""

    header: Sequence[object]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Figure:
    caption: str
    draw: Callable[[Axes], object]
    height: float = 4.4
    """In inches, at a width of 7."""


@dataclass(frozen=True)
class DataTable:
    """A tidy table, which `table` returns by its name and `export` writes. The report shows it if it has a title.

    There, a click on an id in a ``gene`` column shows that gene. A ``stratum``, ``contrast`` or ``q`` column gets a
    menu, and a table of genes with ``contrast``, ``effect`` and ``p`` gets a volcano.
    """

    name: str
    frame: Callable[[], pd.DataFrame]
    title: str = ""
    note: str = ""
    for_reading: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame.copy
    """Picks the rows and columns for the report, best rows first."""
    suffix: Literal[".csv", ".rnk"] = ".csv"


@dataclass(frozen=True)
class Explorer:
    """Samples as points that can be named, coloured by any annotation, and drawn on any pair of axes."""

    caption: str
    scores: dict[str, str]
    """The sample x axis variables to choose among, by what the reader is to call them."""
    dim: Literal["axis", "pc"] = "axis"
    whole: str = "the variation"
    """What each axis holds a share of."""


type Part = str | Listing | Figure | HeatMap | DataTable | Explorer | Section


@dataclass(frozen=True)
class Section:
    """The answer to one of the reader's questions. A section among its parts is a subsection."""

    title: str
    parts: Sequence[Part]
    findings: Sequence[str] = ()
    """Its sentences at the head of the summary."""
    methods: Sequence[str] = ()
    """Its sentences in the methods paragraph."""
    references: Sequence[str] = ()
    """What those cite, in full."""

    def walk(self) -> Iterator[Section]:
        yield self
        for part in self.parts:
            if isinstance(part, Section):
                yield from part.walk()


@dataclass(frozen=True)
class Summary:
    title: str
    findings: Sequence[str]
    sections: Sequence[Section] = ()

    @classmethod
    def of(cls, title: str, sections: Iterable[Section | None]) -> Summary:
        """Headed by its sections' findings, in their order."""
        kept = present(sections)
        return cls(title, [finding for top in kept for section in top.walk() for finding in section.findings], kept)

    def qualified(self, sentences: Iterable[str], after: int = 1) -> Summary:
        """With those sentences that it does not yet say, after so many of its findings."""
        said = " ".join(self.findings)
        new = [sentence for sentence in sentences if sentence not in said]
        return replace(self, findings=[*self.findings[:after], *new, *self.findings[after:]])

    def walk(self) -> Iterator[Section]:
        for section in self.sections:
            yield from section.walk()

    def as_text(self, spell: Spelling = str) -> str:
        findings = "\n".join(_wrapped(spell(finding), "* ") for finding in self.findings)
        return "\n\n".join(filter(None, [self.title, findings, *(_text(s, spell, "") for s in self.sections)]))


def present(sections: Iterable[Section | None]) -> list[Section]:
    return [section for section in sections if section is not None]


def _text(part: Part, spell: Spelling, indent: str) -> str:
    match part:
        case str():
            return _wrapped(spell(part), indent)
        case Listing():
            return _aligned(part, indent + "  ")
        case Section():
            lines = [line for inner in part.parts if (line := _text(inner, spell, indent + "  "))]
            return "\n".join([indent + _printable(part.title), *lines]) if lines else ""
        case _:
            return ""


def _printable(cell: object) -> str:
    return "".join(character if character.isprintable() else " " for character in str(cell))


def _wrapped(text: str, indent: str) -> str:
    """Only a terminal gets wrapped lines: in a file or a pipe, a sentence stays whole, to be searched for."""
    width = _WIDTH if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(
        _printable(text), width, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False
    )


def _aligned(listing: Listing, indent: str) -> str:
    rows = [[_printable(cell) for cell in row] for row in (listing.header, *listing.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
