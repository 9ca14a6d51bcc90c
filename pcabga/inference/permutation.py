"""Do the groups differ? The F that allows for unequal spread, against that of shuffled labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.labellings import Labellings, checked_random
from pcabga.inference.reselection import Reselection
from pcabga.inference.robust_f import Gram
from pcabga.inference.spread import Spreads
from pcabga.inference.tempering import TrueFit, tempered
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries

_MOST_UNITS = 2_000
_MOST_UNITS_WITH_SELECTION = 500
_MOST_UNITS_TEMPERED = 1_000
_MOST_GROUPS_FOR_PAIRS = 12
_UNEQUAL_SPREADS = 0.05


def permutation_entries(
    study: Study,
    weighted: WeightedTable,
    n_permutations: int,
    seed: int,
    select: str | None = None,
    sizes: Sequence[int] = (),
    inertia: float | None = None,
) -> Entries:
    """The test, each group's spread, and which pairs of groups differ.

    ``weighted`` has every gene that passes the filter. With ``select``, ``sizes`` are the numbers of genes that
    were tried, the one in use first. ``inertia`` is the total of that table, with what lies within subjects.
    """
    random = checked_random(n_permutations, seed)
    n_genes = len(weighted.weighting.mean)
    sizes = list(dict.fromkeys(min(size, n_genes) for size in sizes)) if select else [n_genes]
    selects = sizes != [n_genes]
    tested = _Tested.of(study.design, weighted, _MOST_UNITS_WITH_SELECTION if selects else _MOST_UNITS, random)
    labellings, spreads = Labellings.of(tested.design, n_permutations, random), Spreads.of(tested.gram)

    def statistics(precision: Floats | None) -> Floats:
        """Sizes x (F, and the between-group share of inertia) x labellings."""
        found = {n_genes: tested.statistics(labellings, inertia, precision)} if n_genes in sizes else {}
        if select and (fewer := [size for size in sizes if size < n_genes]):
            order = study.gene_order[weighted.weighting.genes]
            again = Reselection(tested.table, tested.design, tested.as_fitted, select, fewer, order, precision)
            of_sizes = labellings.map(again.statistics, again.labellings_per_batch, reads_genes=True)
            found |= zip(fewer, of_sizes, strict=True)
        return np.array([found[size] for size in sizes])

    f, share = statistics(None).swapaxes(0, 1)
    p_value, entries = labellings.p_value(f), _statistic_entries(f[0], share[0])
    # F copes with unequal spreads where it compares two plain groups. Nuisance terms mix the groups' residuals,
    # though, and selection favours the wider group. So the test must then also hold with the spreads evened out.
    precision = spreads.precision if spreads.p_value <= _UNEQUAL_SPREADS else None
    if precision is not None and (selects or tested.design.has_nuisance or tested.design.n_groups > 2):
        evened = statistics(precision)[:, 0]
        if (evened_p := labellings.p_value(evened)) > p_value:
            p_value = evened_p
            entries["evened_statistic"] = ("", evened[0, 0], "F with groups weighed by the inverse of their variance")
            entries["null_evened_statistic"] = ("permutation", evened[0, 1:], "that F with shuffled labels")

    is_small = tested.design.n_groups <= _MOST_GROUPS_FOR_PAIRS and len(tested.n_rows) <= _MOST_UNITS_TEMPERED
    if precision is not None and not selects and is_small:
        overdispersion = TrueFit.of_groups(tested.gram).overdispersion_by_directions()
        statistic = tempered(f[0, 0], overdispersion)
        if (tempered_p := labellings.p_value(np.append(statistic, f[0, 1:]))) > p_value:
            p_value = tempered_p
            entries = _statistic_entries(f[0], share[0])
            entries["tempered_statistic"] = ("", statistic, "F, less what a group's own directions of variation add")
    levels = study.design.groups.levels
    if 2 < len(levels) == tested.design.n_groups <= _MOST_GROUPS_FOR_PAIRS:
        entries |= _pair_entries(tested, precision, n_permutations, random)
    return entries | spreads.entries(levels) | _unit_entries(study.design) | {
        "p_value": ("", p_value, "permutation p-value of the difference between the groups"),
        "smallest_p_value": ("", labellings.smallest_p, "smallest p-value that the design can reach"),
        "p_value_is_exact": ("", labellings.exact, "whether every distinct labelling was tried"),
        "n_units": ("", len(tested.n_rows), "independent units in the permutation test"),
        "n_tested": ("", tested.n_rows.sum(), "samples in the permutation test"),
    }  # fmt: skip


@dataclass(frozen=True)
class _Tested:
    """The units of a study, or a subsample of them."""

    table: WeightedTable
    design: Design
    as_fitted: Design  # without the blocks that subjects make, as the analysis itself has it
    n_rows: Ints

    @classmethod
    def of(cls, design: Design, weighted: WeightedTable, most: int, random: np.random.Generator) -> _Tested:
        units = Units.of(design)
        table = replace(weighted, table=units.pooled(weighted.table).means)
        as_fitted = units.design
        if units.design is not design:
            as_fitted = Units.of(design.with_role("subject", Factor.of(units.codes))).design
        kept = units.subsample(max(most, 2 * design.n_groups), random)
        if len(kept) == len(units):
            return cls(table, units.design, as_fitted, units.sizes)
        notice(f"The permutation test used a random {len(kept):,} of the {len(units):,} independent units.")
        subsample = units.design.subset(kept)
        as_fitted = subsample if as_fitted is design else as_fitted.subset(kept)
        return cls(table.subset(kept), subsample, as_fitted, units.sizes[kept])

    @cached_property
    def products(self) -> Floats:
        return self.table.inner_products()

    @cached_property
    def gram(self) -> Gram:
        return Gram(self.design, self.table.mass, self.products)

    def statistics(self, labellings: Labellings, inertia: float | None, precision: Floats | None) -> Floats:
        """F, and the share of inertia, on all genes. In the share, as in the fit, a unit weighs as all its rows do."""
        gram = fitted = self.gram
        if precision is not None:
            gram = fitted = Gram(self.design, gram.weight * precision, self.products)
        elif self.as_fitted is not self.design:
            fitted = Gram(self.as_fitted, gram.weight * self.n_rows, self.products)
        total = inertia * fitted.weight.sum() if inertia and self.n_rows.max() > 1 else np.trace(fitted.products)

        def of_batch(labels: Ints) -> Floats:
            partition = gram.partition(labels)
            between = (partition if fitted is gram else fitted.partition(labels)).between
            return np.array([partition.f, ratio(between, total)])

        return labellings.map(of_batch, gram.labellings_per_batch)

    def pair_p(
        self, pair: tuple[int, int], precision: Floats | None, n_permutations: int, random: np.random.Generator
    ) -> tuple[float, float]:
        """With the smallest that it could be. Only the pair's own units are used, so no third group has a say."""
        units = np.flatnonzero(np.isin(self.design.groups.codes, pair))
        design, products = self.design.subset(units), self.products[np.ix_(units, units)]
        labellings = Labellings.of(design, n_permutations, random)

        weights = [self.table.mass]
        if precision is not None and design.has_nuisance:
            weights.append(self.table.mass * precision)
        return max(labellings.test(Gram(design, weight[units], products)) for weight in weights), labellings.smallest_p


def _statistic_entries(f: Floats, share: Floats) -> Entries:
    return {
        "statistic": ("", f[0], "F statistic that allows for unequal spread"),
        "null_statistic": ("permutation", f[1:], "F statistic with shuffled labels"),
        "tested_ratio": ("", share[0], "between-group share of inertia of the samples tested"),
        "null_ratio": ("permutation", share[1:], "between-group share of inertia with shuffled labels"),
    }


def _unit_entries(design: Design) -> Entries:
    subjects = design.subjects.codes
    n_labels = np.bincount(subjects[combined(subjects, design.groups.codes)[1]])
    return {
        "n_study_units": ("", n_labels.sum(), "independent units in the study, tested or not"),
        "n_subjects": ("", len(n_labels), "subjects in the study; each sample is one, if none were named"),
        "n_crossed_subjects": ("", np.count_nonzero(n_labels > 1), "subjects that have samples in several groups"),
    }


def _pair_entries(
    tested: _Tested, precision: Floats | None, n_permutations: int, random: np.random.Generator
) -> Entries:
    levels = tested.design.groups.levels
    pairs = list(combinations(range(len(levels)), 2))
    p, smallest = np.transpose([tested.pair_p(pair, precision, n_permutations, random) for pair in pairs])

    def square(values: Floats) -> Floats:
        table, (first, second) = np.full((len(levels), len(levels)), np.nan), np.transpose(pairs)
        table[first, second] = table[second, first] = values
        return table

    return {
        "other_group": ("other_group", levels, "the other group of a pair"),
        "pair_p": ("group other_group", square(p), "permutation p-value of the difference between two groups"),
        "pair_q": ("group other_group", square(benjamini_hochberg(p)), "that p-value, adjusted over all pairs"),
        "pair_smallest_p": ("group other_group", square(smallest), "smallest p-value that a pair can reach"),
    }
