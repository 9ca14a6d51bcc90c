"""``tl.bga``: between-group analysis as a supervised embedding."""

from collections.abc import Sequence
from typing import Annotated, Literal, Unpack, overload

import numpy as np
import pandas as pd
import xarray as xr
from anndata import AnnData

from pcabga.analyses.bga import BgaOptions
from pcabga.analyses.bga import bga as analysis
from pcabga.analyses.predict import predict
from pcabga.data.labels import Annotation, factor
from pcabga.data.options import Default, takes_options
from pcabga.data.types import Labels
from pcabga.design.folds import CrossValidation
from pcabga.ordination.stored import has_matched_sets
from pcabga.preprocess.pooling import samples_of_cells
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.ranked_genes import ranked_genes
from pcabga_adapters.tl.slots import SlotOptions, Slots, categories, forget, plottable, taken, unstructured


class BgaToolOptions(SlotOptions, BgaOptions, total=False):
    cv: Annotated[CrossValidation, Default("auto")]
    n_permutations: Annotated[int, Default(999)]
    seed: Annotated[int, Default(0)]
    markers: Annotated[bool, Default(True)]


@overload
def bga(
    adata: AnnData, groupby: str | Sequence[str], *, copy: Literal[False] = False, **options: Unpack[BgaToolOptions]
) -> None: ...
@overload
def bga(
    adata: AnnData, groupby: str | Sequence[str], *, copy: Literal[True], **options: Unpack[BgaToolOptions]
) -> AnnData: ...
@overload
def bga(
    adata: AnnData, groupby: str | Sequence[str], *, copy: bool, **options: Unpack[BgaToolOptions]
) -> AnnData | None: ...
@takes_options(analysis, Slots)
def bga(
    adata: AnnData, groupby: str | Sequence[str], *, copy: bool = False, **options: Unpack[BgaToolOptions]
) -> AnnData | None:
    """Between-group analysis as a supervised embedding, with the permutation test.

    Cells with no label, or not in ``keep``, are left out of the fit, and projected onto it.

    Parameters
    ----------
    groupby
        The column of ``obs`` that holds the groups, or several, which are crossed.

    Returns
    -------
    None, or the annotated copy. With ``key_added``, that replaces both ``X_bga`` and ``bga`` below.

    ``obsm["X_bga"]``, ``obsm["X_bga_cv"]``
        Cells x axes: fitted and cross-validated scores. Two groups have one axis, and a second column of
        zeros, because scanpy's plots need two.
    ``obs["bga_cv_predicted"]``
        Each cell's cross-validated call.
    ``varm["bga"]``, ``varm["bga_contribution"]``
        Genes x axes: loadings, and the contributions to rank genes by.
    ``uns["bga"]``
        ``params``, and every variable of the model that is not per cell or per gene. `result` gives the whole
        model, and `summarise`, the figures and `transfer_labels` take the AnnData in its place.
    ``uns["bga_markers"]``
        The markers in the layout of ``rank_genes_groups``. Pass ``key="bga_markers"`` to scanpy's plots.

    With ``by``, the samples are donors: each cell gets its donor's call, and `result` gives all else.
    """
    slots, asked = Slots.of_tool(adata, copy, BgaToolOptions, options)
    adata, key, embedding = slots.adata, options.get("key_added") or "bga", options.get("key_added") or "X_bga"
    model = analysis(slots.data, groupby, **asked)
    # What an earlier run left would pass for this one's.
    adata.obsm.pop(f"{embedding}_cv", None)
    forget(adata, f"{key}_cv_predicted")
    adata.uns.pop(f"{key}_markers", None)
    if asked["by"] is not None:
        adata.uns[key] = embedded(model)
        adata.obs[f"{key}_cv_predicted"] = _calls_of_donors(model, slots)
        adata.obsm.pop(embedding, None)
        return adata if copy else None
    by_cell = _by_cell(model, slots, asked["block"], asked["replicates"])
    adata.obsm[embedding] = plottable(by_cell["score"])
    if "cv_score" in model:
        adata.obsm[f"{embedding}_cv"] = plottable(by_cell["cv_score"])
        adata.obs[f"{key}_cv_predicted"] = categories(by_cell["cv_predicted"], model["group"].values)
    adata.varm[key] = slots.by_var(model["loading"])
    adata.varm[f"{key}_contribution"] = slots.by_var(model["contribution"])
    adata.uns[key] = unstructured(model) | embedded(model)
    if asked["markers"]:
        adata.uns[f"{key}_markers"] = ranked_genes(model, slots, key)
    return adata if copy else None


def _calls_of_donors(model: xr.Dataset, slots: Slots) -> pd.Categorical:
    sample = samples_of_cells(slots.data, parameters_of(model)["named_by"], model.indexes["sample"])
    return categories(
        taken(decoded := model["cv_predicted"].values, sample, "" if decoded.dtype == object else np.nan),
        model["group"].values,
    )


def _by_cell(model: xr.Dataset, slots: Slots, block: Annotation | None, replicates: str | None) -> dict[str, Labels]:
    """The model's scores and calls for each row of ``obs``. One that it never saw is a new sample."""
    sample = slots.samples_in(model, replicates)
    twins = {"score": "test_score", "cv_score": "test_score", "cv_predicted": "test_predicted"}
    by_cell = {name: model[name].values[sample] for name in twins if name in model}
    if (unseen := sample < 0).any():
        # A matched set is centred on all its cells, so then all cells are projected.
        rows = np.flatnonzero(unseen | has_matched_sets(model))
        blocks = None if block is None else factor(slots.data, block, "`block`").values[rows]
        projected = predict(model, slots.data.isel(sample=rows), block=blocks, missing="mean", check_scale=False)
        for name, values in by_cell.items():
            values[unseen] = projected[twins[name]].values[unseen[rows]]
    return by_cell
