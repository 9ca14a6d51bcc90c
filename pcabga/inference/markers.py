"""Which genes mark each group, how much and how surely: a study's contrasts and gene sets, as cube entries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypedDict

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.genes import GeneSetMatch, GeneSets, match_gene_sets, symbols_of
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, per_sample, ratio, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.design.units import Pooled, Units
from pcabga.inference.contrasts import CellSampling, Contrasts, GeneFacts, contrasts
from pcabga.inference.gene_sets import set_tests
from pcabga.model.linear_model import LinearModel
from pcabga.ordination.study import Study
from pcabga.preprocess.recipe import require_genes
from pcabga.results.markers import Markers
from pcabga.results.schema.markers import GeneSetTests, MarkerScale, MarkerTests
from pcabga.results.schema.preprocessing import MissingValues, SelectedGenes, TypicalSample

_SHOWN_GENES = 200
_SHOWN_GENES_OF_A_GROUP = 20


class MarkerOptions(TypedDict, total=False):
    """What is asked about the markers.

    Parameters
    ----------
    reference
        The control group, which each other group is compared with. By default a group is compared with the plain
        mean of the other groups' means.
    gene_sets
        Pathways to test in each group: the path of a GMT file, or each set's genes by its name.
    symbols
        The gene annotation that holds the symbols, or each id's symbol, as `read_chip` gives them. By default an
        annotation with a usual name for them is taken.
    """

    reference: Any
    gene_sets: GeneSets | None
    symbols: str | Mapping[str, str] | None


def marker_parameters(options: MarkerOptions) -> dict[str, Any]:
    symbols = options["symbols"]
    return {"reference": options["reference"], "symbols": symbols if isinstance(symbols, str) else None}


@dataclass(frozen=True)
class MarkerStudy:
    """The values that markers are found in, and what is asked of them. Making it checks the options."""

    study: Study
    table: Table
    columns: Ints  # of the study's table, which this one has
    reference: int | None
    sets: GeneSetMatch | None
    scale: MarkerScale

    @classmethod
    def of(cls, study: Study, options: MarkerOptions) -> MarkerStudy:
        is_reference = _is_reference(study.design.groups, options["reference"])
        columns = np.arange(study.table.n_genes)
        if study.recipe.filters:
            require_genes(passes := study.passing(study.moments([])))
            columns = columns[passes]
        table = study.table.genes(columns)
        if is_scaled := compares_shares(study):
            table = _at_one_total(table)
        sets = None
        if options["gene_sets"] is not None:
            sets = match_gene_sets(study.data, options["gene_sets"], options["symbols"], study.prepared.genes[columns])

        # The mean log of cells' counts, most of which are zero, is far from the log of their mean.
        is_log2 = study.recipe.logs and not study.of_cells
        symbols = symbols_of(study.data, options["symbols"])
        scale = MarkerScale(
            is_reference=is_reference, marker_is_scaled=is_scaled, marker_is_log2=is_log2, gene_symbol=symbols
        )
        reference = int(is_reference.argmax()) if is_reference.any() else None
        return cls(study, table, columns, reference, sets, scale)

    @cached_property
    def genes(self) -> GeneFacts:
        prepared, ids = self.study.prepared, self.study.genes
        n_samples, kept = self.table.n_samples, prepared.genes[self.columns]
        n_detected = (
            prepared.recall(TypicalSample).n_detected[kept] if prepared.recipe.normalises else np.array([n_samples])
        )
        are_mostly_zero = prepared.recipe.pseudocount and n_detected.mean() < n_samples / 2
        ids = ids if len(ids) == len(self.columns) else ids[self.columns]
        return GeneFacts(ids, prepared.recall(MissingValues).n_missing[kept], bool(are_mostly_zero))

    def pooled(self, units: Units) -> Pooled:
        """With squares where there are cells that their subjects' means hide."""
        return units.pooled(self.table, squares=self.study.of_cells and self.study.design.subject is not None)

    def contrasts(self, means: Table, units: Units, design: Design, squares: Floats | None) -> Contrasts:
        """Of the means of this table over the units of a design, which is the study's or a part with every group."""
        cells = CellSampling(units.sizes, squares) if self.study.of_cells else None
        return contrasts(means, _comparable(units, design), self.genes, self.reference, cells)

    def variables(self, found: Contrasts, units: Units) -> tuple[MarkerTests, GeneSetTests | None]:
        def by_gene(values: Floats) -> Floats:
            return self.study.on_all_genes(values.T, np.nan, self.columns)

        genes = MarkerTests(
            marker_effect=by_gene(found.effect),
            marker_low=by_gene(found.low),
            marker_high=by_gene(found.high),
            marker_t=by_gene(found.t),
            marker_p=by_gene(found.p),
            marker_q=by_gene(found.q),
            marker_strict_q=by_gene(found.strict_q),
            marker_df=found.df,
            group_mean=by_gene(found.mean),
            marker_weight=found.weight,
            marker_is_welch=found.uses_welch_floor,
            marker_units=units.design.groups.sizes,
        )
        if self.sets is None:
            return genes, None
        tests = set_tests(found.t, found.mean.mean(axis=0), self.sets, found.residuals)
        return genes, GeneSetTests(
            gene_set_t=tests.t.T,
            gene_set_p=tests.p.T,
            gene_set_q=tests.q.T,
            gene_set_strict_q=tests.strict_q.T,
            gene_set_size=tests.size,
            gene_set=np.array(list(map(str, self.sets.members)), dtype=object),
        )


class FoundMarkers(NamedTuple):
    genes: MarkerTests
    sets: GeneSetTests | None
    scale: MarkerScale


def find_markers(study: Study, options: MarkerOptions) -> FoundMarkers:
    """Test every gene. Where the design leaves nothing to test against, there are only means and effects."""
    comparison, units = MarkerStudy.of(study, options), Units.of(study.design)
    means, squares = comparison.pooled(units)
    return FoundMarkers(
        *comparison.variables(comparison.contrasts(means, units, study.design, squares), units), comparison.scale
    )


def compares_shares(study: Study) -> bool:
    """Whether genes are tested as shares of their sample's total, which only amounts have.

    A total of logs is no measure of depth: dividing by it would push unchanged genes down wherever others rise.
    """
    are_logs = study.recipe.logs or study.prepared.survey.looks_logged
    return bool(study.method.on_profiles and not are_logs and np.min(study.prepared.low) >= 0)


def analysed_genes(group_mean: Floats) -> SelectedGenes:
    return SelectedGenes(selected=~np.isnan(np.atleast_2d(group_mean[..., 0])).all(axis=0))


def leading_markers(study: Study, found: FoundMarkers) -> Ints:
    """Return the columns of the study's table that figures of markers will show."""
    markers = Markers(study.data.indexes["gene"], study.design.groups.levels, found.genes, found.scale)
    return np.searchsorted(study.prepared.genes, markers.leading_of_all(_SHOWN_GENES, _SHOWN_GENES_OF_A_GROUP))


def _comparable(units: Units, design: Design) -> Design:
    """The units' design, unless some groups differ only between subjects and others within them.

    Subjects as blocks would then remove part of every contrast, as of genotype in genotype x time. Without them, a
    difference within subjects is judged against the spread between subjects, which errs on the safe side.
    """
    if units.design.n_blocks in (1, design.n_blocks):
        return units.design
    if LinearModel(units.design, np.ones(len(units))).rank == design.n_groups - 1:
        return units.design
    first = np.unique(units.codes, return_index=True)[1]
    return replace(units.design, block=design.blocks.subset(first))


def _is_reference(groups: Factor, reference: Any) -> Mask:
    if reference is None:
        return np.zeros(len(groups.levels), dtype=bool)
    label = ":".join(map(str, reference)) if isinstance(reference, tuple | list) else reference  # of crossed groups
    (code,) = Factor.of(np.array([label], dtype=object)).among(groups.levels)
    if code < 0:
        raise InputError(
            f"`reference` is {reference!r}, which is not a group. The groups: {listing(groups.levels, 20)}."
        )
    return np.asarray(np.arange(len(groups.levels)) == code)


def _at_one_total(table: Table) -> Table:
    """Each sample scaled to the mean total, as methods on profiles see it."""
    level = table.baseline
    totals = table.row_totals + level.sum()
    factors, keeps_zeros = ratio(totals.mean(), totals), not level.any()

    def scaled(chunk: Matrix, rows: slice) -> Matrix:
        values = chunk if keeps_zeros else dense(chunk) + level
        return with_stored(values, stored(values) * per_sample(values, factors[rows]))

    return replace(table.then(scaled, np.zeros(table.n_genes)), sparse=table.sparse and keeps_zeros)
