"""Do the groups differ? The test of one factor, with each group's spread and the pairs that differ."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Labels
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.f_test import FTest
from pcabga.inference.permutation import checked_random
from pcabga.inference.robust_f import Gram
from pcabga.inference.term_fit import TermFit, UnitTable
from pcabga.ordination.weighted import WeightedTable
from pcabga.qc.association import Association
from pcabga.results.schema.significance import GroupSpreads, GroupTest, PairTests
from pcabga.results.variables import Variables

_MOST_GROUPS_FOR_PAIRS = 12
_FEWEST_UNITS_FOR_A_SPREAD = 3  # two units are always equally far from their centre


def compare_groups(
    design: Design, weighted: WeightedTable, n_permutations: int, seed: int, inertia: float | None = None
) -> list[Variables]:
    """``inertia`` is that of the whole table after the nuisance terms, with what lies within subjects."""
    random = checked_random(n_permutations, seed)
    rows = UnitTable.of(Units.of(design), weighted, seed)
    fit = rows.fit()
    test, sizes = FTest.of(fit, n_permutations, random), rows.units.sizes[rows.kept]
    share = _shares_of_inertia(design, rows, fit, test, inertia)
    subjects = design.subjects.codes
    n_labels = np.bincount(subjects[combined(subjects, design.groups.codes)[1]])
    overall = GroupTest(
        p_value=test.p_value,
        smallest_p_value=test.labellings.smallest_p,
        p_value_is_exact=test.labellings.is_exhaustive,
        statistic=test.statistic,
        null_statistic=test.null,
        tested_ratio=share[0],
        null_ratio=share[1:],
        n_units=len(sizes),
        n_tested=int(sizes.sum()),
        n_study_units=int(n_labels.sum()),
        n_subjects=len(n_labels),
        n_crossed_subjects=int(np.count_nonzero(n_labels > 1)),
    )
    pairs = _pair_tests(fit.gram.design, rows, design.groups.levels, n_permutations, random)
    return [overall, pairs, _spreads(fit, design.groups.levels)]


def _shares_of_inertia(design: Design, rows: UnitTable, fit: TermFit, test: FTest, inertia: float | None) -> Floats:
    """Return each labelling's between-group share as the axes have it, where a unit weighs as all its samples do."""
    units, gram, between = rows.units, fit.gram, test.between
    if units.design is not design:
        without_subjects = rows.narrowed(Units.of(replace(design, subject=Factor.of(units.codes))).design)
        gram = Gram(without_subjects, gram.weight * units.sizes[rows.kept], rows.products)
        between = test.labellings.evaluate(
            lambda labels: gram.sums_of_squares(labels).between, gram.labellings_per_batch
        )
    are_pooled = units.sizes[rows.kept].max() > 1
    return ratio(between, inertia * gram.weight.sum() if inertia and are_pooled else np.trace(gram.products))


def _pair_tests(
    units: Design, rows: UnitTable, levels: Labels, n_permutations: int, random: np.random.Generator
) -> PairTests:
    """Test each pair of groups on its own units, so that no third group has a say."""
    others = levels if 2 < len(levels) == units.n_groups <= _MOST_GROUPS_FOR_PAIRS else levels[:0]
    p, q, smallest = np.full((3, len(levels), len(others)), np.nan)
    # The pairs draw their shuffles in turn, so in an order that owes nothing to the groups' names.
    first, second = (units.group_order[side] for side in np.triu_indices(len(others), 1))
    for pair in zip(first, second, strict=True):
        own = np.flatnonzero(np.isin(units.groups.codes, pair))
        fit = TermFit.of(units.subset(own), rows.table.mass[own], rows.products[np.ix_(own, own)])
        test = FTest.of(fit, n_permutations, random)
        p[pair], smallest[pair] = test.p_value, test.labellings.smallest_p
    q[first, second] = benjamini_hochberg(p[first, second])
    for table in (p, q, smallest):
        table[second, first] = table[first, second]
    return PairTests(pair_p=p, pair_q=q, pair_smallest_p=smallest, other_group=others)


def _spreads(fit: TermFit, levels: Labels) -> GroupSpreads:
    """Measure each group's spread, and compare them by Levene's test. A subsample may lack some of the groups."""
    groups, known = fit.gram.design.groups, fit.freedom > 0
    place = groups.among(levels)
    group, variance, weight = place[known], fit.variance[known], fit.gram.weight[known]
    total, mass = (np.bincount(group, values, len(levels)) for values in (variance, weight))
    is_compared = np.bincount(group)[group] >= _FEWEST_UNITS_FOR_A_SPREAD
    compared, p_value = Factor.of(group[is_compared]), np.nan
    if len(compared.levels) > 1:
        design = Design(pd.RangeIndex(len(compared.codes))).with_groups(compared)
        p_value = Association.of_number(np.sqrt(variance / weight)[is_compared], design).p_value
    return GroupSpreads(
        group_spread=np.where(mass > 0, np.sqrt(ratio(total, mass)), np.nan),
        group_units=np.bincount(place, minlength=len(levels)),
        spread_p_value=p_value,
    )
