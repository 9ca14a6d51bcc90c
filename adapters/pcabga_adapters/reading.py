"""``pcabga.read``: find a file's format by its content, and add its sample annotations."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias, Unpack

import pandas as pd
import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga_adapters.formats.added import added_format
from pcabga_adapters.formats.cls import is_cls
from pcabga_adapters.formats.count_folder import read_count_folder, sample_name
from pcabga_adapters.formats.gct import GCT_START, RES_START, read_gct, read_res
from pcabga_adapters.formats.geo import GEO_START, read_series_matrix
from pcabga_adapters.formats.table import read_table
from pcabga_adapters.labelled import NotATable, annotated, damage_reported
from pcabga_adapters.options import ReadKeywords, ReadOptions
from pcabga_adapters.sheets import BROAD_TITLE, read_samples
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.source import opening_bytes, read_text

Sheet: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_HDF5 = b"\x89HDF"
_OPENING_BYTES = 2**18
_MARKED_FORMATS = ((GCT_START, read_gct), (RES_START, read_res), (GEO_START, read_series_matrix))


def read(
    path: str | os.PathLike[str], samples: Sheet | Sequence[Sheet] | None = None, **keywords: Unpack[ReadKeywords]
) -> xr.DataArray:
    """Read an expression table as a DataArray of (gene, sample), with annotations as coordinates.

    Parameters
    ----------
    path
        GCT, GCTX, RES, CSV, TSV, xlsx, featureCounts, a GEO series matrix, h5ad, zarr, or a folder of htseq
        or salmon files. Text may be gzipped. See docs/formats.md.
    samples
        One or more sources of sample annotations: a CLS file, which gives the coordinate ``group``, or a
        sheet or DataFrame, which is joined on sample id.
    **keywords
        See `pcabga_adapters.options.ReadOptions`.
    """
    options, file = ReadOptions(**keywords), Path(path).expanduser()
    data = _read_values(file, options)
    if (options.layer or options.raw) and "layer" not in data.attrs:
        raise InputError(f"--layer and --raw are for AnnData, and {file.name} is not that. Leave them out.")
    if not data.size:
        raise InputError(f"{file.name} holds no values.")
    sheets = [samples] if isinstance(samples, str | os.PathLike | pd.DataFrame) else samples or []
    for sheet in sheets:
        data = annotated(data, read_samples(sheet, data, options, file.name), "sample")
    return data


def _read_values(path: Path, options: ReadOptions) -> xr.DataArray:
    name = path.name.lower().removesuffix(".gz")
    if (plugin := added_format(name)) is not None:
        return admit(plugin.load()(path)).transpose("gene", ...)
    if path.is_dir():
        if not any((path / marker).exists() for marker in (".zgroup", "zarr.json")):
            return read_count_folder(path, options)
        from pcabga_adapters.formats.anndata_files import read_zarr

        return read_zarr(path, options)
    if opening_bytes(path).startswith(_HDF5):
        return _read_hdf5(path, options)
    if name.endswith((".rds", ".rda", ".rdata")):
        from pcabga_adapters.formats.r_data import read_r_data

        return read_r_data(path, options)

    text = read_text(path, options.name)
    for start, reader in _MARKED_FORMATS:
        if opening := start.search(text, 0, _OPENING_BYTES):
            return reader(path.name, text, opening, options)
    if name.endswith((".gct", ".res")):
        raise InputError(
            f"{path.name} does not open as that format does: GCT with a line '#1.2' and the counts, and RES with "
            "Description, Accession and a count on line 3. If it is a plain table, name it .tsv or .csv."
        )
    if is_cls(path, text) or text.startswith(BROAD_TITLE) or name.endswith((".gmt", ".chip")):
        raise NotATable(
            f"{path.name} annotates an expression table, and is not one. Pass it with --groups, --samples, "
            "--gene-sets or --chip."
        )
    return read_table(Grid(path.name, text), options, sample_name(path))


def _read_hdf5(path: Path, options: ReadOptions) -> xr.DataArray:
    import h5py

    from pcabga_adapters.formats.gctx import MATRIX, read_gctx

    with damage_reported(path, "h5ad or GCTX"), h5py.File(path.absolute()) as file:
        if MATRIX in file:
            return read_gctx(file, path)
        if "obs" not in file:
            raise InputError(f"{path.name} is neither h5ad nor GCTX. A result of pcabga opens with pcabga.load.")
        from pcabga_adapters.formats.anndata_files import read_h5ad

        return read_h5ad(file, path, options)
