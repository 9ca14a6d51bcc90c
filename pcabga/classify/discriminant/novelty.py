"""How unlike its group a sample is, against held-out samples of that group.

Three distances are measured on the scaled genes of the discriminant's longest list:

- Mahalanobis, in the few directions along which the groups differ or mainly vary;
- the angle, seen from the training mean, to the group's mean, with genes weighed by how well they separate groups;
- the plain one, which tells little about a kindred type, but much about another tissue or platform.

Their logs are standardised within each group. Novelty is the sum of the first two, standardised again, or the third
where that is gross.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from pcabga.classify.discriminant.inner_folds import InnerFold
from pcabga.classify.discriminant.shrunken import Discriminants
from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Ints, Mask
from pcabga.ordination.decomposition import decompose
from pcabga.results.schema.calls import ListedGenes, NoveltyScale

_MOST_BETWEEN, _MOST_WITHIN = 30, 8
_ROWS_FOR_DIRECTIONS, _ROWS_FOR_VARIANCES = 200, 500
_PRIOR_ROWS = 20  # what is pooled over the groups counts for this many rows of each
_GROSS_SPREAD = 0.5  # in log squared distance, so that twice as far as usual is about the limit
_TINY = 1e-9
_LEAST_LIMIT, _ORDINARY_SHARE = 2.5, 0.975


@dataclass(frozen=True)
class Shapes:
    """Where the groups lie and how they spread, on scaled genes."""

    deviation: Floats  # groups x genes
    mean: Floats
    basis: Floats  # genes x directions, orthonormal
    variance: Floats  # within groups, along each direction
    squared_residual: float  # of the average training sample

    @classmethod
    def of(cls, fit: Discriminants) -> Shapes:
        residuals, n_groups = fit.residuals(_ROWS_FOR_VARIANCES), len(fit.sizes)
        groups = fit.moments.design.groups.codes[fit.rows[: len(residuals)]]
        freedom = round(np.sum(1 - 1 / fit.sizes[groups]))
        between = _main_directions(fit.deviation[:_ROWS_FOR_DIRECTIONS], min(n_groups - 1, _MOST_BETWEEN))
        within = _main_directions(residuals[:_ROWS_FOR_DIRECTIONS], min(freedom // 4, _MOST_WITHIN))
        basis = _main_directions(np.hstack([between, within]).T, between.shape[1] + within.shape[1])

        along, squared = residuals @ basis, float(np.vdot(residuals, residuals)) / max(freedom, 1) or 1.0
        squares, rotation = decompose(along.T @ along, basis.shape[1], smallest=0)
        basis = basis @ rotation
        # The average gene counts as one more row, so that a few samples leave no direction without variance.
        variance = (squares + squared / len(basis)) / (freedom + 1)
        mean = fit.sizes @ fit.deviation / fit.sizes.sum()
        return cls(fit.deviation, mean, basis * signs_by_first(basis), variance, squared)

    def distances(self, values: Floats, groups: Ints) -> Floats:
        """Rows x the logs of the three."""
        weight, towards, length = self._angle
        residuals = values - self.deviation[groups]
        along, onward, length = residuals @ self.basis, np.vecdot(residuals, towards[groups]), length[groups]
        squares = np.square(residuals, out=residuals)
        cosine = ratio(onward + length, np.sqrt(length * np.abs(squares @ weight + 2 * onward + length)))
        distances = [np.square(along) @ (1 / self.variance), 1 - cosine, squares @ np.ones(len(weight))]
        return np.asarray(np.log(np.maximum(np.column_stack(distances), _TINY)))

    def shared_shifts(self, residuals: Floats, groups: Ints) -> Floats:
        """Groups x genes: as much of each group's mean residual as the other groups of a batch have too.

        A new type shifts only the group that it is taken for. A shift that is longer than an ordinary residual is
        allowed for less and less, or another tissue would pass for another batch.
        """
        totals, sizes = (
            sum_by(residuals, groups, len(self.deviation)),
            np.bincount(groups, minlength=len(self.deviation)),
        )
        others = ratio(totals.sum(axis=0) - totals, len(groups) - sizes[:, None])
        squared = np.vecdot(others, others)
        shared = ratio(np.vecdot(totals, others), sizes * squared).clip(0, 1)
        most = (2 * np.sqrt(ratio(self.squared_residual, squared)) - 1).clip(min=0)
        return np.asarray(np.minimum(shared, most)[:, None] * others)

    def imputation(self, absent: Mask) -> Floats:
        """Present genes x directions: with ``basis[absent].T``, the regression of the absent genes on the others."""
        along = self.deviation @ self.basis
        factors, basis = along.T @ along / len(along) + np.diag(self.variance), self.basis[~absent]
        system = factors @ basis.T @ basis + self._gene_variance * np.eye(len(factors))
        return np.asarray(basis @ np.linalg.solve(system, factors).T)

    def sharpness(self, weights: Floats) -> float:
        """Of genes x groups: how far apart the scores put the groups, over the scores' variance within them."""
        along = self.basis.T @ weights
        beyond = np.vdot(weights, weights) - np.vdot(along, along)
        variance = self.variance @ np.square(along).sum(axis=1) + self._gene_variance * beyond
        return float(ratio(np.vdot(weights, self.deviation.T), variance))

    @property
    def _gene_variance(self) -> float:
        return self.squared_residual / len(self.basis)

    @cached_property
    def _angle(self) -> tuple[Floats, Floats, Floats]:
        """Each gene's weight; and from the training mean to each group's, the weighted way and its squared length."""
        separation, way = np.square(self.deviation).mean(axis=0), self.deviation - self.mean
        weight = separation / (separation + 1)
        return weight, weight * way, np.square(way) @ weight


@dataclass(frozen=True)
class Novelty:
    shapes: Shapes
    location: Floats  # groups x distances
    spread: Floats
    joint_spread: float
    limit: float  # beyond which a sample is unlike any group

    @classmethod
    def learn(cls, fit: Discriminants, folds: list[InnerFold]) -> Novelty:
        shapes, n_groups = Shapes.of(fit), len(fit.sizes)
        if not folds:
            return cls(shapes, np.zeros((n_groups, 3)), np.ones((n_groups, 3)), 1.0, np.inf)
        distances = np.concatenate([Shapes.of(fold.fit).distances(fold.values, fold.truth) for fold in folds])
        groups = np.concatenate([fold.truth for fold in folds])
        sizes = np.bincount(groups, minlength=n_groups)[:, None]
        location = (sum_by(distances, groups, n_groups) + distances.mean(axis=0)) / (sizes + 1)
        squares = sum_by(np.square(distances - location[groups]), groups, n_groups)
        pooled = squares.sum(axis=0) / max(len(groups) - int(np.count_nonzero(sizes)), 1)
        spread = np.sqrt((squares + _PRIOR_ROWS * pooled) / (sizes + _PRIOR_ROWS) + _TINY)
        spread[:, 2] = np.clip(_GROSS_SPREAD, spread[:, 2], 2 * spread[:, 2])
        joint = ((distances - location[groups]) / spread[groups])[:, :2].sum(axis=1)
        novelty = cls(shapes, location, spread, max(float(joint.std()), 1.0), np.inf)
        # A limit that is estimated from few samples must be wider, as Student's t is.
        least = _LEAST_LIMIT * (1 + 6 / len(groups))
        return replace(novelty, limit=max(float(np.quantile(novelty._of(distances, groups), _ORDINARY_SHARE)), least))

    def variables(self) -> NoveltyScale:
        return NoveltyScale(
            novelty_limit=self.limit,
            novelty_basis=self.shapes.basis,
            novelty_variance=self.shapes.variance,
            novelty_residual=self.shapes.squared_residual,
            novelty_location=self.location,
            novelty_spread=self.spread,
            novelty_joint_spread=self.joint_spread,
        )

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Novelty:
        listed, scale = ListedGenes.of(model), NoveltyScale.of(model)
        shapes = Shapes(
            listed.listed_deviation,
            listed.listed_origin,
            scale.novelty_basis,
            scale.novelty_variance,
            scale.novelty_residual,
        )
        return cls(
            shapes, scale.novelty_location, scale.novelty_spread, scale.novelty_joint_spread, scale.novelty_limit
        )

    def of(self, values: Floats, groups: Ints) -> Floats:
        """Of scaled rows, as members of these groups: about 0 for an ordinary one, in standard deviations."""
        return self._of(self.shapes.distances(values, groups), groups)

    def _of(self, distances: Floats, groups: Ints) -> Floats:
        mahalanobis, angle, plain = ((distances - self.location[groups]) / self.spread[groups]).T
        gross = plain - np.maximum(_LEAST_LIMIT - plain, 0)  # short of the limit, it mostly measures depth
        return np.asarray(np.maximum((mahalanobis + angle) / self.joint_spread, gross))


def _main_directions(rows: Floats, count: int) -> Floats:
    """Genes x at most that many orthonormal directions."""
    if not count:
        return rows[:0].T
    squares, vectors = decompose(rows @ rows.T, count)
    return np.asarray(rows.T @ vectors[:, squares > 0] / np.sqrt(squares[squares > 0]))
