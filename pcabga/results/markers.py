"""Reading the markers in a result: which genes lead each contrast, in what order, and against what."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.order import leading
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import BY_GROUP, GroupFits, MarkerScale, MarkerTests, NamedContrasts
from pcabga.results.wording import SIGNIFICANCE, descriptions, gene_names

UP, DOWN = 1, -1

_SERIAL_NUMBER = re.compile(r"\d{3}|^\D?\d+$")  # as in 1007_s_at, ENSG00000141510 or V12
_LONGEST_NAME = 50


@dataclass(frozen=True)
class Markers:
    """Arrays are genes x contrasts. With ``groups``, each group has one contrast, which bears its name."""

    ids: pd.Index[Any]
    names: Labels
    tests: MarkerTests
    scale: MarkerScale
    groups: GroupFits | None
    is_slope: bool = False

    @classmethod
    def of(cls, result: xr.Dataset) -> Markers:
        ids, scale = result.indexes["gene"], MarkerScale.of(result)
        if NamedContrasts.is_in(result):
            named = NamedContrasts.of(result)
            return cls(ids, named.contrast, MarkerTests.of(result), scale, None, named.contrast_coefficient is None)
        return cls(ids, Groups.of(result).group, MarkerTests.of(result, renamed=BY_GROUP), scale, GroupFits.of(result))

    @property
    def kind(self) -> str:
        return "group" if self.groups else "contrast"

    @property
    def is_log2(self) -> bool:
        return bool(self.scale.marker_is_log2)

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
    def reference(self) -> str | None:
        return next(map(str, self.names[self.groups.is_reference.astype(bool)]), None) if self.groups else None

    @property
    def is_against_rest(self) -> bool:
        return self.groups is not None and self.reference is None

    @property
    def is_mirrored(self) -> bool:
        """Whether there are two groups, so that the falls in one are the rises in the other."""
        return self.is_against_rest and len(self.names) == 2

    @cached_property
    def compared(self) -> Ints:
        """The contrasts that have effects."""
        return np.flatnonzero(~np.isnan(self.effect).all(axis=0))

    @property
    def distinct(self) -> Ints:
        """Those contrasts, less the first of two that only mirror each other."""
        return self.compared[1:] if self.groups and len(self.names) == len(self.compared) == 2 else self.compared

    @cached_property
    def is_tested(self) -> bool:
        return not np.isnan(self.t).all()

    @property
    def effect_name(self) -> str:
        if self.scale.marker_is_hazard:
            return "log hazard ratio"
        return "slope" if self.is_slope else "log2 fold change" if self.is_log2 else "difference"

    @property
    def sides(self) -> list[int]:
        """The directions that are listed. A gene that is down against the other groups is up in some other."""
        return [UP] if self.is_against_rest else [UP, DOWN]

    def against(self, group: int) -> str:
        """Name what a group is compared with."""
        if self.reference is not None:
            return self.reference
        return str(self.names[1 - group]) if len(self.names) == 2 else "the other groups"

    def title(self, contrast: int) -> str:
        name = str(self.names[contrast])
        return (
            f"{name} against {self.against(contrast)}"
            if self.groups
            else f"slope on {name}"
            if self.effect_name == "slope"
            else name
        )

    @property
    def titles(self) -> dict[Any, str]:
        return {name: self.title(contrast) for contrast, name in enumerate(self.names)}

    def listed(self, contrast: int, side: int = UP) -> Mask:
        """Find the genes on one side of zero. Against the other groups, they must be at their most extreme too."""
        on_side = side * self.effect[:, contrast] > 0
        return on_side & (self.effect[:, contrast] == self._ends[side]) if self.is_against_rest else on_side

    def significant(self, contrast: int, side: int = UP) -> Mask:
        return (side * self.effect[:, contrast] > 0) & (self.q[:, contrast] < SIGNIFICANCE)

    def differing(self) -> Mask:
        """Find the genes with q < 0.05 in some contrast."""
        return np.asarray((self.q < SIGNIFICANCE).any(axis=1))

    def leading(self, contrast: int, count: int, side: int = UP) -> Ints:
        """Return the listed genes with the largest moderated t or, where there is none, the largest effect."""
        strength = side * (self.t if self.is_tested else self.effect)[:, contrast]
        return leading(np.where(self.listed(contrast, side) & (strength > 0), strength, 0.0), self.ids, count)

    def leading_significant(self, contrast: int, count: int, side: int = UP) -> Ints:
        genes = self.leading(contrast, count, side)
        return genes.compress(self.q[genes, contrast] < SIGNIFICANCE)

    def leading_of_all(self, total: int, most_each: int) -> Ints:
        """Return about ``total`` distinct genes: the leading ones of each contrast in turn."""
        lists = [(contrast, side) for side in self.sides for contrast in self.compared][:total]
        count = min(total // max(len(lists), 1), most_each)
        found = (gene for contrast, side in lists for gene in self.leading(contrast, count, side).tolist())
        return np.array(list(dict.fromkeys(found)), dtype=np.intp)

    @cached_property
    def _ends(self) -> dict[int, Floats]:
        return {UP: np.fmax.reduce(self.effect, axis=1), DOWN: np.fmin.reduce(self.effect, axis=1)}


def readable_names(result: xr.Dataset, genes: Ints | slice = slice(None)) -> Labels:
    """Return each gene's symbol or id or, where nearly all of those are serial numbers, its description."""
    names = gene_names(result, genes)
    if not (texts := descriptions(result, genes)).any():
        return names
    if np.mean([bool(_SERIAL_NUMBER.search(name)) for name in gene_names(result)]) < 0.9:
        return names
    whole = (text.partition(" [")[0] or name for text, name in zip(texts, names, strict=True))  # less its source
    return np.array([text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME].strip()}…" for text in whole])


def one_gene_a_symbol(symbol: Ints, level: Floats) -> Ints:
    """For each symbol's code, the most expressed of its genes: a choice that owes nothing to the groups."""
    candidates = np.flatnonzero((symbol >= 0) & ~np.isnan(level))
    ordered = candidates[np.lexsort((-level[candidates], symbol[candidates]))]
    return ordered[np.unique(symbol[ordered], return_index=True)[1]]
