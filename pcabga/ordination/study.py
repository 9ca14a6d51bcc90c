"""The one way in: from what a user passes to a checked study, a preprocessed table with its design."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import admit, table_of
from pcabga.data.errors import InputError, listing
from pcabga.data.ids import label_order
from pcabga.data.labels import Annotation, annotation_names
from pcabga.data.options import options_of
from pcabga.data.recoding import recoding_genes
from pcabga.data.sampling import choose_samples
from pcabga.data.table import Table
from pcabga.data.types import Ints, Labels, Mask
from pcabga.design.cells import holds_cells
from pcabga.design.checks import check_groups
from pcabga.design.covariates import Covariates, term_of
from pcabga.design.design import Design
from pcabga.design.subjects import subject_of_cells, subject_of_repeats
from pcabga.ordination.eligible import eligible_genes, shared_genes
from pcabga.ordination.methods import Method, choose_method
from pcabga.ordination.options import StudyOptions
from pcabga.ordination.parts import Genes, Parts
from pcabga.ordination.sums import Sums
from pcabga.ordination.weighted import WeightedTable
from pcabga.ordination.weighting import Weighting
from pcabga.preprocess.depth import refuse_depth_artefact
from pcabga.preprocess.prepare import Prepared, prepare, require_no_empty_sample
from pcabga.preprocess.quality import quality_entries
from pcabga.preprocess.recipe import Recipe, require_genes
from pcabga.results.cube import Entries

_ROLES = ("groups", "subject", "block", "hold_out")


@dataclass(frozen=True)
class Study:
    """``table`` is preprocessed, but for the variation filter, which each cross-validation fold relearns."""

    data: xr.DataArray
    prepared: Prepared
    table: Table
    design: Design
    method: Method
    options: StudyOptions
    of_cells: bool

    @classmethod
    def of(cls, data: Any, given: Mapping[str, Any], test: xr.DataArray | None = None) -> Study:
        """Admit, design and preprocess by the `StudyOptions` among those given, on the genes that a test set has."""
        options, recipe = options_of(StudyOptions, given), Recipe.of(given)
        if (options["method"] or options["scale"] is not None) and recipe.values == "auto":
            recipe = replace(recipe, values="as-is")
        whole = admit(data, naming=options["groups"])
        array, design = _designed(whole, options)
        # The few cells that `keep` leaves of a rare type are still cells.
        of_cells = holds_cells(array if options["replicates"] else whole)
        if options["subject"] is None:
            design, options = _with_subjects(array, design, options, of_cells)
        eligible = eligible_genes(array, options["genes"])
        if options["groups"] is not None:
            check_groups(design)
            eligible = eligible & ~recoding_genes(table_of(array), design.groups, array.indexes["gene"])
        if test is not None:
            eligible = shared_genes(array, test, eligible, recipe)
        prepared = prepare(array, recipe, eligible, design.given.get("groups"))
        method = choose_method(options["method"], options["scale"], logged=prepared.recipe.values != "as-is")
        study = cls(array, prepared, prepared.table, design, method, options, of_cells)
        study.check_for(method)
        return study

    @classmethod
    def of_groups(
        cls, data: Any, groups: Annotation, given: Mapping[str, Any], test: xr.DataArray | None = None
    ) -> Study:
        """Make the study of an analysis that compares groups."""
        if groups is None:
            raise InputError(
                "This analysis compares groups. Name them with `groups`, or use ordinate, which needs none."
            )
        return cls.of(data, {**given, "groups": groups}, test)

    @property
    def recipe(self) -> Recipe:
        return self.prepared.recipe

    @cached_property
    def genes(self) -> pd.Index[Any]:
        """The ids of the table's columns."""
        ids: pd.Index[Any] = self.data.indexes["gene"]
        return ids if len(ids) == len(self.prepared.genes) else ids[self.prepared.genes]

    @cached_property
    def gene_order(self) -> Ints:
        return label_order(self.genes)

    def on_all_genes(self, values: Labels, fill: Any = 0, columns: Genes = slice(None)) -> Labels:
        """Values for (some of) the table's columns, spread along their first axis over all genes of the data."""
        return self.prepared.on_all_genes(values, fill, columns)

    def subset(self, rows: Ints) -> Study:
        """The table and the design of some ascending rows, in memory."""
        return replace(self, table=self.table.samples(rows), design=self.design.subset(rows))

    def check_for(self, method: Method) -> None:
        prepared = self.prepared
        if self.options["check_degenerate"] and method.on_profiles and prepared.low == prepared.survey.low == 0:
            require_no_empty_sample(prepared.survey, self.data)
        if self.options["check_depth"] and (self.recipe.log2 or not method.on_profiles):
            refuse_depth_artefact(prepared, self.design.groups)

    def summed(self, methods: Iterable[Method], *folds: Ints, squares: bool = False) -> Parts:
        """The first pass, with only the statistics that the methods and the filter need."""
        methods, filters = list(methods), self.recipe.filters
        wanted = {
            "squares": squares or any(method.needs_variance for method in methods),
            "low": filters or (self.prepared.low < 0 and any(method.on_profiles for method in methods)),
            "high": filters,
        }
        return Parts.of(self.table, self.design, [name for name, needed in wanted.items() if needed], *folds)

    def passing(self, sums: Sums) -> Mask:
        """The genes that pass the variation filter in a training set."""
        if not self.recipe.filters:
            return np.ones(self.table.n_genes, dtype=bool)
        return self.recipe.passes_filter(sums.low, sums.high)

    def weighted(self) -> WeightedTable:
        """The whole table as its method sees it, on the genes that pass the filter."""
        sums = Sums(replace(self, design=Design(self.design.samples)).summed([self.method]))
        require_genes(passes := self.passing(sums))
        return WeightedTable(self.table, Weighting.of(sums, passes, self.method))

    @property
    def parameters(self) -> dict[str, Any]:
        options, ids = self.options, self.data.indexes["gene"]
        named = {role: _recorded(cast(Mapping[str, Any], options)[role], self.data) for role in _ROLES}
        return asdict(self.recipe) | named | {
            "adjust": _adjusted_for(options) or None,
            "replicates": options["replicates"],
            "keep": options["keep"],
            "genes": None if options["genes"] is None else ids[eligible_genes(self.data, options["genes"])].tolist(),
            "cells": self.of_cells,
        }  # fmt: skip

    @property
    def entries(self) -> Entries:
        """What preprocessing learned, and the design."""
        design, entries, given = self.design, dict(self.prepared.entries), dict(self.design.given)
        if groups := given.pop("groups", None):
            entries |= {"group": ("group", groups.levels, "group"), "label": ("sample", groups.values, "known group")}
            if "missing_fraction" in entries:
                by_group = np.bincount(groups.codes, entries["missing_fraction"][1]) / groups.sizes
                entries["group_missing_fraction"] = ("group", by_group, "share of values that were missing")
            entries |= quality_entries(self.prepared, design, on_profiles=self.method.on_profiles)
        if "block" in given:
            entries["matched_sets"] = ("", design.has_matched_sets, "whether the blocks are matched sets, not batches")
        if design.has_batches:
            entries["batch"] = ("batch", design.blocks.levels, "batch")
        if design.adjust:
            entries |= Covariates.of(design.adjust).entries()
        return entries | {role: ("sample", known.values, role.replace("_", " ")) for role, known in given.items()}


def _designed(data: xr.DataArray, options: StudyOptions) -> tuple[xr.DataArray, Design]:
    roles = {f"`{role}`": value for role in _ROLES if (value := cast(Mapping[str, Any], options)[role]) is not False}
    data, factors = choose_samples(data, roles, options["keep"], options["replicates"], labelled_by="`groups`")
    for role, known in factors.items():
        if (known.codes < 0).any():
            raise InputError(f"{role} is missing for {listing(data.indexes['sample'][known.codes < 0])}. Fill it in.")
    given = {role.strip("`"): known for role, known in factors.items()}
    return data, Design(data.indexes["sample"], given, {name: term_of(data, name) for name in _adjusted_for(options)})


def _with_subjects(
    data: xr.DataArray, design: Design, options: StudyOptions, of_cells: bool
) -> tuple[Design, StudyOptions]:
    """Rows are not independent where anything says whose they are: an annotation's name or, for cells, a block."""
    if of_cells and "block" in design.given:
        return design.with_role("subject", design.blocks), options | {"subject": options["block"]}
    taken = annotation_names(data, options["groups"])
    if of_cells:
        found = subject_of_cells(data, taken)
    else:
        removed = [
            name for given in (options["block"], *_adjusted_for(options)) for name in annotation_names(data, given)
        ]
        found = subject_of_repeats(data, design.groups, taken + removed)
    return (design.with_role("subject", found[1]), options | {"subject": found[0]}) if found else (design, options)


def _recorded(annotation: Any, data: xr.DataArray) -> Any:
    """Its name or names. The values themselves are in the cube."""
    if annotation is None or annotation is False:
        return None
    names = annotation_names(data, annotation) or [annotation if isinstance(annotation, str) else "(array)"]
    return names if len(names) > 1 else names[0]


def _adjusted_for(options: StudyOptions) -> list[str]:
    adjust = options["adjust"]
    names = [] if adjust is None else [adjust] if isinstance(adjust, str) else list(adjust)
    if not all(isinstance(name, str) for name in names):
        raise InputError("`adjust` takes the names of sample annotations. Add the values with assign_coords.")
    return list(dict.fromkeys(names))
