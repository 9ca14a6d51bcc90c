"""Sample annotations as factors: groups, subjects and blocks, by name or as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import aligned_to_samples, positions
from pcabga.data.types import Floats, Ints, Labels, Mask

_MOST_NUMBERED_CLASSES = 6

Annotation: TypeAlias = "str | ArrayLike | pd.Series[Any] | xr.DataArray | Mapping[Any, Any]"
"""The name of a sample coordinate, or one value a sample. Labelled values are aligned by label."""

Keep: TypeAlias = Mapping[str, Any]
"""For each sample coordinate, the value or the list of values that a sample must have to be analysed."""


@dataclass(frozen=True)
class Factor:
    """Sorted levels, and each sample's position among them; -1 is missing."""

    levels: Labels
    codes: Ints

    @classmethod
    def of(cls, values: Any) -> "Factor":
        """Whole numbers and booleans stay as they are. All else is text, and empty text is missing."""
        codes, found = pd.factorize(values)
        names = np.asarray(found).tolist()
        if all(isinstance(name, float) and name.is_integer() for name in names):
            names = [int(name) for name in names]
        if not all(isinstance(name, int) for name in names):
            names = [str(name) for name in names]
        levels = sorted(set(names) - {""})
        place = {level: code for code, level in enumerate(levels)}
        return cls(np.array(levels), np.array([*(place.get(name, -1) for name in names), -1])[codes])

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    @property
    def values(self) -> Labels:
        return decode(self.levels, self.codes)

    def among(self, levels: Labels) -> Ints:
        """Each sample's position among other levels; -1 if it is missing or not one of them."""
        return np.append(positions(pd.Index(self.levels), pd.Index(levels)), -1)[self.codes]

    def subset(self, kept: Mask | Ints) -> "Factor":
        codes = self.codes[kept]
        used = np.unique(codes[codes >= 0])
        return Factor(self.levels[used], np.where(codes < 0, -1, np.searchsorted(used, codes)))


def decode(levels: Labels, codes: Ints) -> Labels:
    """The labels that the codes stand for. Missing text is empty, and any other missing label is NaN."""
    if levels.dtype.kind in "UOT":
        return np.append(levels.astype(object), "")[codes]
    return np.where(codes < 0, np.nan, levels[codes]) if (codes < 0).any() else levels[codes]


def as_measurement(values: Any) -> Floats | None:
    """The annotation as numbers, unless it names classes: text, categories, or a few repeated whole numbers."""
    column = pd.Series(values).infer_objects()
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return None
    numbers: Floats = column.to_numpy(dtype=np.float64, na_value=np.nan)
    known = numbers[~np.isnan(numbers)]
    distinct = np.unique(known)
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(known) // 3) and (distinct == distinct.round()).all()
    return None if few or len(distinct) <= 2 else numbers


def combined(*codes: Ints) -> tuple[Ints, Ints]:
    """A code for each distinct combination, in sorted order, and the first row that has each."""
    key = np.zeros(len(codes[0]), dtype=np.intp)
    for part in codes:
        key = key * (part.max() + 2) + part + 1
    _, first, code = np.unique(key, return_index=True, return_inverse=True)
    return code, first


def sample_annotations(data: xr.DataArray | xr.Dataset) -> list[str]:
    return [str(name) for name, c in data.coords.variables.items() if c.dims == ("sample",) and name != "sample"]


def varying_annotations(data: xr.DataArray, owner: Ints) -> list[str]:
    """The annotations that differ among samples with the same owner."""
    first = np.unique(owner, return_index=True)[1]
    codes = {name: Factor.of(data[name].data).codes for name in sample_annotations(data)}
    return [name for name, code in codes.items() if (code != code[first][owner]).any()]


def factor(data: xr.DataArray, annotation: Annotation, role: str) -> Factor:
    """The annotation in the order of the data's samples. ``role`` is what error messages call it."""
    n_samples = data.sizes["sample"]
    if isinstance(annotation, str):
        names = sample_annotations(data)
        if annotation not in (*names, "sample"):
            known = f"It has: {listing(names, 20)}." if names else "It has none: add them with --samples."
            raise InputError(f"The data has no sample annotation {annotation!r} to use as {role}. {known}")
        return Factor.of(data.coords.variables[annotation].data)
    if isinstance(annotation, xr.DataArray) and annotation.ndim == 1 and annotation.indexes:
        annotation = annotation.to_series()
    if isinstance(annotation, Mapping):
        annotation = pd.Series(annotation)
    if isinstance(annotation, pd.Series) and _is_labelled(annotation, data):
        return Factor.of(aligned_to_samples(annotation.to_frame("value"), data, role)["value"])
    values = np.asarray(annotation, dtype=object if isinstance(annotation, list | tuple) else None)
    if values.shape != (n_samples,):
        raise InputError(f"{role} has {values.size} values, but the data has {n_samples} samples. Give one each.")
    return Factor.of(values)


def _is_labelled(values: "pd.Series[Any]", data: xr.DataArray) -> bool:
    """pandas numbers the rows of an unlabelled Series from 0: those numbers are not sample ids."""
    index = values.index
    default = isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1
    return not default or bool((positions(data.indexes["sample"], index) >= 0).all())


def kept_samples(data: xr.DataArray, keep: Keep | None) -> Mask:
    kept = np.ones(data.sizes["sample"], dtype=bool)
    for name, wanted in (keep or {}).items():
        annotation = factor(data, name, "--keep")
        levels = [str(level) for level in annotation.levels]
        values = [str(value) for value in ([wanted] if np.isscalar(wanted) else wanted)]
        if unknown := [value for value in values if value not in levels]:
            raise InputError(f"No sample has {name} = {listing(unknown)}. Its values are: {listing(levels, 20)}.")
        kept &= np.isin(annotation.codes, [levels.index(value) for value in values])
    if not kept.any():
        raise InputError("No sample meets all the conditions of --keep. Loosen one of them.")
    return kept
