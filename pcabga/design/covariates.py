"""The annotations that an analysis adjusts for, as columns of a linear model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, annotation_names, as_measurement, factor
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.types import Floats, Labels
from pcabga.results.schema.design import CovariateColumns

type Covariate = Factor | Floats

_LEVELS_LOOKED_AT = 20


def covariate_of(data: xr.DataArray, name: str, is_number: bool | None = None) -> Covariate:
    """An annotation as numbers or as a factor. Unless that is given, its values decide."""
    classes = factor(data, name, "`adjust`")
    (title,) = annotation_names(data, name)
    if (absent := classes.codes < 0).any():
        raise InputError(
            f"{name} is missing for {listing(data.indexes['sample'][absent])}, so they cannot be adjusted for it. "
            "Fill it in, or leave those samples out."
        )
    if is_number is not False:
        refuse_text_among_numbers(data, title)
    if names_classes(data[title].data) if is_number is None else not is_number:
        return classes
    try:
        return np.asarray_chkfinite(data[title].values, dtype=np.float64)
    except ValueError:
        raise InputError(f"{name} must be a finite number in every sample, to be adjusted for as one.") from None


def names_classes(annotation: object) -> bool:
    """Tell whether an annotation is text, a few repeated whole numbers, or running labels."""
    return (numbers := as_measurement(annotation)) is None or are_running_labels(numbers)


def are_running_labels(numbers: Floats) -> bool:
    """Tell whether numbers repeat and count 1, 2, 3, as those of batches and patients do."""
    known = numbers[~np.isnan(numbers)]
    distinct = np.unique(known)
    return bool(2 < len(distinct) <= len(known) / 2 and distinct[0] in (0, 1) and (np.diff(distinct) == 1).all())


def refuse_text_among_numbers(data: xr.DataArray, name: str) -> None:
    """Refuse a measurement in which a cell such as "unknown" has turned all numbers into text."""
    values = data.coords.variables[name].data
    if not any(isinstance(value, str) and value[:1].isdigit() for value in pd.unique(values)[:_LEVELS_LOOKED_AT]):
        return
    known = Factor.of(values)
    numbers = np.append(pd.to_numeric(known.levels, errors="coerce"), np.nan)[known.codes]
    is_text = np.isnan(numbers) & (known.codes >= 0)
    if 0 < is_text.sum() < len(is_text) / 2 and not names_classes(numbers[~np.isnan(numbers)]):
        cells = zip(data.indexes["sample"][is_text], known.values[is_text], strict=True)
        raise InputError(
            f"{name} holds numbers, but {listing(f'{sample} has {str(cell)!r}' for sample, cell in cells)}. "
            "Give a number there, or leave the cell empty."
        )


@dataclass(frozen=True)
class CovariateCoding:
    """For each column: its annotation, its level (empty for a number), and the value that counts as zero."""

    name: Labels
    level: Labels
    origin: Floats

    @classmethod
    def of(cls, covariates: Mapping[str, Covariate]) -> CovariateCoding:
        columns: list[tuple[str, str, float]] = []
        for name, covariate in covariates.items():
            if isinstance(covariate, Factor):
                columns += [(name, str(level), 0.0) for level in covariate.levels]
            else:
                columns.append((name, "", float(covariate.mean())))
        names, levels, origins = np.array(columns, dtype=object).reshape(-1, 3).T
        return cls(names, levels, origins.astype(np.float64))

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> CovariateCoding:
        if not CovariateColumns.is_in(model):
            return cls.of({})
        columns = CovariateColumns.of(model)
        return cls(columns.covariate_name, columns.covariate_level, columns.covariate_origin)

    def variables(self) -> CovariateColumns:
        labels = [f"{name}={level}" if level else name for name, level in zip(self.name, self.level, strict=True)]
        return CovariateColumns(
            covariate=np.array(labels),
            covariate_name=self.name,
            covariate_level=self.level,
            covariate_origin=self.origin,
        )

    def columns(self, covariates: Mapping[str, Covariate], n_samples: int) -> Floats:
        """Samples x columns. A level that has no column is zero in all of them."""
        if n_samples * len(self.name) > MAX_TABLE_VALUES:
            raise InputError(
                f"`adjust` makes {len(self.name):,} columns for {n_samples:,} samples, too many to hold. "
                "Pass the annotation with the most values as `block`."
            )
        values = np.empty((n_samples, len(self.name)))
        for name, covariate in covariates.items():
            own = np.flatnonzero(self.name == name)
            if isinstance(covariate, Factor):
                values[:, own] = covariate.among(self.level[own])[:, None] == np.arange(len(own))
            else:
                values[:, own] = covariate[:, None]
        values -= self.origin
        return values

    def read_from(self, data: xr.DataArray) -> dict[str, Covariate]:
        """The same annotations of new samples, each read as it was in training."""
        is_number = dict(zip(self.name, self.level == "", strict=True))
        if absent := [name for name in is_number if not annotation_names(data, name)]:
            raise InputError(
                f"The model adjusts for {listing(absent)}, which the new samples lack. Add that with `samples`."
            )
        return {name: covariate_of(data, name, bool(number)) for name, number in is_number.items()}
