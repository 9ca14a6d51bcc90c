"""How alike two analyses are: the Jaccard index of every pair of their components' extreme genes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcabga.data.matrices import ratio, strips_of
from pcabga.data.types import Floats, Ints, Mask

_STRIP_VALUES = 2**16
_BYTES_IN_A_WORD, _LARGEST_BYTE = 8, 255


@dataclass(frozen=True)
class ExtremeSets:
    """A set for each threshold and component. High and low genes are pooled, which also removes the sign.

    Few genes are in any set, so the sets are one list of memberships, in the order of the sets.
    """

    threshold: Ints
    component: Ints
    gene: Ints
    shape: tuple[int, int, int]  # how many there are of each

    @classmethod
    def beyond(cls, cuts: Floats, standardiser: Floats, values: Callable[[slice], Floats], n_genes: int) -> ExtremeSets:
        """``values`` gives the table a few genes at a time, so that neither it nor its scores leave the cache."""
        found = []
        for genes in strips_of(standardiser.shape[1], n_genes, _STRIP_VALUES):
            scores = standardiser @ values(genes)
            places = np.flatnonzero(np.abs(scores, out=scores) >= cuts.min())
            component = places // scores.shape[1]
            found.append((component, places - component * scores.shape[1] + genes.start, scores.take(places)))
        component, gene, size = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(component, kind="stable")
        members = [order[size[order] >= cut] for cut in cuts]
        threshold, listed = np.repeat(np.arange(len(cuts)), list(map(len, members))), np.concatenate(members)
        return cls(threshold, component[listed], gene[listed], (len(cuts), len(standardiser), n_genes))

    @classmethod
    def marked(cls, is_extreme: Mask) -> ExtremeSets:
        """At one threshold, from components x genes."""
        threshold, component, gene = np.nonzero(is_extreme[None])
        return cls(threshold, component, gene, (1, len(is_extreme), is_extreme.shape[1]))

    @cached_property
    def number(self) -> Ints:
        """Of each membership's set."""
        return self.threshold * self.shape[1] + self.component

    @cached_property
    def row(self) -> Ints:
        """Of each membership in `by_gene`."""
        return self.threshold * self.shape[2] + self.gene

    @cached_property
    def sizes(self) -> Ints:
        n_thresholds, n_components, _ = self.shape
        starts = np.searchsorted(self.number, np.arange(n_thresholds * n_components + 1))
        return np.diff(starts).reshape(n_thresholds, n_components)

    @cached_property
    def by_gene(self) -> Mask:
        """(Thresholds and genes) x components, padded to whole machine words."""
        n_thresholds, n_components, n_genes = self.shape
        width = n_components + -n_components % _BYTES_IN_A_WORD
        table = np.zeros((n_thresholds * n_genes, width), dtype=bool)
        table.ravel()[self.row * width + self.component] = True
        return table

    def shuffled(self, random: np.random.Generator) -> ExtremeSets:
        return replace(self, gene=random.permutation(self.shape[2])[self.gene])


@dataclass(frozen=True)
class Comparison:
    first: ExtremeSets
    second: ExtremeSets

    @cached_property
    def jaccard(self) -> Floats:
        """Thresholds x components x components; 0 where a set is empty."""
        first, second = self.first, self.second
        # A set's overlaps are the sum of its genes' rows. Adding words adds eight columns at once, and over a run
        # of 255 genes no byte overflows.
        ends = first.sizes.cumsum()
        runs = np.union1d(np.arange(0, ends[-1], _LARGEST_BYTE), ends[ends < ends[-1]])
        counts = np.add.reduceat(second.by_gene.view(np.uint64).take(first.row, axis=0), runs).view(np.uint8)
        shared = np.zeros((first.sizes.size, counts.shape[1]))
        np.add.at(shared, first.number[runs], counts.astype(np.float64))
        common = shared[:, : second.shape[1]].reshape(*first.sizes.shape, -1)
        return ratio(common, first.sizes[..., None] + second.sizes[:, None] - common)

    @cached_property
    def best(self) -> tuple[Floats, Floats]:
        """The row maxima and the column maxima. NaN for an empty set."""
        rows, columns = self.jaccard.max(axis=2), self.jaccard.max(axis=1)
        return np.where(self.first.sizes > 0, rows, np.nan), np.where(self.second.sizes > 0, columns, np.nan)

    @property
    def overlap(self) -> Floats:
        return mean_of_known(np.concatenate(self.best, axis=1), axis=1)

    def is_recovered(self) -> Mask:
        """For each membership of a first set, whether the gene is in that set's best match too."""
        best_match = self.jaccard.argmax(axis=2).ravel()
        recovered: Mask = self.second.by_gene[self.first.row, best_match[self.first.number]]
        return recovered


def mean_of_known(values: Floats, axis: int) -> Floats:
    """The mean without NaN, and NaN if nothing is left."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)
