"""The between-group axes, from a groups x groups eigenproblem."""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.between.frame import Frame, frame_of
from pcabga.between.methods import Method
from pcabga.between.sums import Sums
from pcabga.data.grouping import indicator
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Mask

SMALLEST_EIGENVALUE = 1e-7  # as a fraction of the first


@dataclass(frozen=True)
class Axes:
    """A stack of fits. Each has groups - 1 axes, and those beyond its rank are all zero."""

    frame: Frame
    eigenvalue: Floats  # tables x axes
    direction: Floats  # tables x axes x genes: score = deviation @ direction
    centroid: Floats  # tables x groups x axes
    present: Mask  # tables x groups: whether the group has any training sample

    def oriented(self) -> "Axes":
        """A single fit with, on each axis, the first group that is off the centre on the positive side."""
        signs = signs_by_first(self.centroid[0])
        return replace(self, direction=self.direction * signs[:, None], centroid=self.centroid * signs)

    def trimmed(self) -> "Axes":
        """A single fit without the axes beyond its rank; it keeps one even where the groups are identical."""
        rank = max(int(np.count_nonzero(self.eigenvalue)), 1)
        return Axes(
            self.frame, self.eigenvalue[:, :rank], self.direction[:, :rank], self.centroid[..., :rank], self.present
        )


def fit_axes(sums: Sums, used: Mask, method: Method) -> Axes:
    frame, shift = frame_of(sums, used, method)
    expected = sums.count[..., None] * shift[:, None]
    centred = np.subtract(sums.total[..., frame.genes], expected, out=expected)
    excess = frame.excess(centred)
    deviation, mass = frame.deviations(centred, excess), frame.mass(sums.count, excess)
    if sums.cells.block is not None:
        deviation -= _share_of_blocks(sums, frame, shift)

    # The group means are M = deviation / mass, and we need the eigenvectors of W^1/2 M Q M' W^1/2.
    weighted = deviation * frame.metric[:, None]
    per_mass = ratio(1.0, mass)
    products = (weighted @ deviation.mT) * per_mass[:, :, None] * per_mass[:, None, :]
    root_weight = np.sqrt(ratio(mass, mass.sum(axis=1, keepdims=True)))[..., None]
    values, vectors = np.linalg.eigh(root_weight * products * root_weight.mT)
    values, vectors = values[:, :0:-1], vectors[:, :, :0:-1]
    values = np.where(values > SMALLEST_EIGENVALUE * np.abs(values[:, :1]), values, 0.0)

    mixture = root_weight * vectors * ratio(1.0, np.sqrt(values))[:, None]  # each axis as a sum of group means
    direction = (mixture * per_mass[..., None]).mT @ weighted
    return Axes(frame, values, direction, products @ mixture, sums.count > 0)


def _share_of_blocks(sums: Sums, frame: Frame, shift: Floats) -> Floats:
    """What centring each block takes from each group: the block's deviation, shared out by mass."""
    cells = sums.cells
    assert cells.block is not None
    cell_excess = np.zeros((len(shift), len(cells.count)))
    if frame.profile is not None:
        used = frame.used.astype(np.float64)
        cell_excess = used @ cells.total[:, frame.genes].T - np.outer(np.vecdot(used, shift), cells.count)
    to_blocks = indicator(cells.block, len(cells.block_means))
    n_tables, n_groups, n_cells = sums.members.shape
    cell_mass = sums.members * frame.mass(cells.count, cell_excess)[:, None]
    mass = (to_blocks @ cell_mass.reshape(-1, n_cells).T).T.reshape(n_tables, n_groups, -1)
    share = ratio(mass, mass.sum(axis=1, keepdims=True)) * (to_blocks @ cells.count)

    totals = (share.reshape(n_tables * n_groups, -1) @ cells.block_means[:, frame.genes]).reshape(*share.shape[:2], -1)
    centred = totals - share.sum(axis=2, keepdims=True) * shift[:, None]
    return frame.deviations(centred, frame.excess(centred))
