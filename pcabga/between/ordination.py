"""Ordination without groups: the same decomposition, with every sample standing for itself."""

from typing import Any, Unpack

import numpy as np
import xarray as xr

from pcabga.between.axes import SMALLEST_EIGENVALUE
from pcabga.between.fitted import gene_entries
from pcabga.between.frame import frame_of
from pcabga.between.gram import Rows
from pcabga.between.intake import UNGROUPED, StudyOptions, take_in
from pcabga.between.methods import MethodName, choose_method
from pcabga.between.study import Variant
from pcabga.data.admit import admit
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.labels import kept_samples
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.matrices import ratio
from pcabga.data.notices import keeps_notices
from pcabga.data.order import signs_by_largest
from pcabga.data.types import Floats
from pcabga.preprocess.prepare import require_genes
from pcabga.results.cube import assemble

_NO_INERTIA = 1e-24


@keeps_notices
def ordinate(
    data: Any,
    *,
    method: MethodName | None = None,
    scale: bool | None = None,
    n_axes: int = 100,
    **options: Unpack[StudyOptions],
) -> xr.Dataset:
    """COA, PCA or NSC of the samples, with no groups. With ``block``, the within-block analysis.

    The options are those of `bga`. On each axis, the gene with the largest contribution is positive.

    Returns
    -------
    ``eigenvalue(axis)``, ``score(sample, axis)``, and ``loading``, ``gene_score`` and ``contribution`` on
    (gene, axis), for the first ``n_axes`` axes.

    Examples
    --------
    >>> import pcabga
    >>> pcabga.ordinate(pcabga.datasets.srbct()[0], method="pca").sizes["axis"]
    62
    """
    require_whole_number("--n-axes", n_axes, least=1)
    chosen = choose_method(method, scale, options.get("counts", False))
    array = admit(data)
    require_exact_decomposition(int(kept_samples(array, options.get("keep")).sum()))
    intake = take_in(array, UNGROUPED, [chosen], **options)
    study, table = intake.study, intake.study.table
    whole = study.whole(study.cells([Variant(chosen)]))
    require_genes(whole.passes)
    frame, _ = frame_of(whole.sums, whole.passes, chosen)
    blocks = None if study.design.blocks is None else study.design.blocks.codes
    rows = Rows(frame, table.gathered(), table.baseline, np.ones(table.n_samples), blocks)

    weight = ratio(rows.mass, rows.mass.sum())
    to_weighted = ratio(np.sqrt(weight), rows.mass)  # turns a row into sqrt(w) z sqrt(q)
    eigenvalue, left = _decomposition(rows, to_weighted)
    if not eigenvalue[0] > _NO_INERTIA:
        raise InputError("The samples do not differ on the genes analysed, so there is no axis to find.")
    inertia = eigenvalue.sum()
    rank = min(np.count_nonzero(eigenvalue > SMALLEST_EIGENVALUE * eigenvalue[0]), n_axes)
    eigenvalue, left = eigenvalue[:rank], left[:, :rank]
    mixture = left * to_weighted[:, None] / np.sqrt(eigenvalue)
    unit_axes = np.concatenate([strip.T @ mixture for strip in rows.strips()])
    signs = signs_by_largest(unit_axes, study.genes[frame.genes])

    score = left * signs * np.sqrt(eigenvalue) * ratio(1.0, np.sqrt(weight))[:, None]
    entries = intake.prepared.entries | gene_entries(frame, chosen, unit_axes * signs, eigenvalue, intake.prepared)
    entries |= {
        "total_inertia": ("", inertia, "inertia of the analysed table"),
        "score": ("sample axis", score, "sample score"),
        "sample_weight": ("sample", weight, "sample weight w"),
    }
    return assemble("ordinate", entries, intake.data, chosen.parameters | {"n_axes": n_axes} | intake.parameters)


def _decomposition(rows: Rows, to_weighted: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, largest first, and the samples' unit vectors: from whichever side of the table is smaller."""
    if len(to_weighted) > rows.frame.mean.shape[1]:
        left, singular, _ = np.linalg.svd(np.hstack(list(rows.strips())) * to_weighted[:, None], full_matrices=False)
        return singular**2, left
    values, vectors = np.linalg.eigh(rows.inner_products() * np.outer(to_weighted, to_weighted))
    return values[::-1], vectors[:, ::-1]
