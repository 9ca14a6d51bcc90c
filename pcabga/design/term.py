"""A term of a linear model: a factor, a number or an interaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.grouping import indicator
from pcabga.data.labels import Factor, combined
from pcabga.data.limits import MAX_TABLE_VALUES
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.covariates import Covariate

_MOST_COLUMNS = 5_000


@dataclass(frozen=True)
class Term:
    """A term gives one row of its ``coding`` to all samples of a level. A number has a level for each value."""

    name: str
    levels: Factor
    coding: Floats | None = None  # levels x columns; a plain factor has none, and stays as codes
    annotations: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()  # those of the annotations that are taken as numbers

    @classmethod
    def of(cls, name: str, values: Mapping[str, Covariate]) -> Term:
        """Cross some annotations. A sample with no value stands at the average of the others, where it has no say."""
        known = np.logical_and.reduce([is_known(annotation) for annotation in values.values()])
        factors = [annotation.codes for annotation in values.values() if isinstance(annotation, Factor)]
        numbers = {title: x for title, x in values.items() if not isinstance(x, Factor)}
        cell, cells = combined(np.zeros(len(known), dtype=np.intp), *factors)
        require_room_for_columns(name, len(known), len(cells))
        level, first = cell, cells
        for number in numbers.values():
            level, first = combined(level, np.unique(number, return_inverse=True)[1])
        coding = None
        if numbers or not known.all():
            product = np.prod(list(numbers.values()), axis=0)
            columns = np.column_stack([(cell == code) * product for code in np.unique(cell[known])])
            coding = np.where(known[:, None], columns - columns[known].mean(axis=0), 0.0)[first]
        return cls(name, Factor(np.arange(len(first)), level), coding, tuple(values), tuple(numbers))

    @property
    def columns(self) -> Matrix:
        """Samples x columns of the design matrix. Those of a factor with many levels are sparse."""
        if self.coding is None:
            return indicator(self.levels.codes, len(self.levels.levels)).T
        return self.coding[self.levels.codes]

    def contains(self, other: Term) -> bool:
        """Tell whether this is an interaction of which the other term is a margin."""
        return set(self.annotations) > set(other.annotations)

    def subset(self, rows: Ints) -> Term:
        coding = None if self.coding is None else self.coding[np.unique(self.levels.codes[rows])]
        return replace(self, levels=self.levels.subset(rows), coding=coding)

    def as_covariates(self) -> dict[str, Covariate]:
        if self.coding is None:
            return {self.name: self.levels}
        return {f"{self.name} {place}": column for place, column in enumerate(self.columns.T)}


def adjustment_terms(term: Term, model: Sequence[Term]) -> list[Term]:
    """Return the terms that one is tested after: all others but its own interactions (R's type II)."""
    return [other for other in model if other is not term and not other.contains(term)]


def is_known(values: Covariate) -> Mask:
    return values.codes >= 0 if isinstance(values, Factor) else ~np.isnan(values)


def require_room_for_columns(name: str, n_samples: int, n_columns: int) -> None:
    if n_columns > _MOST_COLUMNS or 4 * n_samples * n_columns > MAX_TABLE_VALUES:
        raise InputError(
            f"{name} would take {n_columns:,} columns for {n_samples:,} samples, too many to fit. Name fewer or "
            "coarser `terms`, and pass an annotation with many values as `subject` or `block`."
        )
