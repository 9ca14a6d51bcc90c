"""GMT and GMX gene sets, and the CHIP files that map an array's probes to their symbols."""

import os
import re
from collections.abc import Sequence
from itertools import dropwhile, zip_longest
from pathlib import Path

from pcabga.data.errors import InputError
from pcabga.data.genes import NO_SYMBOL
from pcabga_adapters.layout.row_ids import counts_rows
from pcabga_adapters.layout.titles import could_head_ids
from pcabga_adapters.source import Source
from pcabga_adapters.text.header import find_header

_PROBE = re.compile(r"(?i)probe[ _.]?(set)?[ _.]?(id)?")
_NO_DESCRIPTION = re.compile(r"(?i)na|https?://.*")


def read_gene_sets(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Read each set's name, description and genes from the rows of a GMT file, or from the columns of a GMX file."""
    source = Source(Path(path).expanduser())
    grid = source.whole_grid().tabbed()
    rows = [row for row in grid.rows(0) if not row.cells[0].startswith(("#", "```"))]
    listed: list[tuple[str, Sequence[str]]] = [(f"line {row.line}", row.cells) for row in rows]
    if rows and (source.ends_in(".gmx") or (len(rows) > 1 and _describes_sets(rows[1].cells))):
        width = max(len(row.cells) for row in rows)
        rows = list(dropwhile(lambda row: len(row.cells) < width, rows))  # any title above the names
        cells = [row.cells for row in rows]
        if len(rows) > 1 and rows[1].line > rows[0].line + 1 and not _describes_sets(cells[1]):
            cells.insert(1, [])  # the row of descriptions is blank
        listed = [(f"column {i}", column) for i, column in enumerate(zip_longest(*cells, fillvalue=""), start=1)]
    sets: dict[str, list[str]] = {}
    for place, (name, *others) in listed:
        if genes := [gene for gene in others[1:] if gene]:
            if name in sets:
                raise InputError(f"{grid.name}, {place}: the set {name} appears twice. Rename one.")
            sets[name] = genes
    if not sets:
        raise InputError(f"{grid.name} is not a GMT or GMX file: it has no set with a name, a description and genes.")
    return sets


def _describes_sets(cells: list[str]) -> bool:
    return all(map(_NO_DESCRIPTION.fullmatch, cells))


def read_chip(path: str | os.PathLike[str]) -> dict[str, str]:
    """A CHIP file, or any table of probes or transcripts and their genes: each one's symbol or second cell."""
    grid = Source(Path(path).expanduser()).whole_grid()
    header = find_header(grid)
    titles = header.titles
    first = int(len(titles) > 2 and counts_rows(titles[0], header.columns[0]))
    probes = next((i for i, title in enumerate(titles) if _PROBE.fullmatch(title)), first)
    others = [i for i in range(first, max(len(titles), 2)) if i != probes]
    column = next((i for i, title in enumerate(titles) if i in others and "symbol" in title.lower()), others[0])
    has_header = any(could_head_ids(title) for title in titles if title)
    rows = (
        row.padded(max(probes, column) + 1) for row in grid.rows(header.row.end if has_header else header.row.start)
    )
    symbols = {cells[probes]: cells[column] for cells in rows if cells[probes] and cells[column] not in NO_SYMBOL}
    if not symbols:
        raise InputError(f"{grid.name} is not a CHIP file: it needs the columns Probe Set ID and Gene Symbol.")
    return symbols
