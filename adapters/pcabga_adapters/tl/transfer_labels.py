"""``tl.transfer_labels``: the groups of a reference, called in a query."""

from typing import Any

from anndata import AnnData
from numpy.typing import ArrayLike

import pcabga
from pcabga_adapters.tl.slots import Slots, categories, plottable, unstructured


def transfer_labels(
    adata: AnnData,
    reference: AnnData,
    groupby: str,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Label the cells of a query with the groups of a reference, fitted on the genes that both have.

    ``layer`` and ``use_raw`` apply to both, and ``mask_var`` to the reference. A query that was scaled on its
    own is refused. Other options are those of `pcabga.bga`. The reference is not changed.

    Returns
    -------
    None, or the annotated copy of the query. With ``key_added``, that replaces both ``X_bga`` and ``bga``.

    ``obs["bga_predicted"]``, ``obs["bga_distance"]``, ``obs["bga_outlier"]``
        Each cell's call, its distance to the nearest centroid, and whether it is unlike any group.
    ``obsm["X_bga"]``
        Cells x axes, on the reference's axes.
    ``obsm["bga_probability"]``
        With ``rule="gaussian"``: cells x groups, in the order of ``uns["bga"]["group"]``.
    ``uns["bga"]``
        As for `bga`, about the reference.
    """
    query, known = Slots.to_write(adata, layer, use_raw, copy), Slots.to_read(reference, layer, use_raw)
    adata, key = query.adata, key_added or "bga"
    result = pcabga.bga(known.data, groupby, genes=known.genes(mask_var), test=query.data, **options)
    adata.obs[f"{key}_predicted"] = categories(result["test_predicted"].values, result["group"].values)
    adata.obs[f"{key}_distance"] = result["test_distance"].values
    adata.obs[f"{key}_outlier"] = result["test_outlier"].values
    adata.obsm[key_added or "X_bga"] = plottable(result["test_score"].values)
    adata.obsm.pop(f"{key}_probability", None)
    if "test_probability" in result:
        adata.obsm[f"{key}_probability"] = result["test_probability"].values
    adata.uns[key] = unstructured(result)
    return adata if copy else None
