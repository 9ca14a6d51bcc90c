"""Within each stratum, such as a cell type: does the condition change expression, how much, and in which genes?"""

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import Factor, combined
from pcabga.data.notices import progress
from pcabga.data.table import Table
from pcabga.data.types import Ints
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.contrasts import Contrasts
from pcabga.inference.f_test import FTest
from pcabga.inference.markers import MarkerStudy, analysed_genes
from pcabga.inference.permutation import checked_random
from pcabga.inference.term_fit import UnitTable
from pcabga.model.moments import Moments
from pcabga.ordination.methods import UNSCALED_PCA
from pcabga.ordination.weighted import WeightedTable
from pcabga.ordination.weighting import Weighting
from pcabga.results.cube import Contents, merged
from pcabga.results.schema.significance import Responses
from pcabga.results.variables import Stored

_LEAST_UNITS = 2  # in each condition: with fewer, there is nothing to measure its noise by
_MOST_UNITS_TESTED = 500


def responses(comparison: MarkerStudy, strata: Factor, n_permutations: int, seed: int) -> Contents:
    """Test every stratum from the same sums over the table, for each subject in each condition and stratum."""
    design = comparison.study.design
    crossed = Factor.of(combined(strata.codes, design.groups.codes)[0])
    pooled = Units.of(design.with_groups(crossed))
    means, squares = comparison.pooled(pooled)

    def counted_among(rows: Ints) -> Ints:
        cell = ((strata.codes + 1) * design.n_groups + design.groups.codes)[rows]  # the first are of no stratum
        return np.bincount(cell, minlength=(len(strata.levels) + 1) * design.n_groups).reshape(-1, design.n_groups)[1:]

    n_units = counted_among(np.unique(pooled.codes, return_index=True)[1])
    found: dict[int, Stored] = {}
    size, p_value, smallest_p = np.full((3, len(strata.levels)), np.nan)
    for stratum in progress(np.flatnonzero(n_units.min(axis=1) >= _LEAST_UNITS).tolist(), "Strata"):
        rows = np.flatnonzero(strata.codes == stratum)
        part, table = design.subset(rows), means.samples(np.unique(pooled.codes[rows]))
        units, own_squares = Units.of(part), None if squares is None else squares[np.unique(crossed.codes[rows])]
        contrasts = comparison.contrasts(table, units, part, own_squares)
        if not np.isnan(contrasts.noise).all():
            size[stratum] = _distance(contrasts)
            test = _test(table, units.design, n_permutations, seed)
            p_value[stratum], smallest_p[stratum] = test.p_value, test.labellings.smallest_p
            found[stratum] = merged(comparison.variables(contrasts, units))
    if not found:
        raise InputError(
            f"No stratum ({listing(strata.levels, 3)}) can be tested: each needs {_LEAST_UNITS} subjects or more in "
            "every condition, in blocks that do not confound them. With one library a condition, `subject=False` "
            "compares cells, which describes those libraries only."
        )
    overall = Responses(
        effect_size=size,
        p_value=p_value,
        q_value=benjamini_hochberg(p_value),
        smallest_p_value=smallest_p,
        n_samples=counted_among(np.arange(len(strata.codes))),
        stratum=strata.levels,
    )
    by_gene = _stacked(found, len(strata.levels))
    by_gene["marker_units"] = by_gene["marker_units"].copy(data=n_units)
    return [overall, by_gene, comparison.scale, analysed_genes(by_gene["group_mean"].values)]


def _distance(contrasts: Contrasts) -> float:
    """The length of the effect over all genes; for several contrasts, their root mean square.

    An estimated effect's square exceeds the true one's by its sampling variance, which grows as cells get fewer.
    """
    squared = np.square(contrasts.effect).sum(axis=1) - contrasts.noise
    return float(np.sqrt(max(np.nanmean(squared), 0.0)))


def _test(table: Table, units: Design, n_permutations: int, seed: int) -> FTest:
    """Test the conditions as `bga` does, in the same plain distances as the effect size."""
    kept = Units.of(units).subsample(_MOST_UNITS_TESTED, np.random.default_rng(seed))
    table, units = table.samples(kept), units.subset(kept)
    weighting = Weighting.of(Moments.of(table, Design(units.samples)), np.ones(table.n_genes, dtype=bool), UNSCALED_PCA)
    fit = UnitTable.of(Units.of(units), WeightedTable(table, weighting), seed).fit()
    return FTest.of(fit, n_permutations, checked_random(n_permutations, seed))


def _stacked(found: dict[int, Stored], n_strata: int) -> Stored:
    """Stack the strata's variables, with NaN for those that were left out."""
    stacked = dict(next(iter(found.values())))
    for name, example in stacked.items():
        if example.dims != (name,):
            values = np.full((n_strata, *example.shape), np.nan)
            for stratum, variables in found.items():
                values[stratum] = variables[name].values
            stacked[name] = xr.Variable(("stratum", *example.dims), values, example.attrs)
    return stacked
