"""The labelled table that every reader returns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.ids import with_unique_ids
from pcabga.data.limits import MAX_TABLE_VALUES

_DIMENSIONS = ("gene", "sample", "replicate")


class NotATable(InputError):
    """The file holds labels or gene sets, and no expression values."""


def labelled_table(values: Any, genes: pd.DataFrame, samples: pd.DataFrame) -> xr.DataArray:
    """``values`` is genes x samples. Each frame has the ids as its index, and annotations as its columns."""
    ids = {dim: np.asarray(frame.index, dtype=object) for dim, frame in (("gene", genes), ("sample", samples))}
    data = xr.DataArray(values, ids, ("gene", "sample"), name="expression")
    return with_unique_ids(annotated(annotated(data, samples, "sample"), genes, "gene"))


def annotated(data: xr.DataArray, annotations: pd.DataFrame, dim: str) -> xr.DataArray:
    """Add the frame's columns as coordinates. A name that is taken by the other side gets ``<dim>_`` before it."""
    coords: dict[str, Any] = {}
    for title, column in annotations.items():
        name = str(title)
        while name in _DIMENSIONS or name in coords or (name in data.coords and data[name].dims != (dim,)):
            name = f"{dim}_{name}"
        coords[name] = (dim, _coordinate_values(column), {} if name == title else {"column": str(title)})
    return data.assign_coords(coords)


def _coordinate_values(column: "pd.Series[Any]") -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories().array
    if isinstance(column.dtype, pd.StringDtype):
        return column.to_numpy(dtype=object, na_value=np.nan)
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def frame(ids: Any, annotations: Mapping[str, Any] | None = None) -> pd.DataFrame:
    return pd.DataFrame(dict(annotations or {}), index=pd.Index(ids, dtype=object))


def require_size(n_genes: int, n_samples: int, name: str) -> None:
    if n_genes * n_samples > MAX_TABLE_VALUES:
        raise InputError(
            f"{name} holds {n_genes:,} x {n_samples:,} values, and the limit for a table that is read into "
            f"memory is {MAX_TABLE_VALUES:,}. Save it as h5ad or zarr, which are streamed."
        )


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """Libraries for binary formats raise errors of every type on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{path.name} is damaged or cut short, or is not {kind} ({error}). Fetch or save it again."
        ) from error
