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
from pcabga.design.linear_model import LinearModel
from pcabga.ordination.decomposition import decompose
from pcabga.ordination.stored import axis_entries
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries
from pcabga.results.views import SIDES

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


def group_basis(model: LinearModel) -> Floats:
    """Samples x degrees of freedom: orthonormal contrasts among the groups, after the nuisance terms."""
    return model.after_nuisance(model.group_root[model.design.groups.codes])


def coinertia_entries(sides: tuple[Side, Side], n_axes: int) -> Entries:
    design = sides[0].study.design
    n_samples, has_groups = len(design.samples), "groups" in design.given
    model = LinearModel(design, np.ones(n_samples))
    basis = group_basis(model) if has_groups else None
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
        side.weighted.transposed_times(model.after_nuisance(rows) if basis is None else basis @ rows)
        for side, rows in zip(sides, of_rows, strict=True)
    ]
    signs = signs_by_largest(unit_axes[0], sides[0].study.genes[sides[0].weighted.weighting.genes])

    entries: Entries = {}
    for side, axes, products in zip(sides, unit_axes, (first, second), strict=True):
        entries |= _side_entries(side, model, axes * signs, eigenvalue, np.trace(products))
    normed = [ratio(score, score.std(axis=0)) for score in (entries[f"{name}_score"][1] for name in SIDES)]
    gaps = np.sqrt(np.square(normed[0] - normed[1]) @ eigenvalue / eigenvalue.sum())
    return entries | {
        "axis": ("axis", np.arange(1, len(eigenvalue) + 1), "axis"),
        "eigenvalue": ("axis", eigenvalue, "squared covariance of the two tables' scores"),
        "correlation": ("axis", np.mean(normed[0] * normed[1], axis=0), "correlation of the two tables' scores"),
        "total_inertia": ("", total, "co-inertia: the sum of all squared covariances between the tables"),
        "rv": ("", total / most, "RV coefficient"),
        "disagreement": ("sample", gaps, "distance between a sample's two standardised scores, weighed by axis"),
    }


def _analysed(side: Side, model: LinearModel, basis: Floats | None) -> Floats:
    """The inner products after the nuisance terms, or those of the contrasts among the groups."""
    whole = side.products
    products = model.after_nuisance(model.after_nuisance(whole).T) if basis is None else basis.T @ whole @ basis
    if not np.trace(products) > _ROUNDING * np.trace(whole):
        what = "samples" if basis is None else "groups"
        raise InputError(f"The {what} do not differ in the {side.name} table, so there is no axis to find.")
    return products


def _side_entries(side: Side, model: LinearModel, unit_axes: Floats, eigenvalue: Floats, inertia: float) -> Entries:
    """What an ordination of that table would hold, with the table's name before each variable and before ``gene``."""
    study, score = side.study, side.weighted.times(unit_axes)
    own = study.prepared.entries | axis_entries(study, side.weighted.weighting, unit_axes, eigenvalue)
    own["score"] = ("sample axis", model.adjusted(score - score.mean(axis=0)), "sample score")
    own["inertia"] = ("", inertia, "inertia of the table as it was analysed")
    for name, labels in study.data.coords.variables.items():
        if labels.dims == ("gene",):
            own["gene" if name == "gene" else f"var_{name}"] = ("gene", labels.values, f"gene annotation {name}")
    del own["axis"], own["eigenvalue"]
    return {
        f"{side.name}_{name}": (dims.replace("gene", f"{side.name}_gene"), values, f"{text} ({side.name} table)")
        for name, (dims, values, text) in own.items()
    }
