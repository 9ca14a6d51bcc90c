"""The terms of a linear model, as `partition` gives them."""

from pcabga.data.types import Floats, Ints, Labels
from pcabga.results.variables import Variables, variable


class TermShares(Variables):
    share: Floats = variable("term", "share of inertia, after the terms before it in a formula")
    adjusted_share: Floats = variable("term", "that share, less what as many columns of noise would take")
    unique_share: Floats = variable("term", "share of inertia after all other terms but its own interactions")
    df: Ints = variable("term", "degrees of freedom")
    nuisance_share: float = variable("", "share of inertia that blocks and covariates explain")
    residual_share: float | None = variable("", "share of inertia that nothing in the model explains", default=None)
    residual_df: int | None = variable("", "degrees of freedom that the model leaves", default=None)
    total_inertia: float = variable("", "inertia of the analysed table")
    overlap: Floats = variable("term other_term", "share of the term that the other accounts for, beyond chance")
    share_after: Floats = variable("term other_term", "where two terms are confounded, one's share after the other")
    term: Labels = variable("term", "term")
    other_term: Labels = variable("other_term", "the other term of a pair")


class TermTests(Variables):
    p_value: Floats = variable("term", "permutation p-value of the term")
    q_value: Floats | None = variable("term", "p-value, adjusted over the terms", default=None)
    statistic: Floats = variable("term", "F statistic that allows for unequal spread")
    smallest_p_value: Floats = variable("term", "smallest p-value that the design can reach")
    n_units: Ints = variable("term", "independent units that the term was tested on")
    term_confounder: Labels = variable("term", "technical measure that follows the term, if any")


class TermGenes(Variables):
    term_f: Floats = variable("gene term", "moderated F of the gene")
    term_p: Floats = variable("gene term", "p-value of that F")
    term_q: Floats = variable("gene term", "that p-value, adjusted over the genes")


class TermAxes(Variables):
    """An axis that a term does not have is NaN."""

    eigenvalue: Floats = variable("term axis", "inertia along the term's axis")
    score: Floats = variable("sample term axis", "sample score, less the terms that the term is adjusted for")
    loading: Floats = variable("gene term axis", "gene loading")
    sample_weight: Floats = variable("sample", "sample weight w")
    axis: Ints = variable("axis", "axis")
