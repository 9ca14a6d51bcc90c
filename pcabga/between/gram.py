"""Rows of the analysed table and their inner products, built a strip of genes at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcabga.between.frame import Frame
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import dense, gene_slices, is_sparse, ratio, row_totals
from pcabga.data.table import take_genes
from pcabga.data.types import Floats, Ints, Matrix

_LEAST_STRIP_VALUES, _LEAST_STRIP_GENES = 2**16, 512  # within the cache, unless BLAS needs more to work on


@dataclass(frozen=True)
class Rows:
    """Samples, or sums of samples, in the frame of a single fit and centred within their blocks."""

    frame: Frame
    totals: Matrix
    origin: Floats  # what each sample's values were taken about
    count: Floats
    block: Ints | None

    @cached_property
    def _shift(self) -> Floats:
        shift: Floats = self.frame.mean[0] - self.origin[self.frame.genes]
        return shift

    @cached_property
    def _totals(self) -> Matrix:
        totals = take_genes(self.totals, self.frame.genes)
        return totals.tocsc() if is_sparse(totals) else totals

    @cached_property
    def _excess(self) -> Floats:
        if self.frame.profile is None:
            return np.zeros((1, len(self.count)))
        return np.asarray(row_totals(self._totals) - self.count * self._shift.sum())[None]

    @cached_property
    def mass(self) -> Floats:
        mass: Floats = self.frame.mass(self.count, self._excess)[0]
        return mass

    def strips(self) -> Iterator[Floats]:
        """Mass x z x sqrt(q): rows whose plain inner products are those of the analysis, and add up."""
        n_rows = len(self.count)
        for genes in gene_slices(n_rows, len(self._shift), max(_LEAST_STRIP_VALUES, _LEAST_STRIP_GENES * n_rows)):
            centred = self.count[:, None] * self._shift[genes]
            np.subtract(dense(self._totals[:, genes]), centred, out=centred)
            rows = self.frame.deviations(centred[None], self._excess, genes)[0]
            if self.block is not None:
                share = ratio(self.mass, np.bincount(self.block, self.mass)[self.block])
                rows -= share[:, None] * sum_by(rows, self.block, self.block.max() + 1)[self.block]
            rows *= np.sqrt(self.frame.metric[0, genes])
            yield rows

    def inner_products(self) -> Floats:
        products = np.zeros((len(self.count), len(self.count)))
        for rows in self.strips():
            products += rows @ rows.T
        return products
