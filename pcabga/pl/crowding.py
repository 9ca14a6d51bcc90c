"""Keeping a cloud of points readable when there are very many, or when a few lie far from the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from pcabga.data.types import Floats, Ints

_N_TICKS = 7
_BULK = (0.05, 0.95)
_LEAST_SHARE_OF_THE_RANGE = 0.25
_LEAST_KEPT_OF_A_GROUP = 0.02  # as a share of all the points drawn


def thinned(codes: Ints, most: int) -> Ints:
    """The positions of about ``most`` points, at random from each group in proportion, but sparing small groups."""
    if len(codes) <= most:
        return np.arange(len(codes))
    _, group, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    spared = most * min(_LEAST_KEPT_OF_A_GROUP, 1 / len(sizes))
    chance = np.maximum(most / len(codes), spared / sizes)
    return np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chance[group])


@dataclass(frozen=True)
class Compression:
    """An axis that is nearly linear over the bulk of the points, and logarithmic beyond."""

    centre: float
    width: float

    @classmethod
    def of(cls, scores: Floats) -> Compression | None:
        """None unless a few far points would squash the rest."""
        scores = scores[np.isfinite(scores)]
        if not len(scores):
            return None
        low, high = np.quantile(scores, _BULK).tolist()
        is_squashed = 0 < high - low < _LEAST_SHARE_OF_THE_RANGE * np.ptp(scores)
        return cls((low + high) / 2, (high - low) / 2) if is_squashed else None

    def forward(self, values: Any) -> Floats:
        return np.asarray(np.arcsinh((values - self.centre) / self.width))

    def inverse(self, places: Any) -> Floats:
        return np.asarray(self.centre + self.width * np.sinh(places))

    def ticks(self, scores: Floats) -> list[float]:
        """Evenly spaced as drawn, each as round as the gap to its neighbours allows."""
        even = self.inverse(np.linspace(self.forward(np.nanmin(scores)), self.forward(np.nanmax(scores)), _N_TICKS))
        digits = -np.floor(np.log10(np.gradient(even) / 2)).astype(int)
        rounded = {round(value, n) + 0.0 for value, n in zip(even.tolist(), digits.tolist(), strict=True)}
        return sorted(rounded)


def title_side(ax: Axes, side: str, title: str, values: Floats) -> None:
    """Title the x or y side, and compress its ends if a few far values would squash the rest."""
    axis, set_scale = (ax.xaxis, ax.set_xscale) if side == "x" else (ax.yaxis, ax.set_yscale)
    if compression := Compression.of(values):
        set_scale("function", functions=(compression.forward, compression.inverse))
        axis.set(major_locator=FixedLocator(compression.ticks(values)), major_formatter="{x:g}")
        title += ", ends compressed"
    axis.set_label_text(title)
