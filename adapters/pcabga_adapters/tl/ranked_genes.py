"""A result's markers in the layout of scanpy's ``rank_genes_groups``."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import given_ids
from pcabga.data.labels import Factor, factor
from pcabga.data.options import Default
from pcabga.data.types import Ints
from pcabga.results.cube import parameters_of
from pcabga.results.markers import Markers
from pcabga.results.schema.design import Groups
from pcabga_adapters.tl.expression import Expression
from pcabga_adapters.tl.slots import Slots, categories

type Listed = Literal["all"] | Sequence[Any]


class RankingOptions(TypedDict, total=False):
    """What scanpy's ``rank_genes_groups`` takes too.

    Parameters
    ----------
    groups
        List only these groups, in this order. They are still compared with all others, or with ``reference``.
    pts
        Also give the share of cells that express each gene: ``pts`` in the group, and ``pts_rest`` in all others.
    """

    groups: Annotated[Listed, Default("all")]
    pts: Annotated[bool, Default(False)]


def ranked_genes(
    result: xr.Dataset, slots: Slots, key: str, groups: Listed = "all", pts: bool = False
) -> dict[str, Any]:
    """For ``uns[key]``: records with a field for each contrast, whose genes run from the highest t to the lowest.

    scanpy's plots look the groups up in one column of ``obs``, so crossed groups are given one, ``<key>_group``.
    """
    markers, groupby = Markers.of(result), parameters_of(result)["groups"]
    listed, genes = _listed(markers, groups), np.flatnonzero(~np.isnan(markers.tests.marker_level))
    if pts and not markers.groups:
        raise InputError("`pts` is a share of a group's cells, so it cannot go with `contrasts` or `term`.")
    if not len(listed):
        return {}
    if groupby is not None and not isinstance(groupby, str):
        labels, groupby = factor(slots.data, groupby, "`groupby`").values, f"{key}_group"
        slots.adata.obs[groupby] = categories(labels, Groups.of(result).group)
    expression = Expression(result, slots)
    strength = np.nan_to_num(markers.t if markers.is_tested else markers.effect)
    order = genes[np.argsort(-strength[np.ix_(genes, listed)], axis=0, kind="stable")]
    ranked = {
        "scores": markers.t,
        "pvals": markers.tests.marker_p,
        "pvals_adj": markers.q,
        "logfoldchanges": expression.log2_fold_changes(),
    }
    columns = {name: values[order, listed] for name, values in ranked.items()}
    if markers.is_tested:  # a constant gene, as scanpy has it
        for name, fill in (("scores", 0.0), ("pvals", 1.0), ("pvals_adj", 1.0)):
            np.nan_to_num(columns[name], copy=False, nan=fill)
    names = np.asarray(given_ids(slots.data, "gene")).astype(str).astype(object)
    columns["names"], fields = names[order], [str(group) for group in markers.names[listed]]
    params = {
        "groupby": groupby or parameters_of(result)["term"],
        "reference": "rest" if markers.reference is None else markers.reference,
        "method": "moderated t",
        "use_raw": slots.use_raw,
        "layer": slots.layer,
        "corr_method": "benjamini-hochberg",
    }
    slot: dict[str, Any] = {
        name: np.rec.fromarrays(v.T, dtype=[(field, v.dtype) for field in fields]) for name, v in columns.items()
    }
    if pts:
        (own, rest), index = expression.shares(), (names[genes], markers.names.astype(str))
        slot["pts"] = pd.DataFrame(own[genes], *index)[fields + ([markers.reference] if markers.reference else [])]
        if markers.reference is None:
            slot["pts_rest"] = pd.DataFrame(rest[genes], *index)[fields]
    return slot | {"params": params}


def _listed(markers: Markers, groups: Listed) -> Ints:
    """Return the contrasts that were asked for. As in scanpy, the reference may be named, and has no list."""
    if isinstance(groups, str) and groups == "all":
        return markers.compared
    wanted = list(groups) if pd.api.types.is_list_like(groups) else [groups]
    places, known = Factor.of(np.array(wanted, dtype=object)).among(markers.names), listing(markers.names, 20)
    if (places < 0).any():
        raise InputError(f"`groups` has {listing(np.array(wanted)[places < 0])}, but the {markers.kind}s are: {known}.")
    if not (is_compared := np.isin(places, markers.compared)).any():
        raise InputError(f"`groups` must name a {markers.kind} that is compared with another. They are: {known}.")
    return pd.unique(places[is_compared])
