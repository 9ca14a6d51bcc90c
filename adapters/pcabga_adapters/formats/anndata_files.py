"""h5ad and zarr. Only the annotations are read now; the matrix is streamed when it is used."""

import warnings
from pathlib import Path
from typing import Any

import anndata
import h5py
import xarray as xr

from pcabga_adapters.annotated_data import as_data_array, choose_slot, from_anndata
from pcabga_adapters.labelled import damage_reported
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.streaming import streamed


def read_h5ad(file: h5py.File, path: Path, options: ReadOptions) -> xr.DataArray:
    if isinstance(file["obs"], h5py.Group):
        return _read_store(file, path, options)
    with warnings.catch_warnings(action="ignore"):  # before anndata 0.7, categories were spread over the file
        return from_anndata(anndata.read_h5ad(path, backed="r"), layer=options.layer, raw=options.raw)


def read_zarr(path: Path, options: ReadOptions) -> xr.DataArray:
    import zarr

    with damage_reported(path, "an AnnData zarr store"):
        return _read_store(zarr.open_group(path.absolute(), mode="r"), path, options)


def _read_store(store: Any, path: Path, options: ReadOptions) -> xr.DataArray:
    def holds(key: str) -> bool:
        return key in store and store[key].attrs.get("encoding-type") != "null"

    layers = list(store["layers"]) if holds("layers") else []
    has_raw = holds("raw") and hasattr(store["raw"], "keys") and holds("raw/X")
    slot = choose_slot(options.layer, options.raw, layers, has_raw=has_raw, has_x=holds("X"), name=path.name)
    prefix = "raw/" if slot == "raw" and (options.raw or slot not in layers) else ""
    matrix = store[f"layers/{slot}" if slot in layers and not prefix else f"{prefix}X"]
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        obs, var = anndata.io.read_elem(store["obs"]), anndata.io.read_elem(store[f"{prefix}var"])
    return as_data_array(streamed(matrix), var, obs, slot)
