"""``tl.interpret_pca``: what each principal component means."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses import interpret_pca as analysis
from pcabga.components.decomposition import MOST_COMPONENTS
from pcabga.data.labels import Annotation, Keep
from pcabga.data.options import documented
from pcabga.preprocess.recipe import MissingPolicy, Values
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import Slots, passed_on, unstructured


@documented(analysis.interpret_pca, Slots)
def interpret_pca(
    adata: AnnData,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str = "interpret",
    copy: bool = False,
    threshold: float | None = None,
    n_extreme: int | None = None,
    n_components: int = MOST_COMPONENTS,
    covariates: Sequence[str] | None = None,
    gene_sets: Mapping[str, Collection[str]] | None = None,
    symbols: str | Mapping[str, str] | None = None,
    seed: int = 0,
    subject: Annotation | Literal[False] | None = None,
    replicates: str | None = None,
    keep: Keep | None = None,
    values: Values = "auto",
    counts: bool = False,
    min_count: float | None = None,
    floor: float | None = None,
    ceiling: float | None = None,
    min_fold: float | None = None,
    min_range: float | None = None,
    log2: bool = False,
    missing: MissingPolicy | None = None,
    min_present: float | None = None,
    check_scale: bool = True,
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
    options = passed_on(analysis.interpret_pca, locals())
    slots = Slots.to_write(adata, layer, use_raw, copy)
    adata, result = slots.adata, analysis.interpret_pca(slots.data, genes=slots.genes(mask_var), **options)
    for name in ("eigenvector", "direction"):
        adata.obsm[f"{key_added}_{name}"] = slots.by_obs(result[name], replicates)
    for name in ("gene_score", "extreme"):
        adata.varm[f"{key_added}_{name}"] = slots.by_var(result[name])
    adata.uns[key_added] = unstructured(result) | embedded(result)
    return adata if copy else None
