"""Reading the markers in a result: which genes are listed for a group, in what order, and against what."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.order import leading
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import MarkerScale, MarkerTests
from pcabga.results.wording import SIGNIFICANCE

UP, DOWN = 1, -1


@dataclass(frozen=True)
class Markers:
    """Arrays are genes x groups."""

    ids: pd.Index[Any]
    groups: Labels
    tests: MarkerTests
    scale: MarkerScale

    @classmethod
    def of(cls, result: xr.Dataset) -> Markers:
        return cls(result.indexes["gene"], Groups.of(result).group, MarkerTests.of(result), MarkerScale.of(result))

    @property
    def is_reference(self) -> Mask:
        return self.scale.is_reference.astype(bool)

    @property
    def is_log2(self) -> bool:
        return bool(self.scale.marker_is_log2)

    @property
    def mean(self) -> Floats:
        return self.tests.group_mean

    @property
    def effect(self) -> Floats:
        return self.tests.marker_effect

    @property
    def t(self) -> Floats:
        return self.tests.marker_t

    @property
    def q(self) -> Floats:
        return self.tests.marker_q

    @property
    def has_reference(self) -> bool:
        return bool(self.is_reference.any())

    @cached_property
    def compared(self) -> Ints:
        """The groups that have effects."""
        return np.flatnonzero(~np.isnan(self.effect).all(axis=0))

    @property
    def distinct(self) -> Ints:
        """The compared groups, less the first of two whose contrasts only mirror each other."""
        return self.compared[1:] if len(self.groups) == len(self.compared) == 2 else self.compared

    @cached_property
    def is_tested(self) -> bool:
        return not np.isnan(self.t).all()

    @property
    def effect_name(self) -> str:
        return "log2 fold change" if self.is_log2 else "difference"

    @property
    def sides(self) -> list[int]:
        """Against the other groups, a gene that is down in one is listed where it is highest."""
        return [UP, DOWN] if self.has_reference else [UP]

    def against(self, group: int) -> str:
        if self.has_reference:
            return str(self.groups[self.is_reference][0])
        return str(self.groups[1 - group]) if len(self.groups) == 2 else "the other groups"

    def listed(self, group: int, side: int = UP) -> Mask:
        """The genes that lie on one side of the reference or, without one, are at their most extreme in the group."""
        on_side = side * self.effect[:, group] > 0
        if self.has_reference:
            return on_side
        return np.asarray(on_side & (self.mean[:, group] == (self._highest if side == UP else self.mean.min(axis=1))))

    def significant(self, group: int, side: int = UP) -> Mask:
        return self.listed(group, side) & (self.q[:, group] < SIGNIFICANCE)

    def differing(self, n_strata: int = 1) -> Mask:
        """The genes with q < 0.05 in some contrast, provided that one of them is sure enough for a verdict."""
        return np.asarray(
            (self.q < SIGNIFICANCE).any(axis=1) & (self.tests.marker_strict_q * n_strata < SIGNIFICANCE).any()
        )

    def leading(self, group: int, count: int, side: int = UP) -> Ints:
        """The listed genes with the largest moderated t or, where there is none, the largest effect."""
        strength = side * (self.t if self.is_tested else self.effect)[:, group]
        return leading(np.where(self.listed(group, side) & (strength > 0), strength, 0.0), self.ids, count)

    def leading_of_all(self, total: int, most_each: int) -> Ints:
        """About ``total`` distinct genes: each group's leading ones, group by group."""
        lists = [(group, side) for side in self.sides for group in self.compared][:total]
        count = min(total // max(len(lists), 1), most_each)
        found = (gene for group, side in lists for gene in self.leading(group, count, side).tolist())
        return np.array(list(dict.fromkeys(found)), dtype=np.intp)

    @cached_property
    def _highest(self) -> Floats:
        return np.asarray(self.mean.max(axis=1))


def one_gene_a_symbol(symbol: Ints, level: Floats) -> Ints:
    """For each symbol's code, the most expressed of its genes: a choice that owes nothing to the groups."""
    candidates = np.flatnonzero((symbol >= 0) & ~np.isnan(level))
    ordered = candidates[np.lexsort((-level[candidates], symbol[candidates]))]
    return ordered[np.unique(symbol[ordered], return_index=True)[1]]
