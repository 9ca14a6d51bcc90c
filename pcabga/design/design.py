"""The design of a study: the term of interest, the nuisance terms, and which samples are not independent."""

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
from pcabga.design.covariates import Covariate, CovariateCoding
from pcabga.design.term import Term


@dataclass(frozen=True)
class Design:
    """The model ``block + adjust + interest``. What the user did not name is None."""

    samples: pd.Index[Any]
    interest: Term | None = None
    block: Factor | None = None
    adjust: Mapping[str, Covariate] = field(default_factory=dict)
    subject: Factor | None = None
    hold_out: Factor | None = None

    @cached_property
    def term(self) -> Term:
        """The term of interest or, where there is none, the constant."""
        return self.interest or Term("1", self._everyone)

    @cached_property
    def groups(self) -> Factor:
        """The levels of the term of interest. Under a number, all samples are in one group."""
        return self._everyone if self.term.numbers else self.term.levels

    @cached_property
    def subjects(self) -> Factor:
        """The subjects, of which each sample is its own where none were named."""
        return self.subject or Factor(np.arange(len(self.samples)), self.order)

    @cached_property
    def blocks(self) -> Factor:
        """The blocks, of which there is one where none were named."""
        return self.block or self._everyone

    @cached_property
    def covariates(self) -> Floats:
        """Samples x columns: each number of ``adjust`` about its mean, and an indicator for each level."""
        return CovariateCoding.of(self.adjust).columns(self.adjust, len(self.samples))

    @property
    def has_groups(self) -> bool:
        return self.interest is not None and not self.interest.numbers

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
        if self.n_blocks == 1 or self.term.numbers:
            return False
        cell, cells = combined(self.blocks.codes, self.term.levels.codes)
        return len(combined(cell, self.subjects.codes)[1]) == len(cells)

    @property
    def has_batches(self) -> bool:
        return self.n_blocks > 1 and not self.has_matched_sets

    @cached_property
    def order(self) -> Ints:
        """Each sample's rank by label. Whatever is dealt or drawn goes by this, not by position."""
        return label_order(self.samples)

    @cached_property
    def tie_break(self) -> Ints:
        """A random rank for each sample, which is the same in every run and for any order of the input."""
        return np.random.default_rng(0).permutation(len(self.samples))[self.order]

    def with_groups(self, groups: Factor) -> Design:
        return replace(self, interest=Term("groups", groups))

    def subset(self, rows: Ints) -> Design:
        adjust = {name: x.subset(rows) if isinstance(x, Factor) else x[rows] for name, x in self.adjust.items()}
        block, subject, hold_out = (role and role.subset(rows) for role in (self.block, self.subject, self.hold_out))
        return Design(
            self.samples[rows], self.interest and self.interest.subset(rows), block, adjust, subject, hold_out
        )

    def drawn_by_turns(self, codes: Ints) -> Ints:
        """The rows as the codes take turns to draw them, so that any first few are balanced."""
        return np.lexsort((self.by_first_sample(codes), turns(codes, self.tie_break)))

    @cached_property
    def group_order(self) -> Ints:
        """The groups by their first samples, which owes nothing to their names."""
        return np.asarray(pd.unique(self.groups.codes[np.argsort(self.order)]))

    def by_first_sample(self, codes: Ints) -> Ints:
        """Number some classes again by their first samples, so that nothing that is dealt depends on their names."""
        in_order = pd.unique(codes[np.argsort(self.order)])
        return np.argsort(in_order)[np.searchsorted(np.sort(in_order), codes)]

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
