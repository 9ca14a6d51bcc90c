"""From admitted data to the table that an analysis works on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import label_order
from pcabga.data.labels import Factor
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Ints, Labels, Mask
from pcabga.design.cells import holds_cells
from pcabga.preprocess.kinds import check_values, kind_of
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.step import Draft
from pcabga.preprocess.steps import steps_of
from pcabga.preprocess.survey import Survey, survey_of
from pcabga.results.cube import on_all_genes
from pcabga.results.schema.preprocessing import InputValues
from pcabga.results.variables import Variables

_MOST_VALUES_COPIED = 2**25
_FEW_SAMPLES = 200


@dataclass(frozen=True)
class Prepared:
    """The transformed table, before the variation filter, which each cross-validation fold relearns."""

    table: Table
    genes: Ints  # where the table's columns stand among the data's genes
    all_ids: pd.Index[Any]
    raw: Table
    survey: Survey
    recipe: Recipe  # with its kind of values settled
    learned: Mapping[type[Variables], Variables]  # for the result cube and for `predict`
    low: float  # no transformed value is below this

    @cached_property
    def ids(self) -> pd.Index[Any]:
        """The ids of the table's columns."""
        return self.all_ids if len(self.all_ids) == len(self.genes) else self.all_ids[self.genes]

    @cached_property
    def gene_order(self) -> Ints:
        """Each column's rank by id, which breaks ties."""
        return label_order(self.ids)

    @cached_property
    def genes_in_order(self) -> Ints:
        return np.argsort(self.gene_order)

    def on_all_genes(self, values: Labels, fill: Any = 0, columns: Ints | slice = slice(None)) -> Labels:
        """Values for (some of) the table's columns, spread along their first axis over all genes of the data."""
        return on_all_genes(values, self.genes[columns], self.raw.n_genes, fill)

    def recall[V: Variables](self, kind: type[V]) -> V:
        return cast(V, self.learned[kind])


def prepare(data: xr.DataArray, recipe: Recipe, eligible: Mask | None = None, groups: Factor | None = None) -> Prepared:
    """Check admitted data, and learn and apply the recipe on its eligible genes.

    All that is taken from the groups is which was the shallowest, or the dimmest.
    """
    raw = table_of(data)
    survey = survey_of(raw, data)
    kind = kind_of(survey)
    draft = Draft(data, survey, recipe.for_values(survey, kind), raw, np.arange(raw.n_genes), survey.low, groups)
    draft.store(
        InputValues(
            input_minimum=survey.low,
            input_maximum=survey.high,
            input_is_counts=kind == "counts" or draft.recipe.has_one_added,
            input_kind=kind,
            kind_was_read=recipe.reads_the_kind,
        )
    )
    check_values(survey, draft.recipe)
    if draft.recipe.normalises:
        require_no_empty_sample(survey, data)
    if eligible is not None:
        draft.keep(eligible)
    for step in steps_of(draft.recipe):
        step.learn(draft)
        step.apply(draft)
    table = in_memory(draft.table, survey)
    return Prepared(table, draft.genes, data.indexes["gene"], raw, draft.survey, draft.recipe, draft.learned, draft.low)


def in_memory(table: Table, survey: Survey) -> Table:
    """The table with its steps done once and for all, if it is small. A large one does them again in every pass.

    Of few samples, however many genes they have, the folds, the markers and the test would each gather a copy.
    """
    n_values = survey.detected.sum() if table.sparse else table.n_samples * table.n_genes
    is_large = n_values > _MOST_VALUES_COPIED and table.n_samples > _FEW_SAMPLES
    if table.lazy or not table.steps or is_large:
        return table
    return table.holding(table.gathered())


def require_no_empty_sample(survey: Survey, data: xr.DataArray) -> None:
    """An empty library is a mistake. An empty cell is ordinary, and must not stop the others."""
    empty = survey.detected == 0
    if not empty.any():
        return
    names = listing(data.indexes["sample"][empty])
    if empty.all() or not holds_cells(data):
        raise InputError(
            f"Sample {names} is empty: all its values are zero. Remove it from the table, or leave it out with `keep`."
        )
    notice(f"{counted(int(empty.sum()), 'cell')} had only zeros, and can tell nothing: {names}.")
