"""Single cells summed by sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.ids import with_unique_ids
from pcabga.data.labels import combined, factor
from pcabga.preprocess.pooling import annotated_cells, gene_labels, pooled, summed_counts


def pseudobulk(data: Any, by: str | Sequence[str]) -> xr.DataArray:
    """Sum the cells that share their values of some annotations, such as ``["donor", "cell_type"]``.

    Logs are undone first, so the sums are counts. This is the way to run the component analyses, or `ordinate`, on
    single-cell data.

    Parameters
    ----------
    data
        A DataArray, an AnnData, or a file.
    by
        The name of a sample annotation, or several.

    Returns
    -------
    A dense DataArray of (gene, sample) with ``n_cells``, and with the annotations that are constant within
    every sum. Its sample ids are the annotations' values, joined by underscores.
    """
    names = [by] if isinstance(by, str) else list(by)
    cells = annotated_cells(admit(data), names, "`pcabga.pseudobulk`")
    pool = combined(*(factor(cells, name, "").codes for name in names))[0]
    sums = pooled(cells, pool, names, summed_counts(cells, pool)).assign_coords(gene_labels(cells))
    sums = sums.assign_coords(n_cells=("sample", np.bincount(pool)))
    return with_unique_ids(sums.T.assign_attrs(cells.attrs))
