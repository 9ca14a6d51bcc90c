"""The design of a study: each sample's group, subject and block."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import label_order
from pcabga.data.labels import Factor, combined
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.notices import notice
from pcabga.data.types import Ints

_MOST_GROUPS_PER_SAMPLE = 0.8


@dataclass(frozen=True)
class Design:
    samples: "pd.Index[Any]"
    groups: Factor
    subjects: Factor | None = None
    blocks: Factor | None = None

    @property
    def n_groups(self) -> int:
        return len(self.groups.levels)

    @cached_property
    def order(self) -> Ints:
        """Each sample's rank by label. Whatever is dealt or drawn goes by this, not by position."""
        return label_order(self.samples)

    @property
    def block_codes(self) -> Ints:
        return np.zeros(len(self.samples), dtype=np.intp) if self.blocks is None else self.blocks.codes

    @property
    def subject_codes(self) -> Ints:
        return self.order if self.subjects is None else self.subjects.codes

    def subset(self, rows: Ints) -> "Design":
        subjects, blocks = (None if f is None else f.subset(rows) for f in (self.subjects, self.blocks))
        return Design(self.samples[rows], self.groups.subset(rows), subjects, blocks)

    def spread(self, count: int, priority: Ints, least: int = 3) -> Ints:
        """About ``count`` rows, ascending: from each group its share, and at least a few, by priority."""
        codes, sizes = self.groups.codes, self.groups.sizes
        by_group = np.lexsort((priority, codes))
        turn = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        quota = np.maximum(sizes * count // len(codes), least)
        return np.sort(by_group[turn < quota[codes[by_group]]])

    def check(self) -> None:
        levels, sizes, n_samples = self.groups.levels, self.groups.sizes, len(self.samples)
        if self.n_groups < 2:
            raise InputError(
                f"All samples are in one group ({listing(levels)}), and between-group analysis needs two or "
                "more. Check --groups and --keep, or use ordinate, which needs no groups."
            )
        if self.n_groups == n_samples or self.n_groups > max(_MOST_GROUPS_PER_SAMPLE * n_samples, 10):
            raise InputError(
                f"The {n_samples:,} samples fall in {self.n_groups:,} groups ({listing(levels, 3)}), so these "
                "look like ids or measurements. Pass an annotation whose values are shared by several samples."
            )
        if self.n_groups > MAX_GROUPS:
            raise InputError(f"There are {self.n_groups:,} groups, and the limit is {MAX_GROUPS}. Merge some.")
        if (sizes == 1).any():
            notice(f"{counted(int((sizes == 1).sum()), 'group')} with one sample: {listing(levels[sizes == 1])}.")
        spellings = pd.Index([unicodedata.normalize("NFKC", str(level)).casefold().strip(" .") for level in levels])
        if spellings.has_duplicates:
            alike = listing(levels[spellings.duplicated(keep=False)])
            notice(f"The groups {alike} differ only in how they are typed. If they are one group, spell it one way.")
        if self.blocks is not None:
            self._check_confounding(self.blocks.codes)

    def _check_confounding(self, blocks: Ints) -> None:
        n_comparable_sets = linked(self.groups.codes, blocks).max() + 1
        if n_comparable_sets == self.n_groups:
            raise InputError(
                "The blocks fully confound the groups: no block holds more than one group, so removing the "
                "blocks would remove the group differences. Leave out --block; if several samples come from "
                "one patient, use --subject."
            )
        if n_comparable_sets > 1:
            notice("Some groups share no block with the others, so that difference is removed with the blocks.")


def linked(left: Ints, right: Ints) -> Ints:
    """A code shared by all rows that a chain of equal left or equal right codes joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_left = left.max() + 1
    n_nodes = n_left + right.max() + 1
    graph = coo_array((np.ones(len(left)), (left, n_left + right)), shape=(n_nodes, n_nodes))
    return combined(connected_components(graph, directed=False)[1][left])[0]
