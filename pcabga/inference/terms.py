"""Does a term of a linear model matter, to the table as a whole and to each gene?

The statistic is that of `pcabga.inference.robust_f`. It is the term's labels that are shuffled, and they are freed of
the other terms anew each time. Shuffling residuals would carry the imprint of those terms along, which with thousands
of genes is larger than the noise.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.labels import annotation_names
from pcabga.data.types import Floats
from pcabga.design.terms import ModelTerm
from pcabga.inference.labellings import Labellings, checked_random
from pcabga.inference.markers import compares_shares
from pcabga.inference.tempering import tempered
from pcabga.inference.term_fit import TermFit, TermFitter
from pcabga.inference.term_genes import gene_tests
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.preprocess.quality import quality_entries
from pcabga.results.cube import Entries


class TermTest(NamedTuple):
    statistic: float = np.nan
    p_value: float = np.nan
    smallest_p: float = np.nan


def term_test_entries(
    study: Study, weighted: WeightedTable, models: Sequence[Sequence[ModelTerm]], n_permutations: int, seed: int
) -> Entries:
    """For every term of every model, in turn."""
    subject = [] if study.of_cells else annotation_names(study.data, study.options["subject"] or None)
    fitter, tests, by_gene, n_units = TermFitter(weighted, study.design, seed, subject), [], [], []
    has_fills = study.prepared.counted("n_missing", otherwise=0)[weighted.weighting.genes] > 0
    for model in models:
        fits = [fitter.fit(term, model) for term in model]
        tests += [shuffle_test(fit, n_permutations, seed) for fit in fits]
        n_units += [len(fit.basis) for fit in fits]
        share_residuals = all(fit.table is weighted for fit in fits) and "subject" not in study.design.given
        together = [fits] if share_residuals else [[fit] for fit in fits]
        by_gene += [found for some in together for found in gene_tests(some, compares_shares(study), has_fills)]
    statistic, p_value, smallest = np.transpose(tests)
    f, p, any_gene_p = map(np.array, zip(*by_gene, strict=True))
    f, p, q = (study.on_all_genes(x.T, np.nan, weighted.weighting.genes) for x in (f, p, benjamini_hochberg(p)))
    return {
        "statistic": ("term", statistic, "F statistic that allows for unequal spread"),
        "p_value": ("term", p_value, "permutation p-value of the term"),
        "smallest_p_value": ("term", smallest, "smallest p-value that the design can reach"),
        "n_units": ("term", n_units, "independent units that the term was tested on"),
        "term_f": ("gene term", f, "moderated F of the gene"),
        "term_p": ("gene term", p, "p-value of that F"),
        "term_q": ("gene term", q, "that p-value, adjusted over the genes"),
        "any_gene_p": ("term", any_gene_p, "p-value that no gene follows the term, safe against extreme samples"),
    }


def technical_entries(study: Study, terms: Sequence[ModelTerm]) -> Entries:
    """For each factor, any technical measure that follows it and that preprocessing cannot remove."""

    def follower(term: ModelTerm) -> str:
        if term.numbers or len(term.annotations) > 1:
            return ""
        design = study.design.with_role("groups", term.design.groups)
        found = quality_entries(study.prepared, design, on_profiles=study.method.on_profiles)
        return str(found["confounder"][1]) if found else ""

    measures = np.array([follower(term) for term in terms], dtype=object)
    return {"term_confounder": ("term", measures, "technical measure that follows the term, if any")}


def shuffle_test(fit: TermFit, n_permutations: int, seed: int) -> TermTest:
    random = checked_random(n_permutations, seed) if n_permutations else None
    if random is None or not fit.can_be_tested:
        return TermTest()
    gram, labellings = fit.gram, Labellings.of(fit.gram.design, n_permutations, random)
    if gram.coding is not None:  # only the levels of a plain factor can swap names without changing the statistic
        labellings = replace(labellings, smallest_p=0.0)
    statistics = labellings.map(lambda labels: gram.partition(labels).f, gram.labellings_per_batch)
    overdispersion = max(fit.overdispersion_by_spreads(random), fit.overdispersion_by_directions())
    statistic, statistics[0] = statistics[0], tempered(statistics[0] / fit.understatement(), overdispersion)
    return TermTest(statistic, labellings.p_value(statistics), _smallest_p(labellings, statistics))


def _smallest_p(labellings: Labellings, statistics: Floats) -> float:
    """Where all labellings were tried, those that tie with the best can be counted."""
    if not labellings.exact:
        return max(1 / len(statistics), labellings.smallest_p)
    return labellings.p_value(np.append(statistics.max(), statistics[1:]))
