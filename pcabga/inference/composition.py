"""Which types of cell grow or shrink: a linear model of centred log ratios (Zhou et al. 2022, Genome Biol 23:95).

Shares add up to one, so a type that grows lowers all the others' by one factor. The median effect over the types
estimates that factor, and is taken off each. An effect is thus a change against the typical type.
"""

import numpy as np
import scipy

from pcabga.data.admit import table_of
from pcabga.data.table import Table, totals_by
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.inference.gene_tests import ContrastTests
from pcabga.inference.gene_values import GeneValues
from pcabga.inference.markers import MarkerQuestion, comparable_units
from pcabga.preprocess.pseudobulk import log_counts, precision_of


def composition_tests(question: MarkerQuestion) -> ContrastTests:
    """Test contrasts x types, in a study whose values are numbers of cells."""
    units = comparable_units(question.study.design)
    counts = totals_by(table_of(question.study.data), units.codes)
    tests = question.tested(_centred_log_ratios(counts, units.design))[1]
    effect = tests.effect - np.median(tests.effect, axis=1, keepdims=True)
    # The median of k normal estimates has variance 1 / (4 k f²), where f is their mean density at the centre.
    of_median = np.pi / 2 / counts.shape[1] / np.square(np.mean(1 / tests.error, axis=1, keepdims=True))
    error = np.sqrt(np.square(tests.error) + of_median)
    t = effect / error
    return ContrastTests(effect, error, t, 2 * scipy.special.stdtr(tests.df[:, None], -np.abs(t)), tests.df)


def _centred_log_ratios(counts: Floats, design: Design) -> GeneValues:
    """A unit weighs by its precision, so a donor with a handful of cells counts for little."""
    totals, types = counts.sum(axis=1), np.arange(counts.shape[1])
    shares = (counts / totals[:, None]).mean(axis=0)
    logs, precision = log_counts(counts, np.outer(totals, shares)), precision_of(totals * np.median(shares))
    centred = Table.of(logs - logs.mean(axis=1, keepdims=True))
    return GeneValues(centred, design, types, types, is_log2=True, precision=precision / precision.mean())
