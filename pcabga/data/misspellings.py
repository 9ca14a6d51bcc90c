"""Two tables that list the same samples in the same order, but for a slip in a few ids."""

from difflib import SequenceMatcher

import numpy as np

from pcabga.data.errors import listing
from pcabga.data.notices import notice
from pcabga.data.types import Ints, Labels

_LEAST_IN_PLACE = 0.9
_LEAST_LIKENESS = 0.85  # one character in seven
_MOST_SLIPS = 20


def with_misspelt(where: Ints, ids: Labels, others: Labels) -> Ints:
    """``where`` each id stands among the others, with those that are plainly misspelt filled in.

    The two spellings must stand in the same place, and be more alike than either is to any other id. Numbered
    samples never are, so s7 is not taken for s8.
    """
    places, lost = np.arange(len(ids)), np.flatnonzero(where < 0)
    same_list = len(ids) == len(others) and ((where == places) | (where < 0)).all()
    if not same_list or len(lost) > min((1 - _LEAST_IN_PLACE) * len(ids), _MOST_SLIPS):
        return where

    def is_slip(place: int) -> bool:
        pair, rest = (ids[place], others[place]), {*np.delete(ids, place), *np.delete(others, place)}
        return _LEAST_LIKENESS <= _likeness(*pair) > max(_likeness(own, other) for own in pair for other in rest)

    if slips := [place for place in lost.tolist() if is_slip(place)]:
        notice(
            "The tables list their samples in the same order, so these were taken for two spellings of one id: "
            f"{listing((f'{ids[place]} = {others[place]}' for place in slips), _MOST_SLIPS)}."
        )
    return np.where(np.isin(places, slips), places, where)


def _likeness(first: object, second: object) -> float:
    return SequenceMatcher(None, str(first), str(second)).ratio()
