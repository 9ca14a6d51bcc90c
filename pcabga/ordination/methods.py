"""COA, PCA and NSC: each is a way to weigh the deviations of genes, and nothing more.

A sample's deviation from the average is x - mean for PCA. For the two methods on profiles it is f - c, the
sample's fractions minus the average fractions, and the sample then weighs as much as its total. The table
that is analysed is z = scale * deviation, with gene weights q. Distances need only their product, the
metric q * scale**2.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from pcabga.data.errors import InputError, require_choice
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Mask

MethodName = Literal["coa", "pca", "nsc"]

_SMALLEST_SD = 1e-8


@dataclass(frozen=True)
class Method:
    """``metric`` and ``weight`` take c (or each gene's variance, for PCA) and which genes are in use."""

    name: MethodName
    metric: Callable[[Floats, Mask], Floats]
    weight: Callable[[Floats, Mask], Floats]
    on_profiles: bool = False
    needs_variance: bool = False

    @property
    def parameters(self) -> dict[str, str | bool | None]:
        """The options that choose this method."""
        return {"method": self.name, "scale": None if self.on_profiles else self.needs_variance}


def _count(used: Mask) -> Floats:
    n_genes: Floats = used.sum(axis=-1, keepdims=True, dtype=np.float64)
    return n_genes


def _one(_: Floats, used: Mask) -> Floats:
    return used.astype(np.float64)


def _inverse_variance(variance: Floats, used: Mask) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        metric: Floats = 1 / variance
    metric[variance < _SMALLEST_SD**2] = 1
    return metric if used.all() else metric * used


# z = f / c - 1, q = c
COA = Method("coa", metric=lambda c, _: ratio(1.0, c), weight=lambda c, _: c, on_profiles=True)

# z = p (f - c), q = 1 / p
NSC = Method(
    "nsc",
    metric=lambda c, used: (c > 0) * _count(used),
    weight=lambda c, used: (c > 0) / _count(used),
    on_profiles=True,
)

# z = (x - mean) / sd, q = 1
PCA = Method("pca", metric=_inverse_variance, weight=_one, needs_variance=True)

# z = x - mean, q = 1
UNSCALED_PCA = Method("pca", metric=_one, weight=_one)


def choose_method(name: str | None, scale: bool | None = None, logged: bool = False) -> Method:
    """COA by default. For values that we have ``logged``, and which so share one scale, unscaled PCA."""
    name = name or ("pca" if logged else "coa")
    require_choice("method", name, get_args(MethodName))
    if name == "pca":
        return PCA if (not logged if scale is None else scale) else UNSCALED_PCA
    if scale is False:
        raise InputError(f'`scale=False` goes with `method="pca"`; {name} has its own weights.')
    return COA if name == "coa" else NSC
