"""The look before the analysis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.admit import admit, table_of
from pcabga.data.errors import InputError, counted, require_whole_number
from pcabga.data.labels import Annotation, Factor, Keep, decode
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.matrices import dense
from pcabga.data.notices import keeps_notices
from pcabga.data.options import documented, gathered
from pcabga.data.order import signs_by_largest
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.design.linear_model import LinearModel
from pcabga.design.terms import class_annotations
from pcabga.inference.suspects import duplicates, isolation, misplaced, stands_out
from pcabga.ordination.methods import MethodName
from pcabga.ordination.principal import principal_axes
from pcabga.ordination.stored import axis_entries
from pcabga.ordination.study import Study, StudyOptions
from pcabga.ordination.weighted import WeightedTable
from pcabga.preprocess.kinds import resolved
from pcabga.preprocess.recipe import MissingPolicy, Recipe, Values
from pcabga.preprocess.survey import survey_of
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Entries, assemble

_FEWEST_SAMPLES = 3
_MOST_MAPPED = 400
_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_ROWS_AT_A_TIME = 256
_SHALLOW = 4.0  # times less than the usual depth
_SPARSE = 1.5  # times fewer values than usual
_NO_INERTIA = 1e-24


@keeps_notices
@documented(StudyOptions, Recipe)
def overview(
    data: Any,
    groups: "Annotation | None" = None,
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
    ``duplicate_of``, and ``sits_with`` for each ``annotation``. ``distance(shown_sample, other_sample)``, in the order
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
    entries = _sample_entries(study) | study.entries | _first_axes(study, weighted, n_axes)
    distance = _distances(weighted)
    suspects, is_suspect = _suspect_entries(study, distance, len(weighted.weighting.mean))
    entries |= suspects | _map_entries(study, distance, is_suspect)
    parameters = study.method.parameters | {"n_axes": n_axes} | study.parameters
    return with_warnings(assemble("overview", entries, study.data, parameters))


def _study(data: Any, arguments: Mapping[str, Any]) -> Study:
    """An analysis asks what to do with many gaps. A first look is how to find that out, so it fills them unasked."""
    array = admit(data, naming=arguments["groups"])
    given = {name: value for name, value in arguments.items() if name != "groups" or value is not None}
    if given["missing"] is None and (survey := survey_of(table_of(array), array)).has_missing:
        is_named = given["method"] or given["scale"] is not None
        kind = resolved(gathered(Recipe, given), survey).values
        kind = "as-is" if is_named and given["values"] == "auto" and not given["counts"] else kind
        if kind != "intensity":
            given |= {"values": kind, "missing": "mean"}
    return Study.of(array, given)


def _sample_entries(study: Study) -> Entries:
    table, survey = study.table, study.prepared.survey

    def percentiles(chunk: Matrix, _: slice) -> Floats:
        parts = (dense(chunk[top : top + _ROWS_AT_A_TIME]) for top in range(0, chunk.shape[0], _ROWS_AT_A_TIME))
        return np.vstack([np.percentile(part + table.baseline, _PERCENTILES, axis=1).T for part in parts])

    # Totals and zeros mean nothing in values that someone has logged or centred.
    is_linear = survey.low >= 0 and not survey.looks_logged
    learned = study.prepared.entries
    absent = learned["missing_fraction"][1] if "missing_fraction" in learned else np.zeros(table.n_samples)
    present = survey.detected if survey.low >= 0 else np.round((1 - absent) * study.data.sizes["gene"])
    return {
        "percentile": ("percentile", _PERCENTILES, "percentile"),
        "sample_percentile": (
            "sample percentile",
            np.vstack(list(table.map(percentiles, "Describing"))),
            "as analysed",
        ),
        "depth": ("sample", survey.totals, "total of the sample's input values"),
        "has_depth": ("", is_linear, "whether the input is unlogged, so that its total means something"),
        "n_present": ("sample", present.astype(int), "genes that are neither zero nor missing in the input"),
        "missing_fraction": ("sample", absent, "share of values that were missing"),
        "is_shallow": ("sample", _falls_short(survey.totals, _SHALLOW) & is_linear, "whether its total is far too low"),
        "is_sparse": ("sample", _falls_short(present, _SPARSE), "whether far too few genes have a value"),
    }


def _falls_short(amounts: Floats, least_factor: float) -> Mask:
    return stands_out(-np.log(np.maximum(amounts, np.finfo(float).tiny)), least_factor)


def _first_axes(study: Study, weighted: WeightedTable, n_axes: int) -> Entries:
    if not weighted.inertia > _NO_INERTIA:
        raise InputError("The samples do not differ on the genes analysed. Check that the right table was read.")
    axes = principal_axes(weighted, LinearModel(study.design, weighted.weight), n_axes)
    signs = signs_by_largest(axes.unit_axes, study.genes[weighted.weighting.genes])
    return axis_entries(study, weighted.weighting, axes.unit_axes * signs, axes.eigenvalue) | {
        "total_inertia": ("", weighted.inertia, "inertia of the analysed table"),
        "score": ("sample axis", axes.score * signs, "sample score"),
    }


def _distances(weighted: WeightedTable) -> Floats:
    products = weighted.inner_products()
    return np.sqrt(np.maximum(np.add.outer(products.diagonal(), products.diagonal()) - 2 * products, 0))


def _suspect_entries(study: Study, distance: Floats, n_genes: int) -> tuple[Entries, Mask]:
    annotations = class_annotations(study.data)
    checked = annotations
    if groups := study.design.given.get("groups"):
        checked = {":".join(np.atleast_1d(study.parameters["groups"])): groups}
    isolated, is_outlier = isolation(distance, list((checked | annotations).values()))
    twin = duplicates(distance, n_genes)
    is_suspect, sits_with = is_outlier | (twin >= 0), np.full((len(distance), len(checked)), "", dtype=object)
    for column, labels in zip(sits_with.T, checked.values(), strict=True):
        usual = Factor(labels.levels, np.where(is_outlier, -1, labels.codes))
        other = misplaced(distance, usual, sits_with.size)
        column[:], is_suspect = decode(labels.levels.astype(str), other), is_suspect | (other >= 0)
    return {
        "annotation": ("annotation", np.array(list(checked), dtype=object), "annotation whose labels were checked"),
        "isolation": ("sample", isolated, "distance to the nearest sample, over the usual one"),
        "is_outlier": ("sample", is_outlier, "whether the sample is far from every other"),
        "duplicate_of": ("sample", decode(study.design.samples.to_numpy(str), twin), "its near duplicate, if any"),
        "sits_with": ("sample annotation", sits_with, "the other class that the sample sits with, if any"),
    }, is_suspect


def _map_entries(study: Study, distance: Floats, is_suspect: Mask) -> Entries:
    """Average linkage. Of too many samples to draw, the suspects are kept, and the rest are thinned evenly."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    order = study.design.order
    thinned = order * _MOST_MAPPED % len(order) >= _MOST_MAPPED
    rows = np.lexsort((order, thinned, ~is_suspect))[:_MOST_MAPPED]
    merges = linkage(squareform(distance[np.ix_(rows, rows)], checks=False), "average", optimal_ordering=True)
    leaves = leaves_list(merges)
    joined = np.append(np.argsort(leaves), np.arange(len(rows), 2 * len(rows) - 1))[merges[:, :2].astype(int)]
    ids = study.design.samples[rows[leaves]]
    return {
        "shown_sample": ("shown_sample", ids, "sample, in the order of the clustering"),
        "other_sample": ("other_sample", ids, "the other sample of a pair"),
        "distance": ("shown_sample other_sample", distance[np.ix_(rows[leaves], rows[leaves])], "between samples"),
        "branch_left": (
            "branch",
            joined[:, 0],
            "a place among the shown samples, or their number plus an earlier branch",
        ),
        "branch_right": ("branch", joined[:, 1], "what that is joined with"),
        "branch_height": ("branch", merges[:, 2], "mean distance between the two"),
    }
