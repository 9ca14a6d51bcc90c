"""The test where the labels choose the genes: each labelling is judged on the genes that it would have chosen."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcabga.data.matrices import dense, gene_slices, ratio
from pcabga.data.order import TIE_BITS, coarsened
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.inference.robust_f import NuisanceProjection, Partition, indicators
from pcabga.ordination.ranking import STATISTICS
from pcabga.ordination.weighted import WeightedTable
from pcabga.ordination.weighting import RESIDUE, offset_for

_LABELLINGS_PER_BATCH = 16  # fewer, and reading the table takes longer than adding it up
_STRIP_VALUES = 2**16
_SELECTED_VALUES = 2**18
_MOST_KEYS_HELD = 2**15


class Reselection:
    """Holds the units' values in memory, as genes x units."""

    def __init__(
        self,
        weighted: WeightedTable,
        design: Design,
        as_fitted: Design,
        ranking: str,
        sizes: Sequence[int],
        gene_order: Ints,
        precision: Floats | None,
    ) -> None:
        """The genes are ranked, and the share of inertia taken, with the nuisance terms of ``as_fitted``.

        With a ``precision`` for each unit, both the ranking and F are those of weighted least squares.
        """
        self.design, self.as_fitted, self.weighting = design, as_fitted, weighted.weighting
        self.statistic = STATISTICS[ranking if precision is None else "bss_wss"]
        self.sizes, self.gene_by_order = sizes, np.argsort(gene_order)
        self.gene_order = np.argsort(self.gene_by_order)
        table = weighted.table.genes(np.arange(weighted.table.n_genes)[self.weighting.genes])
        self.values = np.add(dense(table.gathered()).T, table.baseline[:, None], order="C")
        self.mean, self.low = self.values.mean(axis=1), self.values.min(axis=1)
        self.is_plain = precision is None and not as_fitted.has_nuisance
        self.precision = np.ones((1, table.n_samples)) if precision is None else precision[None]
        self.nuisance = NuisanceProjection(as_fitted, self.precision)
        self.residuals = np.empty_like(self.values)
        for genes in gene_slices(table.n_samples, table.n_genes):
            self.residuals[genes] = self.nuisance.removed(self.nuisance.root * self.values[genes])[0]
        self.squares = np.vecdot(self.residuals, self.residuals)
        constant = self.squares <= RESIDUE**2 * self.precision.max() * np.vecdot(self.values, self.values)
        self.residuals[constant] = self.squares[constant] = 0

    @property
    def labellings_per_batch(self) -> int:
        return max(2 * _LABELLINGS_PER_BATCH // self.design.n_groups, 1)

    def statistics(self, labellings: Ints) -> Floats:
        """Sizes x (F, and the between-group share of inertia) x labellings."""
        best = self._best_genes(labellings)
        results = np.empty((len(self.sizes), 2, len(labellings)))
        for size, of_size in zip(self.sizes, results, strict=True):
            step = max(_SELECTED_VALUES // (size * labellings.shape[1]), 1)
            for some in (slice(start, start + step) for start in range(0, len(labellings), step)):
                rows, weight = self._analysed(best[some, :size])
                partition, total = _partition(self.design, labellings[some], rows, weight)
                of_size[0, some] = partition.f
                if self.as_fitted is not self.design:
                    partition, total = _partition(self.as_fitted, labellings[some], rows, weight)
                of_size[1, some] = ratio(partition.between, total)
        return results

    def _best_genes(self, labellings: Ints) -> Ints:
        """Labellings x the largest size, from the best gene down."""
        most, keys = max(self.sizes), []
        for of_strip in self._keys(labellings):
            keys.append(of_strip)
            if sum(part.shape[1] for part in keys) > most + _MOST_KEYS_HELD:
                keys = [np.partition(np.hstack(keys), most - 1)[:, :most]]
        best = np.sort(np.partition(np.hstack(keys), most - 1)[:, :most])
        return np.asarray(self.gene_by_order[best & (2**TIE_BITS - 1)])

    def _keys(self, labellings: Ints) -> Iterator[Ints]:
        """For a strip of genes at a time, keys that sort the best first. Their last bits break ties, by label."""
        n_labellings, n_groups = len(labellings), self.design.n_groups
        members = self.nuisance.root * (labellings[:, None] == np.arange(n_groups)[:, None])
        count = np.vecdot(members, members)[..., None]
        if not self.is_plain:
            left = self.nuisance.removed(members / np.sqrt(count))
            inverse = np.linalg.pinv(left @ left.mT, 1e-10, hermitian=True) / np.sqrt(count * count.mT)

        def by_group(values: Floats) -> Floats:
            return np.reshape(members.reshape(-1, values.shape[1]) @ values.T, (n_labellings, n_groups, -1))

        for genes in gene_slices(n_labellings * n_groups, len(self.values), _STRIP_VALUES):
            total = by_group(self.residuals[genes])
            if self.is_plain:
                squares = by_group(np.square(self.residuals[genes]))
            else:  # as `ranking.adjusted_moments` has them
                effect = inverse @ total
                residual = self.squares[genes] - np.einsum("tgp,tgp->tp", effect, total)
                total = count * effect
                squares = total * effect + count / self.precision.sum() * residual[:, None]
            with np.errstate(divide="ignore", invalid="ignore"):
                statistic = self.statistic(count, total, squares, RESIDUE * self.squares[genes])
            yield self.gene_order[genes] - (np.where(np.isnan(statistic), -1, coarsened(statistic)) << TIE_BITS)

    def _analysed(self, genes: Ints) -> tuple[Floats, Floats]:
        """Each labelling's own table, with rows scaled by the root of their weight; and those weights.

        On profiles, the offset and both sets of weights depend on which genes were selected. Centring is left to
        the nuisance terms.
        """
        rows = self.values.take(genes, axis=0)
        if self.weighting.profile is None:
            rows *= np.sqrt(self.weighting.metric[genes])[..., None]
            rows *= self.nuisance.root
            return rows, self.precision
        offset = offset_for(self.low[genes].min(axis=1, keepdims=True))
        if offset.any():
            rows += offset[..., None]
        level, mass = self.mean[genes] + offset, np.ones(genes.shape[1]) @ rows
        metric = self.weighting.method.metric(ratio(level, level.sum(axis=1, keepdims=True)), level > 0)
        rows *= np.sqrt(metric)[..., None]
        rows *= np.sqrt(ratio(self.precision, mass))[:, None]
        return rows, mass * self.precision


def _partition(design: Design, labellings: Ints, rows: Floats, weight: Floats) -> tuple[Partition, Floats]:
    """With the total sum of squares. There are too many tables to form the inner products of each."""
    nuisance = NuisanceProjection(design, weight)
    rows = nuisance.removed(rows)
    squares = np.einsum("tki,tki->ti", rows, rows)
    columns = indicators(labellings, design.n_groups)
    return nuisance.partition(columns, squares, lambda vectors: (vectors @ rows.mT) @ rows), squares.sum(axis=1)
