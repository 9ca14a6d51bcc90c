"""What drives the data: how much of the variation each term of a design explains."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import require_whole_number
from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.notices import keeps_notices
from pcabga.data.options import takes_options
from pcabga.design.annotations import annotation_terms
from pcabga.inference.terms import term_tests
from pcabga.ordination.options import DesignOptions, MethodOptions, TableOptions
from pcabga.ordination.shares import Shares, in_order, one_at_a_time, term_axes
from pcabga.ordination.stored import weighting_variables
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


class PartitionOptions(MethodOptions, DesignOptions, TableOptions, total=False):
    pass


@keeps_notices
@takes_options()
def partition(
    data: Any,
    terms: str | Sequence[str] | None = None,
    *,
    n_axes: int = 5,
    n_permutations: int = 999,
    seed: int = 0,
    genes: ArrayLike | None = None,
    **options: Unpack[PartitionOptions],
) -> xr.Dataset:
    """How much of the variation each term explains, whether that is more than chance, and which genes follow it.

    A term is tested, and ordinated, after all the others but its own interactions, so the order in which they are
    written changes only ``share``. With no terms, each annotation is taken alone, and they are ranked.

    Parameters
    ----------
    terms
        A formula of sample annotations as in R, such as ``"genotype * diet"`` or ``"C(dose) + age"``. An annotation
        that holds numbers is a number, unless it stands in ``C()``. No code in it is ever run.
    n_axes
        The most axes to keep for each term.
    n_permutations
        How many shuffles give each p-value; 0 skips the test.
    seed
        For the shuffles.
    subject
        The patient, donor or animal. A term that is the same throughout a subject is tested between subjects, and
        any other within them. Unless this is False, an annotation with a usual name for one is taken if it repeats.
    block
        A pairing or a batch. Its effect is removed before any term, and terms are shuffled within it.

    Returns
    -------
    ``share(term)`` of the table's inertia, in order, and ``unique_share(term)``; ``p_value(term)``; ``term_f`` and
    ``term_q`` on (gene, term); and each term's ``eigenvalue``, ``score`` and ``loading``.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.partition(pcabga.datasets.srbct()[0], "group")
    >>> float(result["p_value"].sel(term="group"))
    0.001
    """
    require_whole_number("n_axes", n_axes, least=1)
    given = {**options, "genes": genes}
    if terms is None:
        study = Study.of(data, given)
        candidates = annotation_terms(study.data)
    else:
        study, candidates = Study.of_formula(data, terms, given)
    shares = Shares(study.weighted(), study.design, candidates)
    ranked, term_shares = one_at_a_time(shares) if terms is None else in_order(shares)
    models = [[term] for term in ranked] if terms is None else [ranked]
    axes = term_axes(study, shares, models, n_axes)
    tests, by_gene = term_tests(study, shares.weighted, models, n_permutations, seed)
    if terms is None:
        tests = replace(tests, q_value=benjamini_hochberg(tests.p_value))
    contents = [
        term_shares,
        tests,
        by_gene,
        axes,
        *study.variables(),
        *weighting_variables(study, shares.weighted.weighting),
    ]
    parameters = {
        "terms": terms,
        "annotations": {term.name: term.annotations for term in ranked},
        "numbers": {term.name: term.numbers for term in ranked},
        "n_axes": n_axes,
        "n_permutations": n_permutations,
        "seed": seed,
    }
    parameters |= study.method.parameters | study.parameters
    return with_warnings(assemble("partition", contents, study.data, parameters))
