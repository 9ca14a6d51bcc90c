"""``tl.response``: which cell types respond to a condition."""

from collections.abc import Sequence
from typing import Annotated, Literal, Unpack, overload

import numpy as np
from anndata import AnnData

from pcabga.analyses.markers import MarkersOptions
from pcabga.analyses.response import response as analysis
from pcabga.data.labels import factor
from pcabga.data.options import Default, takes_options
from pcabga.results.embedded import embedded
from pcabga.results.schema.significance import Responses
from pcabga_adapters.tl.slots import SlotOptions, Slots, taken, unstructured


class ResponseToolOptions(SlotOptions, MarkersOptions, total=False):
    n_permutations: Annotated[int, Default(999)]
    seed: Annotated[int, Default(0)]


@overload
def response(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: Literal[False] = False,
    **options: Unpack[ResponseToolOptions],
) -> None: ...
@overload
def response(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: Literal[True],
    **options: Unpack[ResponseToolOptions],
) -> AnnData: ...
@overload
def response(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: bool,
    **options: Unpack[ResponseToolOptions],
) -> AnnData | None: ...
@takes_options(analysis, Slots)
def response(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: bool = False,
    **options: Unpack[ResponseToolOptions],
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
    slots, asked = Slots.of_tool(adata, copy, ResponseToolOptions, options)
    key, result = options.get("key_added") or "response", analysis(slots.data, groupby, by=by, **asked)
    found = Responses.of(result)
    stratum = factor(slots.data, by, "`by`").among(found.stratum)
    slots.adata.obs[f"{key}_effect_size"] = taken(found.effect_size, stratum, np.nan)
    slots.adata.uns[key] = unstructured(result) | embedded(result)
    return slots.adata if copy else None
