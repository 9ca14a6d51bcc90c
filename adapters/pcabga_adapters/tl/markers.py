"""``tl.markers``: each group's markers, where scanpy's plots can find them."""

from collections.abc import Sequence
from typing import Unpack

from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses.markers import MarkersOptions
from pcabga.analyses.markers import markers as analysis
from pcabga.data.options import takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.ranked_genes import ranked_genes
from pcabga_adapters.tl.slots import Slots


@takes_options(analysis, Slots)
def markers(
    adata: AnnData,
    groupby: str | Sequence[str] | None = None,
    *,
    term: str | None = None,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str = "markers",
    copy: bool = False,
    **options: Unpack[MarkersOptions],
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
        With ``contrasts`` or ``term``, their names stand for the groups. `result` gives the rest, such as intervals and
        gene sets.
    """
    slots = Slots.to_write(adata, layer, use_raw, copy)
    result = analysis(slots.data, groupby, term=term, genes=slots.genes(mask_var), **options)
    slots.adata.uns[key_added] = ranked_genes(result, slots, key_added) | embedded(result)
    return slots.adata if copy else None
