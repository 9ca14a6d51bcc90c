"""The permutation test by itself."""

from typing import Any, Literal, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.bga import bga, group_tests, selection_parameters
from pcabga.classify.rules import ClassifierOptions
from pcabga.classify.training import Training
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, TableOptions
from pcabga.ordination.ranking import RankingName
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Contents, assemble, merged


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
    selection = options_of(ClassifierOptions, {**options, "rule": "centroid"})
    training = Training.of(study, selection, cv=None)
    _, inertia, _ = training.scores()
    of_study = {name: values for name, values in merged(study.variables()).items() if set(values.dims) <= {"group"}}
    contents: Contents = [*group_tests(training, inertia, n_permutations, seed), inertia, of_study]
    parameters = study.method.parameters | selection_parameters(selection, n_permutations, seed) | study.parameters
    return with_warnings(assemble("permutation test", contents, None, parameters))
