"""Rows that add up other rows, as a phylum's does in a table that holds every rank of a taxonomy."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcabga.data.errors import counted, listing
from pcabga.data.notices import notice
from pcabga.data.types import Mask

_SCREENED_IDS = 1000
_ROUNDING = 0.01


def higher_ranks(name: str, values: NDArray[Any], ids: list[str]) -> Mask:
    """Return the rows whose id others extend by one rank, if most of them are the sums of those others."""
    dropped = np.zeros(len(ids), dtype=bool)
    screened = {_parent(row_id) for row_id in ids[:: len(ids) // _SCREENED_IDS + 1]} - {""}
    if not screened or screened.isdisjoint(row_id.rstrip(";") for row_id in ids):
        return dropped
    place = {row_id.rstrip(";"): row for row, row_id in enumerate(ids)}
    above = np.array([place.get(_parent(row_id), -1) for row_id in ids])
    sums = pd.DataFrame(values[above >= 0]).groupby(above[above >= 0]).sum()
    parents = sums.index.to_numpy()
    own = np.nan_to_num(values[parents])
    excess, slack = own - sums.to_numpy(), _ROUNDING * np.abs(own).max(axis=1, keepdims=True)
    holds, equals = (excess >= -slack).all(axis=1), (np.abs(excess) <= slack).all(axis=1)
    shown = listing((ids[row] for row in parents[holds]), 2)
    if 2 * equals[own.any(axis=1)].sum() > own.any(axis=1).sum():
        dropped[parents[holds]] = True
        notice(
            f"Left out {counted(int(holds.sum()), 'row')} of {name} that add up the rows below them in rank: {shown}. "
            "To analyse a higher rank, pass a table of its rows alone."
        )
    elif holds.all() and (above[parents] >= 0).any():
        notice(f"{name} holds several ranks, and some rows include others: {shown}. Keep the rows of one rank.")
    return dropped


def _parent(lineage: str) -> str:
    return lineage.rstrip(";").rpartition("|" if "|" in lineage else ";")[0].rstrip()
