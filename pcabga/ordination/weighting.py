"""A training set's own average and weights: what turns any sample, old or new, into a row of the analysed table.

A sample's *deviation* is x - mean. On profiles it is f - c, and the sample weighs as much as its *mass*, its total
with the offset. With *excess* for how far that total lies above the average one,

    mass * deviation = (x - mean) - excess * c

which adds over samples. The offset never meets the data, and nothing large is subtracted from anything large. For
PCA the excess is 0 and the mass is 1.
"""

from dataclasses import dataclass

import numpy as np

from pcabga.data.matrices import product, ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask
from pcabga.model.moments import Moments
from pcabga.model.parts import Columns
from pcabga.ordination.methods import Method

RESIDUE = 1e-11  # relative to the terms that it came from, a result this small is what rounding left of zero


@dataclass(frozen=True)
class Weighting:
    """Arrays are over ``genes``, the columns of the table that have any use."""

    method: Method
    genes: Columns
    used: Mask
    mean: Floats
    metric: Floats
    profile: Floats | None  # c
    mean_mass: Floats
    offset: Floats
    inertia: Floats | None = None  # where the variances give it

    @classmethod
    def of(cls, moments: Moments, used: Mask, method: Method) -> Weighting:
        anywhere = used.reshape(-1, used.shape[-1]).any(axis=0)
        genes: Columns = slice(None) if anywhere.all() else np.flatnonzero(anywhere)
        n_samples, origin = moments.count.sum(axis=-1, keepdims=True), moments.origin[genes]
        shift = moments.mean[..., genes]
        mean, used = origin + shift, np.broadcast_to(used[..., genes], shift.shape)
        offset, mean_mass = np.zeros(shift.shape[:-1]), np.ones(shift.shape[:-1])
        if method.on_profiles:
            if "low" in moments.parts.statistics:
                offset = offset_for(np.where(used, moments.low[..., genes], 0.0).min(axis=-1, initial=0.0))
            level = mean + offset[..., None]
            level *= used & (level > RESIDUE * moments.magnitude[genes])
            mean_mass = level.sum(axis=-1)
            profile = level * ratio(1.0, mean_mass)[..., None]
            return cls(method, genes, used, mean, method.metric(profile, used), profile, mean_mass, offset)
        if "squares" not in moments.parts.statistics:
            return cls(method, genes, used, mean, method.metric(mean, used), None, mean_mass, offset)
        mean_square, variance = moments.exact_squares[..., genes] * (1 / n_samples), np.square(shift)
        np.subtract(mean_square, variance, out=variance)
        variance[variance <= np.multiply(mean_square, RESIDUE, out=mean_square)] = 0
        metric = method.metric(variance, used)
        return cls(method, genes, used, mean, metric, None, mean_mass, offset, np.vecdot(metric, variance))

    @property
    def gene_weight(self) -> Floats:
        return self.method.weight(self.mean if self.profile is None else self.profile, self.used)

    def pooled(self, total: Floats, count: Floats, origin: Floats) -> tuple[Floats, Floats]:
        """Mass x deviation, and the mass, of pools of samples with these totals about an origin."""
        deviation = count[..., None] * (self.mean - origin[self.genes])[..., None, :]
        np.subtract(total, deviation, out=deviation)
        if self.profile is None:
            return deviation, count
        excess = (deviation @ self.used[..., None].astype(np.float64))[..., 0]
        deviation -= excess[..., None] * self.profile[..., None, :]
        return deviation, self.mass(count, excess)

    def deviations(self, total: Floats, count: Floats, excess: Floats, origin: Floats, strip: slice) -> Floats:
        """Mass x deviation on a strip of ``genes``, of rows whose excess is known already."""
        amounts, taken = [count], [self.mean[strip] - origin[strip]]
        if self.profile is not None:
            amounts, taken = [count, excess], [*taken, self.profile[strip]]
        deviation = np.empty_like(total, dtype=np.float64)  # laid out as the totals are, to subtract quickly
        product(np.column_stack(amounts), np.vstack(taken), out=deviation)
        return np.subtract(total, deviation, out=deviation)

    def excess(self, table: Table) -> Floats:
        """Of each sample of a table."""
        if self.profile is None:
            return np.zeros(table.n_samples)
        used = np.arange(table.n_genes)[self.genes]
        return np.asarray(table.genes(used).row_totals - (self.mean - table.baseline[used]).sum())

    def mass(self, count: Floats | float, excess: Floats) -> Floats:
        """A row that is empty on the genes in use has none."""
        expected = count * self.mean_mass[..., None]
        mass = expected + excess
        return np.where(mass > RESIDUE * expected, mass, 0.0)


def offset_for(lowest: Floats) -> Floats:
    """What the paper's software adds to a table with a negative value. Halves round to even."""
    return np.where(lowest < 0, np.abs(np.round(lowest - 1)), 0.0)
