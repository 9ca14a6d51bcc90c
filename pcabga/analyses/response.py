"""Which cell types, or other strata, respond to a condition."""

from collections.abc import Sequence
from typing import Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.markers import MarkersOptions
from pcabga.data.errors import InputError, listing, require_whole_number
from pcabga.data.labels import Annotation, annotation_names, factor
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.inference.markers import MarkerOptions, MarkerQuestion, marker_parameters
from pcabga.inference.response import responses
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


@keeps_notices
@takes_options()
def response(
    data: Any,
    groups: Annotation,
    *,
    by: str | Sequence[str],
    n_permutations: int = 999,
    seed: int = 0,
    genes: ArrayLike | None = None,
    **options: Unpack[MarkersOptions],
) -> xr.Dataset:
    """Within each cell type, tissue or other stratum: does the condition change expression, how much, and where?

    Subjects are what is counted. A stratum with fewer than two in some condition is named, and left out.

    Parameters
    ----------
    groups
        The conditions: the name of a sample annotation; several names, which are crossed; or one label a sample.
    by
        The sample annotation that holds the strata, or several, which are crossed.
    method
        As in `markers`.
    n_permutations, seed
        How often each stratum's conditions are shuffled, and the seed for that.

    Returns
    -------
    ``effect_size``, ``p_value`` and ``q_value``, each (stratum), and the variables of `markers` for each stratum.
    The effect size is the distance between the conditions' means over all genes, less what sampling noise adds
    to it, so it does not depend on the number of cells. For sums of cells it is the chi-squared distance: the root
    mean square of the genes' relative changes, weighted by their expression.
    """
    require_whole_number("seed", seed, least=0)
    study, asked = Study.of_groups(data, groups, {**options, "genes": genes}), options_of(MarkerOptions, options)
    strata = factor(study.data, by, "`by`")
    if len(strata.levels) * study.design.n_groups > MAX_GROUPS:
        raise InputError(
            f"`by` has {len(strata.levels):,} values ({listing(strata.levels, 3)}), and the limit is {MAX_GROUPS:,} "
            "strata x conditions. Pass an annotation whose values many samples share."
        )
    contents = responses(MarkerQuestion.of(study, asked), strata, n_permutations, seed)
    own = {"by": annotation_names(study.data, by), "n_permutations": n_permutations, "seed": seed}
    parameters = own | study.method.parameters | marker_parameters(asked) | study.parameters
    return with_warnings(assemble("response", [*contents, *study.variables()], study.data, parameters))
