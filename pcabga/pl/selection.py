"""Accuracy against the number of genes selected."""

from itertools import product
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from pcabga.data.errors import require_choice
from pcabga.pl.style import INK, SMALL, canvas, colour, entry, legend, marker
from pcabga.results.embedded import as_result
from pcabga.results.schema.calls import Sweep


def sweep(result: Any, which: Literal["cv", "test"] = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Accuracy against the number of genes, with 95% intervals. Dotted lines rank once, and are optimistic."""
    require_choice("which", which, ("cv", "test"))
    result = as_result(result, ["n_genes", f"{which}_accuracy"], "selection_sweep", key)
    ax = canvas(ax)
    grid = Sweep.of(result)
    sizes, keys = grid.n_genes, []
    lines = list(product(grid.ordination, grid.ranking))
    for index, (method, ranking) in enumerate(lines):
        one = result.sel(ordination=method, ranking=ranking)
        x = sizes * 1.045 ** (index - (len(lines) - 1) / 2)  # side by side, so that equal accuracies stay visible
        ax.vlines(
            x, one[f"{which}_accuracy_low"], one[f"{which}_accuracy_high"], color=colour(index), alpha=0.3, linewidth=1
        )
        ax.plot(x, one[f"{which}_accuracy"], color=colour(index), marker=marker(index), markersize=4)
        if which == "cv":
            ax.plot(x, one["cv_accuracy_ranked_once"], color=colour(index), linestyle=":", linewidth=1.2)
        keys.append(entry(f"{method.upper()}, {ranking}", colour(index), marker(index), linestyle="-"))
    if which == "cv":
        keys.append(entry("ranked once (optimistic)", INK, "", linestyle=":"))
    ax.set_xscale("log")
    roomy = [size for size in sizes[:-1] if 1.45 * size < sizes[-1]]
    ax.set_xticks([*roomy, sizes[-1]], [*map(str, roomy), "all"], fontsize=SMALL)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(ax, keys)
    ax.set(xlabel="Number of genes", ylabel="Accuracy", title="Cross-validation" if which == "cv" else "Blind test")
    return ax
