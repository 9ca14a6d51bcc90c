"""Finding whose each row is, where the user does not say."""

import re
from collections.abc import Collection

import numpy as np
import xarray as xr

from pcabga.data.labels import Factor, combined, sample_annotations
from pcabga.data.notices import notice

_PEOPLE = ("donor", "patient", "subject", "individual", "mouse")
_LIBRARIES = ("sample", "origident")


def subject_of_cells(cells: xr.DataArray, taken: Collection[str] = ()) -> tuple[str, Factor] | None:
    """The annotation that has a usual name for a donor or a library, other than those ``taken`` for another role.

    Cells that have no value count as one more subject.
    """
    for name in subject_names(set(sample_annotations(cells)) - set(taken)):
        subjects = Factor.of(cells[name].data)
        if 2 <= len(subjects.levels) <= cells.sizes["sample"] / 2:
            _announce(name, "cells")
            known = subjects.codes >= 0
            return name, subjects if known.all() else Factor.of(np.where(known, subjects.values, "(unknown)"))
    return None


def subject_of_repeats(samples: xr.DataArray, groups: Factor, taken: Collection[str]) -> tuple[str, Factor] | None:
    """Of bulk samples: the annotation with a usual name for a person or an animal, if one is repeated within a group.

    A sample that has no value is its own subject. A column with few values, such as mouse = WT or KO, names classes.
    """
    for name in subject_names(set(sample_annotations(samples)) - set(taken), _PEOPLE):
        subjects = Factor.of(samples[name].data)
        names_individuals = len(subjects.levels) > max(len(groups.levels), 2)
        if names_individuals and repeats_in_a_group(subjects, groups):
            _announce(name, "samples")
            known, own = subjects.codes >= 0, [f"(unknown) {sample}" for sample in samples.indexes["sample"]]
            return name, subjects if known.all() else Factor.of(np.where(known, subjects.values, own))
    return None


def repeats_in_a_group(subjects: Factor, groups: Factor) -> bool:
    known = subjects.codes >= 0
    return bool(len(combined(subjects.codes[known], groups.codes[known])[1]) < known.sum())


def subject_names(names: Collection[str], usual: Collection[str] = (*_PEOPLE, *_LIBRARIES)) -> list[str]:
    """Those that are usual for a subject, the likeliest first. A column called sample is read as sample_sample."""
    plain = {name: re.sub(r"^sample_(?=sample$)|[\W_]|id$", "", name.lower()) for name in sorted(names)}
    return [name for word in usual for name in plain if plain[name] == word]


def _announce(name: str, rows: str) -> None:
    notice(
        f"{rows.capitalize()} with the same {name} were taken to come from one subject, and subjects were counted, "
        f"not {rows}. Name another annotation with `subject`, or pass `subject=False`."
    )
