"""Which samples are held out together."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pcabga.between.design import Design, linked
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import combined
from pcabga.data.notices import notice
from pcabga.data.types import Ints
from pcabga.results.cube import Entries

CrossValidation: TypeAlias = Literal["auto", "loo"] | int | None

NEVER_HELD_OUT = -1
_MOST_LEFT_OUT_SINGLY = 100
_FOLDS = 10


@dataclass(frozen=True)
class Folds:
    """Each sample's fold, and its fold in a loop nested inside the others."""

    outer: Ints
    inner: Ints
    units_per_group: Ints
    one_at_a_time: bool

    @property
    def count(self) -> int:
        return int(self.outer.max()) + 1

    def entries(self) -> Entries:
        return {"cv_fold": ("sample", self.outer + 1, "fold in which the sample was held out; 0 if it never was")}


def deal_folds(design: Design, cv: CrossValidation) -> Folds:
    """Deal the units, sorted by group and then by label, to the folds like cards."""
    groups = design.groups.codes
    unit = _units(design)
    _, pairs = combined(unit, groups)
    units_per_group = np.bincount(groups[pairs])

    stays = np.zeros(unit.max() + 1, dtype=bool)
    stays[unit[units_per_group[groups] == 1]] = True
    if design.blocks is not None:
        stays |= np.bincount(unit) == 1  # centring a block of one leaves nothing to classify
    if stays.any():
        notice(
            f"No cross-validated result for {counted(int(stays[unit].sum()), 'sample')} "
            f"({listing(design.samples[stays[unit]])}): a group's only subject or block cannot be held out"
            f"{'' if design.blocks is None else ', nor can a block of one sample'}."
        )

    # A unit with samples in several groups is dealt with the rarest of them.
    by_priority = np.lexsort((design.order, groups, units_per_group[groups]))
    lead = by_priority[np.unique(unit[by_priority], return_index=True)[1]]
    dealt = np.flatnonzero(~stays)
    dealt = dealt[np.lexsort((design.order[lead[dealt]], groups[lead[dealt]]))]
    turn = np.full(len(stays), NEVER_HELD_OUT)
    turn[dealt] = np.arange(len(dealt))

    n_folds = max(_fold_count(cv, len(stays), len(dealt)), 1)
    outer, inner = (np.where(stays, NEVER_HELD_OUT, turn % count)[unit] for count in (n_folds, _FOLDS))
    return Folds(outer, inner, units_per_group, one_at_a_time=n_folds >= len(dealt))


def _units(design: Design) -> Ints:
    """Subjects and blocks are both held out whole, so a unit is whatever the two join."""
    if design.blocks is None:
        return design.subject_codes
    return design.blocks.codes if design.subjects is None else linked(design.subjects.codes, design.blocks.codes)


def _fold_count(cv: CrossValidation, n_units: int, n_dealt: int) -> int:
    if cv == "loo" or (cv in ("auto", None) and n_units <= _MOST_LEFT_OUT_SINGLY):
        return n_dealt
    if cv in ("auto", None):
        return min(_FOLDS, n_dealt)
    if not isinstance(cv, int | np.integer) or cv < 2:
        raise InputError(f"--cv must be auto, loo, none, or a number of folds from 2 up, not {cv!r}.")
    return min(int(cv), n_dealt)
