"""``tl.ordinate``: an embedding with no groups."""

from typing import Unpack

from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses import ordinate as analysis
from pcabga.analyses.ordinate import OrdinateOptions
from pcabga.data.options import takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import Slots, plottable, unstructured


@takes_options(analysis.ordinate, Slots)
def ordinate(
    adata: AnnData,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    n_axes: int = 50,
    **options: Unpack[OrdinateOptions],
) -> AnnData | None:
    """COA, PCA or NSC of the cells, less any blocks and covariates, as an embedding for scanpy's neighbours.

    Parameters
    ----------
    adata
        The cells to analyse and annotate.

    Returns
    -------
    None, or the annotated copy. With ``key_added``, that replaces both ``X_ordinate`` and ``ordinate`` below.

    ``obsm["X_ordinate"]``
        Cells x axes. Cells that ``keep`` leaves out are NaN.
    ``varm["ordinate"]``, ``varm["ordinate_contribution"]``
        Genes x axes: loadings, and the contributions to rank genes by.
    ``uns["ordinate"]``
        ``params``, ``eigenvalue`` and ``total_inertia``.
    """
    slots, key = Slots.to_write(adata, layer, use_raw, copy), key_added or "ordinate"
    adata, result = slots.adata, analysis.ordinate(slots.data, n_axes=n_axes, genes=slots.genes(mask_var), **options)
    adata.obsm[key_added or "X_ordinate"] = plottable(
        slots.by_obs(result["score"], options.get("replicates"), fill=float("nan"))
    )
    adata.varm[key] = slots.by_var(result["loading"])
    adata.varm[f"{key}_contribution"] = slots.by_var(result["contribution"])
    adata.uns[key] = unstructured(result) | embedded(result)
    return adata if copy else None
