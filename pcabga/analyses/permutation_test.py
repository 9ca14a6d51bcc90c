"""The permutation test by itself."""

from typing import Any, Literal, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.between_groups import Scored, selection_and_test
from pcabga.analyses.bga import bga
from pcabga.classify.rules.known import choose_rule
from pcabga.classify.selection import candidate_variants
from pcabga.classify.training import train
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import takes_options
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, TableOptions
from pcabga.ordination.ranking import RankingName
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


class PermutationTestOptions(MethodOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    select: RankingName | None
    n_genes: int | Literal["auto"] | None


@keeps_notices
@takes_options(bga)
def permutation_test(
    data: Any,
    groups: Annotation,
    *,
    n_permutations: int = 999,
    seed: int = 0,
    genes: ArrayLike | None = None,
    **options: Unpack[PermutationTestOptions],
) -> xr.Dataset:
    """Test whether the groups' means differ more than those of shuffled labels do, allowing for unequal spread.

    A subject's samples in one group count once, and labels are shuffled only as the design allows.

    Parameters
    ----------
    n_permutations
        How many shuffles. Where the design allows no more distinct labellings than this, all are tried.

    Returns
    -------
    ``p_value``, with the ``smallest_p_value`` that the design allows and the ``n_units`` that it counts; the
    ``statistic`` and ``null_statistic(permutation)``; ``inertia_ratio`` and ``null_ratio(permutation)``;
    ``group_spread(group)``; and for three to twelve groups, ``pair_q(group, other_group)``. For these together
    with the model, use `bga` with ``n_permutations``.

    References
    ----------
    Anderson et al. (2017). Australian & New Zealand Journal of Statistics 59:57.

    Examples
    --------
    >>> import pcabga
    >>> float(pcabga.permutation_test(pcabga.datasets.srbct()[0], "group").p_value)
    0.001
    """
    study = Study.of_groups(data, groups, {**options, "genes": genes})
    select, n_genes = options.get("select"), options.get("n_genes")
    candidates = candidate_variants(study, select, n_genes)
    scored = Scored.of(train(study, candidates, choose_rule("centroid"), None, ranks=select is not None))
    entries = {name: entry for name, entry in (study.entries | scored.entries()).items() if entry[0] in ("", "group")}
    entries |= scored.permutation_entries(candidates, select, n_permutations, seed)
    parameters = study.method.parameters | selection_and_test(select, n_genes, n_permutations, seed) | study.parameters
    return with_warnings(assemble("permutation test", entries, None, parameters))
