"""A model as an ade4 ``between`` object, for ade4's own plots."""

import os
from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.labels import Factor
from pcabga.results.atomic import replacing
from pcabga.results.cube import require_variables
from pcabga_r.session import call

_INERTIA_AXES = 2
_GENES_IN_THE_ONE_AXIS_PLOT = 9


def to_ade4(model: xr.Dataset, ordination: xr.Dataset | None = None) -> Any:
    """The model as an R object of class ``between``, on its selected genes.

    ``ordination``, a result of `ordinate` with the same options, fills ``$as``: the ungrouped axes, which a
    model does not hold. With one axis, ade4's ``plot`` draws a panel a gene, and is given the leading ones.
    """
    require_variables(model, ["centroid", "loading", "score"], "bga or pcabga run")
    model = model.isel(gene=model["selected"].values).transpose(..., "axis")
    leaders = model["contribution"].sel(gene=model["shown_gene"].values).isel(axis=0).values.argsort()[::-1]
    shown = (
        model["expression"]
        .isel(shown_gene=leaders[:_GENES_IN_THE_ONE_AXIS_PLOT])
        .reindex(shown_sample=model["sample"].values)
    )
    parts = {
        name: model[name].values
        for name in (
            "eigenvalue",
            "inertia_ratio",
            "loading",
            "gene_score",
            "centroid",
            "score",
            "gene_weight",
            "sample_weight",
        )
    }
    parts |= {f"{dim}s": model[dim].values.astype(str) for dim in ("gene", "sample", "group")}
    parts |= {
        "codes": Factor.of(model["label"].values).among(model["group"].values) + 1,
        "shown": shown.transpose("shown_sample", "shown_gene").values,
        "shown_genes": shown["shown_gene"].values.astype(str),
        "inertia_axes": np.zeros((1, model.sizes["axis"])),
        "inertia_axis_names": np.array(["not computed"]),
    }
    if ordination is not None:
        require_variables(ordination, ["loading"], "ordinate")
        axes = ordination["loading"].sel(gene=model["gene"].values).transpose("axis", "gene").values[:_INERTIA_AXES]
        parts["inertia_axes"] = (axes * parts["gene_weight"]) @ parts["loading"]
        parts["inertia_axis_names"] = np.array([f"Axis{number}" for number in range(1, len(axes) + 1)])
    return call("as_between", parts)


def save_ade4(model: xr.Dataset, path: str | os.PathLike[str], ordination: xr.Dataset | None = None) -> None:
    """Write `to_ade4` of the model for R's ``readRDS``."""
    between = to_ade4(model, ordination)
    from rpy2 import robjects

    with replacing(path) as partial:
        robjects.r["saveRDS"](between, str(partial))
