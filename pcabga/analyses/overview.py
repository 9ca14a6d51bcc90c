"""The look before the analysis."""

from collections.abc import Mapping
from typing import Any

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.admit import admit, table_of
from pcabga.data.errors import InputError, counted, require_whole_number
from pcabga.data.labels import Annotation, Keep
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.notices import keeps_notices
from pcabga.data.options import documented, gathered
from pcabga.inference.sample_quality import suspect_entries, value_entries
from pcabga.ordination.distances import map_entries, sample_distances
from pcabga.ordination.methods import MethodName
from pcabga.ordination.principal import principal_entries
from pcabga.ordination.study import Study, StudyOptions
from pcabga.preprocess.kinds import kind_of
from pcabga.preprocess.recipe import MissingPolicy, Recipe, Values
from pcabga.preprocess.survey import survey_of
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble

_FEWEST_SAMPLES = 3


@keeps_notices
@documented(StudyOptions, Recipe)
def overview(
    data: Any,
    groups: Annotation | None = None,
    *,
    method: MethodName | None = None,
    scale: bool | None = None,
    n_axes: int = 10,
    replicates: str | None = None,
    keep: Keep | None = None,
    genes: ArrayLike | None = None,
    values: Values = "auto",
    floor: float | None = None,
    ceiling: float | None = None,
    min_fold: float | None = None,
    min_range: float | None = None,
    log2: bool = False,
    counts: bool = False,
    min_count: float | None = None,
    missing: MissingPolicy | None = None,
    min_present: float | None = None,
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
    study = _study(data, locals())
    require_exact_decomposition(n_samples := len(study.design.samples))
    if n_samples < _FEWEST_SAMPLES:
        raise InputError(f"There is no overview of {counted(n_samples, 'sample')}: it takes {_FEWEST_SAMPLES} or more.")
    weighted = study.weighted()
    entries = study.entries | principal_entries(study, weighted, n_axes) | value_entries(study)
    entries["total_inertia"] = ("", weighted.inertia, "inertia of the analysed table")
    distance = sample_distances(weighted)
    suspects, is_suspect = suspect_entries(study, distance)
    entries |= suspects | map_entries(study.design, distance, is_suspect)
    parameters = study.method.parameters | {"n_axes": n_axes} | study.parameters
    return with_warnings(assemble("overview", entries, study.data, parameters))


def _study(data: Any, arguments: Mapping[str, Any]) -> Study:
    """An analysis asks what to do with many gaps. A first look is how to find that out, so it fills them unasked."""
    array = admit(data, naming=arguments["groups"])
    given = {name: value for name, value in arguments.items() if name != "groups" or value is not None}
    if given["missing"] is None and (survey := survey_of(table_of(array), array)).has_missing:
        is_named = given["method"] or given["scale"] is not None
        kind = gathered(Recipe, given).for_values(kind_of(survey)).values
        kind = "as-is" if is_named and given["values"] == "auto" and not given["counts"] else kind
        if kind != "intensity":
            given |= {"values": kind, "missing": "mean"}
    return Study.of(array, given)
