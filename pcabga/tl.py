"""The analyses by scanpy's conventions: each takes an AnnData and writes into documented slots of it."""

from typing import Any

import xarray as xr

from pcabga.results.embedded import as_result
from pcabga_adapters.tl.bga import bga
from pcabga_adapters.tl.composition import composition
from pcabga_adapters.tl.interpret_pca import interpret_pca
from pcabga_adapters.tl.markers import markers
from pcabga_adapters.tl.ordinate import ordinate
from pcabga_adapters.tl.partition import partition
from pcabga_adapters.tl.pseudobulk import pseudobulk
from pcabga_adapters.tl.response import response
from pcabga_adapters.tl.transfer_labels import transfer_labels

__all__ = [
    "bga",
    "composition",
    "interpret_pca",
    "markers",
    "ordinate",
    "partition",
    "pseudobulk",
    "response",
    "result",
    "transfer_labels",
]


def result(adata: Any, key: str | None = None) -> xr.Dataset:
    """The whole result that a tool left in an AnnData, to save, export or draw.

    Parameters
    ----------
    adata
        An AnnData after one of these tools.
    key
        The result's key in ``uns``, where there are several.
    """
    return as_result(adata, key=key)
