"""Does each term of a linear model matter, to the table as a whole and to each gene?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import annotation_names
from pcabga.data.types import Floats
from pcabga.design.term import Term
from pcabga.design.units import Units
from pcabga.inference.f_test import FTest
from pcabga.inference.gene_models import Probe, fit_genes
from pcabga.inference.gene_tests import moderated_f
from pcabga.inference.gene_values import GeneValues
from pcabga.inference.robust_f import Gram
from pcabga.inference.term_fit import TermFit, UnitTable, term_design, term_units
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.qc.technical import group_quality
from pcabga.results.schema.terms import TermGenes, TermTests


def term_tests(
    study: Study, weighted: WeightedTable, models: Sequence[Sequence[Term]], n_permutations: int, seed: int
) -> tuple[TermTests, TermGenes]:
    """Test every term of every model in turn."""
    subject = [] if study.of_cells else annotation_names(study.data, study.options["subject"] or None)
    terms = [(term, model) for model in models for term in model]
    statistic, p_value, smallest = np.full((3, len(terms)), np.nan)
    n_units, (f, p) = np.zeros(len(terms), dtype=np.intp), np.full((2, len(terms), study.data.sizes["gene"]), np.nan)
    rows = None
    for place, (term, model) in enumerate(terms):
        is_subject = list(term.annotations) == subject  # whether subjects differ is asked of their samples
        units = term_units(term, model, replace(study.design, subject=None) if is_subject else study.design)
        if not (rows and len(rows.kept) == len(units) and np.array_equal(rows.units.codes, units.codes)):
            rows = UnitTable.of(units, weighted, seed)  # or else the last term's inner products serve
        design, basis = term_design(term, model, units, rows.kept, rows.table.mass)
        gram = Gram(design, rows.table.mass, rows.products)
        fit, n_units[place] = TermFit(gram, gram.root[:, None] * basis), len(rows.kept)
        if not fit.can_be_tested:
            continue
        if test := FTest.if_possible(fit, n_permutations, seed):
            statistic[place], p_value[place] = test.statistic, test.p_value
            smallest[place] = test.labellings.smallest_p_value(test.null)
        if len(rows.kept) < len(units) or study.method.on_profiles:  # genes have all units, and no masses
            design, _ = term_design(term, model, units, np.arange(len(units)), np.ones(len(units)))
        f[place], p[place] = _gene_tests(study, replace(units, design=design))
    confounders = np.array([_confounder(study, term) for term, _ in terms], dtype=object)
    overall = TermTests(
        p_value=p_value, statistic=statistic, smallest_p_value=smallest, n_units=n_units, term_confounder=confounders
    )
    return overall, TermGenes(term_f=f.T, term_p=p.T, term_q=benjamini_hochberg(p).T)


def _gene_tests(study: Study, units: Units) -> list[Floats]:
    values = GeneValues.of(study, units)
    are_two_groups_of_cells = values.are_cells and values.design.n_groups == 2
    models = fit_genes(values, None if are_two_groups_of_cells else Probe.of(values))
    return [study.on_all_genes(found, np.nan, values.columns) for found in moderated_f(models)]


def _confounder(study: Study, term: Term) -> str:
    """Name any technical measure that follows a factor, and that preprocessing cannot remove."""
    if term.numbers or len(term.annotations) > 1:
        return ""
    design = study.design.with_groups(term.levels)
    return group_quality(study.prepared, design, on_profiles=study.method.on_profiles).confounder
