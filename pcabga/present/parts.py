"""What a summary is made of, and how it reads as plain text.

The short text has the findings and a few listings, and the full text every sentence and listing. The report has
figures and data tables too, and `export` writes those tables. Both are made only when they are wanted, so a summary
costs no more than its words.
"""

import re
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd

from pcabga.present.heat_map import HeatMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _HEIGHT = 100, 40  # of one screen
_FEWEST_ROWS, _MOST_ROWS = 6, 20
_FALL = re.compile(r"-\d")
_REST = "`full=True` gives the rest."

type Spelling = Callable[[str], str]
"""Rewrites the parameters that a sentence names in backticks, for the interface that shows it."""


@dataclass(frozen=True)
class Listing:
    """A table short enough to print."""

    header: Sequence[object]
    rows: Sequence[Sequence[object]]

    def cut_to(self, most: int) -> Listing:
        """Keep the first rows of each group in turn. The first cell names it, and its falls take turns of their own."""
        if len(self.rows) <= most:
            return self
        seen, turns = Counter[tuple[object, bool]](), []
        for group, *cells in self.rows:
            is_fall = any(_FALL.match(str(cell)) for cell in cells)
            turns.append((seen[group, is_fall], is_fall))
            seen[group, is_fall] += 1
        kept = sorted(range(len(turns)), key=turns.__getitem__)[: most - most % len(seen) or most]
        return replace(self, rows=[*(self.rows[at] for at in sorted(kept)), ["…", *[""] * (len(self.header) - 1)]])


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
    brief: Sequence[Part] | None = None
    """What the short text shows of it. By default, its first listing, with the sentences before that."""

    def in_brief(self, n_rows: int) -> Iterator[str | Section]:
        """Yield it with its listing cut to so many rows or, where it shows no listing, only its sentences."""
        parts = self.brief
        if parts is None:
            own = [part for part in self.parts if isinstance(part, str | Listing)]
            parts = next((own[: at + 1] for at, part in enumerate(own) if isinstance(part, Listing)), [])
        if any(isinstance(part, Listing) for part in parts):
            yield Section(self.title, [part.cut_to(n_rows) if isinstance(part, Listing) else part for part in parts])
            return
        for part in parts:
            yield from part.in_brief(n_rows) if isinstance(part, Section) else [str(part)]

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

    def qualified(self, sentences: Iterable[str]) -> Summary:
        """With those sentences that it does not yet say, after its findings."""
        said = " ".join(self.findings)
        return replace(self, findings=[*self.findings, *(sentence for sentence in sentences if sentence not in said)])

    def walk(self) -> Iterator[Section]:
        for section in self.sections:
            yield from section.walk()

    def as_text(self, spell: Spelling = str, *, full: bool = True) -> str:
        """Unless it is full, its listings are cut as far as it takes to fit one screen."""
        # In a file or a pipe a sentence stays whole, to be searched for.
        width = _WIDTH if sys.stdout.isatty() else sys.maxsize
        if full:
            return self._joined(self.sections, spell, width)
        for n_rows in range(_MOST_ROWS, _FEWEST_ROWS - 1, -1):
            brief = self._in_brief(n_rows)
            if self._joined(brief, spell, _WIDTH).count("\n") < _HEIGHT:
                break
        return self._joined(brief, spell, width)

    def _in_brief(self, n_rows: int) -> list[Part]:
        """The listings, and then all other sentences as one paragraph."""
        parts = [part for section in self.sections for part in section.in_brief(n_rows)]
        notes = " ".join([*(part for part in parts if isinstance(part, str)), _REST])
        return [*(part for part in parts if isinstance(part, Section)), notes]

    def _joined(self, parts: Sequence[Part], spell: Spelling, width: int) -> str:
        findings = "\n".join(_wrapped(spell(finding), "* ", width) for finding in self.findings)
        return "\n\n".join(filter(None, [self.title, findings, *(_text(part, spell, "", width) for part in parts)]))


def present(sections: Iterable[Section | None]) -> list[Section]:
    return [section for section in sections if section is not None]


def _text(part: Part, spell: Spelling, indent: str, width: int) -> str:
    match part:
        case str():
            return _wrapped(spell(part), indent, width)
        case Listing():
            return _aligned(part, indent + "  ")
        case Section():
            lines = [line for inner in part.parts if (line := _text(inner, spell, indent + "  ", width))]
            return "\n".join([indent + _printable(part.title), *lines]) if lines else ""
        case _:
            return ""


def _printable(cell: object) -> str:
    return "".join(character if character.isprintable() else " " for character in str(cell))


def _wrapped(text: str, indent: str, width: int) -> str:
    lines = textwrap.TextWrapper(width, indent, " " * len(indent), break_long_words=False, break_on_hyphens=False)
    return lines.fill(_printable(text))


def _aligned(listing: Listing, indent: str) -> str:
    rows = [[_printable(cell) for cell in row] for row in (listing.header, *listing.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
