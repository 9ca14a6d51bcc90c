"""The principal axes of a weighted table, once the nuisance terms are removed."""

from typing import NamedTuple

import numpy as np

from pcabga.data.types import Floats
from pcabga.design.linear_model import LinearModel
from pcabga.ordination.decomposition import decompose
from pcabga.ordination.weighted import WeightedTable


class PrincipalAxes(NamedTuple):
    eigenvalue: Floats
    unit_axes: Floats  # genes x axes
    score: Floats
    inertia: float


def principal_axes(weighted: WeightedTable, model: LinearModel, n_axes: int) -> PrincipalAxes:
    root = np.sqrt(model.weight)
    products = model.after_nuisance(model.after_nuisance(weighted.inner_products()).T) * np.outer(root, root)
    eigenvalue, left = decompose(products, n_axes)
    eigenvalue, left = eigenvalue[eigenvalue > 0], left[:, eigenvalue > 0]
    unit_axes = weighted.transposed_times(left * root[:, None] / np.sqrt(eigenvalue))
    return PrincipalAxes(eigenvalue, unit_axes, model.after_nuisance(weighted.times(unit_axes)), np.trace(products))
