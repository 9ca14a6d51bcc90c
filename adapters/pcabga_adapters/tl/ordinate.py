"""``tl.ordinate``: an embedding with no groups."""

from typing import Annotated, Literal, Unpack, overload

from anndata import AnnData

from pcabga.analyses import ordinate as analysis
from pcabga.analyses.ordinate import OrdinateOptions
from pcabga.data.options import Default, takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import SlotOptions, Slots, plottable, unstructured


class OrdinateToolOptions(SlotOptions, OrdinateOptions, total=False):
    n_axes: Annotated[int, Default(50)]


@overload
def ordinate(adata: AnnData, *, copy: Literal[False] = False, **options: Unpack[OrdinateToolOptions]) -> None: ...
@overload
def ordinate(adata: AnnData, *, copy: Literal[True], **options: Unpack[OrdinateToolOptions]) -> AnnData: ...
@overload
def ordinate(adata: AnnData, *, copy: bool, **options: Unpack[OrdinateToolOptions]) -> AnnData | None: ...
@takes_options(analysis.ordinate, Slots)
def ordinate(adata: AnnData, *, copy: bool = False, **options: Unpack[OrdinateToolOptions]) -> AnnData | None:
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
    slots, asked = Slots.of_tool(adata, copy, OrdinateToolOptions, options)
    key_added = options.get("key_added")
    adata, key, result = slots.adata, key_added or "ordinate", analysis.ordinate(slots.data, **asked)
    scores = slots.by_obs(result["score"], asked["replicates"], fill=float("nan"))
    adata.obsm[key_added or "X_ordinate"] = plottable(scores)
    adata.varm[key] = slots.by_var(result["loading"])
    adata.varm[f"{key}_contribution"] = slots.by_var(result["contribution"])
    adata.uns[key] = unstructured(result) | embedded(result)
    return adata if copy else None
