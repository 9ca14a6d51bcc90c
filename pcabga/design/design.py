"""The design of a study: each sample's group, subject and block, and the covariates to adjust for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pcabga.data.ids import label_order
from pcabga.data.labels import Factor, combined
from pcabga.data.order import turns
from pcabga.data.types import Floats, Ints
from pcabga.design.covariates import Covariates, Term


@dataclass(frozen=True)
class Design:
    """Where the user names no groups, subjects or blocks, all samples share one group and one block, and each is
    its own subject. ``given`` holds the factors that were named, by their role."""

    samples: pd.Index[Any]
    given: Mapping[str, Factor] = field(default_factory=dict)
    adjust: Mapping[str, Term] = field(default_factory=dict)

    @cached_property
    def groups(self) -> Factor:
        return self.given.get("groups") or self._everyone

    @cached_property
    def subjects(self) -> Factor:
        return self.given.get("subject") or Factor(np.arange(len(self.samples)), self.order)

    @cached_property
    def blocks(self) -> Factor:
        return self.given.get("block") or self._everyone

    @property
    def hold_out(self) -> Factor | None:
        return self.given.get("hold_out")

    @cached_property
    def covariates(self) -> Floats:
        """Samples x columns: each number of ``adjust`` about its mean, and an indicator for each level."""
        return Covariates.of(self.adjust).columns(self.adjust, len(self.samples))

    @property
    def n_groups(self) -> int:
        return len(self.groups.levels)

    @property
    def n_blocks(self) -> int:
        return len(self.blocks.levels)

    @property
    def has_nuisance(self) -> bool:
        return self.n_blocks > 1 or bool(self.adjust)

    @cached_property
    def has_matched_sets(self) -> bool:
        """Whether no block has two subjects of one group. Any other blocks are batches."""
        if self.n_blocks == 1:
            return False
        cell, cells = combined(self.blocks.codes, self.groups.codes)
        return len(combined(cell, self.subjects.codes)[1]) == len(cells)

    @property
    def has_batches(self) -> bool:
        return self.n_blocks > 1 and not self.has_matched_sets

    @cached_property
    def order(self) -> Ints:
        """Each sample's rank by label. Whatever is dealt or drawn goes by this, not by position."""
        return label_order(self.samples)

    @cached_property
    def luck(self) -> Ints:
        """A random rank for each sample, which is the same in every run and for any order of the input."""
        return np.random.default_rng(0).permutation(len(self.samples))[self.order]

    def with_role(self, role: str, factor: Factor | None) -> Design:
        """The design with other ``groups``, ``subject``, ``block`` or ``hold_out``, or without them."""
        given = {**self.given, role: factor}
        return replace(self, given={name: known for name, known in given.items() if known is not None})

    def subset(self, rows: Ints) -> Design:
        given = {role: known.subset(rows) for role, known in self.given.items()}
        adjust = {name: t.subset(rows) if isinstance(t, Factor) else t[rows] for name, t in self.adjust.items()}
        return Design(self.samples[rows], given, adjust)

    def drawn_by_turns(self, codes: Ints) -> Ints:
        """The rows as the codes take turns to draw them, so that any first few are balanced."""
        return np.lexsort((codes, turns(codes, self.luck)))

    @property
    def _everyone(self) -> Factor:
        return Factor(np.array(["all"]), np.zeros(len(self.samples), dtype=np.intp))


def linked(left: Ints, right: Ints) -> Ints:
    """A code shared by all rows that a chain of equal left or equal right codes joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_left = left.max() + 1
    n_nodes = n_left + right.max() + 1
    graph = coo_array((np.ones(len(left)), (left, n_left + right)), shape=(n_nodes, n_nodes))
    return combined(connected_components(graph, directed=False)[1][left])[0]
