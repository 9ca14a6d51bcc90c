"""Whether the groups differ."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pcabga.pl.style import HIGH, NEUTRAL, canvas, entry, legend, whole_ticks
from pcabga.results.embedded import as_result
from pcabga.results.schema.significance import GroupTest
from pcabga.results.wording import p_text


def permutations(result: Any, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The statistic that was tested, with shuffled labels and with the real ones.

    Parameters
    ----------
    result
        That of ``permutation_test`` or of ``bga`` with ``n_permutations``, or an AnnData after ``tl.bga``.
    ax
        Where to draw; a new figure by default.
    """
    result = as_result(result, ["null_ratio"], "permutation_test, or of bga with n_permutations", key)
    ax = canvas(ax)
    null, observed, meaning = (
        GroupTest.of(result).null_statistic,
        GroupTest.of(result).statistic,
        result["statistic"].attrs["long_name"],
    )
    ax.set_xlabel(meaning[0].upper() + meaning[1:])
    ax.hist(null, bins=np.histogram_bin_edges(np.append(null, observed), 60).tolist(), color=NEUTRAL)
    ax.axvline(observed, color=HIGH, linewidth=2)
    whole_ticks(ax, "y")
    legend(ax, [entry("shuffled labels", NEUTRAL, "s"), entry("real labels", HIGH, "", linestyle="-", linewidth=2)])
    ax.set(ylabel="Labellings", title=f"Permutation test: p = {p_text(result['p_value'])}")
    return ax
