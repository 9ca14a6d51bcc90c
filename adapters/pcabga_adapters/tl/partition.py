"""``tl.partition``: what drives the cells' variation."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses import partition as analysis
from pcabga.analyses.partition import PartitionOptions
from pcabga.data.options import takes_options
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import Slots, plottable, unstructured


@takes_options(analysis.partition, Slots)
def partition(
    adata: AnnData,
    terms: str | Sequence[str] | None = None,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    n_axes: int = 5,
    n_permutations: int = 999,
    seed: int = 0,
    **options: Unpack[PartitionOptions],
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
    slots, key = Slots.to_write(adata, layer, use_raw, copy), key_added or "partition"
    adata, result = (
        slots.adata,
        analysis.partition(
            slots.data,
            terms,
            n_axes=n_axes,
            n_permutations=n_permutations,
            seed=seed,
            genes=slots.genes(mask_var),
            **options,
        ),
    )
    first_axes = slots.by_obs(result["score"].isel(axis=0), options.get("replicates"), fill=np.nan)
    adata.obsm[key_added or "X_partition"] = plottable(first_axes)
    adata.varm[f"{key}_f"] = slots.by_var(result["term_f"], fill=np.nan)
    adata.varm[f"{key}_q"] = slots.by_var(result["term_q"], fill=np.nan)
    adata.uns[key] = unstructured(result) | embedded(result)
    return adata if copy else None
