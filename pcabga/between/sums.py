"""Training tables, known only by their sums: the whole study, its folds, or its relabellings.

Several tables come stacked on a first axis, so that one round of NumPy calls fits them all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcabga.between.cells import Cells
from pcabga.data.grouping import indicator, sum_by
from pcabga.data.types import Floats, Ints

_STACK_VALUES = 2**17
_MOST_GROUPS_FOR_BLAS = 5


@dataclass(frozen=True)
class Sums:
    cells: Cells
    members: Floats  # tables x groups x cells: one where the cell is in that table's group
    margins: dict[str, Floats]  # tables (or 1) x genes: each statistic over all of the table's samples
    by_group: Callable[[Floats], Floats]  # cells x genes -> tables x groups x genes

    @cached_property
    def count(self) -> Floats:
        return self.members @ self.cells.count

    @cached_property
    def total(self) -> Floats:
        return self.by_group(self.cells.total)

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """Group totals and squares for ranking genes."""
        total, squares = self.cells.within_blocks
        return self.total if total is self.cells.total else self.by_group(total), self.by_group(squares)


def labelled(cells: Cells, labellings: Ints, n_groups: int, margins: dict[str, Floats]) -> Sums:
    """All cells, grouped by each row of ``labellings`` in turn."""
    members = (labellings[:, None, :] == np.arange(n_groups)[:, None]).astype(np.float64)

    def by_group(values: Floats) -> Floats:
        if n_groups > _MOST_GROUPS_FOR_BLAS:
            return np.stack([indicator(labelling, n_groups, most_dense=0) @ values for labelling in labellings])
        return np.tensordot(members, values, axes=1)

    return Sums(cells, members, margins, by_group)


def without_folds(cells: Cells, group: Ints, fold: Ints, n_groups: int, rows: int) -> Iterator[tuple[Ints, Sums]]:
    """Each fold's training table, as the whole minus the fold, in stacks. A fold scores about ``rows`` rows."""
    names = np.unique(fold[fold >= 0])
    if not len(names):
        return
    stacks = np.array_split(names, -(-len(names) // stack_size(n_groups + rows, len(cells.origin))))
    in_stacks = [np.flatnonzero(np.isin(fold, stack)) for stack in stacks]
    outside = cells.without_each(in_stacks, cells.overall(np.flatnonzero(fold < 0)))
    in_group = group == np.arange(n_groups)[:, None]
    wholes: dict[int, Floats] = {}

    def subtracting(parts: list[Ints]) -> Callable[[Floats], Floats]:
        def by_group(values: Floats) -> Floats:
            if id(values) not in wholes:
                wholes[id(values)] = sum_by(values, group, n_groups)
            tables = np.repeat(wholes[id(values)][None], len(parts), axis=0)
            for table, held in zip(tables, parts, strict=True):
                for cell in held:
                    table[group[cell]] -= values[cell]
            return tables

        return by_group

    for number, stack in enumerate(stacks):
        parts = [np.flatnonzero(fold == name) for name in stack]
        margins = cells.without_each(parts, {name: values[number] for name, values in outside.items()})
        members = in_group & (fold != stack[:, None, None])
        yield stack, Sums(cells, members.astype(np.float64), margins, subtracting(parts))


def stack_size(rows: int, n_genes: int) -> int:
    """How many tables to fit at once: enough to repay the calls, and few enough to stay in the cache."""
    return max(_STACK_VALUES // (rows * max(n_genes, 1024)), 1)
