"""How much each axis holds."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pcabga.pl.style import LOW, SMALL, canvas, whole_ticks
from pcabga.results.embedded import as_result
from pcabga.results.schema.components import ComponentShares
from pcabga.results.wording import inertia_shares, percent


def eigenvalues(result: Any, *, n_axes: int = 30, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each axis's share of the inertia (the table's variation), or each component's share of the variance."""
    result = as_result(result, [("eigenvalue", "variance_ratio")], "bga, ordinate or interpret_pca", key)
    of_components = ComponentShares.of(result).variance_ratio
    is_components = of_components is not None
    ax = canvas(ax)
    shares = (inertia_shares(result) if of_components is None else of_components)[:n_axes]
    bars = ax.bar(np.arange(1, len(shares) + 1), shares, color=LOW, width=0.7)
    if len(shares) <= 10:
        ax.bar_label(bars, [percent(share) for share in shares], fontsize=SMALL)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if is_components and result["is_level"].any():  # which would leave the others no height at all
        ax.set_yscale("log")
        ax.yaxis.set(major_formatter=lambda share, _: f"{100 * share:g}%", minor_formatter="")
    whole_ticks(ax)
    ax.set(xlim=(0.2, len(shares) + 0.8), title="Eigenvalues")
    ax.set(
        xlabel="Component" if is_components else "Axis",
        ylabel=f"Share of {'variance' if is_components else 'the variation'}",
    )
    return ax
