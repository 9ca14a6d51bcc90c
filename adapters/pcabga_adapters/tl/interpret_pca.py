"""``tl.interpret_pca``: what each principal component means."""

from typing import Literal, Unpack, overload

from anndata import AnnData

from pcabga.analyses import interpret_pca as analysis
from pcabga.analyses.interpret_pca import InterpretOptions
from pcabga.data.options import takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import SlotOptions, Slots, unstructured


class InterpretToolOptions(SlotOptions, InterpretOptions):
    pass


@overload
def interpret_pca(adata: AnnData, *, copy: Literal[False] = False, **options: Unpack[InterpretToolOptions]) -> None: ...
@overload
def interpret_pca(adata: AnnData, *, copy: Literal[True], **options: Unpack[InterpretToolOptions]) -> AnnData: ...
@overload
def interpret_pca(adata: AnnData, *, copy: bool, **options: Unpack[InterpretToolOptions]) -> AnnData | None: ...
@takes_options(analysis.interpret_pca, Slots)
def interpret_pca(adata: AnnData, *, copy: bool = False, **options: Unpack[InterpretToolOptions]) -> AnnData | None:
    """Interpret principal components, with genes as the points. For single cells, run it on `pseudobulk` sums.

    Parameters
    ----------
    adata
        The samples to analyse and annotate.

    Returns
    -------
    None, or the annotated copy. ``key_added`` replaces ``interpret`` below.

    ``obsm["interpret_eigenvector"]``, ``obsm["interpret_direction"]``
        Samples x components; the directions are +1 for Up, 0 for Flat and -1 for Down.
    ``varm["interpret_gene_score"]``, ``varm["interpret_extreme"]``
        Genes x components; the extremes are +1 for high and -1 for low.
    ``uns["interpret"]``
        ``params``, the variance ratios, and the covariate and gene-set statistics.
    """
    slots, asked = Slots.of_tool(adata, copy, InterpretToolOptions, options)
    adata, key = slots.adata, options.get("key_added") or "interpret"
    result = analysis.interpret_pca(slots.data, **asked)
    for name in ("eigenvector", "direction"):
        adata.obsm[f"{key}_{name}"] = slots.by_obs(result[name], asked["replicates"])
    for name in ("gene_score", "extreme"):
        adata.varm[f"{key}_{name}"] = slots.by_var(result[name])
    adata.uns[key] = unstructured(result) | embedded(result)
    return adata if copy else None
