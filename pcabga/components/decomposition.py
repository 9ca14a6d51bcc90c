"""Principal components of genes in the space of samples, and the genes at their extremes."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Mask

MOST_COMPONENTS = 100

_NULL_VARIANCE = 1e-11  # as a fraction of the first component's
_LEVEL_COSINE_SQUARED = 0.75


def centred(values: Floats) -> Floats:
    """Each sample is centred, and not scaled."""
    result: Floats = values - values.mean(axis=1, keepdims=True)
    return result


def covariance(points: Floats) -> Floats:
    return np.asarray(points @ points.T / (points.shape[1] - 1))


@dataclass(frozen=True)
class Components:
    """Largest first. A null component, beyond the table's rank, has variance 0 and no extreme genes."""

    variance: Floats
    eigenvector: Floats  # samples x components

    @classmethod
    def of(cls, covariance: Floats, n_components: int) -> "Components":
        values, vectors = np.linalg.eigh(covariance)
        values, vectors = values[::-1][:n_components], vectors[:, ::-1][:, :n_components]
        return cls(np.where(values > _NULL_VARIANCE * abs(values[0]), values, 0.0), vectors)

    @property
    def standardiser(self) -> Floats:
        """Components x samples: times the centred points, it gives gene scores of unit variance."""
        return (self.eigenvector * ratio(1.0, np.sqrt(self.variance))).T

    @property
    def is_level(self) -> Mask:
        """Whether a component weighs all samples alike, and so only says how highly a gene is expressed."""
        is_level: Mask = self.eigenvector.sum(axis=0) ** 2 > _LEVEL_COSINE_SQUARED * len(self.eigenvector)
        return is_level & (self.variance > 0)


def cut_off(threshold: float) -> float:
    """The standard score whose Gaussian upper tail is the threshold."""
    if not 0 < threshold < 0.5:
        raise InputError(f"--threshold is the probability of one tail, above 0 and below 0.5, not {threshold}.")
    return -NormalDist().inv_cdf(threshold)
