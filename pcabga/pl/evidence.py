"""How strong the separation is: eigenvalues, calls, the permutation null, and the selection sweep."""

from itertools import product
from typing import Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from pcabga.data.errors import require_choice
from pcabga.data.matrices import ratio
from pcabga.pl.style import (
    HIGH,
    INK,
    LOW,
    NEUTRAL,
    SMALL,
    canvas,
    colour,
    key,
    legend,
    marker,
    matrix,
    name_ticks,
    whole_ticks,
)
from pcabga.present.wording import count_text, inertia_shares, p_text, percent
from pcabga.results.cube import require_variables

_MOST_COUNTS_WRITTEN = 12


def eigenvalues(result: xr.Dataset, *, n_axes: int = 30, ax: Axes | None = None) -> Axes:
    """Each axis's share of the inertia, or each component's share of the variance."""
    is_components = isinstance(result, xr.Dataset) and "variance_ratio" in result
    require_variables(result, ["variance_ratio" if is_components else "eigenvalue"], "bga, ordinate or interpret_pca")
    ax = canvas(ax)
    shares = (result["variance_ratio"].values if is_components else inertia_shares(result))[:n_axes]
    bars = ax.bar(np.arange(1, len(shares) + 1), shares, color=LOW, width=0.7)
    if len(shares) <= 10:
        ax.bar_label(bars, [percent(share) for share in shares], fontsize=SMALL)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    whole_ticks(ax)
    ax.set(xlim=(0.2, len(shares) + 0.8), title="Eigenvalues")
    ax.set(
        xlabel="Component" if is_components else "Axis", ylabel=f"Share of {'variance' if is_components else 'inertia'}"
    )
    return ax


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


def sweep(result: xr.Dataset, which: Literal["cv", "test"] = "cv", *, ax: Axes | None = None) -> Axes:
    """Accuracy against the number of genes, with 95% intervals. Dotted lines rank once, and are optimistic."""
    require_choice("which", which, ("cv", "test"))
    require_variables(result, ["n_genes", f"{which}_accuracy"], "selection_sweep")
    ax = canvas(ax)
    sizes, keys = result["n_genes"].values, []
    lines = list(product(result["ordination"].values, result["ranking"].values))
    for index, (method, ranking) in enumerate(lines):
        one = result.sel(ordination=method, ranking=ranking)
        x = sizes * 1.045 ** (index - (len(lines) - 1) / 2)  # side by side, so that equal accuracies stay visible
        ax.vlines(
            x, one[f"{which}_accuracy_low"], one[f"{which}_accuracy_high"], color=colour(index), alpha=0.3, linewidth=1
        )
        ax.plot(x, one[f"{which}_accuracy"], color=colour(index), marker=marker(index), markersize=4)
        if which == "cv":
            ax.plot(x, one["cv_accuracy_ranked_once"], color=colour(index), linestyle=":", linewidth=1.2)
        keys.append(key(f"{method.upper()}, {ranking}", colour(index), marker(index), linestyle="-"))
    if which == "cv":
        keys.append(key("ranked once (optimistic)", INK, "", linestyle=":"))
    ax.set_xscale("log")
    roomy = [size for size in sizes[:-1] if 1.45 * size < sizes[-1]]
    ax.set_xticks([*roomy, sizes[-1]], [*map(str, roomy), "all"], fontsize=SMALL)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(ax, keys)
    ax.set(xlabel="Number of genes", ylabel="Accuracy", title="Cross-validation" if which == "cv" else "Blind test")
    return ax
