"""Whether the groups differ."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pcabga.pl.style import HIGH, NEUTRAL, canvas, key, legend, whole_ticks
from pcabga.results.cube import require_variables
from pcabga.results.wording import p_text


def permutations(result: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """The between-group share of inertia with shuffled labels, and with the real ones."""
    require_variables(result, ["null_ratio"], "permutation_test, or of bga with n_permutations")
    ax = canvas(ax)
    null, observed = result["null_ratio"].values, float(result["tested_ratio"])
    ax.hist(null, bins=60, range=(0, 1.08 * max(null.max(), observed)), color=NEUTRAL)
    ax.axvline(observed, color=HIGH, linewidth=2)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    whole_ticks(ax, "y")
    legend(ax, [key("shuffled labels", NEUTRAL, "s"), key("real labels", HIGH, "", linestyle="-", linewidth=2)])
    ax.set(
        xlabel="Between-group share of inertia",
        ylabel="Labellings",
        title=f"Permutation test: p = {p_text(result['p_value'])}",
    )
    return ax
