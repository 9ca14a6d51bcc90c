"""How well samples are called."""

from typing import Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from pcabga.data.errors import require_choice
from pcabga.data.matrices import ratio
from pcabga.pl.style import INK, SMALL, canvas, matrix, name_ticks
from pcabga.results.cube import require_variables
from pcabga.results.wording import count_text

_MOST_COUNTS_WRITTEN = 12


def confusion(result: xr.Dataset, which: Literal["cv", "test"] = "cv", *, ax: Axes | None = None) -> Axes:
    """Cross-validated or test calls against the known groups, shaded by each row's shares."""
    require_choice("which", which, ("cv", "test"))
    require_variables(
        result, [f"{which}_confusion", f"{which}_predicted"], "bga with cross-validation, or with test groups"
    )
    ax = canvas(ax)
    table = result[f"{which}_confusion"].transpose("group", "predicted_group").values
    shares = ratio(table, table.sum(axis=1, keepdims=True))
    matrix(ax, shares, "Share of the true group", cmap="Blues", vmin=0, vmax=1)
    if len(table) <= _MOST_COUNTS_WRITTEN:
        size = SMALL + 2 if len(table) * len(str(table.max())) <= 18 else SMALL - 2
        for (row, column), count in np.ndenumerate(table):
            ax.text(
                column,
                row,
                str(count),
                ha="center",
                va="center",
                fontsize=size,
                color="white" if shares[row, column] > 0.55 else INK,
            )
    for side in "xy":
        name_ticks(ax, side, result["group"].values)
    kind = "Cross-validated" if which == "cv" else "Test"
    ax.set(xlabel="Called", ylabel="True group", title=f"{kind} calls: {count_text(table)} right")
    return ax
