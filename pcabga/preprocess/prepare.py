"""From admitted data to the table that an analysis works on."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, counted, listing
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
from pcabga.results.cube import Entries, on_all_genes

_MOST_VALUES_COPIED = 2**25
_FEW_SAMPLES = 200


@dataclass(frozen=True)
class Prepared:
    """The transformed table, before the variation filter, which each cross-validation fold relearns."""

    table: Table
    genes: Ints  # where the table's columns stand among the data's genes
    raw: Table
    survey: Survey
    recipe: Recipe  # with its kind of values settled
    entries: Entries  # what was learned, for the result cube and for `predict`
    low: float  # no transformed value is below this

    def on_all_genes(self, values: Labels, fill: float = 0, columns: Ints | slice = slice(None)) -> Labels:
        """Values for (some of) the table's columns, spread along their first axis over all genes of the data."""
        return on_all_genes(values, self.genes[columns], self.raw.n_genes, fill)

    def counted(self, name: str, otherwise: int) -> Ints:
        """A count for each of the table's columns, if some step stored it."""
        return self.entries[name][1][self.genes] if name in self.entries else np.full(len(self.genes), otherwise)


def prepare(data: xr.DataArray, recipe: Recipe, eligible: Mask | None = None, groups: Factor | None = None) -> Prepared:
    """Check admitted data, and learn and apply the recipe on its eligible genes.

    All that is taken from the groups is which was the shallowest, or the dimmest.
    """
    raw = table_of(data)
    survey = survey_of(raw, data)
    kind = kind_of(survey)
    draft = Draft(data, survey, recipe.for_values(kind), raw, np.arange(raw.n_genes), survey.low, groups)
    draft.entries = {
        "input_minimum": ("", survey.low, "smallest value of the input"),
        "input_maximum": ("", survey.high, "largest value of the input"),
        "input_is_counts": (
            "",
            kind == "counts" or draft.recipe.has_one_added,
            "whether the input looks like raw counts",
        ),
        "input_kind": ("", np.array(kind, dtype=object), "the kind of values that the input looks like"),
        "kind_was_read": ("", recipe.reads_the_kind, "whether preprocessing was chosen by the look of the values"),
    }
    check_values(survey, draft.recipe)
    if draft.recipe.normalises:
        require_no_empty_sample(survey, data)
    if eligible is not None:
        draft.keep(eligible)
    for step in steps_of(draft.recipe):
        step.learn(draft)
        step.apply(draft)
    table = in_memory(draft.table, survey)
    return Prepared(table, draft.genes, raw, draft.survey, draft.recipe, draft.entries, draft.low)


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
