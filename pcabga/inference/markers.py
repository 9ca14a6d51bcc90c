"""Which genes mark each group, follow a contrast or follow a number: how much, and how surely."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Annotated, Any, NamedTuple, TypedDict

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.genes import GeneSetMatch, GeneSets, match_gene_sets, symbols_of
from pcabga.data.labels import Factor
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.options import Default
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.contrasts import Contrasts, WrittenContrasts
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.gene_models import GeneModels, Probe, fit_genes
from pcabga.inference.gene_sets import set_members, set_tests
from pcabga.inference.gene_tests import ContrastTests, adjusted_together
from pcabga.inference.gene_values import GeneValues
from pcabga.model.linear_fit import ROUNDING
from pcabga.model.linear_model import LinearModel
from pcabga.ordination.study import Study
from pcabga.results.cube import merged
from pcabga.results.markers import Markers
from pcabga.results.schema.markers import (
    BY_GROUP,
    GeneSetMembers,
    GeneSetTests,
    GroupFits,
    MarkerScale,
    MarkerTests,
    NamedContrasts,
)
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.variables import Stored

_SHOWN_GENES = 200
_SHOWN_GENES_OF_A_GROUP = 20


class MarkerOptions(TypedDict, total=False):
    """What is asked about the markers.

    Parameters
    ----------
    reference
        The control group, which each other group is compared with. By default a group is compared with the plain
        mean of the other groups' means. With ``"rest"`` it is compared with all other samples together, as in scanpy,
        so that a large group counts for more.
    contrasts
        Other comparisons to make: ``"pairs"`` for every pair of groups, or differences between the groups' means such
        as ``"(B + C) / 2 - A"``: one, a list, or a dict by name. A group's name may be quoted, and seldom needs to be.
    min_effect
        Test that an effect lies beyond this size, and not only beyond zero. For logged values, 1 is twofold.
    gene_sets
        Pathways to test in each group: the path of a GMT file, or each set's genes by its name.
    symbols
        The gene annotation that holds the symbols, or each id's symbol, as `read_chip` gives them. By default an
        annotation with a usual name for them is taken.
    """

    reference: Any
    contrasts: WrittenContrasts | None
    min_effect: Annotated[float, Default(0.0)]
    gene_sets: GeneSets | None
    symbols: str | Mapping[str, str] | None


def marker_parameters(options: MarkerOptions) -> dict[str, Any]:
    symbols, contrasts = options["symbols"], options["contrasts"]
    return {
        "reference": options["reference"],
        "contrasts": dict(contrasts) if isinstance(contrasts, Mapping) else contrasts,
        "min_effect": options["min_effect"],
        "symbols": symbols if isinstance(symbols, str) else None,
    }


class FoundMarkers(NamedTuple):
    genes: MarkerTests
    sets: GeneSetTests | None
    groups: GroupFits | None
    scale: MarkerScale
    contrasts: NamedContrasts | None
    members: GeneSetMembers | None

    def variables(self) -> Stored:
        """Label the tests by contrast or, where each group has one, by group."""
        renamed = {} if self.contrasts else BY_GROUP
        return merged([*(tests and tests.stored(renamed=renamed) for tests in self[:2]), *self[2:]])


@dataclass(frozen=True)
class MarkerQuestion:
    """What is asked of a study's genes. Making it checks the options."""

    study: Study
    options: MarkerOptions
    contrasts: Contrasts
    is_reference: Mask
    is_by_group: bool

    @classmethod
    def of(cls, study: Study, options: MarkerOptions) -> MarkerQuestion:
        design, written = study.design, options["contrasts"]
        if not isinstance(options["min_effect"], Real) or not 0 <= float(options["min_effect"]) < np.inf:
            raise InputError(f"`min_effect` must be a number from 0 up, not {options['min_effect']!r}.")
        if design.term.numbers:
            if written is not None or options["reference"] is not None:
                raise InputError("`contrasts` and `reference` compare groups, so they cannot go with `term`.")
            return cls(
                study, options, Contrasts(np.array([design.term.name]), np.ones((1, 1))), np.zeros(1, bool), False
            )
        if written is None:
            return cls(study, options, *contrasts_by_group(design.groups, options["reference"]), True)
        if options["reference"] is not None:
            raise InputError("`reference` is one way to write `contrasts`. Give one of them.")
        return cls(
            study, options, Contrasts.written(written, design.groups.levels), np.zeros(design.n_groups, bool), False
        )

    def tested(self, values: GeneValues) -> tuple[GeneModels, ContrastTests]:
        if len(self.contrasts.names) * values.table.n_genes > MAX_TABLE_VALUES / 4:
            raise InputError("So many contrasts of so many genes cannot be held. Ask for fewer, or choose `genes`.")
        models = fit_genes(values, None if values.are_cells else Probe.of(values))
        return models, ContrastTests.of(models, self.contrasts.coefficients, self.options["min_effect"])

    def answer(self, models: GeneModels, tests: ContrastTests) -> FoundMarkers:
        study, values, (low, high) = self.study, models.values, tests.interval

        def by_gene(found: Floats) -> Floats:
            return study.on_all_genes(found.T, np.nan, values.columns)

        genes = MarkerTests(
            marker_effect=by_gene(tests.effect),
            marker_low=by_gene(low),
            marker_high=by_gene(high),
            marker_t=by_gene(tests.t),
            marker_p=by_gene(tests.p),
            marker_q=by_gene(adjusted_together(tests.p)),
            marker_df=tests.df,
            marker_level=by_gene(models.level),
        )
        scale = MarkerScale(
            marker_is_log2=values.is_log2,
            marker_is_scaled=values.is_scaled,
            marker_is_pseudobulk=values.is_log2 and study.of_cells,
            gene_symbol=symbols_of(study.data, self.options["symbols"]),
        )
        groups, has_groups = None, not study.design.term.numbers
        if has_groups:
            means = models.level + models.coefficients
            means *= np.abs(means) > ROUNDING * np.abs(means).max(axis=0)
            groups = GroupFits(
                group_mean=by_gene(means + 0.0),
                group_sd=by_gene(models.group_sd),
                is_reference=self.is_reference,
                marker_weight=models.group_weight,
                marker_units=values.design.groups.sizes,
            )
        names, coefficients = self.contrasts
        named = NamedContrasts(contrast=names, contrast_coefficient=coefficients if has_groups else None)
        sets = self._gene_sets(models, tests)
        members = None if self._sets is None else set_members(self._sets, study.genes)
        return FoundMarkers(genes, sets, groups, scale, None if self.is_by_group else named, members)

    def _gene_sets(self, models: GeneModels, tests: ContrastTests) -> GeneSetTests | None:
        if self._sets is None:
            return None
        sets = replace(self._sets, codes=self._sets.codes[models.values.columns])
        size, t, p = set_tests(tests.effect / tests.error, models.level, sets, models)
        names = np.array(list(map(str, sets.members)), dtype=object)
        return GeneSetTests(
            gene_set_t=t.T, gene_set_p=p.T, gene_set_q=adjusted_together(p).T, gene_set_size=size, gene_set=names
        )

    @cached_property
    def _sets(self) -> GeneSetMatch | None:
        study, sets = self.study, self.options["gene_sets"]
        return (
            None if sets is None else match_gene_sets(study.data, sets, self.options["symbols"], study.prepared.genes)
        )


def find_markers(study: Study, options: MarkerOptions) -> FoundMarkers:
    """Test every gene. Where the design leaves nothing to test against, there are only means and effects."""
    question = MarkerQuestion.of(study, options)
    models, tests = question.tested(GeneValues.of(study, comparable_units(study.design)))
    is_lost = ~models.model.is_estimable(question.contrasts.coefficients)
    if is_lost.any() and not question.is_by_group:
        raise InputError(
            f"The design cannot estimate {listing(question.contrasts.names[is_lost])}: it is confounded with the "
            "blocks or covariates. Compare groups that share a block, or adjust for less."
        )
    return question.answer(models, tests)


def leading_markers(study: Study, found: FoundMarkers) -> Ints:
    """Return the columns of the study's table that figures of markers will show."""
    names = study.design.groups.levels if found.contrasts is None else found.contrasts.contrast
    markers = Markers(
        study.data.indexes["gene"], names, found.genes, found.scale, None if found.contrasts else found.groups
    )
    return np.searchsorted(study.prepared.genes, markers.leading_of_all(_SHOWN_GENES, _SHOWN_GENES_OF_A_GROUP))


def analysed_genes(effect: Floats) -> SelectedGenes:
    """Mark the genes that have an effect in any contrast, and in any stratum along a leading axis."""
    return SelectedGenes(selected=~np.atleast_2d(np.isnan(effect).all(axis=-1)).all(axis=0))


def comparable_units(design: Design) -> Units:
    """Return a design's units, without subjects as blocks if some groups differ only between subjects.

    Those blocks would remove part of every contrast, as of genotype in genotype x time. Without them, a difference
    within subjects is judged against the spread between subjects, which errs on the safe side.
    """
    units = Units.of(design)
    if units.design.n_blocks in (1, design.n_blocks) or design.term.coding is not None:
        return units
    if LinearModel(units.design, np.ones(len(units))).rank == design.n_groups - 1:
        return units
    first = np.unique(units.codes, return_index=True)[1]
    return replace(units, design=replace(units.design, block=design.blocks.subset(first)))


def contrasts_by_group(groups: Factor, reference: Any) -> tuple[Contrasts, Mask]:
    """Return each group's contrast, as the option ``reference`` describes it, and mark the control group."""
    is_reference = _is_reference(groups, reference)
    if reference is None or is_reference.any():
        control = None if reference is None else int(is_reference.argmax())
        return Contrasts.of_each_group(groups.levels, control), is_reference
    own = np.eye(len(groups.levels))
    others = (1 - own) * groups.sizes
    return Contrasts(groups.levels, own - others / others.sum(axis=1, keepdims=True)), is_reference


def _is_reference(groups: Factor, reference: Any) -> Mask:
    """Mark the control group. A group that is called "rest", as against exercise, comes before scanpy's word."""
    if reference is None:
        return np.zeros(len(groups.levels), dtype=bool)
    label = ":".join(map(str, reference)) if isinstance(reference, tuple | list) else reference  # of crossed groups
    (code,) = Factor.of(np.array([label], dtype=object)).among(groups.levels)
    if code < 0 and label != "rest":
        raise InputError(
            f"`reference` is {reference!r}, which is not a group. The groups: {listing(groups.levels, 20)}."
        )
    return np.asarray(np.arange(len(groups.levels)) == code)
