"""What a step of preprocessing is, and what it works on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import xarray as xr

from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, map_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.preprocess.recipe import Recipe, require_genes
from pcabga.preprocess.survey import Survey
from pcabga.results.cube import on_all_genes
from pcabga.results.variables import Variables


@dataclass
class Draft:
    """A table on its way through the steps, with all that has been learned: just now, or by a stored model."""

    data: xr.DataArray
    survey: Survey
    recipe: Recipe
    table: Table
    genes: Ints  # where the table's columns stand among the training data's genes
    low: float  # no value of the table is below this
    groups: Factor | None = None
    model: xr.Dataset | None = None
    learned: dict[type[Variables], Variables] = field(default_factory=dict)

    @property
    def has_missing(self) -> bool:
        return self.survey.has_missing or (self.recipe.values == "intensity" and self.survey.low == 0)

    def transform_each(self, function: Callable[[Floats], Floats]) -> None:
        """Apply an increasing function. The implied zeros of a sparse table go with its baseline."""
        before = float(self.table.baseline[0])
        has_zeros = self.table.sparse and self.low <= before
        after = float(function(np.array(before))) if has_zeros else 0.0

        def transform(values: Floats) -> Floats:
            values = np.asarray(values, dtype=np.float64)
            values = function(values + before if before else values)
            return values - after if after else values

        self.table = self.table.then(lambda chunk, _: map_stored(transform, chunk), np.full(len(self.genes), after))
        self.low = float(function(np.array(self.low)))

    def transform_dense(self, function: Callable[[Floats, slice], Floats]) -> None:
        """Apply a function of a chunk and its rows, under which zeros do not all stay alike."""
        self.table = replace(self.table.then(lambda chunk, rows: function(dense(chunk), rows)), sparse=False)

    def keep(self, columns: Mask) -> None:
        require_genes(columns)
        self.table, self.genes = self.table.genes(np.flatnonzero(columns)), self.genes[columns]

    def on_all_genes(self, values: Labels) -> Labels:
        return on_all_genes(values, self.genes, self.data.sizes["gene"])

    def store(self, variables: Variables) -> None:
        self.learned[type(variables)] = variables

    def recall[V: Variables](self, kind: type[V]) -> V:
        """Return what a step has stored: just now, or else in the model."""
        return cast(V, self.learned[kind]) if self.model is None or kind in self.learned else kind.of(self.model)


class Step(ABC):
    """Training data is learned from, and then transformed. New samples are only transformed, by the same code."""

    @abstractmethod
    def is_part_of(self, recipe: Recipe) -> bool: ...

    def learn(self, draft: Draft) -> None:  # noqa: B027
        """Store in the draft all that `apply` needs, or leave genes out."""

    def apply(self, draft: Draft) -> None:  # noqa: B027
        """Transform the draft's table, each sample by itself."""

    @abstractmethod
    def describe(self, result: xr.Dataset, recipe: Recipe) -> list[str]:
        """What was done, in sentences for a summary or a methods paragraph."""
