"""Outcomes as people type them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Annotation, Factor, annotation_names, combined, factor
from pcabga.data.types import Floats, Labels
from pcabga.design.design import Design
from pcabga.outcomes.number import Number
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.survival import Survival
from pcabga.results.cube import parameters_of

KINDS: dict[str, type[Outcome]] = {"regress": Number, "survival": Survival}

_EVENTS = {
    "1",
    "yes",
    "y",
    "true",
    "t",
    "event",
    "dead",
    "died",
    "death",
    "deceased",
    "relapse",
    "relapsed",
    "recurred",
    "progressed",
}
_CENSORED = {
    "0",
    "no",
    "n",
    "false",
    "f",
    "censored",
    "alive",
    "living",
    "no event",
    "none",
    "disease free",
    "diseasefree",
}
_FEWEST_SAMPLES = 6


def kind_in(result: xr.Dataset) -> type[Outcome] | None:
    """Return the kind of outcome of a model, or None for groups."""
    return KINDS.get(parameters_of(result).get("outcome_kind", ""))


def with_outcome(data: xr.DataArray, given: Mapping[str, Annotation]) -> tuple[xr.DataArray, list[str]]:
    """Put the outcome, or the time and the event, among the annotations as numbers, and return their names."""
    names = []
    for role, annotation in given.items():
        marks = None
        if role == "event" and isinstance(annotation, str) and not annotation_names(data, annotation):
            annotation, _, marks = (part.strip() for part in annotation.partition("="))
        known, name = factor(data, annotation, f"`{role}`"), next(iter(annotation_names(data, annotation)), role)
        levels = _events(known.levels, name, marks or None) if role == "event" else _numbers(known, name, data)
        if role == "time" and (levels < 0).any():
            early = data.indexes["sample"][np.isin(known.codes, np.flatnonzero(levels < 0))]
            raise InputError(f"{name} is negative for {listing(early)}. Correct it, or leave the cell empty.")
        data = data.assign_coords({name: ("sample", np.append(levels, np.nan)[known.codes])})
        names.append(name)
    if len(set(names)) < len(names):
        raise InputError(f"The time and the event are both {names[0]}. Name two annotations.")
    return data, names


def require_variation(outcome: Outcome, names: Sequence[str], design: Design) -> None:
    if (n_subjects := len(design.subjects.levels)) < _FEWEST_SAMPLES:
        raise InputError(f"Only {n_subjects} samples or subjects have an outcome, and it takes {_FEWEST_SAMPLES}.")
    if isinstance(outcome, Survival):
        if not outcome.event.any():
            raise InputError(f'{names[1]} has no events. If another value marks one, write `event="{names[1]}=VALUE"`.')
        if (
            len(
                combined(design.subjects.codes, *(Factor.of(values).codes for values in (outcome.time, outcome.event)))[
                    1
                ]
            )
            > n_subjects
        ):
            raise InputError(f"A subject's samples differ in {' or '.join(names)}. Give each subject one outcome.")
    if not np.ptp(outcome.working_response):
        raise InputError(f"{names[0]} is the same in every sample, so there is nothing to predict.")


def _numbers(known: Factor, name: str, data: xr.DataArray) -> Floats:
    numbers = np.asarray(pd.to_numeric(known.levels, errors="coerce"), dtype=np.float64)
    if not np.isfinite(numbers).all():
        wrong = np.isin(known.codes, np.flatnonzero(~np.isfinite(numbers)))
        cells = listing(
            (
                f"{sample} has {str(cell)!r}"
                for sample, cell in zip(data.indexes["sample"][wrong], known.values[wrong], strict=True)
            ),
            3,
        )
        raise InputError(
            f"{name} must be a number, but {cells}. Leave such cells empty or, for classes, pass it as `groups`."
        )
    return numbers


def _events(levels: Labels, name: str, marks: str | None) -> Floats:
    if marks is not None:
        (place,) = Factor.of(np.array([marks], dtype=object)).among(levels)
        if place < 0:
            raise InputError(f"{name} has no value {marks!r}. It has: {listing(levels, 10)}.")
        return np.asarray(np.arange(len(levels)) == place, dtype=np.float64)
    # cBioPortal writes 1:DECEASED and 0:LIVING.
    words = [str(level).partition(":")[0].strip().casefold().removesuffix(".0") for level in levels]
    if not set(words) <= _EVENTS | _CENSORED:
        raise InputError(
            f"Which value of {name} ({listing(levels, 10)}) marks an event? Say so as in "
            f'`event="{name}={str(levels[-1]).removesuffix(".0")}"`, or code events as 1 and censoring as 0.'
        )
    return np.array([word in _EVENTS for word in words], dtype=np.float64)
