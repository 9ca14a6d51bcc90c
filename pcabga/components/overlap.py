"""How alike two analyses are: the Jaccard index of every pair of their components' extreme genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pcabga.data.matrices import gene_slices, ratio
from pcabga.data.types import Floats, Ints, Mask

_STRIP_VALUES = 2**16


@dataclass(frozen=True)
class GeneSets:
    """Thresholds x components x genes. High and low genes are pooled, which also removes the sign."""

    member: Mask

    @classmethod
    def beyond(cls, cuts: Floats, standardiser: Floats, values: Callable[[slice], Floats], n_genes: int) -> "GeneSets":
        """``values`` gives the table a few genes at a time, so that neither it nor its scores leave the cache."""
        member = np.empty((len(cuts), len(standardiser), n_genes), dtype=bool)
        for genes in gene_slices(standardiser.shape[1], n_genes, _STRIP_VALUES):
            scores = standardiser @ values(genes)
            np.greater_equal(np.abs(scores, out=scores), cuts[:, None, None], out=member[..., genes])
        return cls(member)

    @cached_property
    def bits(self) -> NDArray[np.uint64]:
        packed = np.packbits(self.member, axis=-1)
        words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8)), dtype=np.uint64)
        words.view(np.uint8)[..., : packed.shape[-1]] = packed
        return words

    @cached_property
    def sizes(self) -> Floats:
        sizes: Floats = np.bitwise_count(self.bits).sum(axis=-1, dtype=np.float64)
        return sizes

    @cached_property
    def entries(self) -> tuple[Ints, Ints]:
        """Every membership, as the number of its set and its gene."""
        return np.divmod(np.flatnonzero(self.member), self.member.shape[-1])

    def shuffled(self, random: np.random.Generator) -> "GeneSets":
        sets, genes = self.entries
        member = np.zeros(self.member.shape, dtype=bool)
        n_genes = self.member.shape[-1]
        member.reshape(-1, n_genes)[sets, random.permutation(n_genes)[genes]] = True
        return GeneSets(member)


@dataclass(frozen=True)
class Comparison:
    first: GeneSets
    second: GeneSets

    @cached_property
    def jaccard(self) -> Floats:
        """Thresholds x components x components; 0 where a set is empty."""
        pairs = zip(self.first.bits, self.second.bits, strict=True)
        shared = np.array([np.bitwise_count(a[:, None] & b).sum(axis=-1, dtype=np.uint32) for a, b in pairs])
        return ratio(shared, self.first.sizes[..., None] + self.second.sizes[:, None] - shared)

    @cached_property
    def best(self) -> tuple[Floats, Floats]:
        """The row maxima and the column maxima. NaN for an empty set."""
        rows, columns = self.jaccard.max(axis=2), self.jaccard.max(axis=1)
        return np.where(self.first.sizes > 0, rows, np.nan), np.where(self.second.sizes > 0, columns, np.nan)

    @property
    def overlap(self) -> Floats:
        return mean_of_known(np.concatenate(self.best, axis=1), axis=1)

    def recovered_genes(self) -> Floats:
        """2 x thresholds x genes: how often a gene of a first set is in that set's best match, and of how many."""
        n_thresholds, n_components, n_genes = self.first.member.shape
        sets, genes = self.first.entries
        threshold = sets // n_components
        found = self.second.member[threshold, self.jaccard.argmax(axis=2).ravel()[sets], genes]
        slots = threshold * n_genes + genes
        counts = [np.bincount(chosen, minlength=n_thresholds * n_genes) for chosen in (slots[found], slots)]
        return np.array(counts, dtype=np.float64).reshape(2, n_thresholds, n_genes)


def mean_of_known(values: Floats, axis: int) -> Floats:
    """The mean without NaN, and NaN if nothing is left."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)
