"""``tl.markers``: each group's markers, where scanpy's plots can find them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses.markers import markers as analysis
from pcabga.data.genes import GeneSets
from pcabga.data.labels import Annotation, Keep
from pcabga.data.options import documented
from pcabga.ordination.methods import MethodName
from pcabga.preprocess.recipe import MissingPolicy, Values
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.ranked_genes import ranked_genes
from pcabga_adapters.tl.slots import Slots, passed_on


@documented(analysis, Slots)
def markers(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str = "markers",
    copy: bool = False,
    reference: Any = None,
    subject: Annotation | Literal[False] | None = None,
    block: Annotation | None = None,
    adjust: str | Sequence[str] | None = None,
    gene_sets: GeneSets | None = None,
    symbols: str | Mapping[str, str] | None = None,
    keep: Keep | None = None,
    replicates: str | None = None,
    method: MethodName | None = None,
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
    check_depth: bool = True,
) -> AnnData | None:
    """Each group's markers, as `pcabga.markers` finds them: on donors where there are any, under the whole design.

    Parameters
    ----------
    groupby
        The column of ``obs`` that holds the groups, or several, which are crossed.

    Returns
    -------
    None, or the annotated copy.

    ``uns["markers"]``
        ``names``, ``scores`` (the moderated t), ``pvals``, ``pvals_adj``, ``logfoldchanges`` and ``params``, in the
        layout of ``rank_genes_groups``. Pass ``key="markers"`` to scanpy's plots and to ``rank_genes_groups_df``.
        `result` gives the rest, such as intervals and gene sets.
    """
    options = passed_on(analysis, locals())
    slots = Slots.to_write(adata, layer, use_raw, copy)
    result = analysis(slots.data, groupby, genes=slots.genes(mask_var), **options)
    slots.adata.uns[key_added] = ranked_genes(result, slots, key_added) | embedded(result)
    return slots.adata if copy else None
