"""Which samples are held out together."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import Factor, combined
from pcabga.data.notices import notice
from pcabga.data.types import Ints
from pcabga.design.design import Design, linked
from pcabga.results.schema.calls import HeldOutFolds

type CrossValidation = Literal["auto", "loo"] | int | None

NEVER_HELD_OUT = -1
_MOST_LEFT_OUT_SINGLY = 100
_FOLDS = 10


@dataclass(frozen=True)
class Folds:
    """Each sample's fold, and its fold in a loop nested inside the others."""

    outer: Ints
    inner: Ints
    units_per_group: Ints

    @property
    def count(self) -> int:
        return int(self.outer.max()) + 1

    def variables(self) -> HeldOutFolds:
        return HeldOutFolds(cv_fold=self.outer + 1)


def deal_folds(design: Design, cv: CrossValidation) -> Folds:
    turn, n_units, units_per_group = _turns(design)
    inner = _dealt(turn, _FOLDS)
    if design.hold_out is not None:
        return Folds(_named_folds(design, design.hold_out, cv), inner, units_per_group)
    if (stays := turn == NEVER_HELD_OUT).any():
        notice(
            f"No cross-validated result for {counted(int(stays.sum()), 'sample')} "
            f"({listing(design.samples[stays])}): a group's only subject or matched set cannot be held out"
            f"{', nor can a set of one sample' if design.has_matched_sets else ''}."
        )
    return Folds(_dealt(turn, _fold_count(cv, n_units, int(turn.max()) + 1)), inner, units_per_group)


def deal(design: Design, n_folds: int) -> Ints:
    """Each sample's fold, for tuning within a training set."""
    return _dealt(_turns(design)[0], n_folds)


def _turns(design: Design) -> tuple[Ints, int, Ints]:
    """Return each sample's turn, the number of subjects or matched sets, and how many of those each group has.

    They are dealt like cards: by group, batch and label. Groups and batches stand in the order of their first samples.
    """
    groups, unit = design.groups.codes, _held_out_whole(design)
    group_place, batch_place = design.by_first_sample(groups), design.by_first_sample(design.blocks.codes)
    units_per_group = np.bincount(groups[combined(unit, groups)[1]])
    stays = np.zeros(unit.max() + 1, dtype=bool)
    stays[unit[units_per_group[groups] == 1]] = True
    if design.has_matched_sets:
        stays |= np.bincount(unit) == 1  # centring a set of one leaves nothing to classify

    # A unit with samples in several groups is dealt with the rarest of them.
    by_priority = np.lexsort((design.order, group_place, units_per_group[groups]))
    dealt = np.flatnonzero(~stays)
    lead = by_priority[np.unique(unit[by_priority], return_index=True)[1]][dealt]
    batch = batch_place[lead] * design.has_batches
    turn = np.full(len(stays), NEVER_HELD_OUT)
    turn[dealt[np.lexsort((design.order[lead], batch, group_place[lead]))]] = np.arange(len(dealt))
    return turn[unit], len(stays), units_per_group


def _dealt(turn: Ints, n_folds: int) -> Ints:
    return np.where(turn == NEVER_HELD_OUT, NEVER_HELD_OUT, turn % max(n_folds, 1))


def _held_out_whole(design: Design) -> Ints:
    """A code for each subject or, with matched sets, for whatever subjects and sets join."""
    return linked(design.subjects.codes, design.blocks.codes) if design.has_matched_sets else design.subjects.codes


def _named_folds(design: Design, hold_out: Factor, cv: CrossValidation) -> Ints:
    fold, groups = hold_out.codes, design.groups
    if cv != "auto":
        raise InputError("`hold_out` names the folds, so it cannot go with `cv`. Leave one of them out.")
    if len(hold_out.levels) < 2:
        raise InputError(f"`hold_out` needs two values or more, but every sample has {hold_out.levels[0]}.")
    if design.has_matched_sets:
        part, parts = combined(design.blocks.codes, fold)
        n_groups = np.bincount(part[combined(part, groups.codes)[1]])
        split = np.bincount(design.blocks.codes[parts])[design.blocks.codes[parts]] > 1
        if (broken := parts[split & (n_groups == 1)]).size:
            names = listing(np.unique(design.blocks.values[broken]))
            raise InputError(f"`hold_out` splits the matched sets {names}, which can only be classified whole.")
    if len(combined(design.subjects.codes, fold)[1]) > len(design.subjects.levels):
        notice("Some subjects have several values of `hold_out`, so a model has seen subjects that it is tested on.")
    if (alone := np.bincount(groups.codes[combined(groups.codes, fold)[1]]) == 1).any():
        notice(f"No cross-validated result for {listing(groups.levels[alone])}, found under one value of `hold_out`.")
    return fold


def _fold_count(cv: CrossValidation, n_units: int, n_dealt: int) -> int:
    if cv == "loo" or (cv in ("auto", None) and n_units <= _MOST_LEFT_OUT_SINGLY):
        return n_dealt
    if cv in ("auto", None):
        return min(_FOLDS, n_dealt)
    if not isinstance(cv, int | np.integer) or cv < 2:
        raise InputError(f"`cv` must be auto, loo, none, or a number of folds from 2 up, not {cv!r}.")
    return min(int(cv), n_dealt)
