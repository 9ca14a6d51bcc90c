"""A result's markers in the layout of scanpy's ``rank_genes_groups``."""

from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.ids import given_ids
from pcabga.data.labels import factor
from pcabga.data.types import Floats
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import HIGHEST_LOG_VALUE
from pcabga.results.cube import parameters_of
from pcabga.results.markers import Markers
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import GroupFits, NamedContrasts
from pcabga.results.schema.preprocessing import InputValues
from pcabga_adapters.tl.slots import Slots, categories

_TRACE = 1e-9  # what scanpy adds to both means, so that a gene that one group lacks has a finite fold change


def ranked_genes(result: xr.Dataset, slots: Slots, key: str) -> dict[str, Any]:
    """For ``uns[key]``: records with a field for each contrast, whose genes run from the highest t to the lowest.

    scanpy's plots look the groups up in one column of ``obs``, so crossed groups are given one, ``<key>_group``.
    """
    markers, groupby = Markers.of(result), parameters_of(result)["groups"]
    if not len(markers.compared):
        return {}
    if groupby is not None and not isinstance(groupby, str):
        labels, groupby = factor(slots.data, groupby, "`groupby`").values, f"{key}_group"
        slots.adata.obs[groupby] = categories(labels, Groups.of(result).group)
    groups, genes = markers.compared, np.flatnonzero(~np.isnan(markers.tests.marker_level))
    strength = np.nan_to_num(markers.t if markers.is_tested else markers.effect)
    order = genes[np.argsort(-strength[np.ix_(genes, groups)], axis=0, kind="stable")]
    ranked = {
        "scores": markers.t,
        "pvals": markers.tests.marker_p,
        "pvals_adj": markers.q,
        "logfoldchanges": _log2_fold_changes(result, markers, slots.adata.uns.get("log1p")),
    }
    columns = {name: values[order, groups] for name, values in ranked.items()}
    if markers.is_tested:  # a constant gene, as scanpy has it
        for name, fill in (("scores", 0.0), ("pvals", 1.0), ("pvals_adj", 1.0)):
            np.nan_to_num(columns[name], copy=False, nan=fill)
    columns["names"] = np.asarray(given_ids(slots.data, "gene")).astype(str).astype(object)[order]
    fields = [str(group) for group in markers.names[groups]]
    params = {
        "groupby": groupby or parameters_of(result)["term"],
        "reference": "rest" if markers.reference is None else markers.reference,
        "method": "moderated t",
        "use_raw": slots.use_raw,
        "layer": slots.layer,
        "corr_method": "benjamini-hochberg",
    }
    records = {
        name: np.rec.fromarrays(v.T, dtype=[(field, v.dtype) for field in fields]) for name, v in columns.items()
    }
    return records | {"params": params}


def _log2_fold_changes(result: xr.Dataset, markers: Markers, log1p: Any) -> Floats:
    """Of cells' log1p values, the ratio of the unlogged means, as in scanpy. NaN for logs of an unknown base."""
    if markers.is_log2:
        return markers.effect
    if markers.is_slope:
        return np.full(markers.effect.shape, np.nan)
    values, means = InputValues.of(result), GroupFits.of(result).group_mean
    options, low, high = parameters_of(result), values.input_minimum, values.input_maximum
    means = np.maximum([means, means - markers.effect] if markers.groups else means, 0)
    came_logged = high <= HIGHEST_LOG_VALUE and not values.input_is_counts
    if Recipe.stored_in(result).logs:
        means = np.exp2(means) - 1
    elif came_logged and low >= 0 and (log1p is not None or options["cells"]):
        means = np.expm1(means * np.log((log1p or {}).get("base") or np.e))
    elif came_logged or low < 0:
        return np.full(markers.effect.shape, np.nan)
    logs = np.log2(means + _TRACE)
    coefficients = NamedContrasts.of(result).contrast_coefficient
    return np.asarray(logs[0] - logs[1] if coefficients is None else logs @ coefficients.T)
