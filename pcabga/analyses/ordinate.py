"""Ordination without groups: the same decomposition, with every sample standing for itself."""

from typing import Annotated, Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import require_whole_number
from pcabga.data.notices import keeps_notices
from pcabga.data.options import Default, takes_options
from pcabga.ordination.fit import Fit
from pcabga.ordination.options import MethodOptions, NuisanceOptions, TableOptions
from pcabga.ordination.principal import principal_entries
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums
from pcabga.ordination.weighted import WeightedTable
from pcabga.preprocess.recipe import require_genes
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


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
    sums = Sums(study.summed([study.method], squares=not study.method.on_profiles))
    require_genes(passes := study.passing(sums))
    nuisance = Fit.of(sums, passes, study.method)  # of one group: the model has no term of interest
    weighted = WeightedTable(study.table, nuisance.weighting)
    entries = study.entries | principal_entries(study, weighted, n_axes)
    inertia = weighted.inertia - nuisance.nuisance_inertia
    entries["total_inertia"] = ("", inertia, "inertia of the analysed table, after any nuisance terms")
    entries["sample_weight"] = ("sample", weighted.weight, "sample weight w")
    parameters = study.method.parameters | {"n_axes": n_axes} | study.parameters
    return with_warnings(assemble("ordinate", entries, study.data, parameters))
