"""``tl.partition``: what drives the cells' variation."""

from collections.abc import Sequence
from typing import Annotated, Literal, Unpack, overload

import numpy as np
from anndata import AnnData

from pcabga.analyses import partition as analysis
from pcabga.analyses.partition import PartitionOptions
from pcabga.data.options import Default, takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import SlotOptions, Slots, plottable, unstructured


class PartitionToolOptions(SlotOptions, PartitionOptions, total=False):
    n_axes: Annotated[int, Default(5)]
    n_permutations: Annotated[int, Default(999)]
    seed: Annotated[int, Default(0)]


@overload
def partition(
    adata: AnnData,
    terms: str | Sequence[str] | None = None,
    *,
    copy: Literal[False] = False,
    **options: Unpack[PartitionToolOptions],
) -> None: ...
@overload
def partition(
    adata: AnnData,
    terms: str | Sequence[str] | None = None,
    *,
    copy: Literal[True],
    **options: Unpack[PartitionToolOptions],
) -> AnnData: ...
@overload
def partition(
    adata: AnnData, terms: str | Sequence[str] | None = None, *, copy: bool, **options: Unpack[PartitionToolOptions]
) -> AnnData | None: ...
@takes_options(analysis.partition, Slots)
def partition(
    adata: AnnData,
    terms: str | Sequence[str] | None = None,
    *,
    copy: bool = False,
    **options: Unpack[PartitionToolOptions],
) -> AnnData | None:
    """How much of the variation each term of a formula explains, or each column of ``obs``.

    Parameters
    ----------
    adata
        The cells to analyse and annotate.

    Returns
    -------
    None, or the annotated copy. With ``key_added``, that replaces both ``X_partition`` and ``partition`` below.

    ``obsm["X_partition"]``
        Cells x terms: the score on each term's first axis. Cells that were left out are NaN.
    ``varm["partition_f"]``, ``varm["partition_q"]``
        Genes x terms: the moderated F, and its q-value.
    ``uns["partition"]``
        ``params``; ``term``, the order of those columns; ``share``, ``unique_share`` and ``p_value``.
    """
    slots, asked = Slots.of_tool(adata, copy, PartitionToolOptions, options)
    key_added = options.get("key_added")
    adata, key, result = slots.adata, key_added or "partition", analysis.partition(slots.data, terms, **asked)
    first_axes = slots.by_obs(result["score"].isel(axis=0), asked["replicates"], fill=np.nan)
    adata.obsm[key_added or "X_partition"] = plottable(first_axes)
    adata.varm[f"{key}_f"] = slots.by_var(result["term_f"], fill=np.nan)
    adata.varm[f"{key}_q"] = slots.by_var(result["term_q"], fill=np.nan)
    adata.uns[key] = unstructured(result) | embedded(result)
    return adata if copy else None
