"""Ordination without groups: the same decomposition, with every sample standing for itself."""

from typing import Annotated, Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import require_whole_number
from pcabga.data.notices import keeps_notices
from pcabga.data.options import Default, takes_options
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.options import MethodOptions, NuisanceOptions, TableOptions
from pcabga.ordination.principal import principal_variables
from pcabga.ordination.stored import weighting_variables
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.preprocess.recipe import require_genes
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble
from pcabga.results.schema.axes import Inertia


class OrdinateOptions(MethodOptions, NuisanceOptions, TableOptions, total=False):
    check_degenerate: Annotated[bool, Default(True)]


@keeps_notices
@takes_options()
def ordinate(
    data: Any, *, n_axes: int = 100, genes: ArrayLike | None = None, **options: Unpack[OrdinateOptions]
) -> xr.Dataset:
    """COA, PCA or NSC of the samples, with no groups, at any size.

    Small tables are decomposed exactly, and large ones by iteration, to a relative residual of 1e-6. On each
    axis, the gene with the largest contribution is positive.

    Parameters
    ----------
    n_axes
        The most axes to keep.
    block
        A pairing or a batch to remove, which gives the within-block analysis.
    check_degenerate
        Refuse an all-zero sample.

    Returns
    -------
    ``eigenvalue(axis)``, ``score(sample, axis)``, and ``loading``, ``gene_score`` and ``contribution`` on
    (gene, axis), for the first ``n_axes`` axes.

    Examples
    --------
    >>> import pcabga
    >>> pcabga.ordinate(pcabga.datasets.srbct()[0], method="pca").sizes["axis"]
    62
    """
    require_whole_number("n_axes", n_axes, least=1)
    study = Study.of(data, {**options, "genes": genes, "subject": False})
    moments = study.moments([study.method], squares=not study.method.on_profiles)
    require_genes(passes := study.passing(moments))
    null_fit = GroupAxes.of(moments, passes, study.method)  # the model has no term of interest
    weighted = WeightedTable(study.table, null_fit.weighting)
    contents = [
        *principal_variables(study, weighted, n_axes),
        Inertia(total_inertia=weighted.inertia - null_fit.nuisance_inertia),
        *study.variables(),
        *weighting_variables(study, weighted.weighting),
    ]
    parameters = study.method.parameters | {"n_axes": n_axes} | study.parameters
    return with_warnings(assemble("ordinate", contents, study.data, parameters))
