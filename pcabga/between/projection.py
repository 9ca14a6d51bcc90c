"""The second pass: samples onto axes, by one product with each chunk.

The centred table is never built. Scores and lengths are linear and quadratic in a sample's values u, so
they follow from u times a few vectors, and from constants of the frame. With e = u - shift as in `frame`, the
products are, in order: the axes; for profiles, the excess; and for lengths, metric x shift and metric x c.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pcabga.between.axes import Axes
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio, square_in_place, strips, times_rows
from pcabga.data.table import Request, Table
from pcabga.data.types import Floats, Ints, Mask, Matrix

T = TypeVar("T")

_VALUES_PER_PASS = 2**25


@dataclass(frozen=True)
class Blocks:
    codes: Ints
    means: Floats  # blocks x genes, about the table's origin


@dataclass(frozen=True)
class Scores:
    """Rows x fits, and then axes for the scores."""

    score: Floats
    mass: Floats
    squared_length: Floats  # over all genes, not only along the axes; zero where it was not asked for
    block_score: Floats | float = 0.0  # what centring within blocks took from each score

    def inertia(self) -> Floats:
        return ratio((self.mass * self.squared_length).sum(axis=0), self.mass.sum(axis=0))


class Projection:
    """Some rows of a table, scored by every fit in a stack. With blocks, the rows must be whole blocks."""

    def __init__(self, table: Table, axes: Axes, rows: Ints, blocks: Blocks | None, lengths: bool = True) -> None:
        self.axes, self.rows, self._blocks, self._lengths = axes, rows, blocks, lengths
        frame = axes.frame
        # Only squares lose precision about a distant origin. Without them, the pivot need not be subtracted.
        pivot = table.pivot[frame.genes] if lengths else None
        shift = frame.mean - (table.origin if lengths else table.baseline)[frame.genes]
        vectors: list[Floats | Mask] = [axes.direction]
        if frame.profile is not None:
            vectors.append(frame.used[:, None])
        if lengths:
            vectors.append((frame.metric * shift)[:, None])
            if frame.profile is not None:
                vectors.append((frame.metric * frame.profile)[:, None])
        stacked: Floats = np.concatenate(vectors, axis=1) if len(vectors) > 1 else axes.direction
        self._of_mean = np.vecdot(stacked, shift[:, None])
        self._of_profile = None if frame.profile is None else np.vecdot(stacked, frame.profile[:, None])
        columns = stacked.reshape(-1, shift.shape[1]).T
        columns = np.ascontiguousarray(columns) if table.sparse else columns  # or SciPy copies it for every chunk
        products = _Products(frame.genes, pivot, columns, frame.metric.T if lengths else None, blocks)
        self.request = Request(rows, frame.genes, products)
        self.n_values = self._of_mean.size * (len(rows) + 2 * shift.shape[1])

    def scores(self, products: Floats) -> Scores:
        """From the answer to the request, which is overwritten: on a million rows, each copy counts."""
        frame, n_axes = self.axes.frame, self.axes.direction.shape[1]
        linear = products[:, : self._of_mean.size].reshape(-1, *self._of_mean.shape)
        quadratic = products[:, self._of_mean.size :].reshape(len(products), -1, len(self._of_mean))
        linear -= self._of_mean
        score, excess = linear[..., :n_axes], np.zeros(linear.shape[:2])
        if self._of_profile is not None:
            excess = linear[..., n_axes]
            score -= excess[..., None] * self._of_profile[:, :n_axes]
        mass = frame.mass(np.ones(1), excess.T).T
        per_mass = ratio(1.0, mass)
        score *= per_mass[..., None]
        length = self._inner(quadratic[:, -1], linear, linear) * per_mass**2 if self._lengths else 0 * mass
        scores = Scores(score, mass, np.maximum(length, 0))
        return scores if self._blocks is None else self._within_blocks(scores, self._blocks, linear, quadratic)

    def _within_blocks(self, scores: Scores, blocks: Blocks, linear: Floats, quadratic: Floats) -> Scores:
        """Each row z minus its block's weighted mean b, whose squared length is |z|^2 - 2 z.b + |b|^2."""
        block, mass, length = (
            np.unique(blocks.codes[self.rows], return_inverse=True)[1],
            scores.mass,
            scores.squared_length,
        )

        def block_mean(values: Floats, weight: Floats) -> Floats:
            weight = weight.reshape(weight.shape + (1,) * (values.ndim - 2))
            totals = [sum_by(terms, block, block.max() + 1) for terms in (values * weight, weight)]
            return ratio(*totals)[block]

        if self._lengths:
            equal = np.ones_like(mass)
            with_block = ratio(
                self._inner(quadratic[:, 0], linear, block_mean(linear, equal)), mass * block_mean(mass, equal)
            )
            length = np.maximum(length - 2 * with_block + block_mean(with_block, mass), 0)
        centre = block_mean(scores.score, mass) * (mass > 0)[..., None]
        return Scores(scores.score - centre, mass, length, centre)

    def _inner(self, raw: Floats, left: Floats, right: Floats) -> Floats:
        """The inner product of two rows' e - excess * c, from that of their values u = e + shift."""
        if self._of_profile is None:
            return np.asarray(raw - left[..., -1] - right[..., -1] - self._of_mean[:, -1])
        excess, on_shift, on_profile = -3, -2, -1
        inner: Floats = (
            raw
            - (left[..., on_shift] + right[..., on_shift] + self._of_mean[:, on_shift])
            - (left[..., excess] * right[..., on_profile] + right[..., excess] * left[..., on_profile])
            + left[..., excess] * right[..., excess] * self._of_profile[:, on_profile]
        )
        return inner


@dataclass(frozen=True)
class _Products:
    """The part of a projection that travels to the data."""

    genes: Ints | slice
    pivot: Floats | None
    vectors: Floats
    metric: Floats | None
    blocks: Blocks | None

    def __call__(self, chunk: Matrix, rows: Ints) -> Floats:
        block_means = None if self.blocks is None or self.metric is None else self.blocks.means[:, self.genes]
        products: Floats | float = 0.0
        for genes, strip in strips(chunk, self.pivot):
            parts = [(self.vectors[genes].T @ strip.T).T]  # BLAS is faster with the few vectors on the left
            if self.metric is not None:
                if self.blocks is not None and block_means is not None:
                    parts.append(times_rows(strip, block_means[:, genes], self.blocks.codes[rows]) @ self.metric[genes])
                parts.append(square_in_place(strip) @ self.metric[genes])
            products += np.concatenate(parts, axis=1)
        return np.asarray(products)


def projected(table: Table, jobs: Iterable[tuple[T, Projection]]) -> Iterator[tuple[T, Projection, Scores]]:
    """Run projections, as many to a pass as memory allows. A table of one chunk needs no such thrift."""
    budget = _VALUES_PER_PASS if table.lazy or len(table.chunks) > 1 else 0
    waiting: list[tuple[T, Projection]] = []

    def one_pass() -> Iterator[tuple[T, Projection, Scores]]:
        answers = table.read_out([projection.request for _, projection in waiting], "Scoring")
        for (tag, projection), products in zip(waiting, answers, strict=True):
            yield tag, projection, projection.scores(products)
        waiting.clear()

    for job in jobs:
        waiting.append(job)
        if sum(projection.n_values for _, projection in waiting) > budget:
            yield from one_pass()
    if waiting:
        yield from one_pass()
