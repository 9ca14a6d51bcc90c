"""``tl.markers``: each group's markers, where scanpy's plots can find them."""

from collections.abc import Sequence
from typing import Literal, Unpack, overload

from anndata import AnnData

from pcabga.analyses.markers import MarkersOptions
from pcabga.analyses.markers import markers as analysis
from pcabga.data.options import options_of, takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.ranked_genes import RankingOptions, ranked_genes
from pcabga_adapters.tl.slots import SlotOptions, Slots, without


class MarkersToolOptions(SlotOptions, RankingOptions, MarkersOptions, total=False):
    term: str | None


@overload
def markers(
    adata: AnnData,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: Literal[False] = False,
    **options: Unpack[MarkersToolOptions],
) -> None: ...
@overload
def markers(
    adata: AnnData,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: Literal[True],
    **options: Unpack[MarkersToolOptions],
) -> AnnData: ...
@overload
def markers(
    adata: AnnData, groupby: str | Sequence[str] | None = None, *, copy: bool, **options: Unpack[MarkersToolOptions]
) -> AnnData | None: ...
@takes_options(analysis, Slots, RankingOptions)
def markers(
    adata: AnnData,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: bool = False,
    **options: Unpack[MarkersToolOptions],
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
    slots, asked = Slots.of_tool(adata, copy, MarkersToolOptions, options)
    key, result = options.get("key_added") or "markers", analysis(slots.data, groupby, **without(asked, RankingOptions))
    slots.adata.uns[key] = ranked_genes(result, slots, key, **options_of(RankingOptions, options)) | embedded(result)
    return slots.adata if copy else None
