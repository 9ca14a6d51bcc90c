"""Finding a "gene" that is only the groups' labels written as numbers, which would classify any noise perfectly."""

from math import lgamma, log

import numpy as np
import pandas as pd

from pcabga.data.errors import counted, listing
from pcabga.data.labels import Factor
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Labels, Mask

_SCREENED_GROUPS, _SCREENED_IN_A_GROUP = 16, 8
_MOST_EXPECTED_BY_CHANCE = 0.5


def recoding_genes(table: Table, groups: Factor, ids: pd.Index[str]) -> Mask:
    """The genes that have one value in each group, where chance does not explain it. They are named in a notice.

    Chance does explain it in a small study of low counts, where many real genes read 0, 0, 0, 1, 1, 1.
    """
    recodes = np.zeros(table.n_genes, dtype=bool)
    largest = np.argsort(-groups.sizes, kind="stable")[:_SCREENED_GROUPS]
    members = [np.flatnonzero(groups.codes == group)[:_SCREENED_IN_A_GROUP] for group in largest]
    rows = np.sort(np.concatenate(members))
    screened = _rows(table, rows)
    # Two samples of one group clear nearly every gene, at no cost.
    one, other = np.searchsorted(rows, members[0][[0, -1]])
    suspects = np.flatnonzero(screened[one] == screened[other])
    suspects = suspects[_follows(screened[:, suspects], groups.codes[rows])]
    if not len(suspects):
        return recodes
    n_values = 1 + (np.diff(np.sort(screened, axis=0), axis=0) != 0).sum(axis=0)
    n_alike = int(((n_values > 1) & (n_values <= len(largest))).sum())
    labelled = groups.codes >= 0
    values = table.genes(suspects).to_numpy()[labelled]
    for column in np.flatnonzero(_follows(values, groups.codes[labelled])):
        expected = log(n_alike) + _log_chance(values[:, column], len(groups.levels))
        recodes[suspects[column]] = expected < log(_MOST_EXPECTED_BY_CHANCE)
    if recodes.any():
        notice(f"Left out {counted(int(recodes.sum()), 'gene')} that only recodes the groups: {listing(ids[recodes])}.")
    return recodes


def _rows(table: Table, rows: Ints) -> Floats:
    """Some rows, which a table in memory gives without a pass over its chunks."""
    if table.lazy or table.sparse or table.steps:
        return table.samples(rows).to_numpy()
    values: Floats = table.gathered()[rows]
    return values


def _follows(values: Floats, codes: Ints) -> Mask:
    """Which columns vary between the groups, and within none."""
    _, first, group = np.unique(codes, return_index=True, return_inverse=True)
    follows: Mask = (values == values[first[group]]).all(axis=0) & (values[first] != values[0]).any(axis=0)
    return follows


def _log_chance(values: Labels, n_groups: int) -> float:
    """A bound on the share of these values' arrangements that give each group one value."""
    repeats = np.unique(values, return_counts=True)[1]
    assignments = min(lgamma(n_groups + 1), n_groups * log(len(repeats)))
    return assignments + sum(lgamma(n + 1) for n in repeats) - lgamma(len(values) + 1)
