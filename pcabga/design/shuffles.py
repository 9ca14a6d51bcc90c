"""The relabellings that a design allows under the null hypothesis."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from pcabga.data.types import Ints
from pcabga.design.design import Design

_COUNTLESS = 10**300
_KEYS_AT_A_TIME = 2**20


@dataclass(frozen=True)
class Shuffles:
    """Units swap labels within strata."""

    label: Ints
    stratum: Ints
    order: Ints  # each unit's rank by id: what is drawn goes by this, and not by position

    @classmethod
    def of(cls, units: Design) -> Shuffles:
        """Of the design of `pcabga.design.units.Units`."""
        return cls(units.term.levels.codes, units.by_first_sample(units.blocks.codes), units.order)

    @cached_property
    def _places(self) -> Ints:
        return np.lexsort((self.order, self.stratum))

    @cached_property
    def _sizes(self) -> Ints:
        """Strata x groups: how many units have each label."""
        n_groups = self.label.max() + 1
        sizes = np.bincount(self.stratum * n_groups + self.label, minlength=(self.stratum.max() + 1) * n_groups)
        return sizes.reshape(-1, n_groups)

    @cached_property
    def count(self) -> int:
        """How many distinct labellings there are."""
        count = 1
        for sizes in self._sizes:
            count *= math.factorial(sizes.sum()) // math.prod(map(math.factorial, sizes[sizes > 1]))
            if count > _COUNTLESS:
                return _COUNTLESS
        return count

    @property
    def smallest_p(self) -> float:
        """Groups of equal size can swap names without changing the statistic, so those labellings tie.

        A stratum with one group has no say in that, since it has none in the statistic.
        """
        if self.count == _COUNTLESS:
            return 0.0
        mixed = self._sizes[np.count_nonzero(self._sizes, axis=1) > 1]
        alike = Counter(tuple(sizes) for sizes in mixed.T.tolist() if any(sizes))
        return math.prod(map(math.factorial, alike.values())) / self.count

    def every(self) -> Ints:
        """Labellings x units: each distinct labelling once, the true one among them."""
        by_stratum = [list(_arrangements(sizes)) for sizes in self._sizes.tolist()]
        in_order = np.array([[label for part in parts for label in part] for parts in product(*by_stratum)])
        return in_order[:, np.argsort(self._places)]

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        """Labellings x units, at random."""
        return self.shuffled(self.label.astype(np.int16), count, random)

    def shuffled(self, values: Ints, count: int, random: np.random.Generator) -> Ints:
        """``count`` random orders of one value a unit. Shuffling ``np.arange`` gives the permutations themselves."""
        places, drawn = self._places, np.empty((count, len(values)), dtype=values.dtype)
        for part in np.array_split(drawn, 1 + drawn.size // _KEYS_AT_A_TIME):
            part[:, places] = values[places][np.argsort(self.stratum[places] + random.random(part.shape), axis=1)]
        return drawn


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
