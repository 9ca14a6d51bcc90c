"""Does each term of a linear model matter, to the table as a whole and to each gene?"""

from collections.abc import Sequence

import numpy as np

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import annotation_names
from pcabga.design.term import Term
from pcabga.inference.f_test import FTest
from pcabga.inference.markers import compares_shares
from pcabga.inference.term_fit import TermFit, TermFitter
from pcabga.inference.term_genes import gene_tests
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.qc.technical import group_quality
from pcabga.results.schema.preprocessing import MissingValues
from pcabga.results.schema.terms import TermGenes, TermTests


def term_tests(
    study: Study, weighted: WeightedTable, models: Sequence[Sequence[Term]], n_permutations: int, seed: int
) -> tuple[TermTests, TermGenes]:
    """Test every term of every model in turn."""
    subject = [] if study.of_cells else annotation_names(study.data, study.options["subject"] or None)
    fitter, tests, by_gene, n_units = TermFitter(weighted, study.design, seed, subject), [], [], []
    has_fills = study.prepared.recall(MissingValues).n_missing[study.prepared.genes][weighted.weighting.genes] > 0
    for model in models:
        for term in model:
            fit, rows = fitter.fit(term, model)
            tests.append(_tested(fit, n_permutations, seed))
            n_units.append(len(fit.basis))
            by_gene += gene_tests([fit], rows.table, compares_shares(study), has_fills)
    statistic, p_value, smallest = np.transpose(tests)
    f, p, any_gene_p = map(np.array, zip(*by_gene, strict=True))
    f, p, q = (study.on_all_genes(x.T, np.nan, weighted.weighting.genes) for x in (f, p, benjamini_hochberg(p)))
    confounders = np.array([_confounder(study, term) for model in models for term in model], dtype=object)
    overall = TermTests(
        p_value=p_value,
        statistic=statistic,
        smallest_p_value=smallest,
        n_units=np.array(n_units),
        term_confounder=confounders,
    )
    return overall, TermGenes(term_f=f, term_p=p, term_q=q, any_gene_p=any_gene_p)


def _tested(fit: TermFit, n_permutations: int, seed: int) -> tuple[float, float, float]:
    """Return the statistic, its p-value and the smallest one that it could have."""
    if (test := FTest.if_possible(fit, n_permutations, seed)) is None:
        return np.nan, np.nan, np.nan
    return test.statistic, test.p_value, test.labellings.smallest_p_value(test.null)


def _confounder(study: Study, term: Term) -> str:
    """Name any technical measure that follows a factor, and that preprocessing cannot remove."""
    if term.numbers or len(term.annotations) > 1:
        return ""
    design = study.design.with_groups(term.levels)
    return group_quality(study.prepared, design, on_profiles=study.method.on_profiles).confounder
