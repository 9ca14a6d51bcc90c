"""The grid of levels and repeats that both stability analyses fill, and which components they call robust."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from pcabga.components.extremes import cut_off
from pcabga.components.log_table import ComponentOptions, in_data_order
from pcabga.components.overlap import Comparison, mean_of_known
from pcabga.components.trust import N_SHUFFLES
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.options import Default
from pcabga.data.types import Floats, Ints, Mask
from pcabga.ordination.study import Study
from pcabga.results.schema.components import Recovery

THRESHOLDS = (0.01, 0.001, 0.00001)


class StabilityOptions(ComponentOptions, total=False):
    """What both analyses of stability take.

    Parameters
    ----------
    thresholds
        The tail probabilities that make a gene extreme.
    n_replicates
        The repeats at each level.
    min_recovery
        The correlation with which a robust component's gene scores must be found again.
    seed
        For the random draws.
    """

    thresholds: Annotated[Sequence[float], Default(THRESHOLDS)]
    min_recovery: Annotated[float, Default(0.5)]
    seed: Annotated[int, Default(0)]


@dataclass(frozen=True)
class Settings:
    """The `StabilityOptions` that govern the repeats, checked."""

    thresholds: tuple[float, ...]
    n_replicates: int
    n_components: int
    min_recovery: float
    seed: int

    @classmethod
    def of(cls, options: StabilityOptions, n_replicates: int) -> Settings:
        thresholds = tuple(dict.fromkeys(options["thresholds"]))
        return cls(thresholds, n_replicates, options["n_components"], options["min_recovery"], options["seed"])

    def __post_init__(self) -> None:
        require_whole_number("n_replicates", self.n_replicates, least=1)
        require_whole_number("n_components", self.n_components, least=1)
        require_whole_number("seed", self.seed, least=0)
        if not 0 <= self.min_recovery <= 1:
            raise InputError(f"`min_recovery` is a correlation, from 0 to 1, not {self.min_recovery}.")
        if not len(self.cuts):
            raise InputError("Give at least one tail probability in `thresholds`.")

    @cached_property
    def cuts(self) -> Floats:
        return np.array([cut_off(threshold) for threshold in self.thresholds])

    def random(self, *purpose: int) -> np.random.Generator:
        """Each draw has a stream of its own, so the result does not depend on how the work is scheduled."""
        return np.random.default_rng([self.seed, *purpose])

    def shuffles(self) -> list[np.random.Generator]:
        return [self.random(0, turn) for turn in range(N_SHUFFLES)]


@dataclass(frozen=True)
class Repeat:
    """All that is kept of one comparison."""

    jaccard: Floats
    overlap: Floats
    chance: Floats
    best: Floats
    extreme: Ints  # each extreme gene's place among thresholds x genes, once for every set that it is in
    is_recovered: Mask
    scores: Floats

    @classmethod
    def of(cls, comparison: Comparison, score_recovery: Floats, random: np.random.Generator) -> Repeat:
        chance = Comparison(comparison.first.shuffled(random), comparison.second).overlap
        genes = comparison.first.row, comparison.is_recovered()
        return cls(comparison.jaccard, comparison.overlap, chance, comparison.best[0], *genes, score_recovery)


class Grid:
    """Levels x repeats. Nothing but the result itself grows with the number of repeats."""

    def __init__(self, n_levels: int, n_components: int, n_genes: int, settings: Settings) -> None:
        shape = (n_levels, settings.n_replicates, len(settings.thresholds))
        self.jaccard = np.full((*shape, n_components, n_components), np.nan)
        self.best = np.full((*shape, n_components), np.nan)
        self.overlap, self.chance = np.empty(shape), np.empty(shape)
        self.genes = np.zeros((n_levels, 2, shape[2], n_genes))
        self.scores = np.full((*shape[:2], n_components), np.nan)
        self.settings = settings

    def add(self, level: int, replicate: int, repeat: Repeat) -> None:
        size = repeat.best.shape[1]
        self.jaccard[level, replicate, :, :size, :size] = repeat.jaccard
        self.best[level, replicate, :, :size] = repeat.best
        self.overlap[level, replicate], self.chance[level, replicate] = repeat.overlap, repeat.chance
        np.add.at(self.genes[level, 0].ravel(), repeat.extreme[repeat.is_recovered], 1.0)
        np.add.at(self.genes[level, 1].ravel(), repeat.extreme, 1.0)
        self.scores[level, replicate, :size] = repeat.scores

    def recovery(self, study: Study, eligible: Mask, levels: slice | int = slice(None)) -> Recovery:
        """Sum up some levels. Only the components that are ``eligible`` can be robust."""
        recovery = mean_of_known(self.best, axis=1)
        scores = self.scores.mean(axis=1)
        trusted = (scores >= self.settings.min_recovery) & eligible
        robust = np.repeat(trusted[:, None], len(self.settings.thresholds), axis=1)
        found, occasions = self.genes[:, 0], self.genes[:, 1]
        gene_recovery = np.where(occasions > 0, found / np.maximum(occasions, 1), np.nan)
        return Recovery(
            robust=robust[levels],
            n_robust=robust.sum(axis=-1)[levels],
            score_recovery=scores[levels],
            recovery=recovery[levels],
            overlap=self.overlap[levels],
            chance_overlap=mean_of_known(self.chance, axis=1)[levels],
            jaccard=self.jaccard[levels],
            gene_recovery=in_data_order(study, gene_recovery[levels]),
            replicate=np.arange(1, self.settings.n_replicates + 1),
            threshold=np.array(self.settings.thresholds),
            other_pc=np.arange(1, scores.shape[-1] + 1),
        )
