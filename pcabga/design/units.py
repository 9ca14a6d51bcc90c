"""The units of a study that are independent of each other, which are what a p-value or an interval counts."""

from dataclasses import dataclass

import numpy as np

from pcabga.data.grouping import Accumulator, SparseAccumulator, indicator, partial_sums, sum_by
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import dense, per_sample, stored, with_stored
from pcabga.data.order import turns
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints
from pcabga.design.covariates import Covariate
from pcabga.design.design import Design, linked

_LEAST_IMBALANCE = 0.25  # one unit that lies wholly in another batch than the rest makes about 1.4
_LEAST_BLOCKS_IN_A_SUBSAMPLE = 10
_ROWS_THAT_FILL_A_MEAN = 50
_MOST_DENSE_MEANS = 2**22


@dataclass(frozen=True)
class Units:
    """A unit is the mean of the rows that one subject has with one label.

    In the units' own ``design``, the blocks are the sets within which labels may be shuffled: a subject that
    has several labels, or else the subjects of one block.
    """

    codes: Ints  # each row's unit. Units stand in the order of their first rows.
    design: Design

    @classmethod
    def of(cls, design: Design) -> Units:
        subject, group, block = design.subjects.codes, design.term.levels.codes, design.blocks.codes
        if len(design.subjects.levels) == len(subject):
            return cls(np.arange(len(subject)), design)
        pair, first = combined(subject, group)
        codes, first = np.argsort(np.argsort(first))[pair], np.sort(first)
        has_one_label = np.bincount(subject[first])[subject] == 1
        strata = combined(has_one_label.astype(np.intp), np.where(has_one_label, linked(block, subject), subject))[0]

        by_label = np.argsort(design.order)
        named_after = by_label[np.unique(codes[by_label], return_index=True)[1]]
        kept = design.subset(first)
        adjust = {name: kept.adjust[name] for name, term in design.adjust.items() if is_constant(term, first[codes])}
        varying = [_unit_means(term, codes) for name, term in design.adjust.items() if name not in adjust]
        imbalances = _imbalances(np.hstack([_block_shares(block, codes, strata), *varying]), strata[first])
        adjust |= {f"imbalance {number}": column for number, column in enumerate(imbalances.T)}
        return cls(codes, Design(design.samples[named_after], kept.interest, Factor.of(strata[first]), adjust))

    def __len__(self) -> int:
        return len(self.design.samples)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    def means(self, table: Table) -> Table:
        """Average each unit's rows, in one pass. Many small units stay sparse."""
        if len(self) == table.n_samples:
            return table
        codes, sizes = self.codes, self.sizes
        are_small = sizes.mean() < _ROWS_THAT_FILL_A_MEAN and len(self) * table.n_genes > _MOST_DENSE_MEANS
        totals = (SparseAccumulator if table.sparse and are_small else Accumulator)(len(sizes))
        for (of_chunk,) in table.map(lambda chunk, rows: partial_sums(chunk, codes[rows]), "Summing"):
            totals.include(*of_chunk)
        return table.holding(with_stored(totals.values, stored(totals.values) / per_sample(totals.values, sizes)))

    def subsample(self, limit: int, random: np.random.Generator) -> Ints:
        """At most ``limit`` of the units, ascending, with small blocks kept whole.

        The groups take turns to draw, so that a small group is kept whole too.
        """
        if len(self) <= limit:
            return np.arange(len(self))
        design = self.design
        block, group = design.by_first_sample(design.blocks.codes), design.term.levels.codes
        is_small = (np.bincount(block) <= limit // _LEAST_BLOCKS_IN_A_SUBSAMPLE)[block]
        lot = combined(is_small.astype(np.intp), np.where(is_small, block, design.order))[0]
        tie_break = random.permutation(lot.max() + 1)
        turn = np.full(len(tie_break), len(self))
        np.minimum.at(turn, lot, turns(group, tie_break[lot]))
        drawn = np.lexsort((tie_break, turn))
        kept = drawn[np.cumsum(np.bincount(lot)[drawn]) <= limit]
        return np.flatnonzero(np.isin(lot, kept))


def is_constant(term: Covariate, first_of_unit: Ints) -> bool:
    values = term.codes if isinstance(term, Factor) else term
    return bool((values == values[first_of_unit]).all())


def _unit_means(term: Covariate, unit: Ints) -> Floats:
    """Units x columns: the share of each level of a factor, or the mean of a number in standard deviations."""
    if isinstance(term, Factor):
        columns = indicator(term.codes, len(term.levels), most_dense=0).T
    else:
        columns = (term / term.std())[:, None]
    return dense(indicator(unit, int(unit.max()) + 1, most_dense=0) @ columns) / np.bincount(unit)[:, None]


def _block_shares(block: Ints, unit: Ints, strata: Ints) -> Floats:
    """Each unit's share of rows in those blocks that a stratum straddles. The strata account for the others."""
    straddles = np.bincount(strata[combined(strata, block)[1]]) > 1
    is_straddled = np.isin(block, block[straddles[strata]])
    return _unit_means(Factor.of(np.where(is_straddled, block, -1)), unit)


def _imbalances(means: Floats, strata: Ints) -> Floats:
    """The directions in which the units of a stratum really differ in their means.

    Donors that were all spread over the same lanes differ in their shares by chance alone, and a covariate for
    each lane would use up every degree of freedom.
    """
    usual = sum_by(means, strata, int(strata.max()) + 1) / np.bincount(strata)[:, None]
    directions, sizes, _ = np.linalg.svd(means - usual[strata], full_matrices=False)
    return np.asarray(directions[:, sizes > _LEAST_IMBALANCE])
