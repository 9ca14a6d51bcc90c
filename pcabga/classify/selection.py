"""Which genes a training set uses: those that pass its filter and, if asked for, the best of them."""

from typing import NamedTuple

import numpy as np

from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.ids import label_order
from pcabga.data.order import descending
from pcabga.data.types import Floats, Mask
from pcabga.ordination.fit import Fit
from pcabga.ordination.methods import Method
from pcabga.ordination.ranking import STATISTICS, Ranking, candidate_sizes
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums
from pcabga.results.cube import Entries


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


class Selection:
    """A training set learns its filter and each ranking once, for all variants."""

    def __init__(self, study: Study, sums: Sums) -> None:
        self.study, self.sums, self.passes = study, sums, study.passing(sums)
        self._rankings: dict[str, Ranking] = {}

    def ranking(self, name: str) -> Ranking:
        if name not in self._rankings:
            self._rankings[name] = Ranking.of(self.sums, name, self.passes, self.study.gene_order)
        return self._rankings[name]

    def used(self, variant: Variant) -> Mask:
        if variant.ranking is None:
            return self.passes
        return self.ranking(variant.ranking).top(variant.size) & self.passes

    def fit(self, variant: Variant) -> Fit:
        return Fit.of(self.sums, self.used(variant), variant.method)

    def entries(self, select: str | None, between_inertia: Floats) -> Entries:
        """The rank of every gene of the data: by the statistic, or else by its between-group inertia."""
        study, ids, entries = self.study, self.study.data.indexes["gene"], {}
        if select is None:
            order = descending(between_inertia, ids)
        else:
            ranking, genes = self.ranking(select), study.prepared.genes
            statistic = np.sqrt(ranking.statistic) if select == "t" else ranking.statistic
            entries["gene_statistic"] = ("gene", study.on_all_genes(statistic, np.nan), f"{select} statistic")
            left_out = np.setdiff1d(np.arange(len(ids)), genes)
            order = np.append(genes[np.argsort(ranking.keys)], left_out[np.argsort(label_order(ids[left_out]))])
        rank = np.empty(len(ids), dtype=np.intp)
        rank[order] = np.arange(1, len(ids) + 1)
        meaning = f"rank of the gene by {select or 'between-group inertia'}, from 1"
        return entries | {"gene_rank": ("gene", rank, meaning)}
