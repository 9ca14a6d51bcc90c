"""The labellings that a permutation test compares, and the p-value that their statistics give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.limits import MAX_PERMUTATIONS
from pcabga.data.notices import progress
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles
from pcabga.inference.robust_f import Gram

_TIE = 1e-10
_MOST_LABELS_UNTHREADED = 2**17  # so few take less time than threads lose in waiting for each other


def checked_random(n_permutations: int, seed: int) -> np.random.Generator:
    """The source of a test's shuffles, once both of its options have been checked."""
    if require_whole_number("n_permutations", n_permutations, least=1) > MAX_PERMUTATIONS:
        raise InputError(f"The limit is {MAX_PERMUTATIONS:,} permutations, not {n_permutations:,}. Ask for fewer.")
    return np.random.default_rng(require_whole_number("seed", seed, least=0))


@dataclass(frozen=True)
class Labellings:
    """The true labels of some units, and then the shuffled ones."""

    labels: Ints
    exact: bool
    smallest_p: float

    @classmethod
    def of(cls, units: Design, n_permutations: int, random: np.random.Generator) -> Labellings:
        shuffles = Shuffles.of(units)
        exact = shuffles.count <= n_permutations
        shuffled = shuffles.every() if exact else shuffles.draw(n_permutations, random)
        return cls(np.vstack([shuffles.label, shuffled], dtype=np.int16), exact, shuffles.smallest_p)

    def test(self, gram: Gram) -> float:
        """The p-value of F."""
        return self.p_value(self.map(lambda labels: gram.partition(labels).f, gram.labellings_per_batch))

    def map(self, statistics: Callable[[Ints], Floats], per_batch: int, reads_genes: bool = False) -> Floats:
        """The labellings lie along the last axis of the result."""
        n_batches = -(-len(self.labels) // per_batch)
        batches = np.array_split(self.labels, n_batches)
        is_light = self.labels.size <= _MOST_LABELS_UNTHREADED and not reads_genes
        results = map(statistics, batches) if is_light else on_threads(statistics, batches)
        return np.concatenate(list(progress(results, "Permutations", n_batches)), axis=-1)

    def p_value(self, statistics: Floats) -> float:
        """The share of labellings, the true one among them, that are as extreme as the true one.

        Where the labels also chose the number of genes, there is a row of statistics for each number, and every
        labelling is judged at the number that suits it best.
        """
        bounded = np.atleast_2d(statistics / (1 + statistics))  # on which scale rounding errors have one size
        counted = slice(self.exact, None)  # all labellings include the true one already
        n_below = [np.searchsorted(np.sort(row[counted]), row - _TIE) for row in bounded]
        extremity = np.max(n_below, axis=0)
        return max(float(np.mean(extremity[counted] >= extremity[0])), self.smallest_p)  # a draw can miss the ties
