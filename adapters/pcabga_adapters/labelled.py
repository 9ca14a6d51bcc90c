"""The labelled table in which every reader ends."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import with_unique_ids
from pcabga.data.limits import MAX_TABLE_BYTES
from pcabga.data.notices import notice
from pcabga.data.types import Mask

LENGTHS = "effective length in each sample"

_DIMENSIONS = ("gene", "sample", "replicate")
# htseq writes two underscores before its own, R puts an X before those, and older versions have none.
_COUNTERS_SUMMARIES = frozenset(
    [f"N_{name}" for name in ("unmapped", "multimapping", "noFeature", "ambiguous")]
    + [
        f"{prefix}{name}"
        for prefix in ("__", "X__", "")
        for name in ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
    ]
)
_TOTALS = frozenset(
    spelling(name) for name in ("total", "totals", "total:", "grand total") for spelling in (str, str.upper, str.title)
) | {"sum", "Sum", "SUM"}
_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d{6}")


class NotATable(InputError):
    """The file holds labels or gene sets, and no expression values."""


def labelled_table(
    values: Any, genes: pd.DataFrame, samples: pd.DataFrame, lengths: Any = None, /, **attrs: str
) -> xr.DataArray:
    """``values`` and any ``lengths`` are genes x samples. Each frame has ids as its index, and annotations."""
    ids = {dim: np.asarray(frame.index, dtype=object) for dim, frame in (("gene", genes), ("sample", samples))}
    if len(genes) and all(_TRANSCRIPT.match(str(name)) for name in ids["gene"][:20]):
        attrs["features"] = "transcripts"
    data = xr.DataArray(values, ids, ("gene", "sample"), name="expression", attrs=attrs)
    data = annotated(annotated(data, samples, "sample"), genes, "gene")
    if lengths is not None:
        data = data.assign_coords({LENGTHS: (data.dims, lengths)})
    if (summaries := is_summary(genes.index)).any():
        notice(
            f"Left out {counted(int(summaries.sum()), 'row')} of totals, not genes: {listing(ids['gene'][summaries])}."
        )
        data = data.isel(gene=selection(~summaries))
    return with_unique_ids(data)


def is_summary(ids: pd.Index[Any]) -> Mask:
    """Rows that count the reads which belong to no gene, or that add the others up."""
    return ids.isin(_COUNTERS_SUMMARIES | _TOTALS)


def selection(kept: Mask) -> Any:
    """A slice where one will do, so that a large table is not copied."""
    where = np.flatnonzero(kept)
    return slice(int(where[0]), int(where[-1]) + 1) if len(where) and where[-1] - where[0] < len(where) else where


def annotated(data: xr.DataArray, annotations: pd.DataFrame, dim: str) -> xr.DataArray:
    """Add the frame's columns as coordinates. A name that is taken by the other side gets ``<dim>_`` before it."""
    coords: dict[str, Any] = {}
    for title, column in annotations.items():
        name = str(title)
        while name in _DIMENSIONS or name in coords or (name in data.coords and data[name].dims != (dim,)):
            name = f"{dim}_{name}"
        coords[name] = (dim, _coordinate_values(column), {} if name == title else {"column": str(title)})
    return data.assign_coords(coords)


def _coordinate_values(column: pd.Series[Any]) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories().array
    if isinstance(column.dtype, pd.StringDtype):
        return column.to_numpy(dtype=object, na_value=np.nan)
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def frame(ids: Any, annotations: Mapping[str, Any] | None = None) -> pd.DataFrame:
    return pd.DataFrame(dict(annotations or {}), index=pd.Index(ids, dtype=object))


def counted_off(number: int) -> list[str]:
    """Ids for what a file does not name."""
    return [str(i) for i in range(1, number + 1)]


def require_size(n_rows: int, n_columns: int, name: str, bytes_each: int = 8) -> None:
    if n_rows * n_columns * bytes_each > MAX_TABLE_BYTES:
        raise InputError(
            f"{name} holds at least {n_rows:,} x {n_columns:,} values, which would pass the limit of "
            f"{MAX_TABLE_BYTES / 2**30:g} GiB for a table in memory. Save it as h5ad or zarr, which are streamed."
        )


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """Libraries for binary formats raise errors of every type on a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"{path.name} is damaged or cut short, or is not {kind} ({error}). Fetch or save it again."
        ) from error
