"""Sample annotations as factors: groups, subjects and blocks, by name or as arrays."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import aligned_to_samples, as_text, numbered, one_to_one, positions
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints, Labels, Mask

_MOST_NUMBERED_CLASSES = 6
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?")
_CASE_MATTERS = re.compile(r".{0,2}|(?:(.)\1)+")  # of a label's letters: short codes, and genotypes such as AaBb

type Annotation = str | Sequence[str] | ArrayLike | pd.Series[Any] | pd.DataFrame | Mapping[Any, Any]
"""A sample coordinate's name, several names to cross, or one value a sample. Labelled values are aligned by label."""

type Keep = Mapping[str, Any]
"""For each sample coordinate, the value or the list of values that a sample must have to be analysed."""


@dataclass(frozen=True)
class Factor:
    """Levels, sorted or in the order of their categories, and each sample's position among them; -1 is missing."""

    levels: Labels
    codes: Ints

    @classmethod
    def of(cls, values: Any) -> Factor:
        """Whole numbers and booleans stay as they are. All else is text, and empty text is missing."""
        are_categories = isinstance(values.dtype, pd.CategoricalDtype)
        codes, found = pd.factorize(values, sort=are_categories)
        names = _readable(found)
        if all(isinstance(name, float) and name.is_integer() for name in names):
            names = [int(name) for name in names]
        if not all(isinstance(name, int) for name in names):
            names = [str(name) for name in names]
        levels = [name for name in dict.fromkeys(names) if name != ""]
        levels = levels if are_categories else _sorted(levels)
        place = {level: code for code, level in enumerate(levels)}
        return cls(np.array(levels), np.array([*(place.get(name, -1) for name in names), -1])[codes])

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    @property
    def values(self) -> Labels:
        return decode(self.levels, self.codes)

    def means(self, values: Floats) -> Floats:
        """Average one value a sample within each level."""
        return np.bincount(self.codes, values, len(self.levels)) / self.sizes

    def among(self, levels: Labels) -> Ints:
        """Each sample's position among other levels; -1 if it is missing or not one of them.

        Numbers match as numbers, and words in any case.
        """
        own, others = as_text(self.levels), as_text(levels)
        if np.array_equal(own, others):
            return self.codes
        where = one_to_one(own, others)
        alike = one_to_one([_meaning(level) for level in own], [_meaning(level) for level in others])
        return np.append(np.where(where < 0, alike, where), -1)[self.codes]

    def subset(self, kept: Mask | Ints) -> Factor:
        codes = self.codes[kept]
        used = np.unique(codes[codes >= 0])
        return Factor(self.levels[used], np.where(codes < 0, -1, np.searchsorted(used, codes)))


def _readable(labels: Any) -> list[Any]:
    """As Python's own numbers and text. Dates lose a time of day that is midnight for all."""
    index = pd.Index(np.asarray(labels).tolist() if labels.dtype.kind in "fS" else labels, tupleize_cols=False)
    if index.inferred_type in ("datetime64", "datetime", "timedelta64"):
        return list(pd.Index(index.tolist()).astype(str))
    return [label.decode(errors="replace") if isinstance(label, bytes) else label for label in index.tolist()]


def _sorted(levels: list[Any]) -> list[Any]:
    """Text that is all numbers, as clusters' names are, goes by value: 2 before 10."""
    are_numerals = all(isinstance(level, str) and _NUMBER.fullmatch(level) for level in levels)
    return sorted(sorted(levels), key=float) if are_numerals else sorted(levels)


def _word(label: str) -> str:
    """What the spellings of one label have in common."""
    folded = " ".join(label.split()).casefold()
    return label.strip() if _CASE_MATTERS.fullmatch("".join(filter(str.isalpha, folded))) else folded


def _meaning(label: str) -> str | float:
    return float(label) if _NUMBER.fullmatch(label) else _word(label)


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
    codes = {name: pd.factorize(data[name].data)[0] for name in sample_annotations(data)}
    return [name for name, code in codes.items() if (code != code[first][owner]).any()]


def title_among(name: str, titles: Iterable[str]) -> str | None:
    """The title that a name means: itself, or the only one that differs from it in case."""
    alike = [title for title in titles if title.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def annotation_names(data: xr.DataArray | xr.Dataset, annotation: Annotation | None) -> list[str]:
    """The coordinates that an annotation names, as the data spells them. There are none if it gives the values."""
    names = _as_names(data, annotation)
    return [title for name in names if (title := title_among(name, [*sample_annotations(data), "sample"]))]


def _as_names(data: xr.DataArray | xr.Dataset, annotation: Any) -> list[str]:
    """A list holds names if it repeats none and has an annotation among them, and cannot be a label for each sample."""
    if isinstance(annotation, str):
        return [annotation]
    if not isinstance(annotation, list | tuple) or not all(isinstance(name, str) for name in annotation):
        return []
    if len(set(annotation)) < len(annotation):
        return []
    if len(annotation) == 1 < data.sizes["sample"]:
        return list(annotation)
    known = [title_among(name, sample_annotations(data)) is not None for name in annotation]
    return list(annotation) if (all if len(annotation) == data.sizes["sample"] else any)(known) else []


def factor(data: xr.DataArray, annotation: Annotation, role: str) -> Factor:
    """The annotation in the order of the data's samples. ``role`` is what messages call it."""
    if names := _as_names(data, annotation):
        return crossed([_one_spelling(_named(data, name, role), name) for name in names])
    if isinstance(annotation, pd.DataFrame) and annotation.shape[1]:
        return crossed([factor(data, column, role) for _, column in annotation.items()])
    return _one_spelling(Factor.of(_in_order(data, annotation, role)), role)


def crossed(factors: Sequence[Factor]) -> Factor:
    """A level for each combination that occurs, named as in R: ``mutant:fed``. Lacking one part, it is missing."""
    if len(factors) == 1:
        return factors[0]
    codes, first = combined(*(part.codes for part in factors))
    parts = zip(*(as_text(part.values[first]) for part in factors), strict=True)
    labels = [":".join(label.removesuffix(".0") for label in part) if all(part) else "" for part in parts]
    names = np.where(np.array(labels) == "", "", numbered(labels))
    return Factor.of(pd.Categorical(names, pd.unique(names))[codes])


def _named(data: xr.DataArray, name: str, role: str) -> Factor:
    names = sample_annotations(data)
    if (title := title_among(name, [*names, "sample"])) is None:
        known = f"It has: {listing(names, 20)}." if names else "It has none: add them with `samples`."
        if name in data.indexes.get("gene", ()):
            known = "It was read as a gene: if it is none, name it in `annotations`."
        raise InputError(f"The data has no sample annotation {name!r} to use as {role}. {known}")
    return Factor.of(data.coords.variables[title].data)


def _in_order(data: xr.DataArray, annotation: Any, role: str) -> Any:
    if isinstance(annotation, xr.DataArray) and annotation.ndim == 1 and annotation.indexes:
        annotation = pd.Series(annotation.data, annotation.get_index(annotation.dims[0]))
    if isinstance(annotation, Mapping):
        annotation = pd.Series(annotation)
    if isinstance(annotation, pd.Series) and _is_labelled(annotation, data):
        return aligned_to_samples(annotation.to_frame("value"), data, role)["value"]
    values = annotation.data if isinstance(annotation, xr.DataArray) else annotation
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        values = pd.Categorical(values)
    else:
        values = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    n_samples = data.sizes["sample"]
    if values.shape not in ((n_samples,), (n_samples, 1)):
        size = " x ".join(map(str, values.shape or (1,)))
        raise InputError(
            f"{role} has {size} values, but the data has {n_samples} samples. Give one each, or name annotations."
        )
    return values.ravel()


def _one_spelling(known: Factor, name: str) -> Factor:
    """Labels that differ only in case or spaces take their commonest spelling."""
    if known.levels.dtype.kind != "U":
        return known
    levels = known.levels.tolist()
    if len({"".join(level.split()).casefold() for level in levels}) == len(levels):
        return known
    commonest = {_word(levels[code]): levels[code] for code in np.argsort(known.sizes, kind="stable")}
    spelled = [commonest[_word(level)] for level in levels]
    if changed := [f"{level!r} as {usual!r}" for level, usual in zip(levels, spelled, strict=True) if level != usual]:
        notice(f"In {name}, read {listing(changed)}.")
    return Factor.of(pd.Categorical([*spelled, None], levels)[known.codes])


def _is_labelled(values: pd.Series[Any], data: xr.DataArray) -> bool:
    """pandas numbers the rows of an unlabelled Series from 0: those numbers are not sample ids."""
    index = values.index
    default = isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1
    return not default or bool((positions(data.indexes["sample"], index) >= 0).all())


def kept_samples(data: xr.DataArray, keep: Keep | None) -> Mask:
    kept = np.ones(data.sizes["sample"], dtype=bool)
    for name, wanted in (keep or {}).items():
        annotation = factor(data, name, "`keep`")
        values = Factor.of(pd.Series(list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]))
        codes = values.among(annotation.levels)
        if (codes < 0).any():
            known = f"Its values are: {listing(annotation.levels, 20)}" if len(annotation.levels) else "It is empty"
            raise InputError(f"No sample has {name} = {listing(values.values[codes < 0])}. {known}.")
        kept &= np.isin(annotation.codes, codes)
    if not kept.any():
        raise InputError("No sample meets all the conditions of `keep`. Loosen one of them.")
    return kept
