"""Tests of whole tables."""

from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.variables import Variables, variable


class GroupTest(Variables):
    p_value: float = variable("", "permutation p-value of the difference between the groups")
    smallest_p_value: float = variable("", "smallest p-value that the design can reach")
    p_value_is_exact: bool = variable("", "whether every distinct labelling was tried")
    statistic: float = variable("", "F statistic that allows for unequal spread")
    null_statistic: Floats = variable("permutation", "F statistic with shuffled labels")
    tested_ratio: float = variable("", "between-group share of inertia of the samples tested")
    null_ratio: Floats = variable("permutation", "between-group share of inertia with shuffled labels")
    n_units: int = variable("", "independent units in the permutation test")
    n_tested: int = variable("", "samples in the permutation test")
    n_study_units: int = variable("", "independent units in the study, tested or not")
    n_subjects: int = variable("", "subjects in the study; each sample is one, if none were named")
    n_crossed_subjects: int = variable("", "subjects that have samples in several groups")


class GroupSpreads(Variables):
    group_spread: Floats = variable("group", "root mean square distance of a group's units from its centre")
    group_units: Ints = variable("group", "units of a group in the test")
    spread_p_value: float = variable("", "p-value of Levene's test that the groups have one spread")


class PairTests(Variables):
    """Pairs are tested among three to twelve groups. Otherwise ``other_group`` is empty."""

    pair_p: Floats = variable("group other_group", "permutation p-value of the difference between two groups")
    pair_q: Floats = variable("group other_group", "that p-value, adjusted over all pairs")
    pair_smallest_p: Floats = variable("group other_group", "smallest p-value that a pair can reach")
    other_group: Labels = variable("other_group", "the other group of a pair")


class Responses(Variables):
    effect_size: Floats = variable("stratum", "distance between the conditions, less sampling noise")
    p_value: Floats = variable("stratum", "permutation p-value of the difference between the conditions")
    q_value: Floats = variable("stratum", "p-value adjusted across strata")
    smallest_p_value: Floats = variable("stratum", "smallest p-value that the design can reach")
    n_samples: Ints = variable("stratum group", "samples or cells")
    share_expressing: Floats | None = variable(
        "stratum gene group", "share of the samples or cells above zero; NaN for scaled values", default=None
    )
    stratum: Labels = variable("stratum", "stratum")


class Agreement(Variables):
    """Without groups there are shuffles of one table, and with them a test of the groups in each."""

    corrected_rv: float = variable("", "RV that is 0 for unrelated tables")
    p_value: float = variable(
        "", "permutation p-value that the tables agree or, with groups, that those differ in both"
    )
    first_p_value: float | None = variable("", "p-value of the groups in the first table", default=None)
    second_p_value: float | None = variable("", "p-value of the groups in the second table", default=None)
    null_corrected_rv: Floats | None = variable(
        "permutation", "corrected RV with the samples of one table shuffled", default=None
    )
    n_units: int = variable("", "independent units")


class Published(Variables):
    published_accuracy: Floats = variable("ordination", "blind-test accuracy on all genes in Culhane et al. 2002")
    matches_published: Mask = variable("ordination", "whether the computed accuracy rounds to that")


class Validation(Variables):
    passed: bool = variable("", "whether every difference is within the tolerance")
    difference: Floats = variable("quantity", "largest difference, relative to ade4's largest value")
    note: Labels = variable("quantity", "why the quantity was not compared")
    tolerance: float = variable("", "the largest difference that passes")
    quantity: Labels = variable("quantity", "what was compared")


class TypeChanges(Variables):
    """Of a composition. A single contrast is no dimension, and is a scalar coordinate."""

    effect: Floats = variable("stratum contrast", "log2 fold change of the type's share, against the typical type's")
    low: Floats = variable("stratum contrast", "lower end of the effect's 95% interval")
    high: Floats = variable("stratum contrast", "upper end of the effect's 95% interval")
    p_value: Floats = variable("stratum contrast", "two-sided p-value")
    q_value: Floats = variable("stratum contrast", "Benjamini-Hochberg q over all types and contrasts")
    contrast: Labels = variable("contrast", "contrast")


class CellCounts(Variables):
    n_cells: Ints = variable("sample stratum", "cells of the type in the sample")
    stratum: Labels = variable("stratum", "type of cell")
