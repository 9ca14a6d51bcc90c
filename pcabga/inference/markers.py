"""Which genes mark each group, how much and how surely: a study's contrasts and gene sets, as cube entries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.genes import GeneSetMatch, GeneSets, match_gene_sets, symbols_of
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, per_sample, ratio, stored, with_stored
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.design.linear_model import LinearModel
from pcabga.design.units import Pooled, Units
from pcabga.inference.contrasts import CellSampling, Contrasts, Genes, contrasts
from pcabga.inference.gene_sets import set_tests
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums
from pcabga.preprocess.recipe import require_genes
from pcabga.results.cube import Entries
from pcabga.results.markers import VARIABLES, Markers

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
class Comparison:
    """The values that markers are found in, and what is asked of them. Making it checks the options."""

    study: Study
    table: Table
    columns: Ints  # of the study's table, which this one has
    reference: int | None
    sets: GeneSetMatch | None
    shared_entries: Entries  # those that do not depend on which samples are compared

    @classmethod
    def of(cls, study: Study, options: MarkerOptions) -> Comparison:
        is_reference = _is_reference(study.design.groups, options["reference"])
        columns = np.arange(study.table.n_genes)
        if study.recipe.filters:
            require_genes(passes := study.passing(Sums(study.summed([]))))
            columns = columns[passes]
        table = study.table.genes(columns)
        if is_scaled := compares_shares(study):
            table = _at_one_total(table)
        sets = None
        if options["gene_sets"] is not None:
            sets = match_gene_sets(study.data, options["gene_sets"], options["symbols"], study.prepared.genes[columns])

        # The mean log of cells' counts, most of which are zero, is far from the log of their mean.
        is_log2 = study.recipe.logs and not study.of_cells
        entries: Entries = {
            "is_reference": ("group", is_reference, "whether the other groups are compared with this one"),
            "marker_is_scaled": ("", is_scaled, "whether samples were first scaled to one total"),
            "marker_is_log2": ("", is_log2, "whether effects are log2 fold changes"),
        }
        if (symbols := symbols_of(study.data, options["symbols"])) is not None:
            entries["gene_symbol"] = ("gene", symbols, "gene symbol")
        if sets is not None:
            entries["gene_set"] = ("gene_set", np.array(list(map(str, sets.members)), dtype=object), "gene set")
        reference = int(is_reference.argmax()) if is_reference.any() else None
        return cls(study, table, columns, reference, sets, entries)

    @cached_property
    def genes(self) -> Genes:
        prepared, ids = self.study.prepared, self.study.genes
        n_samples = self.table.n_samples
        n_detected = prepared.counted("n_detected", otherwise=n_samples)[self.columns]
        are_mostly_zero = prepared.recipe.pseudocount and n_detected.mean() < n_samples / 2
        ids = ids if len(ids) == len(self.columns) else ids[self.columns]
        return Genes(ids, prepared.counted("n_missing", otherwise=0)[self.columns], bool(are_mostly_zero))

    def pooled(self, units: Units) -> Pooled:
        """With squares where there are cells that their subjects' means hide."""
        return units.pooled(self.table, squares=self.study.of_cells and "subject" in self.study.design.given)

    def contrasts(self, means: Table, units: Units, design: Design, squares: Floats | None) -> Contrasts:
        """Of the means of this table over the units of a design, which is the study's or a part with every group."""
        cells = CellSampling(units.sizes, squares) if self.study.of_cells else None
        return contrasts(means, _comparable(units, design), self.genes, self.reference, cells)

    def entries(self, found: Contrasts, units: Units) -> Entries:
        def by_gene(values: Floats, meaning: str) -> tuple[str, Floats, str]:
            return "gene group", self.study.on_all_genes(values.T, np.nan, self.columns), meaning

        entries: Entries = {
            "group_mean": by_gene(found.mean, "mean of the group, adjusted for blocks and covariates"),
            "marker_effect": by_gene(found.effect, "the group's mean less the reference's, or the other groups'"),
            "marker_low": by_gene(found.low, "lower end of the effect's 95% interval"),
            "marker_high": by_gene(found.high, "upper end of the effect's 95% interval"),
            "marker_t": by_gene(found.t, "moderated t"),
            "marker_p": by_gene(found.p, "two-sided p-value"),
            "marker_q": by_gene(found.q, "p-value adjusted across genes (Benjamini and Hochberg)"),
            "marker_strict_q": (
                "gene",
                self.study.on_all_genes(found.strict_q, np.nan, self.columns),
                "least q over all contrasts together, with errors no less than the groups' own variances give",
            ),
            "marker_df": ("group", found.df, "degrees of freedom of the moderated t"),
            "marker_weight": ("group", found.weight, "weight of the group's units: the inverse of its variance factor"),
            "marker_is_welch": ("", found.has_own_variances, "whether errors were raised to Welch's, with no weights"),
            "marker_units": ("group", units.design.groups.sizes, "independent units in the group"),
        }
        if self.sets is not None:
            tests = set_tests(found.t, found.mean.mean(axis=0), self.sets, found.residuals)
            entries |= {
                "gene_set_size": ("gene_set", tests.size, "genes of the set that were tested"),
                "gene_set_t": ("gene_set group", tests.t.T, "t of the set's genes against all others"),
                "gene_set_p": ("gene_set group", tests.p.T, "two-sided p-value"),
                "gene_set_q": ("gene_set group", tests.q.T, "p-value adjusted across sets (Benjamini and Hochberg)"),
                "gene_set_strict_q": (
                    "gene_set group",
                    tests.strict_q.T,
                    "q that allows for the set's own correlation",
                ),
            }
        return entries


def marker_entries(study: Study, options: MarkerOptions) -> Entries:
    """Where the design leaves nothing to test against, there are means and effects, and the rest is NaN."""
    comparison, units = Comparison.of(study, options), Units.of(study.design)
    means, squares = comparison.pooled(units)
    found = comparison.contrasts(means, units, study.design, squares)
    return comparison.shared_entries | comparison.entries(found, units)


def compares_shares(study: Study) -> bool:
    """Whether genes are tested as shares of their sample's total, which only amounts have.

    A total of logs is no measure of depth: dividing by it would push unchanged genes down wherever others rise.
    """
    are_logs = study.recipe.logs or study.prepared.survey.looks_logged
    return bool(study.method.on_profiles and not are_logs and np.min(study.prepared.low) >= 0)


def analysed_genes(entries: Entries) -> Entries:
    """For a result that has markers alone."""
    means = np.atleast_2d(entries["group_mean"][1][..., 0])  # strata x genes
    return {"selected": ("gene", ~np.isnan(means).all(axis=0), "whether the gene was analysed")}


def leading_markers(study: Study, entries: Entries) -> Ints:
    """The columns of the study's table that figures of markers will show."""
    group, is_reference = study.design.groups.levels, entries["is_reference"][1]
    markers = Markers(study.data.indexes["gene"], group, is_reference, False, *(entries[name][1] for name in VARIABLES))
    return np.searchsorted(study.prepared.genes, markers.leading_of_all(_SHOWN_GENES, _SHOWN_GENES_OF_A_GROUP))


def _comparable(units: Units, design: Design) -> Design:
    """The units' design, unless some groups differ only between subjects and others within them.

    Subjects as blocks would then remove part of every contrast, as of genotype in genotype x time. Without them, a
    difference within subjects is judged against the spread between subjects, which errs on the safe side.
    """
    if units.design.n_blocks in (1, design.n_blocks):
        return units.design
    if LinearModel(units.design, np.ones(len(units))).group_rank == design.n_groups - 1:
        return units.design
    first = np.unique(units.codes, return_index=True)[1]
    return units.design.with_role("block", design.blocks.subset(first))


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
