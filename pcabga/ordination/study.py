"""The one way in: from what a user passes to a checked study, a preprocessed table with its design."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import admit, table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import Annotation, annotation_names, factor, sample_annotations
from pcabga.data.notices import notice
from pcabga.data.options import options_of
from pcabga.data.recoding import recoding_genes
from pcabga.data.restriction import restricted
from pcabga.data.sampling import choose_samples
from pcabga.data.table import Table
from pcabga.data.types import Ints, Labels, Mask
from pcabga.design.annotations import complete_samples, formula_terms
from pcabga.design.cells import holds_cells
from pcabga.design.covariates import CovariateCoding, covariate_of
from pcabga.design.design import Design
from pcabga.design.formula import Variable, parse_terms
from pcabga.design.subjects import subject_of_cells, subject_of_repeats
from pcabga.design.term import Term
from pcabga.model.moments import Moments
from pcabga.model.parts import ALL, Columns, Statistic
from pcabga.ordination.eligible import eligible_genes, shared_genes
from pcabga.ordination.methods import Method, choose_method
from pcabga.ordination.options import StudyOptions
from pcabga.ordination.weighted import WeightedTable
from pcabga.ordination.weighting import Weighting
from pcabga.preprocess.alignment import Reference
from pcabga.preprocess.prepare import Prepared, prepare, require_no_empty_sample
from pcabga.preprocess.recipe import Recipe, require_genes
from pcabga.qc.depth import refuse_depth_artefact
from pcabga.qc.design import check_groups, refuse_a_measurement
from pcabga.qc.technical import group_quality
from pcabga.results.schema.design import Blocks, Groups, Roles
from pcabga.results.schema.preprocessing import TrainingValues
from pcabga.results.variables import Variables

_ROLES = ("groups", "subject", "block", "hold_out")
_ROWS_FOR_ALIGNMENT = 300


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
        are_labels = isinstance(options["groups"], str) and Variable.of(options["groups"]).is_number is False
        if are_labels:
            options["groups"] = Variable.of(str(options["groups"])).annotation
        whole = admit(data, naming=options["groups"])
        if options["groups"] is not None and not are_labels:
            refuse_a_measurement(whole, options["groups"])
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
        prepared = prepare(array, recipe, eligible, design.groups if design.interest else None)
        # A sample's number of mutations is no depth, and may well be zero, so they too share one scale.
        are_indicators = prepared.survey.are_indicators and not (of_cells or options["method"])
        method = choose_method(options["method"], options["scale"], prepared.recipe.values != "as-is" or are_indicators)
        study = cls(array, prepared, prepared.table, design, method, options, of_cells)
        study.check_for(method)
        return study

    @classmethod
    def of_groups(
        cls, data: Any, groups: Annotation | None, given: Mapping[str, Any], test: xr.DataArray | None = None
    ) -> Study:
        """Make the study of an analysis that compares groups."""
        if groups is None:
            raise InputError("Without `groups`, all samples are in one group. Name them, or use ordinate.")
        return cls.of(data, {**given, "groups": groups}, test)

    @classmethod
    def of_formula(
        cls, data: Any, formula: str | Sequence[str], given: Mapping[str, Any], test: xr.DataArray | None = None
    ) -> tuple[Study, list[Term]]:
        """Make the study of the samples that have a value for every term of a formula, and return those terms too."""
        array = admit(data)
        variables = parse_terms(formula, sample_annotations(array))
        complete = complete_samples(array, variables)
        names = " or ".join(dict.fromkeys(part.annotation for term in variables for part in term))
        if not complete.any():
            raise InputError(f"No sample has a value for every annotation that is needed. Check {names}.")
        if len(left_out := array.indexes["sample"][~complete]):
            notice(f"Left out {counted(len(left_out), 'sample')} with no value for {names}: {listing(left_out)}.")
        study = cls.of(*restricted(array, given, np.flatnonzero(complete)), test)
        return study, formula_terms(study.data, variables)

    @classmethod
    def of_number(cls, data: Any, name: str, given: Mapping[str, Any]) -> Study:
        """Make the study whose term of interest is one number."""
        array = admit(data)
        factor(array, name, "`term`")
        (title,) = annotation_names(array, name)
        study, (term,) = cls.of_formula(array, f"I(`{title}`)", given)
        if len(term.levels.levels) < 2:
            raise InputError(f"{name} is the same in every sample, so it has no slope.")
        return replace(study, design=replace(study.design, interest=replace(term, name=title)))

    @property
    def recipe(self) -> Recipe:
        return self.prepared.recipe

    @property
    def genes(self) -> pd.Index[Any]:
        """The ids of the table's columns."""
        return self.prepared.ids

    def on_all_genes(self, values: Labels, fill: Any = 0, columns: Columns = ALL) -> Labels:
        """Spread values for (some of) the table's columns over all genes of the data, along their first axis."""
        return self.prepared.on_all_genes(values, fill, columns)

    def subset(self, rows: Ints) -> Study:
        """The table and the design of some ascending rows, in memory."""
        return replace(self, table=self.table.samples(rows), design=self.design.subset(rows))

    def compares_shares_under(self, method: Method) -> bool:
        """Tell whether genes are taken as shares of their sample's total, which only amounts have.

        A total of logs is no measure of depth: dividing by it would push unchanged genes down wherever others rise.
        """
        are_logs = self.recipe.logs or self.prepared.survey.looks_logged
        return bool(method.on_profiles and not are_logs and self.prepared.low >= 0)

    def check_for(self, method: Method) -> None:
        prepared = self.prepared
        if self.options["check_degenerate"] and method.on_profiles and prepared.low == prepared.survey.low == 0:
            require_no_empty_sample(prepared.survey, self.data)
        if self.options["check_depth"] and (self.recipe.log2 or not method.on_profiles):
            refuse_depth_artefact(prepared, self.design)

    def moments(self, methods: Iterable[Method], *folds: Ints, squares: bool = False) -> Moments:
        """Make the first pass, for only the statistics that the methods and the filter need."""
        return Moments.of(self.table, self.design, self.statistics(methods, squares), *folds)

    def statistics(self, methods: Iterable[Method], squares: bool) -> list[Statistic]:
        methods, filters = list(methods), self.recipe.filters
        wanted: dict[Statistic, bool] = {
            "squares": squares or any(method.needs_variance for method in methods),
            "low": filters or (self.prepared.low < 0 and any(method.on_profiles for method in methods)),
            "high": filters,
        }
        return [name for name, is_needed in wanted.items() if is_needed]

    def passing(self, moments: Moments) -> Mask:
        """The genes that pass the variation filter in a training set."""
        if not self.recipe.filters:
            return np.ones(self.table.n_genes, dtype=bool)
        return self.recipe.passes_filter(moments.low, moments.high)

    def weighted(self) -> WeightedTable:
        """The whole table as its method sees it, on the genes that pass the filter."""
        moments = Moments.of(self.table, Design(self.design.samples), self.statistics([self.method], squares=False))
        require_genes(passes := self.passing(moments))
        return WeightedTable(self.table, Weighting.of(moments, passes, self.method))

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

    def training_values(self) -> TrainingValues | None:
        """Describe the values, of a large study by a draw, so that another cohort can be aligned to them."""
        if self.of_cells:
            return None
        drawn = np.sort(self.design.drawn_by_turns(np.zeros_like(self.design.order))[:_ROWS_FOR_ALIGNMENT])
        table = self.table.samples(drawn) if len(drawn) < self.table.n_samples else self.table
        known = Reference.of(table, self.prepared.genes_in_order)
        return TrainingValues(
            training_mean=self.on_all_genes(known.mean, np.nan),
            training_sd=self.on_all_genes(known.sd, np.nan),
            training_low=known.low,
            training_high=known.high,
            training_reach=known.reach,
        )

    def design_variables(self) -> list[Variables]:
        design, roles = self.design, (self.design.subject, self.design.block, self.design.hold_out)
        subject, block, hold_out = (role.values if role else None for role in roles)
        found: list[Variables] = [Roles(subject=subject, block=block, hold_out=hold_out)]
        if design.has_groups:
            found.insert(0, Groups(group=design.groups.levels, label=design.groups.values))
        if design.block:
            batches = design.block.levels if design.has_batches else design.block.levels[:0]
            found.append(Blocks(matched_sets=design.has_matched_sets, batch=batches))
        if design.adjust:
            found.append(CovariateCoding.of(design.adjust).variables())
        return found

    def variables(self) -> list[Variables]:
        """Return the design, how well the groups can be compared, and what preprocessing learned."""
        quality = (
            [group_quality(self.prepared, self.design, on_profiles=self.method.on_profiles)]
            if self.design.has_groups
            else []
        )
        return [*self.design_variables(), *quality, *self.prepared.learned.values()]


def _designed(data: xr.DataArray, options: StudyOptions) -> tuple[xr.DataArray, Design]:
    roles = {f"`{role}`": value for role in _ROLES if (value := cast(Mapping[str, Any], options)[role]) is not False}
    data, factors = choose_samples(data, roles, options["keep"], options["replicates"], labelled_by="`groups`")
    for role, known in factors.items():
        if (known.codes < 0).any():
            raise InputError(f"{role} is missing for {listing(data.indexes['sample'][known.codes < 0])}. Fill it in.")
    groups, subject, block, hold_out = (factors.get(f"`{role}`") for role in _ROLES)
    interest = Term(":".join(np.atleast_1d(_recorded(options["groups"], data))), groups) if groups else None
    adjust = {each.annotation: covariate_of(data, each.annotation, each.is_number) for each in _covariates(options)}
    return data, Design(data.indexes["sample"], interest, block, adjust, subject, hold_out)


def _with_subjects(
    data: xr.DataArray, design: Design, options: StudyOptions, of_cells: bool
) -> tuple[Design, StudyOptions]:
    """Rows are not independent where anything says whose they are: an annotation's name or, for cells, a block."""
    if of_cells and design.block:
        return replace(design, subject=design.block), options | {"subject": options["block"]}
    taken = annotation_names(data, options["groups"])
    if of_cells:
        found = subject_of_cells(data, taken)
    else:
        removed = [
            name for given in (options["block"], *_adjusted_for(options)) for name in annotation_names(data, given)
        ]
        found = subject_of_repeats(data, design.groups, taken + removed)
    return (replace(design, subject=found[1]), options | {"subject": found[0]}) if found else (design, options)


def _recorded(annotation: Any, data: xr.DataArray) -> Any:
    """Its name or names. The values themselves are in the cube."""
    if annotation is None or annotation is False:
        return None
    names = annotation_names(data, annotation) or [annotation if isinstance(annotation, str) else "(array)"]
    return names if len(names) > 1 else names[0]


def _adjusted_for(options: StudyOptions) -> list[str]:
    return [each.annotation for each in _covariates(options)]


def _covariates(options: StudyOptions) -> list[Variable]:
    adjust = options["adjust"]
    names = [] if adjust is None else [adjust] if isinstance(adjust, str) else list(adjust)
    if not all(isinstance(name, str) for name in names):
        raise InputError("`adjust` takes the names of sample annotations. Add the values with assign_coords.")
    return [Variable.of(name) for name in dict.fromkeys(names)]
