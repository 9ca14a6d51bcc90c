"""The relabellings that a design allows under the null hypothesis."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from pcabga.between.design import Design
from pcabga.data.labels import combined
from pcabga.data.types import Ints

_COUNTLESS = 10**300
_KEYS_AT_A_TIME = 2**20


@dataclass(frozen=True)
class Shuffles:
    """Units swap labels within strata. A unit is a subject whose samples all share a label, or else a sample."""

    unit: Ints  # of each sample; units are numbered by stratum and then by label
    label: Ints
    stratum: Ints
    n_groups: int

    @classmethod
    def of(cls, design: Design) -> "Shuffles":
        groups, subject, block = design.groups.codes, design.subject_codes, design.block_codes
        stratum, member = block, design.order
        if design.subjects is not None:
            pure = (np.bincount(subject[combined(subject, groups)[1]]) == 1)[subject]
            own_stratum = combined(subject, block)[0]
            stratum = combined(pure.astype(np.intp), np.where(pure, _block_sets(subject, block), own_stratum))[0]
            member = np.where(pure, subject, design.order)
        unit, first = combined(stratum, member)
        return cls(unit, groups[first], stratum[first], design.n_groups)

    @cached_property
    def _sizes(self) -> Ints:
        """Strata x groups: how many units have each label."""
        cells = self.stratum * self.n_groups + self.label
        return np.bincount(cells, minlength=(self.stratum[-1] + 1) * self.n_groups).reshape(-1, self.n_groups)

    @cached_property
    def count(self) -> int:
        count = 1
        for sizes in self._sizes.tolist():
            count *= math.factorial(sum(sizes)) // math.prod(math.factorial(size) for size in sizes)
            if count > _COUNTLESS:
                return _COUNTLESS
        return count

    @property
    def smallest_p(self) -> float:
        """Groups of equal size can swap names without changing the statistic, so those labellings tie."""
        alike = Counter(tuple(sizes) for sizes in self._sizes.T.tolist())
        n_tied = math.prod(math.factorial(n) for n in alike.values())
        return 0.0 if self.count == _COUNTLESS else n_tied / self.count

    def every(self) -> Ints:
        by_stratum = [list(_arrangements(sizes)) for sizes in self._sizes.tolist()]
        return np.array([[label for part in parts for label in part] for parts in product(*by_stratum)])

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        drawn = np.empty((count, len(self.label)), dtype=np.int16)
        for part in np.array_split(drawn, 1 + drawn.size // _KEYS_AT_A_TIME):
            part[:] = self.label[np.argsort(self.stratum + random.random(part.shape), axis=1)]
        return drawn


def _block_sets(subject: Ints, block: Ints) -> Ints:
    """A code shared by the subjects that are found in just the same blocks."""
    blocks_of: dict[int, tuple[int, ...]] = {}
    for row in combined(subject, block)[1]:
        blocks_of[subject[row]] = (*blocks_of.get(subject[row], ()), block[row])
    code = {blocks: number for number, blocks in enumerate(sorted(set(blocks_of.values())))}
    return np.array([code[blocks] for blocks in blocks_of.values()])[subject]


def _arrangements(sizes: list[int]) -> Iterator[list[int]]:
    """Every distinct sequence in which label g occurs sizes[g] times."""
    if not any(sizes):
        yield []
        return
    label = max(g for g, size in enumerate(sizes) if size)
    for rest in _arrangements(sizes[:label]):
        for places in combinations(range(sum(sizes)), sizes[label]):
            sequence = list(rest)
            for place in places:
                sequence.insert(place, label)
            yield sequence
