"""Permutation tests: a statistic of the true labels, against the same statistic of shuffled ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.limits import MAX_PERMUTATIONS
from pcabga.data.notices import progress
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles

_TIE = 1e-10
_MOST_LABELS_UNTHREADED = 2**17  # so few take less time than threads lose in waiting for each other
_ENOUGH_EXCEEDANCES = 20
_VALUES_PER_BATCH = 2**20


def checked_random(n_permutations: int, seed: int) -> np.random.Generator:
    """Return the source of a test's shuffles, once both of its options have been checked."""
    if require_whole_number("n_permutations", n_permutations, least=1) > MAX_PERMUTATIONS:
        raise InputError(f"The limit is {MAX_PERMUTATIONS:,} permutations, not {n_permutations:,}. Ask for fewer.")
    return np.random.default_rng(require_whole_number("seed", seed, least=0))


@dataclass(frozen=True)
class Labellings:
    """The true labels of some units, and then the shuffled ones."""

    labels: Ints
    is_exhaustive: bool = False  # then the shuffled ones include the true one
    smallest_p: float = 0.0  # the share of all labellings that tie with any one

    @classmethod
    def of(cls, units: Design, n_permutations: int, random: np.random.Generator) -> Labellings:
        """Take every labelling that the design allows or, if there are more, so many at random."""
        shuffles = Shuffles.of(units)
        is_exhaustive = shuffles.count <= n_permutations
        shuffled = shuffles.every() if is_exhaustive else shuffles.draw(n_permutations, random)
        # Only the levels of a plain factor can swap names without changing the statistic.
        smallest_p = shuffles.smallest_p if units.term.coding is None else 0.0
        return cls(np.vstack([shuffles.label, shuffled], dtype=np.int16), is_exhaustive, smallest_p)

    def evaluate(self, statistic: Callable[[Ints], Floats], per_batch: int) -> Floats:
        """Compute a statistic of batches of labellings, which lie along the last axis of the result."""
        batches = np.array_split(self.labels, -(-len(self.labels) // per_batch))
        results = (
            map(statistic, batches) if self.labels.size <= _MOST_LABELS_UNTHREADED else on_threads(statistic, batches)
        )
        return np.concatenate(list(progress(results, "Permutations", len(batches))), axis=-1)

    def p_value(self, observed: float, null: Floats) -> float:
        return max(permutation_p_value(observed, null, self.is_exhaustive), self.smallest_p)  # a draw can miss the ties

    def smallest_p_value(self, null: Floats) -> float:
        """Return the least p-value that any data could give. Among all labellings, ties can be counted."""
        return self.p_value(null.max() if self.is_exhaustive else np.inf, null)


def permutation_p_value(observed: float, null: Floats, is_exhaustive: bool = False) -> float:
    """Return the share of labellings, the true one among them, whose statistic reaches the observed one."""
    n_reaching = int(np.count_nonzero(_reaches(null, observed)))
    return n_reaching / len(null) if is_exhaustive else (n_reaching + 1) / (len(null) + 1)


def sequential_p_values(
    statistic: Callable[[Floats], Floats], values: Floats, n_permutations: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Test each column of units x responses, until its p-value is plainly large (Besag and Clifford 1991)."""
    n_units, n_tests = values.shape
    observed = statistic(values) if n_tests else np.empty(0)
    p, n_reached = np.ones(n_tests), np.zeros(n_tests, dtype=np.intp)
    undecided, done = np.arange(n_tests), 0
    while len(undecided) and done < n_permutations:
        fitting = _VALUES_PER_BATCH // (n_units * len(undecided)) + 1
        size = min(max(done, 2 * _ENOUGH_EXCEEDANCES), n_permutations - done, fitting)
        orders = random.permuted(np.broadcast_to(np.arange(n_units), (size, n_units)), axis=1)
        reached = _reaches(statistic(values[:, undecided][orders.T]), observed[undecided])
        running = n_reached[undecided] + reached.cumsum(axis=0)
        enough = running >= _ENOUGH_EXCEEDANCES
        n_reached[undecided], stopped_at = running[-1], done + enough.argmax(axis=0) + 1
        p[undecided] = np.where(enough[-1], _ENOUGH_EXCEEDANCES / stopped_at, (running[-1] + 1) / (n_permutations + 1))
        undecided, done = undecided[~enough[-1]], done + size
    return observed, p


def _reaches(null: Floats, observed: Floats | float) -> Mask:
    """Compare on a bounded scale, on which rounding errors have one size."""
    return np.asarray(np.arctan(null) >= np.arctan(observed) - _TIE)
