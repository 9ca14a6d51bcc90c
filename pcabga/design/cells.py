"""Recognising single cells."""

import numpy as np
import xarray as xr

from pcabga.data.admit import table_of
from pcabga.data.matrices import dense, stored
from pcabga.data.percentiles import Percentiles
from pcabga.data.table import Table

_FEWEST_CELLS, _MOST_BULK_SAMPLES = 200, 2000
_MOLECULES_OF_A_USUAL_GENE = 3
_FEWEST_CELLS_IN_THEIR_FORMATS = 30
_FEWEST_ZEROS_IN_A_CELL = 0.01  # a quick way out for most bulk tables
_ROWS_LOOKED_AT = 64
_LEAST_GENES_WITH_DROPOUT = 0.9


def holds_cells(data: xr.DataArray) -> bool:
    """As `are_cells`. A few dozen are enough in a 10x matrix or a layer, as of an AnnData, unless they are sums."""
    in_their_formats = "layer" in data.attrs or "10x" in data.attrs.get("format", "")
    could_be_few = in_their_formats and "n_cells" not in data.coords and "replicate" not in data.dims
    table = table_of(data)
    if not are_cells(table, _FEWEST_CELLS_IN_THEIR_FORMATS if could_be_few else _FEWEST_CELLS):
        return False
    return in_their_formats or table.n_samples > _MOST_BULK_SAMPLES or not _is_deeply_measured(table)


def are_cells(table: Table, fewest: int = _FEWEST_CELLS) -> bool:
    """Whether the rows are cells: there are hundreds of them, and most values are zero.

    A table that was cut down to its most expressed genes has fewer zeros, but nearly every gene still has some,
    as is not so in bulk samples. Scaling moves the zeros, so a gene's lowest value is taken for its zero.
    """
    if table.n_samples < fewest:
        return False
    if not table.lazy and np.mean(table.samples(np.arange(2)).to_numpy() <= 0) < _FEWEST_ZEROS_IN_A_CELL:
        return False
    reach = table.chunks[0][1].stop if table.lazy else table.n_samples
    rows = np.unique(np.arange(_ROWS_LOOKED_AT) * reach // _ROWS_LOOKED_AT)
    values = dense(table.samples(rows).gathered())
    lowest = values.min(axis=0)
    n_zeros = np.count_nonzero((values == lowest) & (lowest <= 0), axis=0)
    share = n_zeros.mean() / len(rows)
    has_dropout = (n_zeros > 0).mean() > _LEAST_GENES_WITH_DROPOUT
    if table.n_samples < _FEWEST_CELLS:  # a bulk table of every annotated gene is mostly zeros too
        return bool(share > 1 / 2 and has_dropout)
    return bool(share > 1 / 2 or (share > 1 / 4 and has_dropout))


def _is_deeply_measured(table: Table) -> bool:
    """Tell whether values span orders of magnitude, as microbes' do. Most of a cell's are a molecule or two."""
    values = stored(table.samples(np.arange(_ROWS_LOOKED_AT) * table.n_samples // _ROWS_LOOKED_AT).gathered())
    spread = Percentiles.of(values)
    return spread.are_like_amounts and spread.median > _MOLECULES_OF_A_USUAL_GENE * spread.first
