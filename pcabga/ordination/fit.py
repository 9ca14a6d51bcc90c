"""The between-group axes: the part of the table that the groups explain, decomposed.

With nuisance terms this is partial redundancy analysis, vegan's ``Y ~ groups + Condition(N)``.
"""

from dataclasses import dataclass, replace

import numpy as np

from pcabga.data.limits import MAX_AXES
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Mask
from pcabga.design.linear_model import LinearModel
from pcabga.ordination.decomposition import decompose
from pcabga.ordination.methods import Method
from pcabga.ordination.nuisance import NuisanceEffects, gene_effects
from pcabga.ordination.sums import Sums
from pcabga.ordination.weighting import Weighting


@dataclass(frozen=True)
class Fit:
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
    def of(cls, sums: Sums, used: Mask, method: Method) -> Fit:
        weighting, design = Weighting.of(sums, used, method), sums.design
        if not design.has_nuisance:
            totals, mass = weighting.pooled(sums.total[..., weighting.genes], sums.count, sums.parts.origin)
            root = np.eye(design.n_groups) * ratio(1.0, np.sqrt(mass))[..., None]
            return cls(weighting, *_axes(totals, root, mass, weighting.metric), sums.count > 0)

        excess = weighting.excess(sums.parts.table)
        model = LinearModel(design, weighting.mass(1.0, excess) * sums.included)
        effects = gene_effects(sums, weighting, model, excess, blocks=design.has_batches)
        root = np.hstack([model.group_root, np.zeros((design.n_groups, design.n_groups - model.group_rank))])
        return cls(
            weighting,
            *_axes(effects.partial_totals, root, model.group_weight, weighting.metric),
            sums.count > 0,
            NuisanceEffects(effects.covariates, model.covariate_mean, effects.blocks, design.has_matched_sets),
            model,
            float(ratio(effects.nuisance_squares @ weighting.metric, model.weight.sum())),
        )

    @property
    def unit_axes(self) -> Floats:
        """Genes x axes: the loadings times the root of the gene weights."""
        return np.asarray(self.direction * ratio(1.0, np.sqrt(self.weighting.metric))).T

    def oriented(self) -> Fit:
        """With the first group that is off the centre on the positive side of each axis."""
        signs = signs_by_first(self.centroid)
        return replace(self, direction=self.direction * signs[:, None], centroid=self.centroid * signs)

    def trimmed(self) -> Fit:
        """Without the axes beyond its rank. It keeps one even where the groups are identical."""
        kept = slice(max(int(np.count_nonzero(self.eigenvalue)), 1))
        return replace(
            self, eigenvalue=self.eigenvalue[kept], direction=self.direction[kept], centroid=self.centroid[:, kept]
        )


def _axes(totals: Floats, root: Floats, mass: Floats, metric: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The table that the groups explain has the inner products of ``root' @ totals``, which has a row a group."""
    weighted, whole_mass = totals * metric[..., None, :], mass.sum(axis=-1, keepdims=True)
    products = root.mT @ (weighted @ totals.mT) @ root
    squares, vectors = decompose(products, mass.shape[-1] - 1)
    eigenvalue = ratio(squares, whole_mass)
    singular, of_groups = np.sqrt(squares[..., None, :MAX_AXES]), root @ vectors[..., :MAX_AXES]
    direction = (of_groups * ratio(1.0, singular)).mT @ weighted
    return eigenvalue.sum(axis=-1), eigenvalue[..., :MAX_AXES], direction, of_groups * singular
