"""Co-inertia (Doledec and Chessel 1994): a pair of axes, one in each table, along which the samples covary most.

The axes are the singular vectors of X'Y / n, which is genes x genes and is never built. With K for a table's inner
products over n, and A A' the first table's K, the eigenvalues are those of A' K A for the second's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_largest
from pcabga.data.types import Floats
from pcabga.model.linear_model import LinearModel
from pcabga.ordination.decomposition import decompose
from pcabga.ordination.stored import loadings, weighting_variables
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Contents, labels_of, merged
from pcabga.results.schema.axes import Coinertia, SampleScores, TableInertia
from pcabga.results.variables import Stored

_ROUNDING = 1e-13


@dataclass(frozen=True)
class Side:
    """One of the two tables. Its samples weigh the same, since the weights must be the other table's too."""

    name: str
    study: Study

    @cached_property
    def weighted(self) -> WeightedTable:
        return self.study.weighted()

    @cached_property
    def products(self) -> Floats:
        return self.weighted.inner_products()


def coinertia_variables(sides: tuple[Side, Side], n_axes: int) -> Contents:
    design = sides[0].study.design
    n_samples = len(design.samples)
    model = LinearModel(design, np.ones(n_samples))
    basis = model.basis if design.interest else None
    first, second = (_analysed(side, model, basis) / n_samples for side in sides)

    values, vectors = decompose(first, n_samples, _ROUNDING)
    root = vectors[:, values > 0] * np.sqrt(values[values > 0])
    eigenvalue, mixture = decompose(root.T @ second @ root, n_axes)
    total, most = np.vdot(first, second), np.linalg.norm(first) * np.linalg.norm(second)
    if not total > _ROUNDING * most:
        raise InputError("The two tables have no covariation at all, so there is no axis to find.")
    eigenvalue, mixture = eigenvalue[eigenvalue > 0], mixture[:, eigenvalue > 0]
    of_second = root @ mixture / np.sqrt(eigenvalue * n_samples)
    of_rows = second @ of_second / np.sqrt(eigenvalue), of_second
    unit_axes = [
        side.weighted.transposed_times(model.nuisance.residuals(rows) if basis is None else basis @ rows)
        for side, rows in zip(sides, of_rows, strict=True)
    ]
    signs = signs_by_largest(unit_axes[0], sides[0].study.genes[sides[0].weighted.weighting.genes])

    unit_axes = [axes * signs for axes in unit_axes]
    scores = [side.weighted.times(axes) for side, axes in zip(sides, unit_axes, strict=True)]
    scores = [model.adjusted(score - score.mean(axis=0)) for score in scores]
    normed = [ratio(score, score.std(axis=0)) for score in scores]
    shared = Coinertia(
        rv=total / most,
        total_inertia=float(total),
        eigenvalue=eigenvalue,
        correlation=np.mean(normed[0] * normed[1], axis=0),
        disagreement=np.sqrt(np.square(normed[0] - normed[1]) @ eigenvalue / eigenvalue.sum()),
        axis=np.arange(1, len(eigenvalue) + 1),
    )
    of_sides = zip(sides, unit_axes, scores, (np.trace(first), np.trace(second)), strict=True)
    return [shared, *(_table_variables(*of_side, eigenvalue) for of_side in of_sides)]


def _analysed(side: Side, model: LinearModel, basis: Floats | None) -> Floats:
    """The inner products after the nuisance terms, or those of the contrasts among the groups."""
    whole = side.products
    products = model.nuisance.residual_products(whole) if basis is None else basis.T @ whole @ basis
    if not np.trace(products) > _ROUNDING * np.trace(whole):
        what = "samples" if basis is None else "groups"
        raise InputError(f"The {what} do not differ in the {side.name} table, so there is no axis to find.")
    return products


def _table_variables(side: Side, unit_axes: Floats, score: Floats, inertia: float, eigenvalue: Floats) -> Stored:
    """Return what an ordination of one table would hold, with its name before each variable and before ``gene``."""
    study, weighting, prefix = side.study, side.weighted.weighting, f"{side.name}_"
    own = [SampleScores(score=score), loadings(study, weighting, unit_axes, eigenvalue), TableInertia(inertia=inertia)]
    blocks = [*own, *weighting_variables(study, weighting), *study.prepared.learned.values()]
    renamed, note = {"gene": f"{prefix}gene"}, f"{side.name} table"
    return merged(block.stored(prefix, renamed=renamed, note=note) for block in blocks) | labels_of(
        study.data, "gene", prefix
    )
