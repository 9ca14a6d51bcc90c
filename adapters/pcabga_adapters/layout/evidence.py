"""Columns of numbers that their values show to be no measurements: sums and means of others, ids, statistics."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcabga.data.types import Floats, Ints

# A sample can be either: a reference that was set to 1, a shallow library, or a triploid tumour.
CONSTANT, UNLIKE = "a constant", "unlike the samples"

_LEAST_ROWS, _MOST_ROWS = 20, 400
_OUTER_COLUMNS = 25  # in a wide table, what is no measurement is looked for among these at either end
_MOST_OF_AN_ODD_KIND = 2
_LEAST_IN_A_RUN, _LEAST_IN_A_SHUFFLE = 6, 10  # rows, below which low counts may count up by chance
_LEAST_OF_A_CONSTANT, _RARE = 4, 0.01
_ROUNDING = 0.005
_SIDES: tuple[Literal["left"], Literal["right"]] = ("left", "right")


def no_samples(values: NDArray[Any], titles: Sequence[str]) -> dict[int, str]:
    """The columns of a genes x samples table that are none of its samples, each with the reason."""
    if len(values) < _LEAST_ROWS or values.shape[1] < 3:
        return {}
    rows = values[:: -(-len(values) // _MOST_ROWS)].astype(np.float64)
    reasons = dict.fromkeys(_unlike(rows, titles).tolist(), UNLIKE)
    rest = np.delete(np.arange(len(titles)), list(reasons))
    for column, (word, first, last) in _sums_and_means(rows[:, rest]).items():
        reasons[int(rest[column])] = f"the {word} of {titles[rest[first]]} to {titles[rest[last]]}"
    return reasons


def bookkeeping(values: NDArray[Any], titles: Sequence[str]) -> dict[int, str]:
    """Return the columns that only hold a running number or a constant, each with the reason.

    They are few, stand near either end, and have titles of their own kind. A constant may also be a measurement at
    zero or on a floor, or a low count, so it must be a rare value unless the measurements' titles are numbered.
    """
    outer = _outer(len(titles))
    odd = outer[_oddly_titled([stem(titles[i]) for i in outer])].tolist()
    are_numbered = 2 * len(odd) < len(outer)
    if len(values) < (_LEAST_OF_A_CONSTANT if are_numbered else _LEAST_IN_A_RUN):
        return {}
    reasons = {i: "a running number" for i in odd if is_running_number(values[:, i])}
    for i in odd:
        if (first := values[0, i]) and (values[:, i] == first).all():
            others = values[:: -(-len(values) // _MOST_ROWS), outer[outer != i]]
            if (others == first).sum() < _RARE * others.size or (are_numbered and (others < first).any()):
                reasons[i] = CONSTANT
    return reasons if 2 * len(reasons) < len(outer) else {}


def is_running_number(column: NDArray[Any]) -> bool:
    """Return whether the numbers are whole and count up with few gaps, or are 1 to n in any order."""
    n = len(column)
    if n < _LEAST_IN_A_RUN or not 0 <= column.min() <= column.max() < column.min() + 2 * n or (column % 1).any():
        return False
    is_shuffled = n >= _LEAST_IN_A_SHUFFLE and column.min() <= 1 and (np.diff(np.sort(column)) == 1).all()
    steps = np.diff(column)
    return bool(is_shuffled or (steps > 0 if n >= _LEAST_IN_A_SHUFFLE else steps == 1).all())


def empty_columns(values: NDArray[Any], titles: Sequence[str]) -> dict[int, str]:
    """Return those without a value, unless they are titled like the samples, as one that failed is."""
    empty = {i for i in np.flatnonzero(np.isnan(values[:1]).all(axis=0)).tolist() if np.isnan(values[:, i]).all()}
    usual = {stem(title) for i, title in enumerate(titles) if i not in empty} if empty else set()
    return {i: "empty" for i in empty if usual and stem(titles[i]) not in usual}


def stem(title: str) -> str:
    return re.sub(r"\d+", "", title)


def _oddly_titled(stems: list[str]) -> Ints:
    n_with_stem = Counter(stems)
    return np.flatnonzero([n_with_stem[start] <= _MOST_OF_AN_ODD_KIND for start in stems])


def _outer(n_columns: int) -> Ints:
    return np.flatnonzero(np.minimum(np.arange(n_columns), np.arange(n_columns)[::-1]) < _OUTER_COLUMNS)


def _lies_apart(own: Floats, others: Floats) -> bool:
    """Return whether nearly all of a column's values are below nearly all of the others' positive ones."""
    positive = others[others > 0]
    return bool(len(positive) and np.quantile(own, 0.95) < np.quantile(positive, 0.05))


def _unlike(rows: Floats, titles: Sequence[str]) -> Ints:
    """Columns with a title of their own kind, and other values, that do not even rise and fall with the rest.

    A failed library, which is mostly zeros, is still a sample.
    """
    stems = list(map(stem, titles))
    odd = _oddly_titled(stems)
    if not len(odd) or len(titles) < 4:
        return odd[:0]
    table = pd.DataFrame(rows)
    is_whole = np.count_nonzero(rows > np.floor(rows), axis=0) == 0
    typical, pooled = table.median(axis=1), np.sort(rows[~np.isnan(rows)])
    unlike = []
    for column in odd:
        own = np.sort(table[column].dropna())
        if np.count_nonzero(own) < max(_LEAST_ROWS, len(own) / 2):
            continue
        # Kolmogorov's distance between the column's values and those of the whole table.
        gaps = [np.searchsorted(pooled, own, s) / len(pooled) - np.searchsorted(own, own, s) / len(own) for s in _SIDES]
        if is_whole[column] and is_whole.mean() < 0.5 and _lies_apart(own, rows[:, ~is_whole]):
            unlike.append(column)  # such as a count of peptides, which does rise with the intensities
        elif np.abs(gaps).max() > 0.5 or is_whole[column] != (is_whole.mean() > 0.5):
            ranks = pd.DataFrame({"own": table[column], "typical": typical}).corr("spearman")
            unlike += [] if ranks.to_numpy()[0, 1] > 0.5 else [column]
    usual = {start for column, start in enumerate(stems) if column not in unlike}
    unlike = [column for column in unlike if stems[column] not in usual]
    return np.array(unlike if 2 * len(unlike) < len(titles) else [], dtype=np.intp)


def _sums_and_means(rows: Floats) -> dict[int, tuple[str, int, int]]:
    """Columns that equal the sum or the mean of a run of other columns, with the run's first and last."""
    rows = rows[~np.isnan(rows).any(axis=1) & (np.ptp(rows, axis=1) > 0)]
    if len(rows) < _LEAST_ROWS:
        return {}
    spread = rows.std(axis=0)
    rows = rows[np.argsort(-np.abs(rows).min(axis=1))[:_LEAST_ROWS]]  # where rounding matters least
    outer = _outer(rows.shape[1])
    column, first, last = (part.ravel() for part in np.meshgrid(outer, outer, outer))
    runs = (first < last) & ((column < first) | (column > last))
    found = {}
    for word in ("mean", "sum"):
        at, start, stop = column[runs], first[runs], last[runs] + 1
        for row, running in zip(rows, np.pad(rows.cumsum(axis=1), ((0, 0), (1, 0))), strict=True):
            result = (running[stop] - running[start]) / (stop - start if word == "mean" else 1)
            agrees = np.abs(result - row[at]) <= _ROUNDING * np.minimum(np.abs(row[at]), spread[at])
            at, start, stop = at[agrees], start[agrees], stop[agrees]
        for one, begin, end in zip(at.tolist(), start.tolist(), stop.tolist(), strict=True):
            copies = np.isclose(rows[:, begin:end], rows[:, [one]], rtol=2 * _ROUNDING).all(axis=0)
            if rows[:, one].any() and not copies.any():
                found[one] = (word, begin, end - 1)
    return found
