"""GMT gene sets, and the CHIP files that map an array's probes to their symbols."""

import os
from pathlib import Path

from pcabga.data.errors import InputError
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import find_header
from pcabga_adapters.text.source import read_text

_NO_SYMBOL = ("", "---", "NA", "null")


def read_gene_sets(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """A GMT file: on each line a set's name, its description, and its genes."""
    grid = _grid(path)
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
    """A CHIP file, or any table of probes with a symbol column: each probe's gene symbol."""
    grid = _grid(path)
    header, titles, _ = find_header(grid)
    column = next((i for i, title in enumerate(titles) if i and "symbol" in title.lower()), 1)
    rows = (row.cells for row in grid.rows(header.end))
    symbols = {cells[0]: cells[column] for cells in rows if len(cells) > column and cells[column] not in _NO_SYMBOL}
    if not symbols:
        raise InputError(f"{grid.name} is not a CHIP file: it needs the columns Probe Set ID and Gene Symbol.")
    return symbols


def _grid(path: str | os.PathLike[str]) -> Grid:
    file = Path(path).expanduser()
    return Grid(file.name, read_text(file))
