"""Gene and sample ids: keeping them unique, and matching one set of them to another."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.notices import notice
from pcabga.data.types import Ints


def with_unique_ids(data: xr.DataArray) -> xr.DataArray:
    """Number the repeats of an id (``A``, ``A-1``), and keep the ids as given in ``original_<dim>``."""
    for dim in ("gene", "sample"):
        ids = data.indexes[dim]
        if ids.is_unique:
            continue
        given = [str(name) for name in ids]
        repeated = ids[ids.duplicated()].unique()
        notice(
            f"{counted(len(repeated), f'{dim} id')} repeated ({listing(repeated)}). "
            "All were kept, and the repeats were numbered -1, -2 and so on."
        )
        data = data.assign_coords({dim: _numbered(given), f"original_{dim}": (dim, given)})
    return data


def _numbered(ids: list[str]) -> list[str]:
    taken, repeats = set(ids), Counter[str]()
    unique = []
    for name in ids:
        candidate = name
        while repeats[name] and candidate in taken:
            candidate = f"{name}-{repeats[name]}"
            repeats[name] += 1
        repeats[name] = max(repeats[name], 1)
        taken.add(candidate)
        unique.append(candidate)
    return unique


def positions(wanted: "pd.Index[Any]", among: "pd.Index[Any]") -> Ints:
    """Where each wanted id stands among unique ids, or -1. The number 7 matches the text ``7``."""
    if wanted.dtype != among.dtype or wanted.inferred_type != among.inferred_type:
        wanted, among = wanted.astype(str), among.astype(str)
    return np.asarray(among.get_indexer(wanted), dtype=np.intp)


def label_order(ids: "pd.Index[Any]") -> Ints:
    """Each id's rank when sorted: what breaks ties, so that the order of the input never does."""
    keys = np.asarray(ids, dtype=None if ids.dtype.kind in "iu" else str)
    rank = np.empty(len(keys), dtype=np.intp)
    rank[np.argsort(keys, kind="stable")] = np.arange(len(keys))
    return rank


def aligned_to_samples(sheet: pd.DataFrame, data: xr.DataArray, source: str) -> pd.DataFrame:
    """The sheet's rows in the order of the data's samples, joined on its index. Absent ones are missing."""
    samples = data.indexes["sample"]
    rows = positions(samples, sheet.index.unique())
    if "original_sample" in data.coords and (rows < 0).any():
        given = pd.Index(data["original_sample"].values)
        if given.has_duplicates:
            raise InputError(
                f"The data repeats the sample id {listing(given[given.duplicated()].unique())}, so {source} "
                "cannot be joined to it. Give each sample its own id, or label them by position in a CLS file."
            )
    repeated = sheet.index[sheet.index.duplicated()].unique()
    if len(ambiguous := repeated[positions(repeated, samples) >= 0]):
        raise InputError(f"{source} lists the sample {listing(ambiguous)} more than once. Keep one row for each.")
    if (rows < 0).all():
        raise InputError(
            f"No id in {source} ({listing(sheet.index, 3)}) is a sample of the data ({listing(samples, 3)}). "
            "Pass the labels that belong to this table."
        )
    return sheet[~sheet.index.duplicated()].reset_index(drop=True).reindex(rows).set_axis(samples)
