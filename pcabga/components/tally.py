"""What both stability analyses gather from their repeats, and which components they call robust."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pcabga.components.decomposition import covariance, cut_off
from pcabga.components.overlap import Comparison, mean_of_known
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Mask
from pcabga.results.cube import Entries

THRESHOLDS = (0.01, 0.001, 0.00001)

_SHUFFLES = 9
_MARGIN = 5.0  # standard deviations of the shuffled variances


@dataclass(frozen=True)
class Settings:
    thresholds: tuple[float, ...]
    n_replicates: int
    n_components: int
    min_recovery: float
    seed: int

    def __post_init__(self) -> None:
        require_whole_number("--n-replicates", self.n_replicates, least=1)
        require_whole_number("--n-components", self.n_components, least=1)
        require_whole_number("--seed", self.seed, least=0)
        if not 0 <= self.min_recovery <= 1:
            raise InputError(f"--min-recovery is a Jaccard index, from 0 to 1, not {self.min_recovery}.")
        if not len(self.cuts):
            raise InputError("Give at least one --threshold.")

    @property
    def cuts(self) -> Floats:
        return np.array([cut_off(threshold) for threshold in self.thresholds])

    def random(self, *purpose: int) -> np.random.Generator:
        """Each draw has a stream of its own, so the result does not depend on how the work is scheduled."""
        return np.random.default_rng([self.seed, *purpose])

    def entries(self, n_components: int) -> Entries:
        return {
            "replicate": ("replicate", np.arange(1, self.n_replicates + 1), "repeat"),
            "threshold": ("threshold", self.thresholds, "tail probability that makes a gene extreme"),
            "pc": ("pc", np.arange(1, n_components + 1), "component"),
            "other_pc": ("other_pc", np.arange(1, n_components + 1), "component of the analysis compared with"),
        }


@dataclass(frozen=True)
class Repeat:
    """All that is kept of one comparison."""

    jaccard: Floats
    overlap: Floats
    chance: Floats
    best: Floats
    genes: Floats

    @classmethod
    def of(cls, comparison: Comparison, random: np.random.Generator) -> "Repeat":
        chance = Comparison(comparison.first.shuffled(random), comparison.second).overlap
        return cls(comparison.jaccard, comparison.overlap, chance, comparison.best[0], comparison.recovered_genes())


class Tally:
    """Levels x repeats. Nothing but the result itself grows with the number of repeats."""

    def __init__(self, n_levels: int, n_components: int, n_genes: int, settings: Settings) -> None:
        shape = (n_levels, settings.n_replicates, len(settings.thresholds))
        self.jaccard = np.full((*shape, n_components, n_components), np.nan)
        self.best = np.full((*shape, n_components), np.nan)
        self.overlap, self.chance = np.empty(shape), np.empty(shape)
        self.genes = np.zeros((n_levels, 2, shape[2], n_genes))
        self.min_recovery = settings.min_recovery

    def add(self, level: int, replicate: int, repeat: Repeat) -> None:
        size = repeat.best.shape[1]
        self.jaccard[level, replicate, :, :size, :size] = repeat.jaccard
        self.best[level, replicate, :, :size] = repeat.best
        self.overlap[level, replicate], self.chance[level, replicate] = repeat.overlap, repeat.chance
        self.genes[level] += repeat.genes

    def entries(self, dim: str, counts_as_robust: Mask, levels: slice | int = slice(None)) -> Entries:
        """``counts_as_robust`` is levels x components: above the shuffled table, and not just the level."""
        recovery = mean_of_known(self.best, axis=1)
        robust = (recovery >= self.min_recovery) & counts_as_robust[:, None]
        found, occasions = self.genes[:, 0], self.genes[:, 1]
        gene_recovery = np.where(occasions > 0, found / np.maximum(occasions, 1), np.nan)
        entries: Entries = {
            "overlap": ("replicate threshold", self.overlap, "mean of the best Jaccard indices"),
            "jaccard": ("replicate threshold pc other_pc", self.jaccard, "Jaccard index of the extreme genes"),
            "chance_overlap": ("threshold", mean_of_known(self.chance, axis=1), "overlap with gene labels shuffled"),
            "recovery": ("threshold pc", recovery, "the component's best Jaccard index, averaged over repeats"),
            "robust": ("threshold pc", robust, "whether it is recovered, and stands above the shuffled table"),
            "n_robust": ("threshold", robust.sum(axis=-1), "number of robust components"),
            "gene_recovery": ("threshold gene", gene_recovery, "how often an extreme gene is found again"),
        }
        return {name: (f"{dim} {dims}", values[levels], text) for name, (dims, values, text) in entries.items()}


def shuffled_covariances(points: Floats, settings: Settings) -> list[Floats]:
    """Of the centred table with each gene shuffled across samples, which keeps only its level and spread."""

    def shuffled(turn: int) -> Floats:
        table = settings.random(0, turn).permuted(points.T, axis=1).T
        return covariance(table - table.mean(axis=1, keepdims=True))

    return list(on_threads(shuffled, range(_SHUFFLES)))


def stands_out(variance: Floats, is_level: Mask, shuffled: Iterable[Floats]) -> Mask:
    """Which components have more variance than shuffled tables give, as all before them do.

    The genes' overall level survives the shuffle: it does not count, and does not end the run.
    """
    null = np.array([np.linalg.eigvalsh(matrix)[::-1][: len(variance)] for matrix in shuffled])
    above = (variance > 0) & (variance > (null.mean(axis=0) + _MARGIN * null.std(axis=0, ddof=1)) * (1 + 1e-9))
    return np.logical_and.accumulate(above | is_level) & ~is_level
