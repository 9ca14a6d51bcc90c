"""A study as the engine sees it: a prepared table and a design."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcabga.between.axes import Axes, fit_axes
from pcabga.between.cells import Cells, Needs, sum_cells
from pcabga.between.design import Design
from pcabga.between.methods import Method
from pcabga.between.projection import Blocks
from pcabga.between.ranking import Ranking, rank_genes
from pcabga.between.sums import Sums, labelled
from pcabga.data.ids import label_order
from pcabga.data.table import Table
from pcabga.data.types import Ints, Mask
from pcabga.preprocess.recipe import Recipe


class Variant(NamedTuple):
    """One way to analyse a study: a method, on all genes or on the best few."""

    method: Method
    ranking: str | None = None
    size: int = 0
    ranked_once: bool = False  # on all samples, as the paper did, and not again in each fold


@dataclass(frozen=True)
class Study:
    table: Table
    genes: "pd.Index[Any]"
    design: Design
    recipe: Recipe
    has_negatives: bool

    @cached_property
    def gene_order(self) -> Ints:
        return label_order(self.genes)

    def variant(self, method: Method, ranking: str | None, size: int, ranked_once: bool = False) -> Variant:
        """Selecting every gene is no selection, so such variants are equal and are computed once."""
        selects = ranking is not None and size < self.table.n_genes
        return Variant(method, ranking, size, ranked_once) if selects else Variant(method)

    def subset(self, rows: Ints) -> "Study":
        return replace(self, table=self.table.samples(rows), design=self.design.subset(rows))

    def cells(self, variants: Iterable[Variant], *codes: Ints, ranks: bool = False) -> Cells:
        """The first pass: sums by group, block and the given codes, with all that the variants need."""
        methods = [variant.method for variant in variants]
        needs = Needs(
            squares=ranks or any(method.needs_variance for method in methods),
            low=self.recipe.filters or (self.has_negatives and any(method.on_profiles for method in methods)),
            high=self.recipe.filters,
        )
        blocks = None if self.design.blocks is None else self.design.blocks.codes
        return sum_cells(self.table, needs, blocks, *codes, self.design.groups.codes)

    def whole(self, cells: Cells) -> "Training":
        groups = self.design.groups.codes[cells.first]
        return Training(self, labelled(cells, groups[None], self.design.n_groups, cells.overall()))

    def blocks(self, cells: Cells) -> Blocks | None:
        return None if self.design.blocks is None else Blocks(self.design.blocks.codes, cells.block_means)


class Training:
    """A stack of training tables, which learns its filter and each ranking once for all variants."""

    def __init__(self, study: Study, sums: Sums) -> None:
        self.study, self.sums = study, sums
        self._rankings: dict[str, Ranking] = {}
        self.passes: Mask = np.ones((1, study.table.n_genes), dtype=bool)
        if study.recipe.filters:
            self.passes = study.recipe.passes_filter(sums.margins["low"], sums.margins["high"])

    def ranking(self, name: str) -> Ranking:
        if name not in self._rankings:
            self._rankings[name] = rank_genes(self.sums, name, self.passes, self.study.gene_order)
        return self._rankings[name]

    def used(self, variant: Variant) -> Mask:
        if variant.ranking is None:
            return self.passes
        return self.ranking(variant.ranking).top(variant.size) & self.passes

    def fit(self, variant: Variant, used: Mask | None = None) -> Axes:
        return fit_axes(self.sums, self.used(variant) if used is None else used, variant.method)

    def fit_all(self, variants: Sequence[Variant]) -> dict[Variant, Axes]:
        return {variant: self.fit(variant).oriented() for variant in variants}
