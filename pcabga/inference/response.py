"""Within each stratum, such as a cell type: does the condition change expression, how much, and in which genes?"""

from collections.abc import Iterator
from dataclasses import fields, replace

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.notices import progress
from pcabga.data.table import Table, above_zero, totals_by
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.units import Units
from pcabga.inference.f_test import FTest
from pcabga.inference.gene_models import GeneModels, Probe, fit_genes
from pcabga.inference.gene_tests import adjusted_together
from pcabga.inference.gene_values import GeneValues, pooled_counts, tested_genes
from pcabga.inference.markers import MarkerQuestion, analysed_genes, comparable_units
from pcabga.inference.permutation import checked_random
from pcabga.inference.term_fit import TermFit
from pcabga.model.moments import Moments
from pcabga.ordination.methods import UNSCALED_PCA
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.ordination.weighting import Weighting
from pcabga.preprocess.pseudobulk import measured_genes
from pcabga.results.cube import Contents
from pcabga.results.schema.markers import GeneSetTests, GroupFits, MarkerTests
from pcabga.results.schema.significance import Responses
from pcabga.results.variables import Stored

_LEAST_UNITS = 2  # in each condition: with fewer, there is nothing to measure its noise by
_MOST_UNITS_TESTED = 500
_BY_STRATUM = {each.name for kind in (MarkerTests, GeneSetTests, GroupFits) for each in fields(kind)} - {
    "gene_set",
    "is_reference",
}


def responses(question: MarkerQuestion, strata: Factor, n_permutations: int, seed: int) -> Contents:
    n_strata, design = len(strata.levels), question.study.design
    found: dict[int, Stored] = {}
    size, p_value, smallest_p = np.full((3, n_strata), np.nan)
    n_units = np.zeros((n_strata, design.n_groups), dtype=np.intp)
    for stratum, values, linear in progress(_by_stratum(question.study, strata), "Strata", n_strata):
        n_units[stratum] = np.bincount(values.design.groups.among(design.groups.levels), minlength=design.n_groups)
        if n_units[stratum].min() < _LEAST_UNITS:
            continue
        models, tests = question.tested(values)
        if not np.isnan(tests.df).all():
            test = _test(values, n_permutations, seed)
            size[stratum] = _distance(
                models if linear is None else fit_genes(linear, Probe.of(linear)), question.contrasts.coefficients
            )
            p_value[stratum], smallest_p[stratum] = test.p_value, test.labellings.smallest_p
            found[stratum] = question.answer(models, tests).variables()
    if not found:
        raise InputError(
            f"No stratum ({listing(strata.levels, 3)}) can be tested: each needs {_LEAST_UNITS} subjects or more in "
            "every condition, in blocks that do not confound them. With one library a condition, `subject=False` "
            "compares cells, which describes those libraries only."
        )
    cells, share_expressing = _detection(question.study, strata)
    overall = Responses(
        effect_size=size,
        p_value=p_value,
        q_value=benjamini_hochberg(p_value),
        smallest_p_value=smallest_p,
        n_samples=cells,
        share_expressing=share_expressing,
        stratum=strata.levels,
    )
    by_gene = _stacked(found, n_strata)
    by_gene["marker_units"] = by_gene["marker_units"].copy(data=n_units)
    for q, p in (("marker_q", "marker_p"), ("gene_set_q", "gene_set_p")):
        if q in by_gene:  # the strata are contrasts of one family too
            by_gene[q] = by_gene[q].copy(data=adjusted_together(by_gene[p].values))
    return [overall, by_gene, analysed_genes(by_gene["marker_effect"].values)]


def _detection(study: Study, strata: Factor) -> tuple[Ints, Floats]:
    """Return strata x groups of cells, and strata x genes x groups: the share of them in which a gene is seen."""
    shape, raw = (len(strata.levels), study.design.n_groups), study.prepared.raw
    n_pools = shape[0] * shape[1]
    pool = np.where(strata.codes < 0, n_pools, strata.codes * shape[1] + study.design.groups.codes)
    sizes, shares = np.bincount(pool, minlength=n_pools), np.full((n_pools + 1, raw.n_genes), np.nan)
    if not study.prepared.survey.is_signed:
        present, codes = np.unique(pool, return_inverse=True)
        shares[present] = totals_by(above_zero(raw), codes) / sizes[present, None]
    return sizes[:n_pools].reshape(shape), shares[:n_pools].reshape(*shape, -1).mT


def _by_stratum(study: Study, strata: Factor) -> Iterator[tuple[int, GeneValues, GeneValues | None]]:
    """Yield each stratum's values, from one pass that pools every subject in each condition and stratum.

    Sums of counts come with their profiles too, on which the size of the response is measured.
    """
    design, columns = study.design, tested_genes(study)
    units = Units.of(design.with_groups(Factor.of(combined(strata.codes, design.groups.codes)[0])))
    pooled = GeneValues.of(study, units) if (counts := pooled_counts(study, units, columns)) is None else counts
    for stratum in range(len(strata.levels)):
        rows = np.flatnonzero(strata.codes == stratum)
        own, of_units = np.unique(units.codes[rows]), comparable_units(design.subset(rows)).design
        if isinstance(pooled, GeneValues):
            yield stratum, replace(pooled.subset(own), design=of_units), None
        elif measured_genes(pooled[own], study.recipe.min_count).size:
            values = GeneValues.of_counts(study, pooled[own], of_units, columns)
            kept = own[of_units.samples.get_indexer(values.design.samples)]
            yield (
                stratum,
                values,
                replace(
                    values,
                    table=_profiles(pooled[kept]),
                    columns=columns,
                    gene_order=study.prepared.gene_order[columns],
                    precision=None,
                ),
            )


def _profiles(counts: Floats) -> Table:
    """Scale sums so that distances are the chi-squared ones of COA.

    Unlike logs, these are linear in the counts and need no filter, so the number of cells moves no expected distance.
    A gene's own counts are in its weight too, which taking one off allows for.
    """
    shares = counts / counts.sum(axis=1, keepdims=True)
    return Table.of(ratio(shares, np.sqrt((counts.sum(axis=0) - 1).clip(min=0) / counts.sum())))


def _distance(models: GeneModels, contrasts: Floats) -> float:
    """Return the length of the effect over all genes; for several contrasts, their root mean square.

    An estimated effect's square exceeds the true one's by its sampling variance, which grows as cells get fewer.
    """
    contrasts = contrasts[models.model.is_estimable(contrasts)]
    noise = np.square(contrasts @ models.model.root).sum(axis=1) * models.variance.sum()
    return float(np.sqrt(max(np.mean(np.square(contrasts @ models.coefficients).sum(axis=1) - noise), 0.0)))


def _test(values: GeneValues, n_permutations: int, seed: int) -> FTest:
    """Test the conditions as `bga` does, in plain distances."""
    values = values.subset(Units.of(values.design).subsample(_MOST_UNITS_TESTED, np.random.default_rng(seed)))
    moments, everything = Moments.of(values.table, Design(values.design.samples)), np.ones(values.table.n_genes, bool)
    weighted = WeightedTable(values.table, Weighting.of(moments, everything, UNSCALED_PCA))
    weight = weighted.mass if values.precision is None else values.precision
    fit = TermFit.of(values.design, weight, weighted.inner_products())
    return FTest.of(fit, n_permutations, checked_random(n_permutations, seed))


def _stacked(found: dict[int, Stored], n_strata: int) -> Stored:
    """Stack what differs between the strata, with NaN for those that were left out."""
    stacked = dict(next(iter(found.values())))
    for name in stacked.keys() & _BY_STRATUM:
        example = stacked[name]
        values = np.full((n_strata, *example.shape), np.nan)
        for stratum, variables in found.items():
            values[stratum] = variables[name].values
        stacked[name] = xr.Variable(("stratum", *example.dims), values, example.attrs)
    return stacked
