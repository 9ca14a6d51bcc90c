"""The sample annotations of a table, as terms of a linear model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, as_measurement, factor, sample_annotations
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Mask
from pcabga.design.covariates import Covariate
from pcabga.design.formula import Variable
from pcabga.design.term import Term, is_known

_MOST_LEVELS = 1_000
_MOST_LEVELS_PER_SAMPLE = 0.6  # pairs are classes still; with more levels than this, an annotation is an id


def values_of(data: xr.DataArray, variable: Variable) -> Covariate:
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
    complete: Mask = np.logical_and.reduce([is_known(values_of(data, variable)) for variable in variables])
    return complete


def formula_terms(data: xr.DataArray, formula: Sequence[Sequence[Variable]]) -> list[Term]:
    values = {variable: values_of(data, variable) for term in formula for variable in term}
    return [Term.of(":".join(map(str, term)), {part.annotation: values[part] for part in term}) for term in formula]


def annotation_terms(data: xr.DataArray) -> list[Term]:
    """A term for every annotation that has something to compare. Its values decide whether it is a number."""
    terms, ids = [], []
    for name in sample_annotations(data):
        values = values_of(data, Variable(name, names_classes(data[name].data)))
        if isinstance(values, Factor) and len(values.levels) > _most_levels(data):
            ids.append(name)
        elif len(np.unique((values.codes if isinstance(values, Factor) else values)[is_known(values)])) > 1:
            terms.append(Term.of(name, {name: values}))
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
