"""Gene and sample ids: keeping them unique, and matching one set of them to another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.notices import notice
from pcabga.data.types import Ints, Labels, Mask

_VERSION = re.compile(r"^(ens[a-z]*\d{6,}|[nx][mrp]_\d{6,})\.\d+(?:_\d+)?")
_FILE = re.compile(r"(?:.*[/\\])?(.+?)(?:\.(?:bam|sam|cram|cel|fastq|fq|raw|mzml|txt|tsv|csv|gz))+")
_ABSOLUTE_FOLDER = re.compile(r"^(?:[/\\~]|\.+/|[a-z]:\\)(?:.*[/\\])?")
_SYNTACTIC_IN_R = re.compile(r"(?!\d)[\w.]*")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")
_ADDED_BY_R = re.compile(r"^x(?=[\d.])")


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
        data = data.assign_coords({dim: numbered(given), f"original_{dim}": (dim, given)})
    return data


def numbered(ids: list[str]) -> list[str]:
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


def label_order(ids: pd.Index[Any]) -> Ints:
    """Each id's rank when sorted: what breaks ties, so that the order of the input never does."""
    keys = np.asarray(ids, dtype=None if ids.dtype.kind in "iu" else str)
    rank = np.empty(len(keys), dtype=np.intp)
    rank[np.argsort(keys, kind="stable")] = np.arange(len(keys))
    return rank


def given_ids(data: xr.DataArray | xr.Dataset, dim: str) -> Labels:
    """The ids as the file has them, before their repeats were numbered."""
    names = (f"{prefix}original_{dim}" for prefix in ("", "var_", "obs_"))  # a result puts these before annotations
    ids: Labels = data.coords.variables[next((name for name in names if name in data.coords), dim)].values
    return ids


def as_text(ids: Any) -> Labels:
    """The numbers 7 and 7.0 are the text ``7``, and a missing id is empty."""
    values = np.asarray(ids, dtype=object)
    if pd.api.types.infer_dtype(values, skipna=False) == "string":
        return values
    return np.array([_text(value) for value in values], dtype=object)


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if pd.isna(value) else str(value)


def positions(wanted: pd.Index[Any], among: pd.Index[Any]) -> Ints:
    """Where each wanted id stands among unique ids, or -1: a plain look-up, for ids that come from one table."""
    if wanted.dtype != among.dtype or wanted.inferred_type != among.inferred_type:
        wanted, among = wanted.astype(str), among.astype(str)
    return np.asarray(among.get_indexer(wanted), dtype=np.intp)


@dataclass(frozen=True)
class Match:
    """Ids paired one to one with others."""

    where: Ints  # each id's position among the others, or -1
    respelled: Mask  # paired by their normal form
    example: str = ""  # of those

    @property
    def n_matched(self) -> int:
        return int((self.where >= 0).sum())

    def announce(self, noun: str, source: str) -> None:
        if self.respelled.any():
            number = counted(int(self.respelled.sum()), noun)
            notice(f"Matched {number} to another spelling in {source}, such as {self.example}.")


def match_ids(ids: Any, others: Any) -> Match:
    """Exact matches first, and then the normal form. An id that is empty, or repeated on either side, has none."""
    ids, others = as_text(ids), as_text(others)
    where = one_to_one(ids, others)
    unmatched = where < 0
    if not unmatched.any() or (~unmatched).sum() == len(others):
        return Match(where, np.zeros(len(ids), dtype=bool))
    free = ~np.isin(np.arange(len(others)), where)
    # If any id matches with the prefix or suffix that it shares with the rest, then that is a part of the ids.
    pairings = (one_to_one(*forms) for forms in islice(_normal_forms(ids, others), None if unmatched.all() else 1))
    further = max((np.where(unmatched & free[at], at, -1) for at in pairings), key=lambda at: (at >= 0).sum())
    respelled = further >= 0
    example = min(map(" = ".join, zip(ids[respelled], others[further[respelled]], strict=True)), default="")
    return Match(np.maximum(where, further), respelled, example)


def one_to_one(keys: Iterable[Any], others: Iterable[Any]) -> Ints:
    """Where each key stands among the others. It is -1 unless each side has that key exactly once."""
    first, second = pd.Index(keys, dtype=object), pd.Index(others, dtype=object)
    single = np.flatnonzero(~second.duplicated(keep=False))
    where = np.append(single, -1)[second[single].get_indexer(first)]
    return np.where(first.duplicated(keep=False) | (first.to_numpy() == ""), -1, where)


def _normal_forms(ids: Labels, others: Labels) -> Iterator[tuple[list[str], list[str]]]:
    """Both sides in normal form: whole, and then with each prefix and suffix that all of one side share.

    Only one side is ever cut, so that train_1 is never test_1. Punctuation is ignored only where one side could
    have come from R's ``make.names``, so that CD4+ is never CD4-.
    """
    from_r = any(all(map(_SYNTACTIC_IN_R.fullmatch, side)) for side in (ids, others))

    def spelled(side: Iterable[str]) -> list[str]:
        names = [normal_form(name) for name in side]
        names = [_ADDED_BY_R.sub("", _NOT_ALPHANUMERIC.sub(".", name)) for name in names] if from_r else names
        # A spreadsheet drops the zeros before a number.
        return [name.lstrip("0") or "0" if name.isdecimal() else name for name in names]

    whole, others_whole = spelled(ids), spelled(others)
    yield whole, others_whole
    yield from ((spelled(cut), others_whole) for cut in _without_affixes(ids.tolist()))
    yield from ((whole, spelled(cut)) for cut in _without_affixes(others.tolist()))


def normal_form(name: str) -> str:
    """Without case, an accession's version, or a file's folder and ending."""
    name = name.strip().casefold()
    if "." in name and (file := _FILE.fullmatch(name)):
        return file[1]
    return _VERSION.sub(r"\1", _ABSOLUTE_FOLDER.sub("", name))


def _without_affixes(ids: list[str]) -> Iterator[list[str]]:
    """A prefix ends at punctuation. A suffix starts at punctuation or at a capital, as STAR's ``Aligned.out`` does."""
    if len(set(ids)) < 2:
        return
    prefix, suffix = _shared_start(ids), _shared_start([name[::-1] for name in ids])[::-1]
    starts = [0, *(mark.end() for mark in re.finditer(r"[\W_]+", prefix))]
    ends = [0, *(len(suffix) - mark.start() for mark in re.finditer(r"[\W_]+|[A-Z](?=[a-z])", suffix))]
    for start, end in product(starts, sorted(ends)):
        if start or end:
            yield [name[start : len(name) - end] for name in ids]


def _shared_start(names: list[str]) -> str:
    first, last = min(names), max(names)
    return first[: next((i for i, letter in enumerate(first) if letter != last[i]), len(first))]


def match_samples(data: xr.DataArray | xr.Dataset, other: xr.DataArray | xr.Dataset, source: str) -> Ints:
    """Where each of the data's samples stands in another table, or -1. ``source`` is what notices call that table."""
    match = match_ids(given_ids(data, "sample"), given_ids(other, "sample"))
    match.announce("sample id", source)
    return match.where


def aligned_to_samples(sheet: pd.DataFrame, data: xr.DataArray, source: str) -> pd.DataFrame:
    """The sheet's rows in the order of the data's samples, joined on its index. Absent ones are missing.

    A sample may have several rows, as it has lanes in a sequencing run. The columns in which they differ are left out.
    """
    samples, given = data.indexes["sample"], pd.Index(given_ids(data, "sample"))
    row_owner, listed = pd.factorize(as_text(sheet.index))
    match = match_ids(samples, listed)
    if given.has_duplicates and match.n_matched < len(samples):
        raise InputError(
            f"The data repeats the sample id {listing(given[given.duplicated()].unique())}, so {source} "
            "cannot be joined to it. Give each sample its own id, or label them by position in a CLS file."
        )
    if not match.n_matched:
        raise InputError(
            f"No id in {source} ({listing(sheet.index, 3)}) is a sample of the data ({listing(samples, 3)}). "
            "Pass the labels that belong to this table."
        )
    match.announce("sample id", source)
    wanted = np.isin(row_owner, match.where)
    rows = sheet[wanted].set_axis(row_owner[wanted])
    if rows.index.has_duplicates:
        rows = _one_row_each(rows, listed, source)
    if len(absent := samples[match.where < 0]):
        unused = np.delete(listed, match.where[match.where >= 0])
        others = f" It has other ids, such as {listing(unused, 3)}." if len(unused) else ""
        notice(f"{source} does not list {counted(len(absent), 'sample')}: {listing(absent)}.{others}")
    return rows.reindex(match.where).set_axis(samples)


def _one_row_each(rows: pd.DataFrame, ids: Labels, source: str) -> pd.DataFrame:
    by_sample = rows.groupby(level=0)
    differs = by_sample.nunique() > 1
    torn, columns = listing(ids[differs.index[differs.any(axis=1)]]), differs.columns[differs.any()]
    if len(columns) == rows.shape[1]:
        raise InputError(f"{source} lists the sample {torn} more than once, with other values. Keep one row for each.")
    if len(columns):
        notice(f"Left out {listing(columns)} of {source}: the rows of one sample differ there ({torn}).")
    return by_sample.first().drop(columns=columns)
