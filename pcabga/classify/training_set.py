"""The samples that a learner may see, and the genes that they select."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.types import Ints, Mask
from pcabga.design.folds import Folds
from pcabga.model.moments import Moments
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.methods import Method
from pcabga.ordination.ranking import STATISTICS, Ranking, candidate_sizes
from pcabga.ordination.study import Study
from pcabga.preprocess.recipe import require_genes


class Variant(NamedTuple):
    """One way to analyse a study: a method, on all genes or on the best few."""

    method: Method
    ranking: str | None = None
    size: int = 0
    ranked_once: bool = False  # on all samples, as the paper did, and not again in each fold

    @classmethod
    def of(cls, study: Study, method: Method, ranking: str, size: int, ranked_once: bool = False) -> Variant:
        """Selecting every gene is no selection, so such variants are equal and are computed once."""
        return cls(method, ranking, size, ranked_once) if size < study.table.n_genes else cls(method)


def candidate_variants(study: Study, select: str | None, n_genes: int | str | None) -> list[Variant]:
    require_choice("select", select, (None, *STATISTICS))
    if select is None and n_genes is not None:
        raise InputError('`n_genes` needs a ranking to choose them by. Add `select="t"` or `select="bss_wss"`.')
    if select is None:
        return [Variant(study.method)]
    auto = n_genes in (None, "auto")
    sizes = candidate_sizes(study.table.n_genes) if auto else [require_whole_number("n_genes", n_genes, least=1)]
    return [Variant.of(study, study.method, select, size) for size in sizes]


class TrainingSet:
    """A study, or what is left of it when folds are held out. It learns its filter and each ranking once."""

    def __init__(
        self, study: Study, moments: Moments, folds: Folds | None = None, whole: TrainingSet | None = None
    ) -> None:
        self.study, self.moments, self.folds, self._whole = study, moments, folds, whole
        self._rankings: dict[str, Ranking] = {}
        self._axes: dict[Variant, GroupAxes] = {}

    @classmethod
    def of(
        cls, study: Study, variants: Sequence[Variant], folds: Folds | None, *, nested: bool, ranks: bool
    ) -> TrainingSet:
        """Sum a study into parts that are fine enough for every fold that will be held out."""
        codes = [] if folds is None else [folds.outer, folds.inner] if nested else [folds.outer]
        whole = cls(study, study.moments((variant.method for variant in variants), *codes, squares=ranks), folds)
        require_genes(whole.passes)
        return whole

    def without(self, held_out: Mask) -> TrainingSet:
        return TrainingSet(self.study, self.moments.without(held_out), self.folds, self._whole or self)

    @property
    def is_whole(self) -> bool:
        return self._whole is None

    @property
    def tuning_folds(self) -> Ints:
        """The folds on which a learner may tune itself: nested ones, once an outer fold is held out."""
        assert self.folds is not None
        return self.folds.outer if self.is_whole else self.folds.inner

    @cached_property
    def passes(self) -> Mask:
        return self.study.passing(self.moments)

    def ranking(self, name: str) -> Ranking:
        if name not in self._rankings:
            self._rankings[name] = Ranking.of(self.moments, name, self.passes, self.study.prepared.gene_order)
        return self._rankings[name]

    def selected(self, variant: Variant) -> Mask:
        if variant.ranking is None:
            return self.passes
        ranker = (self._whole or self) if variant.ranked_once else self
        return ranker.ranking(variant.ranking).top(variant.size) & ranker.passes

    def axes(self, variant: Variant) -> GroupAxes:
        """Fit the between-group axes. Only the whole study's are shown, so only those are oriented and kept."""
        if not self.is_whole:
            return GroupAxes.of(self.moments, self.selected(variant), variant.method)
        if variant not in self._axes:
            self._axes[variant] = (
                GroupAxes.of(self.moments, self.selected(variant), variant.method).oriented().trimmed()
            )
        return self._axes[variant]
