"""``tl.bga``: between-group analysis as a supervised embedding."""

from typing import Any

import numpy as np
from anndata import AnnData
from numpy.typing import ArrayLike

import pcabga
from pcabga_adapters.tl.slots import Slots, categories, plottable, unstructured


def bga(
    adata: AnnData,
    groupby: str,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Between-group analysis as a supervised embedding. Other options are those of `pcabga.bga`.

    ``.X`` and all genes are used unless ``layer``, ``use_raw`` or ``mask_var`` say otherwise. Cells with no
    label are left out of the fit, and projected onto it. The permutation test runs by default.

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
        ``params``, and every variable of the model that is not per cell or per gene.
    """
    slots = Slots.to_write(adata, layer, use_raw, copy)
    adata, key, embedding = slots.adata, key_added or "bga", key_added or "X_bga"
    options.setdefault("n_permutations", 999)
    model = pcabga.bga(slots.data, groupby, genes=slots.genes(mask_var), **options)
    fitted = slots.samples_in(model, options.get("replicates"))
    scores = {"": model["score"].values[fitted]}
    if "cv_score" in model:
        scores["_cv"] = model["cv_score"].values[fitted]
        calls = model["cv_predicted"].values[fitted]
    if (unseen := fitted < 0).any():
        # A block is centred on all its cells, so then all cells are projected, not only the unseen ones.
        rows = np.flatnonzero(unseen | (options.get("block") is not None))
        projected = pcabga.predict(model, slots.data.isel(sample=rows), check_scale=False)
        projected = projected.isel(test_sample=unseen[rows])
        for values in scores.values():
            values[unseen] = projected["test_score"].values
        if "cv_score" in model:
            calls[unseen] = projected["test_predicted"].values

    for suffix, values in scores.items():
        adata.obsm[embedding + suffix] = plottable(values)
    if "cv_score" in model:
        adata.obs[f"{key}_cv_predicted"] = categories(calls, model["group"].values)
    else:  # what an earlier run left would pass for this one's
        adata.obsm.pop(f"{embedding}_cv", None)
        adata.obs.drop(columns=f"{key}_cv_predicted", errors="ignore", inplace=True)
    adata.varm[key] = slots.by_var(model["loading"])
    adata.varm[f"{key}_contribution"] = slots.by_var(model["contribution"])
    adata.uns[key] = unstructured(model)
    return adata if copy else None
