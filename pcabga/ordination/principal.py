"""The principal axes of a weighted table, once the nuisance terms are removed.

With A = sqrt(w) x Z after those terms, they come from A A' or from A' A, whichever is smaller.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.limits import MAX_AXES, MAX_EXACT_SAMPLES
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats
from pcabga.design.linear_model import LinearModel
from pcabga.ordination.decomposition import decompose, decompose_by_products
from pcabga.ordination.weighted import WeightedTable

_ALWAYS_EXACT = 1_500
_ROWS_THAT_REPAY_ITERATING = 20  # for each axis
_COLUMNS_AT_A_TIME = 128


class PrincipalAxes(NamedTuple):
    eigenvalue: Floats
    unit_axes: Floats  # genes x axes
    score: Floats
    is_exact: bool


def principal_axes(weighted: WeightedTable, model: LinearModel, n_axes: int) -> PrincipalAxes:
    """Up to ``n_axes``, within the table's rank. The model's weights are the table's."""
    n_samples, n_genes, weight = len(weighted.weight), len(weighted.weighting.mean), weighted.weight[:, None]
    size, root = min(n_samples, n_genes), np.sqrt(weight)
    is_exact = size <= min(max(_ALWAYS_EXACT, _ROWS_THAT_REPAY_ITERATING * n_axes), MAX_EXACT_SAMPLES)
    if not is_exact and n_axes > MAX_AXES:
        raise InputError(f"For a table of this size, the limit is {MAX_AXES} axes. Lower `n_axes`.")
    if not is_exact or n_samples > n_genes:
        weighted = weighted.for_many_passes()

    def scores_on(axes: Floats) -> Floats:
        return model.after_nuisance(weighted.times(axes))

    def axes_of(left: Floats) -> Floats:
        return weighted.transposed_times(weight * model.after_nuisance(left * ratio(1.0, root)))

    def leading(times: Callable[[Floats], Floats], whole: Callable[[], Floats]) -> tuple[Floats, Floats]:
        if is_exact:
            values, vectors = decompose(whole(), n_axes)
        else:
            values, vectors = decompose_by_products(times, size, n_axes, _width(weighted, n_axes))
        return values[values > 0], vectors[:, values > 0]

    if n_samples <= n_genes:
        eigenvalue, left = leading(
            lambda vectors: root * scores_on(axes_of(vectors)),
            lambda: model.after_nuisance(model.after_nuisance(weighted.inner_products()).T) * root * root.T,
        )
        singular = np.sqrt(eigenvalue)
        return PrincipalAxes(eigenvalue, axes_of(left / singular), left * singular * ratio(1.0, root), is_exact)

    def times(axes: Floats) -> Floats:
        return weighted.transposed_times(weight * scores_on(axes))

    pieces = np.array_split(np.eye(size if is_exact else 0), 1 + size // _COLUMNS_AT_A_TIME, axis=1)
    eigenvalue, axes = leading(times, lambda: np.hstack([times(piece) for piece in pieces]))
    return PrincipalAxes(eigenvalue, axes, scores_on(axes) * (weight > 0), is_exact)


def _width(weighted: WeightedTable, n_axes: int) -> int:
    """Narrow blocks need the fewest products, and wide ones the fewest passes, which is what counts on disk."""
    table, ample = weighted.table, n_axes + 8
    return ample if table.lazy else min(ample, 8 if table.sparse else 32)
