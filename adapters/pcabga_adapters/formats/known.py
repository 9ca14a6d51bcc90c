"""Every format, in the order in which a file is offered to them. Those that are not text come first."""

from pcabga_adapters.formats import (
    added,
    anndata_files,
    count_folder,
    counters,
    gct,
    gctx,
    geo_dataset,
    geo_series,
    golub,
    perseus,
    plain,
    proteins,
    r_data,
    res,
    tenx,
)
from pcabga_adapters.source import Format

FORMATS: tuple[Format, ...] = (
    added.FORMAT,
    anndata_files.ZARR,
    anndata_files.H5AD,
    tenx.MATRIX_MARKET,
    tenx.HDF5,
    count_folder.FORMAT,
    gctx.FORMAT,
    r_data.FORMAT,
    gct.FORMAT,
    res.FORMAT,
    geo_series.FORMAT,
    geo_dataset.FORMAT,
    perseus.FORMAT,
    proteins.FORMAT,
    golub.FORMAT,
    counters.FORMAT,
    plain.FORMAT,
)
