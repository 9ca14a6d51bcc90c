"""``tl.response``: which cell types respond to a condition."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.analyses.response import response as analysis
from pcabga.data.genes import GeneSets
from pcabga.data.labels import Annotation, Keep, factor
from pcabga.data.options import documented
from pcabga.ordination.methods import MethodName
from pcabga.preprocess.recipe import MissingPolicy, Values
from pcabga.results.embedded import embedded
from pcabga_adapters.tl.slots import Slots, passed_on, unstructured


@documented(analysis, Slots)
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
    n_permutations: int = 999,
    seed: int = 0,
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
    options = passed_on(analysis, locals())
    slots = Slots.to_write(adata, layer, use_raw, copy)
    result = analysis(slots.data, groupby, genes=slots.genes(mask_var), **options)
    stratum = factor(slots.data, by, "`by`").among(result["stratum"].values)
    slots.adata.obs[f"{key_added}_effect_size"] = np.append(result["effect_size"].values, np.nan)[stratum]
    slots.adata.uns[key_added] = unstructured(result) | embedded(result)
    return slots.adata if copy else None
