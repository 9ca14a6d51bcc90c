"""New samples of another platform or laboratory, brought into line with the training samples."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.matrices import dense, ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.results.schema.preprocessing import TrainingValues

Align = Literal["auto", "none", "sample", "cohort"]

LEAST_GENES = 20
_LEAST_COHORT = 5
_NORMAL_SCORES = 16
_GENES_PROBED = 4000


@dataclass(frozen=True)
class Reference:
    """The training values of some genes: those that the new data has too."""

    mean: Floats
    sd: Floats
    low: float
    high: float
    reach: float

    @classmethod
    def of(cls, table: Table, genes_in_order: Ints) -> Reference:
        """The range and the samples' reach are taken from some thousand genes."""
        mean, sd = _means_and_sds(table)
        some = np.sort(genes_in_order[:: 1 + table.n_genes // _GENES_PROBED])
        values, varies = table.genes(some).to_numpy(), sd[some] > 0
        distances = ratio(np.abs(values - mean[some]), sd[some])[:, varies]
        reach = np.median(distances, axis=1).max() if varies.any() else np.inf
        return cls(mean, sd, float(values.min()), float(values.max()), float(reach))

    @classmethod
    def stored_in(cls, model: xr.Dataset, genes: Ints) -> Reference:
        known = TrainingValues.of(model)
        mean, sd = known.training_mean[genes], known.training_sd[genes]
        return cls(mean, sd, known.training_low, known.training_high, known.training_reach)

    def is_far_from(self, table: Table, *, as_shares: bool) -> bool:
        """Tell whether most genes have moved by more than their spread, and further than in any training sample."""
        mean = _means_and_sds(table)[0]
        if not (usable := (self.sd > 0) & ~np.isnan(mean)).any():
            return False
        mean, known = mean[usable], self.mean[usable]
        mean = mean * ratio(known.sum(), mean.sum()) if as_shares else mean
        return bool(np.median(np.abs(mean - known) / self.sd[usable]) > max(self.reach, 1))

    def by_sample(self, raw: Table, *, missing_is_low: bool) -> Table:
        """Map each sample's quantiles to the training ones. Only its ranks count, so its scale does not matter.

        The training quantiles of just these genes are those of a mixture, with one normal for each gene.
        """
        scores = scipy.special.ndtri((np.arange(_NORMAL_SCORES) + 0.5) / _NORMAL_SCORES)
        pooled = np.sort(self.mean + np.outer(scores / scores.std(), self.sd), axis=None).clip(self.low, self.high)

        def mapped(chunk: Matrix, _: slice) -> Floats:
            values = dense(chunk).astype(np.float64)
            if missing_is_low:
                values[np.isnan(values) | (values == 0)] = -np.inf
            ranks = scipy.stats.rankdata(values, axis=1, nan_policy="omit")
            shares = ratio(ranks - 0.5, np.isfinite(ranks).sum(axis=1, keepdims=True))
            found = np.interp(len(pooled) * shares - 0.5, np.arange(len(pooled)), pooled)
            return np.where(np.isnan(ranks), self.mean, found)

        return replace(raw.then(mapped), sparse=False)

    def by_cohort(self, table: Table) -> Table:
        """Move each gene's mean to the training mean, and the median spread to the training one."""
        require_cohort(table.n_samples)
        mean, sd = _means_and_sds(table)
        varies = (sd > 0) & (self.sd > 0)
        stretch = np.median(self.sd[varies]) / np.median(sd[varies]) if varies.any() else 1.0
        centre = mean - table.baseline
        moved = table.then(
            lambda chunk, _: self.mean + stretch * np.nan_to_num(dense(chunk) - centre), np.zeros(table.n_genes)
        )
        return replace(moved, sparse=False)


def require_cohort(n_samples: int) -> None:
    if n_samples < _LEAST_COHORT:
        raise InputError(f'`align="cohort"` needs {_LEAST_COHORT} new samples or more, of mixed groups. Leave it out.')


def _means_and_sds(table: Table) -> tuple[Floats, Floats]:
    """Of each gene's values that are present."""

    def sums(chunk: Matrix, _: slice) -> Floats:
        values = dense(chunk).astype(np.float64)
        is_missing = np.isnan(values)
        values[is_missing] = 0
        return np.stack(
            [len(values) - is_missing.sum(axis=0), values.sum(axis=0), np.einsum("ij,ij->j", values, values)]
        )

    count, total, squares = sum(table.map(sums, "Comparing with the training data"), np.zeros((3, table.n_genes)))
    mean = np.where(count, ratio(total, count), np.nan)
    variance = ratio(squares, count) - mean**2
    return mean + table.baseline, np.sqrt(np.where(variance > 1e-12 * mean**2, variance, 0))
