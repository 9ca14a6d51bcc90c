"""Whether the groups differ."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pcabga.pl.style import HIGH, NEUTRAL, canvas, key, legend, whole_ticks
from pcabga.results.embedded import as_result
from pcabga.results.wording import p_text


def permutations(result: Any, *, ax: Axes | None = None) -> Axes:
    """The statistic that was tested, with shuffled labels and with the real ones.

    Parameters
    ----------
    result
        That of ``permutation_test`` or of ``bga`` with ``n_permutations``, or an AnnData after ``tl.bga``.
    ax
        Where to draw; a new figure by default.
    """
    result = as_result(result, ["null_ratio"], "permutation_test, or of bga with n_permutations")
    ax = canvas(ax)
    if "statistic" in result:
        name = "evened_statistic" if "evened_statistic" in result else "statistic"
        null, observed = result[f"null_{name}"].values, float(result.get("tempered_statistic", result[name]))
        ax.set_xlabel("F: the difference between groups, over what their spreads would give")
    else:
        null, observed = result["null_ratio"].values, float(result["tested_ratio"])
        ax.set_xlabel("Between-group share of inertia")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.hist(null, bins=np.histogram_bin_edges(np.append(null, observed), 60).tolist(), color=NEUTRAL)
    ax.axvline(observed, color=HIGH, linewidth=2)
    whole_ticks(ax, "y")
    legend(ax, [key("shuffled labels", NEUTRAL, "s"), key("real labels", HIGH, "", linestyle="-", linewidth=2)])
    ax.set(ylabel="Labellings", title=f"Permutation test: p = {p_text(result['p_value'])}")
    return ax
