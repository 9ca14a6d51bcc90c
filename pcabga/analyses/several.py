"""The tables of an analysis of several, each with its own options: as they were given, or as made from cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import factor
from pcabga.data.notices import notice
from pcabga.data.options import options_of
from pcabga.data.tables import as_tables, options_by_table
from pcabga.inference.markers import MarkerOptions
from pcabga.preprocess.donors import COMPOSITION, LEAST_CELLS, Donors
from pcabga.preprocess.recipe import PreprocessingOptions, Recipe

# What a user asks of genes does not apply to the numbers of cells, of which every type is kept.
_OF_NUMBERS_OF_CELLS = {
    **options_of(PreprocessingOptions, {"values": "counts", "min_count": 0}),
    **options_of(MarkerOptions, {}),
    **dict.fromkeys(["genes", "select", "n_genes", "panel", "method", "scale"]),
    "markers": False,
}


@dataclass(frozen=True)
class SeveralTables:
    tables: dict[str, xr.DataArray]
    options: dict[str, dict[str, Any]]  # by table
    test: Any
    test_groups: Any
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any, options: Mapping[str, Any], test_groups: Any = None) -> Self | None:
        """Return None for one table by itself. The options include the outcome."""
        tables = as_tables(data)
        if options["by"] is not None and tables is not None:
            raise InputError("`by` makes several tables of one table of cells. Pass that one.")
        if options["by"] is not None:
            return cls._of_donors(Donors.of(data, options["by"], options), options, test_groups)
        return None if tables is None else cls(tables, options_by_table(tables, options), options["test"], test_groups)

    @classmethod
    def _of_donors(cls, donors: Donors, options: Mapping[str, Any], test_groups: Any) -> Self:
        tables = {name: table for name, table in donors.tables().items() if _is_common(table, donors)}
        if rare := [name for name in map(str, donors.types.levels) if name not in tables]:
            notice(f"Too few donors have {LEAST_CELLS} cells of {listing(rare, 20)}, so only their numbers were used.")
        if len(tables) < 2:
            raise InputError(
                f"No type has {LEAST_CELLS} cells in half of the donors, and in two of each of two groups. Merge "
                "types, or check `subject`."
            )
        test = options["test"]
        if test is not None:
            test, test_groups = new_donors(donors.parameters, list(tables), test, test_groups)
        of_sums = {**options, **donors.roles, "by": None, "keep": None, "test": test}
        if "groups" in options:  # `response` tests those genes, and one question has one answer
            of_sums["markers"] = False
        if Recipe.of(options).reads_the_kind:
            of_sums["values"] = "counts"
        own = options_by_table(tables, of_sums)
        own[COMPOSITION] |= {name: value for name, value in _OF_NUMBERS_OF_CELLS.items() if name in options}
        return cls(tables, own, test, test_groups, donors.parameters)


def new_donors(
    parameters: Mapping[str, Any], names: list[str], cells: Any, groups: Any, keep: Any = None
) -> tuple[dict[str, xr.DataArray], Any]:
    """Return those of the named tables that new cells give, and the annotation of their known groups."""
    donors = Donors.like(parameters, cells, groups, keep)
    return {name: table for name, table in donors.tables().items() if name in names}, donors.roles.get("groups")


def _is_common(table: xr.DataArray, donors: Donors) -> bool:
    """Tell whether a table has half of the samples and, of groups, two samples in each of two."""
    if 2 * table.sizes["sample"] < donors.composition.sizes["sample"]:
        return False
    return not (names := donors.group_names) or bool(np.sum(factor(table, names, "").sizes >= 2) >= 2)
