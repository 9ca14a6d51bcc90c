"""``tl.interpret_pca``: what each principal component means."""

from typing import Unpack

from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses import interpret_pca as analysis
from pcabga.analyses.interpret_pca import InterpretOptions
from pcabga.data.options import takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import Slots, unstructured


@takes_options(analysis.interpret_pca, Slots)
def interpret_pca(
    adata: AnnData,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str = "interpret",
    copy: bool = False,
    **options: Unpack[InterpretOptions],
) -> AnnData | None:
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
    slots = Slots.to_write(adata, layer, use_raw, copy)
    adata, result = slots.adata, analysis.interpret_pca(slots.data, genes=slots.genes(mask_var), **options)
    for name in ("eigenvector", "direction"):
        adata.obsm[f"{key_added}_{name}"] = slots.by_obs(result[name], options.get("replicates"))
    for name in ("gene_score", "extreme"):
        adata.varm[f"{key_added}_{name}"] = slots.by_var(result[name])
    adata.uns[key_added] = unstructured(result) | embedded(result)
    return adata if copy else None
