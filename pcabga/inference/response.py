"""Within each stratum, such as a cell type: does the condition change expression, how much, and in which genes?"""

from dataclasses import replace

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import Factor, combined
from pcabga.data.notices import progress
from pcabga.data.table import Table
from pcabga.data.types import Ints
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.contrasts import Contrasts
from pcabga.inference.markers import Comparison
from pcabga.inference.permutation import permutation_entries
from pcabga.ordination.methods import UNSCALED_PCA
from pcabga.ordination.parts import Parts
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums
from pcabga.ordination.weighted import WeightedTable
from pcabga.ordination.weighting import Weighting
from pcabga.results.cube import Entries

_LEAST_UNITS = 2  # in each condition: with fewer, there is nothing to measure its noise by
_MOST_UNITS_TESTED = 500


def response_entries(comparison: Comparison, strata: Factor, n_permutations: int, seed: int) -> Entries:
    """Every stratum is served by the same sums over the table, for each subject in each condition and stratum."""
    design = comparison.study.design
    crossed = Factor.of(combined(strata.codes, design.groups.codes)[0])
    pooled = Units.of(design.with_role("groups", crossed))
    means, squares = comparison.pooled(pooled)

    def counted_among(rows: Ints) -> Ints:
        cell = ((strata.codes + 1) * design.n_groups + design.groups.codes)[rows]  # the first are of no stratum
        return np.bincount(cell, minlength=(len(strata.levels) + 1) * design.n_groups).reshape(-1, design.n_groups)[1:]

    n_units = counted_among(np.unique(pooled.codes, return_index=True)[1])
    found: dict[int, Entries] = {}
    for stratum in progress(np.flatnonzero(n_units.min(axis=1) >= _LEAST_UNITS).tolist(), "Strata"):
        rows = np.flatnonzero(strata.codes == stratum)
        part, table = design.subset(rows), means.samples(np.unique(pooled.codes[rows]))
        units, own_squares = Units.of(part), None if squares is None else squares[np.unique(crossed.codes[rows])]
        contrasts = comparison.contrasts(table, units, part, own_squares)
        if not np.isnan(contrasts.noise).all():
            found[stratum] = {
                "effect_size": ("", _distance(contrasts), "distance between the conditions, less sampling noise"),
                **_test(comparison.study, table, units.design, n_permutations, seed),
                **comparison.entries(contrasts, units),
            }
    if not found:
        raise InputError(
            f"No stratum ({listing(strata.levels, 3)}) can be tested: each needs {_LEAST_UNITS} subjects or more in "
            "every condition, in blocks that do not confound them. With one library a condition, `subject=False` "
            "compares cells, which describes those libraries only."
        )
    entries = comparison.shared_entries | _stacked(found, len(strata.levels))
    return entries | {
        "stratum": ("stratum", strata.levels, "stratum"),
        "q_value": ("stratum", benjamini_hochberg(entries["p_value"][1]), "p-value adjusted across strata"),
        "marker_units": ("stratum group", n_units, "independent units"),
        "n_samples": ("stratum group", counted_among(np.arange(len(strata.codes))), "samples or cells"),
    }


def _distance(contrasts: Contrasts) -> float:
    """The length of the effect over all genes; for several contrasts, their root mean square.

    An estimated effect's square exceeds the true one's by its sampling variance, which grows as cells get fewer.
    """
    squared = np.square(contrasts.effect).sum(axis=1) - contrasts.noise
    return float(np.sqrt(max(np.nanmean(squared), 0.0)))


def _test(study: Study, table: Table, units: Design, n_permutations: int, seed: int) -> Entries:
    """The permutation test of `bga`, in the same plain distances as the effect size."""
    kept = Units.of(units).subsample(_MOST_UNITS_TESTED, np.random.default_rng(seed))
    stratum = replace(study, table=table, design=units).subset(kept)
    sums = Sums(Parts.of(stratum.table, Design(stratum.design.samples), []))
    weighted = WeightedTable(stratum.table, Weighting.of(sums, np.ones(table.n_genes, dtype=bool), UNSCALED_PCA))
    entries = permutation_entries(stratum, weighted, n_permutations, seed)
    return {name: entries[name] for name in ("p_value", "smallest_p_value")}


def _stacked(found: dict[int, Entries], n_strata: int) -> Entries:
    """With NaN for the strata that were left out."""
    stacked: Entries = {}
    for name, (dims, example, meaning) in next(iter(found.values())).items():
        values = np.full((n_strata, *np.shape(example)), np.nan)
        for stratum, entries in found.items():
            values[stratum] = entries[name][1]
        stacked[name] = (f"stratum {dims}".strip(), values, meaning)
    return stacked
