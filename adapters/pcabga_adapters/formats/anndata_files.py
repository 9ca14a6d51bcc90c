"""h5ad and zarr. Only the annotations are read now; the matrix is streamed when it is used."""

import warnings
from typing import Any

import xarray as xr

from pcabga_adapters.labelled import damage_reported
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source


def _read_h5ad(source: Source, options: ReadOptions) -> xr.DataArray:
    import anndata
    import h5py

    from pcabga_adapters.annotated_data import from_anndata

    with damage_reported(source.path, "an h5ad file"), h5py.File(source.path.absolute()) as file:
        if isinstance(file["obs"], h5py.Group):
            return _read_store(file, source.name, options)
        with warnings.catch_warnings(action="ignore"):  # before anndata 0.7, categories were spread over the file
            return from_anndata(anndata.read_h5ad(source.path, backed="r"), layer=options.layer, raw=options.raw)


def _read_zarr(source: Source, options: ReadOptions) -> xr.DataArray:
    import zarr

    with damage_reported(source.path, "an AnnData zarr store"):
        return _read_store(zarr.open_group(source.path.absolute(), mode="r"), source.name, options)


def _read_store(store: Any, name: str, options: ReadOptions) -> xr.DataArray:
    import anndata

    from pcabga_adapters.annotated_data import as_data_array, choose_slot
    from pcabga_adapters.streaming import streamed

    def holds(key: str) -> bool:
        return key in store and store[key].attrs.get("encoding-type") != "null"

    layers = list(store["layers"]) if holds("layers") else []
    has_raw = holds("raw") and hasattr(store["raw"], "keys") and holds("raw/X")
    key = choose_slot(options.layer, options.raw, layers, has_raw=has_raw, has_x=holds("X"), name=name)
    matrix = streamed(store[key])  # first, so that a change while the annotations are read is noticed too
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        obs: Any = anndata.io.read_elem(store["obs"])
        var: Any = anndata.io.read_elem(store["raw/var" if key == "raw/X" else "var"])
    return as_data_array(matrix, var, obs, key)


def _is_zarr(source: Source) -> bool:
    return any((source.path / marker).is_file() for marker in (".zgroup", "zarr.json"))


H5AD = Format("an h5ad file", lambda source: source.has_hdf5_entry("obs"), _read_h5ad, ["layer", "raw"])
ZARR = Format("an AnnData zarr store", _is_zarr, _read_zarr, ["layer", "raw"])
