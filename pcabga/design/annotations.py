"""The sample annotations of a table, as terms of a linear model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, factor, sample_annotations
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Mask
from pcabga.design.covariates import Covariate, are_running_labels, names_classes, refuse_text_among_numbers
from pcabga.design.formula import Variable
from pcabga.design.term import Term, is_known

_MOST_LEVELS = 1_000
_MOST_LEVELS_PER_SAMPLE = 0.6  # pairs are classes still; with more levels than this, an annotation is an id


def values_of(data: xr.DataArray, variable: Variable) -> Covariate:
    """As in R, an annotation that holds numbers is a number. But those that count 1, 2, 3 and repeat are labels."""
    name, is_number = variable
    if name not in data.coords:
        raise InputError(f"{name} differs among the replicates of a sample, so it cannot be a term.")
    column = pd.Series(data.coords.variables[name].data).infer_objects()
    holds_numbers = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    if is_number is not False and not holds_numbers:
        refuse_text_among_numbers(data, name)
    if is_number and not holds_numbers:
        raise InputError(
            f"{name} is to be a number, but has {listing(factor(data, name, name).levels)}. Pass it as `groups`."
        )
    if is_number is False or not holds_numbers:
        return factor(data, name, "`terms`")
    numbers: Floats = column.to_numpy(dtype=np.float64, na_value=np.nan)
    if is_number is None and are_running_labels(numbers):
        return factor(data, name, "`terms`")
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
        values = values_of(data, Variable(name, not names_classes(data[name].data)))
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
