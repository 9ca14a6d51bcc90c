"""Principal components of genes in the space of samples, and which of them tell nothing about the samples at large."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.ordination.decomposition import decompose
from pcabga.results.schema.components import ComponentShares

MOST_COMPONENTS = 100
MOSTLY = 0.6  # of the squared weights: clear of the half that each sample of a pair has

_NULL_VARIANCE = 1e-11  # as a fraction of the first component's
_LEVEL_COSINE_SQUARED = 0.75


def centred(values: Floats) -> Floats:
    """Each sample is centred, and not scaled."""
    result: Floats = values - values.mean(axis=1, keepdims=True)
    return result


def covariance(table: Floats) -> Floats:
    return np.asarray(table @ table.T / (table.shape[1] - 1))


@dataclass(frozen=True)
class Components:
    """Largest first. A null component, beyond the table's rank, has variance 0 and no extreme genes."""

    variance: Floats
    eigenvector: Floats  # samples x components

    @classmethod
    def of(cls, covariance: Floats, n_components: int) -> Components:
        return cls(*decompose(covariance, n_components, _NULL_VARIANCE))

    @cached_property
    def standardiser(self) -> Floats:
        """Components x samples: times the centred table, it gives gene scores of unit variance."""
        return (self.eigenvector * ratio(1.0, np.sqrt(self.variance))).T

    @property
    def is_level(self) -> Mask:
        """Whether a component weighs all samples alike, and so only says how highly a gene is expressed."""
        is_level: Mask = self.eigenvector.sum(axis=0) ** 2 > _LEVEL_COSINE_SQUARED * len(self.eigenvector)
        return is_level & (self.variance > 0)

    def lone_sample(self, least_share: Floats | float = MOSTLY) -> Ints:
        """For each component, the sample that has this share of its squared weights, or -1."""
        share = np.square(self.eigenvector) * (self.variance > 0)
        return np.where(share.max(axis=0) > least_share, share.argmax(axis=0), -1)

    def shares(self, total_variance: float, lone_sample: Labels, above_shuffled: Mask | None = None) -> ComponentShares:
        return ComponentShares(
            is_level=self.is_level,
            variance_ratio=ratio(self.variance, total_variance),
            above_shuffled=above_shuffled,
            lone_sample=lone_sample,
            pc=np.arange(1, len(self.variance) + 1),
        )


def sample_names(rows: Ints, samples: Labels) -> Labels:
    """Name some rows, with empty text for -1."""
    return np.array([*map(str, samples), ""], dtype=object)[rows]
