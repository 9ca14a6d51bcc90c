"""``tl.composition``: which cell types grow or shrink."""

from collections.abc import Sequence
from typing import Literal, Unpack, overload

import numpy as np
from anndata import AnnData

from pcabga.analyses.composition import CompositionOptions
from pcabga.analyses.composition import composition as analysis
from pcabga.data.labels import factor
from pcabga.data.options import options_of, takes_options
from pcabga.results.embedded import embedded
from pcabga.results.schema.significance import CellCounts, TypeChanges
from pcabga_adapters.tl.slots import Slots, forget, taken, unstructured


class CompositionToolOptions(CompositionOptions, total=False):
    key_added: str | None


@overload
def composition(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: Literal[False] = False,
    **options: Unpack[CompositionToolOptions],
) -> None: ...
@overload
def composition(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: Literal[True],
    **options: Unpack[CompositionToolOptions],
) -> AnnData: ...
@overload
def composition(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: bool,
    **options: Unpack[CompositionToolOptions],
) -> AnnData | None: ...
@takes_options(analysis, Slots)
def composition(
    adata: AnnData,
    groupby: str | Sequence[str],
    *,
    by: str | Sequence[str],
    copy: bool = False,
    **options: Unpack[CompositionToolOptions],
) -> AnnData | None:
    """Which cell types grow or shrink between conditions, as `pcabga.composition` finds it.

    Parameters
    ----------
    groupby
        The column of ``obs`` that holds the conditions, or several, which are crossed.

    Returns
    -------
    None, or the annotated copy. ``key_added`` replaces ``composition`` below.

    ``obs["composition_effect"]``
        Where there is one contrast, the log2 fold change of each cell's type, to colour an embedding by.
    ``uns["composition"]``
        ``params``, and ``stratum``, ``effect``, ``low``, ``high``, ``p_value`` and ``q_value``.
    """
    slots, key = Slots.to_write(adata, None, False, copy), options.get("key_added") or "composition"
    result = analysis(slots.data, groupby, by=by, **options_of(CompositionOptions, options))
    forget(slots.adata, f"{key}_effect")
    if "contrast" not in result.dims:
        stratum = factor(slots.data, by, "`by`").among(CellCounts.of(result).stratum)
        slots.adata.obs[f"{key}_effect"] = taken(TypeChanges.of(result).effect, stratum, np.nan)
    slots.adata.uns[key] = unstructured(result) | embedded(result)
    return slots.adata if copy else None
