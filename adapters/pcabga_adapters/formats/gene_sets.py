"""GMT gene sets, and the CHIP files that map an array's probes to their symbols."""

import os
from pathlib import Path

from pcabga.data.errors import InputError
from pcabga.data.genes import NO_SYMBOL
from pcabga_adapters.layout.row_ids import counts_rows
from pcabga_adapters.layout.titles import could_head_ids
from pcabga_adapters.source import Source
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import find_header


def read_gene_sets(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """A GMT file: on each line a set's name, its description, and its genes."""
    grid = _grid(path).tabbed()
    sets: dict[str, list[str]] = {}
    for row in grid.rows(0):
        if len(row.cells) < 3 or row.cells[0].startswith("#"):
            continue
        if row.cells[0] in sets:
            raise InputError(f"{grid.name}, line {row.line}: the set {row.cells[0]} appears twice. Rename one.")
        sets[row.cells[0]] = [gene for gene in row.cells[2:] if gene]
    if not sets:
        raise InputError(f"{grid.name} is not a GMT file: no line has a name, a description and genes between tabs.")
    return sets


def read_chip(path: str | os.PathLike[str]) -> dict[str, str]:
    """A CHIP file, or any table of probes or transcripts and their genes: each one's symbol or second cell."""
    grid = _grid(path)
    header = find_header(grid)
    titles = header.titles
    first = int(len(titles) > 2 and counts_rows(titles[0], header.columns[0]))
    column = next((i for i, title in enumerate(titles) if i > first and "symbol" in title.lower()), first + 1)
    has_header = any(could_head_ids(title) for title in titles if title)
    rows = (row.padded(column + 1) for row in grid.rows(header.row.end if has_header else header.row.start))
    symbols = {cells[first]: cells[column] for cells in rows if cells[column] not in NO_SYMBOL}
    if not symbols:
        raise InputError(f"{grid.name} is not a CHIP file: it needs the columns Probe Set ID and Gene Symbol.")
    return symbols


def _grid(path: str | os.PathLike[str]) -> Grid:
    return Source(Path(path).expanduser()).whole_grid()
