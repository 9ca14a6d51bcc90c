"""The second pass: samples onto some directions, by one product with each chunk.

The centred table is never built. With u a sample's values about an origin and s the mean about it,
mass x deviation = u - s - excess * c. So scores and lengths follow from u times a few vectors, and from constants.
"""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.data.matrices import ratio, square_in_place, strips, times
from pcabga.data.pending import Pending
from pcabga.data.table import Request, Table
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.weighting import Weighting


@dataclass(frozen=True)
class Scores:
    score: Floats  # rows x directions
    mass: Floats
    squared_length: Floats  # over all genes, not only along the directions; zero where it was not asked for
    removed: Floats | float = 0.0  # what the nuisance terms took from each score


class Projection:
    """Some ascending rows of a table, on directions x ``weighting.genes``."""

    def __init__(
        self,
        table: Table,
        weighting: Weighting,
        direction: Floats,
        rows: Ints,
        adjustment: tuple[Floats, Floats] | None = None,
        lengths: bool = True,
    ) -> None:
        """Each row loses ``amounts @ effects`` of its deviation, where ``adjustment`` is that pair."""
        self._weighting, self._direction, self._adjustment = weighting, direction, adjustment
        genes, metric, profile = weighting.genes, weighting.metric, weighting.profile
        # Only squares lose precision about a distant origin. Without them, the pivot need not be subtracted.
        shift = weighting.mean - (table.origin if lengths else table.baseline)[genes]
        vectors: dict[str, Floats | Mask] = {"scores": direction}
        if profile is not None:
            vectors["excess"] = weighting.used[..., None, :]
        if lengths:
            vectors["shift"] = (metric * shift)[..., None, :]
        if lengths and profile is not None:
            vectors["profile"] = (metric * profile)[..., None, :]
        if lengths and adjustment is not None:
            vectors["effects"] = adjustment[1] * metric
        ends = np.cumsum([part.shape[-2] for part in vectors.values()]).tolist()
        self._places = dict(zip(vectors, map(slice, [0, *ends[:-1]], ends, strict=True), strict=True))

        stacked = np.concatenate(list(vectors.values()), axis=-2) if len(vectors) > 1 else direction
        self._of_shift = np.vecdot(stacked, shift[..., None, :])
        self._of_profile = 0 * self._of_shift if profile is None else np.vecdot(stacked, profile[..., None, :])
        columns = stacked.reshape(self._of_shift.size, -1).T
        columns = np.ascontiguousarray(columns) if table.sparse else columns  # or SciPy copies it for every chunk
        squares = (table.pivot[genes], metric.reshape(weighting.offset.size, -1).T) if lengths else (None, None)
        self.request = Request(rows, genes, _Products(columns, *squares))
        self._n_values = self._of_shift.size * (len(rows) + 2 * len(columns))

    def scores(self, products: Floats) -> Scores:
        """Finish the scores from what the request read, which is overwritten: on a million rows, each copy counts."""
        places, n_linear = self._places, self._of_shift.size
        linear = np.moveaxis(products[:, :n_linear].reshape(-1, *self._of_shift.shape), 0, -2)
        linear -= self._of_shift[..., None, :]
        excess = self._one(linear, "excess").copy()
        mass = self._weighting.mass(1.0, excess)
        per_mass, length = ratio(1.0, mass), np.zeros_like(mass)
        if "shift" in places:
            shift_squared, profile_squared = self._one(self._of_shift, "shift"), self._one(self._of_profile, "profile")
            length = products[:, n_linear:].T.reshape(mass.shape) - 2 * self._one(linear, "shift")
            length += excess * (excess * profile_squared[..., None] - 2 * self._one(linear, "profile"))
            length = (length - shift_squared[..., None]) * per_mass**2
        if "excess" in places:
            linear -= excess[..., None] * self._of_profile[..., None, :]
            linear *= per_mass[..., None]

        score, removed = linear[..., places["scores"]], np.zeros(1)
        if self._adjustment is not None:
            amounts, effects = self._adjustment
            amounts = amounts * (mass > 0)[:, None]
            removed = amounts @ (effects @ self._direction.T)
            score -= removed
            if "effects" in places:
                of_effects = (effects * self._weighting.metric) @ effects.T
                length += np.vecdot(amounts, amounts @ of_effects - 2 * linear[:, places["effects"]])
        return Scores(score, mass, np.maximum(length, 0), removed)

    def pending(self) -> Pending[Scores]:
        return Pending([self.request], self.scores, self._n_values)

    def _one(self, products: Floats, vector: str) -> Floats:
        """The products with a single vector, which are zero if the method has no use for it."""
        return products[..., self._places[vector].start] if vector in self._places else np.zeros(products.shape[:-1])


@dataclass(frozen=True)
class _Products:
    """The part of a projection that travels to the data."""

    vectors: Floats
    pivot: Floats | None
    metric: Floats | None

    def __call__(self, chunk: Matrix, _: Ints) -> Floats:
        products: Floats | float = 0.0
        for genes, strip in strips(chunk, self.pivot):
            linear = times(strip, self.vectors[genes])
            if self.metric is not None:
                linear = np.concatenate([linear, square_in_place(strip) @ self.metric[genes]], axis=1)
            products += linear
        return np.asarray(products)


def unseen_scores(samples: UnseenSamples, axes: GroupAxes, lengths: bool) -> Pending[Scores]:
    """Project samples that the axes were not fitted to, less their nuisance effects."""
    weighting, effects, block = axes.weighting, axes.nuisance, samples.block
    if effects is not None and samples.in_matched_sets:
        totals, origin = samples.set_totals(weighting.genes)
        deviations, set_mass = weighting.pooled(totals, np.bincount(block).astype(np.float64), origin)
        mass = weighting.mass(1.0, weighting.excess(samples.table))[samples.rows] if len(effects.covariates) else None
        effects = effects.of_new_sets(deviations * ratio(1.0, set_mass)[:, None], block, samples.covariates, mass)
    adjustment = None if effects is None else effects.as_product(block, samples.covariates)
    return Projection(samples.table, weighting, axes.direction, samples.rows, adjustment, lengths).pending()


def fitted_scores(
    table: Table, axes: GroupAxes, *others: Request, lengths: bool = False
) -> tuple[Scores, list[Floats]]:
    """Project every sample less its fitted nuisance effects, in a pass that serves other requests too.

    The lengths are those of the samples as they are, with the nuisance effects in them.
    """
    projection = Projection(table, axes.weighting, axes.direction, np.arange(table.n_samples), lengths=lengths)
    products, *answers = table.read_out([projection.request, *others], "Scoring")
    scores = projection.scores(products)
    if axes.model is not None:
        adjusted = axes.model.adjusted(scores.score) * (scores.mass > 0)[:, None]
        scores = replace(scores, score=adjusted, removed=scores.score - adjusted)
    return scores, answers


def total_inertia(axes: GroupAxes, scores: Scores) -> float:
    """Return the inertia that the nuisance terms leave. Unless the weighting knows it, this needs fitted lengths."""
    whole = axes.weighting.inertia
    if whole is None:
        whole = ratio(scores.mass @ scores.squared_length, scores.mass.sum())
    return max(float(whole) - axes.nuisance_inertia, 0.0)
