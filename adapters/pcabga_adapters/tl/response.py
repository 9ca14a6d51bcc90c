"""``tl.response``: which cell types respond to a condition."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses.markers import MarkersOptions
from pcabga.analyses.response import response as analysis
from pcabga.data.labels import factor
from pcabga.data.options import takes_options
from pcabga.results.embedded import embedded
from pcabga.results.schema.significance import Responses
from pcabga_adapters.tl.slots import Slots, unstructured


@takes_options(analysis, Slots)
def response(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str = "response",
    copy: bool = False,
    n_permutations: int = 999,
    seed: int = 0,
    **options: Unpack[MarkersOptions],
) -> AnnData | None:
    """How much each cell type responds to a condition, and in which genes, as `pcabga.response` finds it.

    Parameters
    ----------
    groupby
        The column of ``obs`` that holds the conditions, or several, which are crossed.

    Returns
    -------
    None, or the annotated copy. ``key_added`` replaces ``response`` below.

    ``obs["response_effect_size"]``
        The effect size of each cell's stratum, to colour an embedding by.
    ``uns["response"]``
        ``params``, and ``stratum``, ``effect_size``, ``p_value`` and ``q_value``. `result` gives the genes too.
    """
    slots = Slots.to_write(adata, layer, use_raw, copy)
    result = analysis(
        slots.data, groupby, by=by, n_permutations=n_permutations, seed=seed, genes=slots.genes(mask_var), **options
    )
    stratum = factor(slots.data, by, "`by`").among(Responses.of(result).stratum)
    slots.adata.obs[f"{key_added}_effect_size"] = np.append(Responses.of(result).effect_size, np.nan)[stratum]
    slots.adata.uns[key_added] = unstructured(result) | embedded(result)
    return slots.adata if copy else None
