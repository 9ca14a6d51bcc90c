"""Do the groups differ? The F that allows for unequal spread, against that of shuffled labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import Factor, combined
from pcabga.data.limits import MAX_PERMUTATIONS
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice, progress
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles
from pcabga.design.units import Units
from pcabga.inference.reselection import Reselection
from pcabga.inference.robust_f import Gram
from pcabga.inference.spread import spread_entries
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries

_MOST_UNITS = 2_000
_MOST_UNITS_WITH_SELECTION = 500
_MOST_GROUPS_FOR_PAIRS = 12
_TIE = 1e-10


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
    were tried, the one in use first. ``inertia`` is the fit's total, which includes what lies within subjects.
    """
    if require_whole_number("n_permutations", n_permutations, least=1) > MAX_PERMUTATIONS:
        raise InputError(f"The limit is {MAX_PERMUTATIONS:,} permutations, not {n_permutations:,}. Ask for fewer.")
    random = np.random.default_rng(require_whole_number("seed", seed, least=0))
    n_genes = len(weighted.weighting.mean)
    sizes = [min(size, n_genes) for size in sizes] if select else [n_genes]
    fewer = sorted(set(sizes) - {n_genes})
    tested = _Tested.of(study.design, weighted, _MOST_UNITS_WITH_SELECTION if fewer else _MOST_UNITS, random)
    products = tested.table.inner_products()
    gram = Gram(tested.design, tested.table.mass, products)
    labellings = Labellings.of(tested.design, n_permutations, random)

    results = {}
    if n_genes in sizes:
        results[n_genes] = _on_all_genes(tested, gram, products, labellings, inertia)
    if select and fewer:
        order = study.gene_order[weighted.weighting.genes]
        selection = Reselection(tested.table, tested.design, tested.as_fitted, select, fewer, order)
        results |= zip(fewer, labellings.map(selection.statistics, selection.labellings_per_batch), strict=True)
    statistic, share = results[sizes[0]]
    p_value = labellings.p_value(np.array([f for f, _ in results.values()]))

    levels = study.design.groups.levels
    entries: Entries = {
        "p_value": ("", p_value, "permutation p-value of the difference between the groups"),
        "smallest_p_value": ("", labellings.smallest_p, "smallest p-value that the design can reach"),
        "p_value_is_exact": ("", labellings.exact, "whether every distinct labelling was tried"),
        "statistic": ("", statistic[0], "F statistic that allows for unequal spread"),
        "null_statistic": ("permutation", statistic[1:], "F statistic with shuffled labels"),
        "tested_ratio": ("", share[0], "between-group share of inertia of the samples tested"),
        "null_ratio": ("permutation", share[1:], "between-group share of inertia with shuffled labels"),
        "n_units": ("", len(tested.n_rows), "independent units in the permutation test"),
        "n_tested": ("", tested.n_rows.sum(), "samples in the permutation test"),
    } | _unit_entries(study.design)
    if 2 < len(levels) == tested.design.n_groups <= _MOST_GROUPS_FOR_PAIRS:
        entries |= _pair_entries(gram, products, n_permutations, random)
    return entries | spread_entries(gram, levels)


@dataclass(frozen=True)
class Labellings:
    """The true labels of some units, and then the shuffled ones."""

    labels: Ints
    exact: bool
    smallest_p: float

    @classmethod
    def of(cls, units: Design, n_permutations: int, random: np.random.Generator) -> "Labellings":
        shuffles = Shuffles.of(units)
        exact = shuffles.count <= n_permutations
        shuffled = shuffles.every() if exact else shuffles.draw(n_permutations, random)
        return cls(np.vstack([shuffles.label, shuffled], dtype=np.int16), exact, shuffles.smallest_p)

    def map(self, statistics: Callable[[Ints], Floats], per_batch: int) -> Floats:
        """The labellings lie along the last axis of the result."""
        n_batches = -(-len(self.labels) // per_batch)
        results = on_threads(statistics, np.array_split(self.labels, n_batches))
        return np.concatenate(list(progress(results, "Permutations", n_batches)), axis=-1)

    def p_value(self, statistics: Floats) -> float:
        """The share of labellings, the true one among them, that are as extreme as the true one.

        Where the labels also chose the number of genes, there is a row of statistics for each number, and every
        labelling is judged at the number that suits it best.
        """
        bounded = np.atleast_2d(statistics / (1 + statistics))  # on which scale rounding errors have one size
        counted = slice(self.exact, None)  # all labellings include the true one already
        n_below = [np.searchsorted(np.sort(row[counted]), row - _TIE) for row in bounded]
        extremity = np.max(n_below, axis=0)
        return float(np.mean(extremity[counted] >= extremity[0]))


@dataclass(frozen=True)
class _Tested:
    """The units of a study, or a subsample of them."""

    table: WeightedTable
    design: Design
    as_fitted: Design  # without the blocks that subjects make, as the analysis itself has it
    n_rows: Ints

    @classmethod
    def of(cls, design: Design, weighted: WeightedTable, most: int, random: np.random.Generator) -> "_Tested":
        units = Units.of(design)
        table = replace(weighted, table=units.means(weighted.table))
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


def _unit_entries(design: Design) -> Entries:
    subjects = design.subjects.codes
    n_labels = np.bincount(subjects[combined(subjects, design.groups.codes)[1]])
    return {
        "n_study_units": ("", n_labels.sum(), "independent units in the study, tested or not"),
        "n_subjects": ("", len(n_labels), "subjects in the study; each sample is one, if none were named"),
        "n_crossed_subjects": ("", np.count_nonzero(n_labels > 1), "subjects that have samples in several groups"),
    }


def _on_all_genes(
    tested: _Tested, gram: Gram, products: Floats, labellings: Labellings, inertia: float | None
) -> Floats:
    """F, and the between-group share of inertia. In that, as in the fit, a unit weighs as much as all its rows."""
    is_pooled = tested.n_rows.max() > 1
    fitted = (
        gram if tested.as_fitted is tested.design else Gram(tested.as_fitted, gram.weight * tested.n_rows, products)
    )
    total = inertia * fitted.weight.sum() if is_pooled and inertia else np.trace(fitted.products)

    def statistics(labels: Ints) -> Floats:
        partition = gram.partition(labels)
        return np.array(
            [partition.f, ratio((partition if fitted is gram else fitted.partition(labels)).between, total)]
        )

    return labellings.map(statistics, gram.labellings_per_batch)


def _pair_entries(whole: Gram, products: Floats, n_permutations: int, random: np.random.Generator) -> Entries:
    """Each pair is tested on its own units alone, so that a third group can neither make nor hide a difference."""
    design = whole.design
    pairs = list(combinations(range(design.n_groups), 2))

    def test(pair: tuple[int, int]) -> tuple[float, float]:
        units = np.flatnonzero(np.isin(design.groups.codes, pair))
        gram = Gram(design.subset(units), whole.weight[units], products[np.ix_(units, units)])
        labellings = Labellings.of(gram.design, n_permutations, random)
        statistics = labellings.map(lambda labels: gram.partition(labels).f, gram.labellings_per_batch)
        return labellings.p_value(statistics), labellings.smallest_p

    def square(values: Floats) -> Floats:
        table, (first, second) = np.full((design.n_groups, design.n_groups), np.nan), np.transpose(pairs)
        table[first, second] = table[second, first] = values
        return table

    p, smallest = np.transpose([test(pair) for pair in pairs])
    return {
        "other_group": ("other_group", design.groups.levels, "the other group of a pair"),
        "pair_p": ("group other_group", square(p), "permutation p-value of the difference between two groups"),
        "pair_q": ("group other_group", square(benjamini_hochberg(p)), "that p-value, adjusted over all pairs"),
        "pair_smallest_p": ("group other_group", square(smallest), "smallest p-value that a pair can reach"),
    }
