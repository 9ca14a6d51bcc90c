"""R's .rds and .rda files. They are parsed as data, so this needs no R and runs no code from the file."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga_adapters.labelled import damage_reported, frame, labelled_table
from pcabga_adapters.options import ReadOptions


def read_r_data(path: Path, options: ReadOptions) -> xr.DataArray:
    # The parser warns of every R class that it has no Python class for, such as those in an ExpressionSet.
    with damage_reported(path, "an R data file"), warnings.catch_warnings(action="ignore"):
        content = rdata.read_rds(path, default_encoding="utf8")
        if isinstance(content, dict):
            content = _chosen(content, path, options.name)
        if not _is_table(content):
            raise InputError(
                f"{path.name} holds no numeric matrix, data frame or ExpressionSet. Save one of those from R."
            )
        if hasattr(content, "assayData"):
            values, genes, samples = _matrix(content.assayData["exprs"])
            return labelled_table(
                values, _indexed(content.featureData.data, genes), _indexed(content.phenoData.data, samples)
            )
        values, rows, columns = _data_frame(content, options) if isinstance(content, pd.DataFrame) else _matrix(content)
    return labelled_table(values.T, columns, rows) if options.samples_in_rows else labelled_table(values, rows, columns)


def _is_table(content: Any) -> bool:
    if isinstance(content, np.ndarray | xr.DataArray):
        return content.ndim == 2 and content.dtype.kind in "iuf"
    return isinstance(content, pd.DataFrame) or hasattr(content, "assayData")


def _chosen(objects: dict[str, Any], path: Path, name: str | None) -> Any:
    tables = [str(key) for key, content in objects.items() if _is_table(content)]
    if name in tables or (name is None and len(tables) <= 1):
        return objects[name or tables[0]] if tables else None
    raise InputError(f"{path.name} holds these tables: {listing(tables, 20)}. Choose one with --name.")


def _matrix(matrix: Any) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    if not isinstance(matrix, xr.DataArray):
        matrix = xr.DataArray(np.ma.filled(np.ma.asarray(matrix).astype(np.float64), np.nan))
    rows, columns = (
        frame(
            matrix[dim].values.astype(str) if dim in matrix.coords else np.arange(1, matrix.sizes[dim] + 1).astype(str)
        )
        for dim in matrix.dims
    )
    return matrix.values, rows, columns


def _data_frame(table: pd.DataFrame, options: ReadOptions) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """A data frame without row names, such as a tibble, has its ids in its first column."""
    if pd.api.types.is_integer_dtype(table.index) and not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
        table = table.set_index(table.columns[0])
    measured = [name for name in table.select_dtypes("number") if name not in options.annotations]
    notes = table.drop(columns=measured).set_axis(table.index.astype(str))
    return (table[measured].to_numpy(dtype=np.float64, na_value=np.nan), notes, frame([str(name) for name in measured]))


def _indexed(annotations: pd.DataFrame, ids: pd.DataFrame) -> pd.DataFrame:
    return annotations.set_axis(ids.index) if len(annotations.columns) else ids
