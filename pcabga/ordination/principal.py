"""The principal axes of a weighted table, once the nuisance terms are removed.

With A = sqrt(w) x Z after those terms, they come from A A' or from A' A, whichever is smaller.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.limits import MAX_AXES, MAX_EXACT_SAMPLES
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_largest
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.types import Floats
from pcabga.model.nuisance import NuisanceProjection
from pcabga.ordination.decomposition import NO_INERTIA, TOLERANCE, Unsettled, decompose, decompose_by_products
from pcabga.ordination.stored import eigenvalues, loadings
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.schema.axes import Convergence, SampleScores
from pcabga.results.variables import Variables

_ALWAYS_EXACT = 1_500
_ROWS_THAT_REPAY_ITERATING = 20  # for each axis
_ROWS_FOR_A_TRIAL_PRODUCT = 30  # a trial then costs about a third of what building the matrix does
_LEAST_PRODUCTS_AN_AXIS = 3
_WIDTH_IN_MEMORY, _EXTRA_ON_DISK = 12, 8  # narrow blocks need the fewest products, and wide ones the fewest passes
_COLUMNS_AT_A_TIME = 128


class PrincipalAxes(NamedTuple):
    eigenvalue: Floats
    unit_axes: Floats  # genes x axes
    score: Floats
    is_exact: bool


def principal_variables(study: Study, weighted: WeightedTable, n_axes: int) -> list[Variables]:
    """Ordinate a study, with the gene that contributes most to each axis on its positive side."""
    axes, weighting = (
        principal_axes(weighted, NuisanceProjection(study.design, weighted.weight), n_axes),
        weighted.weighting,
    )
    if not axes.eigenvalue.sum() > NO_INERTIA:
        raise InputError("The samples do not differ on the genes analysed, so there is no axis to find.")
    signs = signs_by_largest(axes.unit_axes, study.genes[weighting.genes])
    return [
        eigenvalues(axes.eigenvalue),
        SampleScores(score=axes.score * signs, sample_weight=weighted.weight),
        loadings(study, weighting, axes.unit_axes * signs, axes.eigenvalue),
        Convergence(tolerance=0.0 if axes.is_exact else TOLERANCE),
    ]


def principal_axes(weighted: WeightedTable, nuisance: NuisanceProjection, n_axes: int) -> PrincipalAxes:
    """Find up to ``n_axes`` axes, within the table's rank. The projection's weights are the table's."""
    table = _Adjusted(weighted, nuisance)
    is_exact = table.size <= min(max(_ALWAYS_EXACT, _ROWS_THAT_REPAY_ITERATING * n_axes), MAX_EXACT_SAMPLES)
    if not is_exact and n_axes > MAX_AXES:
        raise InputError(f"For a table of this size, the limit is {MAX_AXES} axes. Lower `n_axes`.")
    values, vectors = decompose(table.square(), n_axes) if is_exact else _iterated(table, n_axes)
    eigenvalue, vectors = values[values > 0], vectors[:, values > 0]
    if not table.is_wide:
        return PrincipalAxes(eigenvalue, vectors, table.scores(vectors) * (table.root > 0), is_exact)
    singular = np.sqrt(eigenvalue)
    score = vectors * singular * ratio(1.0, table.root)
    return PrincipalAxes(eigenvalue, table.transposed_times(vectors / singular), score, is_exact)


@dataclass(frozen=True)
class _Adjusted:
    """A. Its *square* is the smaller of A A' and A' A."""

    weighted: WeightedTable
    nuisance: NuisanceProjection

    @property
    def size(self) -> int:
        return min(len(self.weighted.weight), len(self.weighted.weighting.mean))

    @property
    def is_wide(self) -> bool:
        return self.size == len(self.weighted.weight)

    @property
    def root(self) -> Floats:
        return np.sqrt(self.weighted.weight)[:, None]

    def for_many_passes(self) -> _Adjusted:
        return replace(self, weighted=self.weighted.for_many_passes())

    def scores(self, axes: Floats) -> Floats:
        return self.nuisance.residuals(self.weighted.times(axes))

    def transposed_times(self, vectors: Floats) -> Floats:
        adjusted = self.nuisance.residuals(vectors * ratio(1.0, self.root))
        return self.weighted.transposed_times(self.weighted.weight[:, None] * adjusted)

    def square_times(self, vectors: Floats) -> Floats:
        if self.is_wide:
            return self.root * self.scores(self.transposed_times(vectors))
        return self.weighted.transposed_times(self.weighted.weight[:, None] * self.scores(vectors))

    def square(self) -> Floats:
        nuisance = self.nuisance
        if self.is_wide:
            products = self.weighted.inner_products()
            if nuisance.design.has_nuisance:
                products = nuisance.residual_products(products)
            return np.asarray(products * self.root * self.root.T)
        if not nuisance.design.has_nuisance:
            return self.weighted.cross_products()
        pieces = np.array_split(np.eye(self.size), 1 + self.size // _COLUMNS_AT_A_TIME, axis=1)
        return np.hstack(list(map(self.for_many_passes().square_times, pieces)))


def _iterated(table: _Adjusted, n_axes: int) -> tuple[Floats, Floats]:
    """Many or nearly tied axes can take more products with a dense table than building its square does."""
    stored, size = table.weighted.table, table.size
    width = _WIDTH_IN_MEMORY
    if stored.lazy or stored.sparse or size > MAX_EXACT_SAMPLES:
        table = table.for_many_passes()
        width = n_axes + _EXTRA_ON_DISK if table.weighted.table.lazy else width
        with one_blas_thread():
            return decompose_by_products(table.square_times, size, n_axes, width)
    if (n_products := size // _ROWS_FOR_A_TRIAL_PRODUCT) >= _LEAST_PRODUCTS_AN_AXIS * n_axes:
        with one_blas_thread(), suppress(Unsettled):
            return decompose_by_products(table.for_many_passes().square_times, size, n_axes, width, n_products // width)
    return decompose_by_products(partial(np.matmul, table.square()), size, n_axes, width)
