"""The between-group axes: the part of the table that the groups explain, decomposed.

With nuisance terms this is partial redundancy analysis, vegan's ``Y ~ groups + Condition(N)``.
"""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.data.limits import MAX_AXES
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Mask
from pcabga.model.linear_fit import LinearFit
from pcabga.model.linear_model import CrossProducts, LinearModel, cross_products
from pcabga.model.moments import Moments
from pcabga.model.nuisance import NuisanceEffects
from pcabga.ordination.decomposition import decompose
from pcabga.ordination.methods import Method
from pcabga.ordination.weighting import Weighting


@dataclass(frozen=True)
class GroupAxes:
    """There is one axis fewer than groups, up to a limit, and those beyond the rank are all zero."""

    weighting: Weighting
    between_inertia: Floats  # of all axes, also those past the limit
    eigenvalue: Floats
    direction: Floats  # axes x genes: score = direction @ deviation
    centroid: Floats  # groups x axes
    present: Mask  # whether the group has any training sample
    nuisance: NuisanceEffects | None = None
    model: LinearModel | None = None  # with nuisance terms, while the training samples are at hand
    nuisance_inertia: float = 0.0

    @classmethod
    def of(cls, moments: Moments, used: Mask, method: Method) -> GroupAxes:
        weighting, design, present = Weighting.of(moments, used, method), moments.design, moments.count > 0
        if not design.has_nuisance:  # the one-way fit has a closed form, which serves stacked folds too
            totals, mass = weighting.pooled(moments.total[..., weighting.genes], moments.count, moments.origin)
            root = np.eye(design.n_groups) * ratio(1.0, np.sqrt(mass))[..., None]
            return cls(weighting, *_decomposed(totals, root, mass, weighting.metric), present)
        fit = DeviationFit(moments, weighting)
        model, mass = fit.model, np.bincount(design.groups.codes, fit.weight)
        root = np.pad(model.root, ((0, 0), (0, design.n_groups - model.rank)))
        axes = _decomposed(fit.solution.partial_products, root, mass, weighting.metric)
        nuisance_inertia = float(ratio(fit.solution.nuisance_squares @ weighting.metric, mass.sum()))
        return cls(weighting, *axes, present, fit.nuisance, model, nuisance_inertia)

    @property
    def unit_axes(self) -> Floats:
        """Genes x axes: the loadings times the root of the gene weights."""
        return np.asarray(self.direction * ratio(1.0, np.sqrt(self.weighting.metric))).T

    def oriented(self) -> GroupAxes:
        """Put the first group that is off the centre on the positive side of each axis."""
        signs = signs_by_first(self.centroid)
        return replace(self, direction=self.direction * signs[:, None], centroid=self.centroid * signs)

    def trimmed(self) -> GroupAxes:
        """Drop the axes beyond the rank, but keep one even where the groups are identical."""
        kept = slice(max(int(np.count_nonzero(self.eigenvalue)), 1))
        return replace(
            self, eigenvalue=self.eigenvalue[kept], direction=self.direction[kept], centroid=self.centroid[:, kept]
        )


class DeviationFit(LinearFit):
    """The fit of the samples' deviations, in which each sample weighs as much as its mass."""

    def __init__(self, moments: Moments, weighting: Weighting) -> None:
        super().__init__(moments, genes=weighting.genes, keep_blocks=moments.design.has_batches)
        excess = weighting.excess(moments.parts.table)
        self.weight, self._weighting = weighting.mass(1.0, excess) * moments.included, weighting
        self._amounts = cross_products(self.design, np.column_stack([moments.included, excess * moments.included]))

    def centred(self, products: CrossProducts, strip: slice) -> CrossProducts:
        """Turn X'Y into X'W(deviations), which needs no weights: mass x deviation is linear in the values."""
        origin, columns = self.moments.origin[self.genes], zip(products, self._amounts, strict=True)
        return CrossProducts(
            *(self._weighting.deviations(total, of[:, 0], of[:, 1], origin, strip) for total, of in columns)
        )


def _decomposed(totals: Floats, root: Floats, mass: Floats, metric: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Decompose the table that the groups explain, which has the inner products of ``root' @ totals``."""
    weighted, whole_mass = totals * metric[..., None, :], mass.sum(axis=-1, keepdims=True)
    products = root.mT @ (weighted @ totals.mT) @ root
    squares, vectors = decompose(products, mass.shape[-1] - 1)
    eigenvalue = ratio(squares, whole_mass)
    singular, of_groups = np.sqrt(squares[..., None, :MAX_AXES]), root @ vectors[..., :MAX_AXES]
    direction = (of_groups * ratio(1.0, singular)).mT @ weighted
    return eigenvalue.sum(axis=-1), eigenvalue[..., :MAX_AXES], direction, of_groups * singular
