"""The terms of a linear model: factors, numbers and their interactions, each with its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, as_measurement, combined, factor, sample_annotations
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.covariates import Term
from pcabga.design.design import Design
from pcabga.design.formula import Variable
from pcabga.design.linear_model import LinearModel, inverse_root

_MOST_LEVELS = 1_000
_MOST_LEVELS_PER_SAMPLE = 0.6  # pairs are classes still; with more levels than this, an annotation is an id


@dataclass(frozen=True)
class ModelTerm:
    """In the term's own ``design``, the covariates are its columns, and a group is the samples that it treats alike."""

    name: str
    annotations: tuple[str, ...]
    numbers: tuple[str, ...]  # those of the annotations that are taken as numbers
    design: Design

    @classmethod
    def of(cls, name: str, values: Mapping[str, Term], samples: pd.Index[str]) -> ModelTerm:
        """A sample with no value stands at the average of the others, where it has no say."""
        classes = [term.codes for term in values.values() if isinstance(term, Factor)]
        numbers = {title: term for title, term in values.items() if not isinstance(term, Factor)}
        level = _factor_of(combined(np.zeros(len(samples), dtype=np.intp), *classes)[0])
        _require_room(name, len(samples), len(level.levels))
        known = np.logical_and.reduce([_is_known(term) for term in values.values()])
        columns: dict[str, Term] = {name: level}
        if numbers or not known.all():
            slope = np.prod(list(numbers.values()), axis=0)
            products = {code: (level.codes == code) * slope for code in np.unique(level.codes[known])}
            columns = {f"{name} {code}": np.where(known, x, x[known].mean()) for code, x in products.items()}
        alike = level.codes
        for number in numbers.values():
            alike = combined(alike, np.unique(number, return_inverse=True)[1])[0]
        return cls(name, tuple(values), tuple(numbers), Design(samples, {"groups": _factor_of(alike)}, columns))

    def contains(self, other: ModelTerm) -> bool:
        """As an interaction contains its main effects."""
        return set(self.annotations) > set(other.annotations)


class TermColumns:
    """The terms' columns side by side, scaled by the root of the weights, less what the nuisance terms explain."""

    def __init__(self, terms: Sequence[ModelTerm], design: Design, weight: Floats) -> None:
        ends = np.cumsum([term.design.covariates.shape[1] for term in terms])
        _require_room(listing(term.name for term in terms), len(weight), ends[-1])
        self._places = dict(zip((term.name for term in terms), np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        columns = np.hstack([term.design.covariates for term in terms])
        self.model = LinearModel(design.with_role("groups", None), weight)
        self.values = np.sqrt(weight)[:, None] * self.model.after_nuisance(columns)
        self._size = weight @ np.square(columns)

    @cached_property
    def products(self) -> Floats:
        return self.values.T @ self.values

    def basis(self, terms: Sequence[ModelTerm], after: Sequence[ModelTerm] = ()) -> Floats:
        """Columns x degrees of freedom: the orthonormal mixtures that span what some terms add to others."""
        own, earlier = (np.array([at for t in some for at in self._places[t.name]], int) for some in (terms, after))
        products = self.products
        of_earlier = inverse_root(products[np.ix_(earlier, earlier)], self._size[earlier])
        shared = of_earlier.T @ products[np.ix_(earlier, own)]
        of_own = inverse_root(products[np.ix_(own, own)] - shared.T @ shared, self._size[own])
        mixtures = np.zeros((len(products), of_own.shape[1]))
        mixtures[own], mixtures[earlier] = of_own, -of_earlier @ (shared @ of_own)
        return mixtures


def rivals(term: ModelTerm, terms: Sequence[ModelTerm]) -> list[ModelTerm]:
    """The terms that could claim a term's share: all others but its own interactions (R's type II)."""
    return [other for other in terms if other is not term and not other.contains(term)]


def values_of(data: xr.DataArray, variable: Variable) -> Term:
    """As in R, an annotation that holds numbers is a number, unless the formula makes a factor of it."""
    if variable.annotation not in data.coords:
        raise InputError(f"{variable.annotation} differs among the replicates of a sample, so it cannot be a term.")
    column = pd.Series(data.coords.variables[variable.annotation].data).infer_objects()
    if variable.as_factor or not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return factor(data, variable.annotation, "`terms`")
    numbers: Floats = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def complete_samples(data: xr.DataArray, formula: Sequence[Sequence[Variable]]) -> Mask:
    variables = {variable for term in formula for variable in term}
    complete: Mask = np.logical_and.reduce([_is_known(values_of(data, variable)) for variable in variables])
    return complete


def formula_terms(data: xr.DataArray, formula: Sequence[Sequence[Variable]]) -> list[ModelTerm]:
    samples, terms = data.indexes["sample"], []
    values = {variable: values_of(data, variable) for term in formula for variable in term}
    for term in formula:
        terms.append(ModelTerm.of(":".join(map(str, term)), {v.annotation: values[v] for v in term}, samples))
    return terms


def annotation_terms(data: xr.DataArray) -> list[ModelTerm]:
    """A term for every annotation that has something to compare. Its values decide whether it is a number."""
    samples, terms, ids = data.indexes["sample"], [], []
    for name in sample_annotations(data):
        values = values_of(data, Variable(name, names_classes(data[name].data)))
        if isinstance(values, Factor) and len(values.levels) > _most_levels(data):
            ids.append(name)
        elif len(np.unique((values.codes if isinstance(values, Factor) else values)[_is_known(values)])) > 1:
            terms.append(ModelTerm.of(name, {name: values}, samples))
    if ids:
        notice(f"Left out {listing(ids, 10)}: too many different values to be classes.")
    if not terms:
        raise InputError("The data has no annotation in which its samples differ. Add a sample sheet with `samples`.")
    return terms


def class_annotations(data: xr.DataArray) -> dict[str, Factor]:
    """The annotations that put the samples in a few classes."""
    names = [name for name in sample_annotations(data) if names_classes(data[name].data)]
    factors = {name: factor(data, name, name) for name in names}
    return {name: known for name, known in factors.items() if 1 < len(known.levels) <= _most_levels(data)}


def _most_levels(data: xr.DataArray) -> float:
    return min(_MOST_LEVELS, _MOST_LEVELS_PER_SAMPLE * data.sizes["sample"])


def names_classes(annotation: object) -> bool:
    """Text does, and so do a few repeated whole numbers, or repeated ones that count 1, 2, 3 as patients' do."""
    if (numbers := as_measurement(annotation)) is None:
        return True
    distinct = np.unique(numbers[~np.isnan(numbers)])
    return bool(distinct[0] in (0, 1) and (np.diff(distinct) == 1).all() and 2 * len(distinct) <= len(numbers))


def _is_known(values: Term) -> Mask:
    return values.codes >= 0 if isinstance(values, Factor) else ~np.isnan(values)


def _factor_of(codes: Ints) -> Factor:
    return Factor(np.arange(codes.max() + 1), codes)


def _require_room(name: str, n_samples: int, n_columns: int) -> None:
    if n_columns > 5 * _MOST_LEVELS or 4 * n_samples * n_columns > MAX_TABLE_VALUES:
        raise InputError(
            f"{name} would take {n_columns:,} columns for {n_samples:,} samples, too many to fit. Name fewer or "
            "coarser `terms`, and pass an annotation with many values as `subject` or `block`."
        )
