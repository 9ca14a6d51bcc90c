"""The first pass: sums over the samples that share a group, a block and a fold."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.grouping import extremes_by, sum_by, sums_by
from pcabga.data.labels import combined
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix

_COMBINE: dict[str, np.ufunc] = {"total": np.add, "squares": np.add, "low": np.minimum, "high": np.maximum}


@dataclass(frozen=True)
class Needs:
    """Which statistics a fit needs besides the totals. Each costs time on a large table."""

    squares: bool = False
    low: bool = False
    high: bool = False


@dataclass(frozen=True)
class Cells:
    """Cells x genes statistics. ``total`` and ``squares`` are about the origin; extremes are true values."""

    origin: Floats
    first: Ints  # a sample in each cell, by which to look up the cell's group and folds
    block: Ints | None
    count: Floats
    statistics: dict[str, Floats]

    @property
    def total(self) -> Floats:
        return self.statistics["total"]

    def subset(self, kept: Mask) -> "Cells":
        block = None if self.block is None else self.block[kept]
        statistics = {name: values[kept] for name, values in self.statistics.items()}
        return Cells(self.origin, self.first[kept], block, self.count[kept], statistics)

    @cached_property
    def block_means(self) -> Floats:
        """Blocks x genes, about the origin."""
        assert self.block is not None
        n_blocks = self.block.max() + 1
        sizes = np.maximum(np.bincount(self.block, self.count), 1)
        return sum_by(self.total, self.block, n_blocks) / sizes[:, None]

    @cached_property
    def all_squares(self) -> Floats:
        squares: Floats = self.statistics["squares"].sum(axis=0)
        return squares

    @cached_property
    def within_blocks(self) -> tuple[Floats, Floats]:
        """Totals and squares of the values once each block's mean is removed, which genes are ranked on."""
        total, squares = self.total, self.statistics["squares"]
        if self.block is None:
            return total, squares
        mean = self.block_means[self.block]
        centred = total - self.count[:, None] * mean
        return centred, squares - (total + centred) * mean

    def overall(self, cells: Ints | slice = slice(None)) -> dict[str, Floats]:
        """Each statistic over the given cells, as 1 x genes."""
        return {
            name: _COMBINE[name].reduce(values[cells], keepdims=True, initial=_identity(_COMBINE[name]))
            for name, values in self.statistics.items()
        }

    def without_each(self, parts: list[Ints], rest: dict[str, Floats]) -> dict[str, Floats]:
        """Parts x genes: each statistic over the cells of all other parts, and over ``rest``.

        These are combined from the parts before and the parts after. Extremes do not subtract, and
        subtracting an outlier's square would leave a residue that passes for variance.
        """
        return {name: _others(_COMBINE[name], values, parts, rest[name]) for name, values in self.statistics.items()}


def sum_cells(table: Table, needs: Needs, blocks: Ints | None, *codes: Ints) -> Cells:
    """One pass over the table, with a cell for each combination of the codes and the block."""
    cell, first = combined(*codes) if blocks is None else combined(*codes, blocks)
    if (table.sparse or table.lazy) and len(first) * table.n_genes > MAX_TABLE_VALUES:
        raise InputError(
            f"The folds, blocks and groups split the samples into {len(first):,} parts, too many to hold a sum of "
            f"{table.n_genes:,} genes for each. Use fewer folds (--cv 10), fewer blocks, or pseudobulk."
        )
    names = ["total", *(field.name for field in fields(needs) if getattr(needs, field.name))]
    # Plain totals lose nothing about a distant origin. Squares do, and so do products with block means.
    pivot = table.pivot if needs.squares or blocks is not None else None

    def kernel(chunk: Matrix, rows: slice) -> tuple[Ints, dict[str, Floats]]:
        present, local = np.unique(cell[rows], return_inverse=True)
        sums = sums_by(chunk, local, len(present), pivot, needs.squares)
        extremes = [extremes_by(_COMBINE[name], chunk, local, len(present)) for name in names[len(sums) :]]
        return present, dict(zip(names, [*sums, *extremes], strict=True))

    statistics: dict[str, Floats] = {}
    for present, part in table.map(kernel, "Summing"):
        for name, values in part.items():
            _accumulate(statistics, name, values, present, len(first))
    for name in {"low", "high"} & set(names):
        statistics[name] += table.baseline
    origin = table.baseline if pivot is None else table.origin
    return Cells(origin, first, None if blocks is None else blocks[first], np.bincount(cell).astype(float), statistics)


def _accumulate(statistics: dict[str, Floats], name: str, values: Floats, present: Ints, n_cells: int) -> None:
    combine = _COMBINE[name]
    if name not in statistics:
        if len(present) == n_cells:
            statistics[name] = np.require(values, requirements="W")
            return
        statistics[name] = np.full((n_cells, values.shape[1]), _identity(combine))
    for cell, row in zip(present, values, strict=True):  # fancy indexing would copy every row twice more
        combine(statistics[name][cell], row, out=statistics[name][cell])


def _others(combine: np.ufunc, values: Floats, parts: list[Ints], rest: Floats) -> Floats:
    others = np.empty((len(parts), values.shape[1]))
    others[0] = rest
    for before, row, cells in zip(others, others[1:], parts, strict=False):
        for cell in cells:
            before = combine(before, values[cell], out=row)
    after: Floats | float = _identity(combine)
    for row, cells in zip(others[-2::-1], parts[::-1], strict=False):
        for cell in cells:
            after = combine(after, values[cell])
        combine(row, after, out=row)
    return others


def _identity(combine: np.ufunc) -> float:
    return 0.0 if combine is np.add else -float(combine(-np.inf, np.inf))
