"""The look before the analysis."""

from typing import Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import InputError, counted, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.design.annotations import class_annotations
from pcabga.ordination.distances import dendrogram, sample_distances
from pcabga.ordination.options import CheckOptions, MethodOptions, StudyOptions, TableOptions
from pcabga.ordination.principal import principal_variables
from pcabga.ordination.stored import weighting_variables
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.qc.samples import sample_values
from pcabga.qc.suspects import find_suspects
from pcabga.results.cube import assemble
from pcabga.results.schema.axes import Inertia

_FEWEST_SAMPLES = 3


class OverviewOptions(MethodOptions, TableOptions, CheckOptions, total=False):
    pass


@keeps_notices
@takes_options()
def overview(
    data: Any,
    groups: Annotation | None = None,
    *,
    n_axes: int = 10,
    genes: ArrayLike | None = None,
    **options: Unpack[OverviewOptions],
) -> xr.Dataset:
    """Each sample's distribution, depth and missing share; how the samples cluster; and which deserve a second look.

    Parameters
    ----------
    groups
        The labels to check and to colour by: an annotation's name, several to cross, or one label a sample. By
        default, every annotation that names classes is checked.
    n_axes
        The most axes to keep.
    missing
        Leave out genes with missing values (``drop``), or fill them with the gene's ``mean`` or a ``low`` value. By
        default intensities get a low value, and all else the mean.

    Returns
    -------
    On ``sample``: ``depth``, ``missing_fraction``, ``sample_percentile``, ``isolation``, ``is_outlier``,
    ``duplicate_of``, and ``sits_with`` for each ``annotation``. ``distance(mapped_sample, other_sample)``, in the order
    of the clustering. The first axes, as `ordinate` gives them.

    Examples
    --------
    >>> import pcabga
    >>> int(pcabga.overview(pcabga.datasets.srbct()[0])["is_outlier"].sum())
    0
    """
    require_whole_number("n_axes", n_axes, least=1)
    study = Study.of(data, options_of(StudyOptions, {**options, "groups": groups, "genes": genes, "subject": False}))
    require_exact_decomposition(n_samples := len(study.design.samples))
    if n_samples < _FEWEST_SAMPLES:
        raise InputError(f"There is no overview of {counted(n_samples, 'sample')}: it takes {_FEWEST_SAMPLES} or more.")
    weighted = study.weighted()
    axes, distance = principal_variables(study, weighted, n_axes), sample_distances(weighted)
    suspects = find_suspects(distance, study.design, class_annotations(study.data), study.table.n_genes)
    is_suspect = suspects.is_outlier | (suspects.duplicate_of != "") | (suspects.sits_with != "").any(axis=1)
    contents = [
        suspects,
        sample_values(study.prepared, on_profiles=study.method.on_profiles),
        dendrogram(study.design, distance, is_suspect),
        *axes,
        Inertia(total_inertia=weighted.inertia),
        *study.variables(),
        *weighting_variables(study, weighted.weighting),
    ]
    parameters = study.method.parameters | {"n_axes": n_axes} | study.parameters
    return with_warnings(assemble("overview", contents, study.data, parameters))
