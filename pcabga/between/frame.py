"""A table's own average and weights: what turns any sample, old or new, into a row of z.

With e = x - mean, a sample's excess is how far its total lies above the average total, and its mass is
that total, offset included. Then f - c = (e - excess * c) / mass. The offset never meets the data, and
nothing large is subtracted from anything large. For PCA the excess is 0 and the mass is 1.
"""

from dataclasses import dataclass

import numpy as np

from pcabga.between.methods import Method
from pcabga.between.sums import Sums
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask

RESIDUE = 1e-11  # relative to the terms that it came from, a result this small is what rounding left of zero


@dataclass(frozen=True)
class Frame:
    """A stack of tables. Arrays are tables x genes, over the genes that any of the tables uses."""

    genes: Ints | slice
    used: Mask
    mean: Floats
    metric: Floats
    profile: Floats | None  # c, for the methods on profiles
    mean_mass: Floats
    offset: Floats
    inertia: Floats | None = None  # where the variances give it

    def excess(self, centred: Floats) -> Floats:
        """Of sums of e, as tables x rows x genes."""
        if self.profile is None:
            return np.zeros(centred.shape[:2])
        excess: Floats = (centred @ self.used[..., None].astype(np.float64))[..., 0]
        return excess

    def mass(self, count: Floats, excess: Floats) -> Floats:
        """Tables x rows. A row that is empty on the genes in use has none."""
        expected = count * self.mean_mass[:, None]
        mass = expected + excess
        return np.where(mass > RESIDUE * expected, mass, 0.0)

    def deviations(self, centred: Floats, excess: Floats, genes: slice = slice(None)) -> Floats:
        """Mass x deviation, which adds over samples. ``centred`` is overwritten."""
        if self.profile is not None:
            centred -= excess[..., None] * self.profile[:, None, genes]
        return centred


def frame_of(sums: Sums, used: Mask, method: Method) -> tuple[Frame, Floats]:
    """The frame of each table on the genes that it uses, and the tables' means about the origin."""
    n_tables = len(sums.count)
    anywhere = used.any(axis=0)
    genes: Ints | slice = slice(None) if anywhere.all() else np.flatnonzero(anywhere)
    origin = sums.cells.origin[genes]
    used = np.broadcast_to(used[:, genes], (n_tables, len(origin)))
    n_samples = sums.count.sum(axis=1, keepdims=True)
    shift = sums.margins["total"][:, genes] / n_samples
    mean = origin + shift

    offset, mean_mass, profile, basis = np.zeros(n_tables), np.ones(n_tables), None, mean
    if method.on_profiles:
        if "low" in sums.margins:
            offset = offset_for(np.where(used, sums.margins["low"][:, genes], 0.0).min(axis=1, initial=0.0))
        level = mean + offset[:, None]
        level *= used & (level > RESIDUE * np.abs(origin))
        mean_mass = level.sum(axis=1)
        basis = profile = level * ratio(1.0, mean_mass)[:, None]
    elif method.needs_variance:
        mean_square = sums.margins["squares"][:, genes] / n_samples
        basis = mean_square - np.square(shift)
        basis *= basis > RESIDUE * mean_square
    metric = method.metric(basis, used)
    inertia = np.vecdot(metric, basis) if method.needs_variance else None
    return Frame(genes, used, mean, metric, profile, mean_mass, offset, inertia), shift


def offset_for(lowest: Floats) -> Floats:
    """What the paper's software adds to a table with a negative value. Halves round to even."""
    return np.where(lowest < 0, np.abs(np.round(lowest - 1)), 0.0)
