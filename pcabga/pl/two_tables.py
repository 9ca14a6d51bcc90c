"""Two tables on the same samples."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pcabga.pl.colouring import Colouring
from pcabga.pl.crowding import thinned
from pcabga.pl.genes import top_genes
from pcabga.pl.labels import label_points
from pcabga.pl.samples import Cloud, draw_origin, draw_points
from pcabga.pl.style import HIGH, INK, NEUTRAL, canvas, colour, entry, legend, marker, whole_ticks
from pcabga.results.embedded import as_result
from pcabga.results.schema.axes import Coinertia
from pcabga.results.schema.significance import Agreement
from pcabga.results.views import SIDES, of_table
from pcabga.results.wording import inertia_shares, p_text

_MOST_ARROWS = 1000
_MOST_KEYS = 24


def paired_scores(
    result: Any,
    axes: tuple[int, int] = (1, 2),
    *,
    color: str | None = None,
    n_named: int = 5,
    key: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """An arrow for each sample, from its standardised score in the first table to that in the second.

    The ``n_named`` on which the tables disagree most are named. ``color`` names a sample annotation. With a single
    axis, one table's scores are drawn against the other's.
    """
    result = as_result(result, ["first_score", "second_score"], "coinertia", key)
    ax, shown = canvas(ax), list(axes[:1] if result.sizes["axis"] == 1 else axes)
    clouds = [Cloud.of(of_table(result, side), shown, True, Colouring.of(result, color)) for side in SIDES]
    start, end = (cloud.points / cloud.points.std(axis=0) for cloud in clouds)
    groups, shares = clouds[0].groups, inertia_shares(result)
    keys = [entry(name, colour(g), marker(g)) for g, name in enumerate(groups.levels[:_MOST_KEYS])]
    draw_origin(ax)
    if len(shown) == 1:
        start = np.hstack([start, end])
        ax.axline((0, 0), slope=1, color=NEUTRAL, linewidth=0.8)
        ax.set(xlabel="Score in the first table", ylabel="Score in the second table")
    else:
        drawn = thinned(groups.codes, _MOST_ARROWS)
        shades = [colour(g) for g in groups.codes[drawn]]
        style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.0025, "headwidth": 5}
        ax.quiver(*start[drawn].T, *(end - start)[drawn].T, color=shades, alpha=0.8, **style)
        ax.update_datalim(end)
        keys += [entry("first table", INK), entry("second table", INK, ">")]
        x, y = (f"Axis {axis} ({shares[axis - 1]:.1%} of the co-inertia)" for axis in shown)
        ax.set(xlabel=x, ylabel=y)
    draw_points(ax, start, groups.codes)
    shared = Coinertia.of(result)
    named = np.argsort(-shared.disagreement, kind="stable")[:n_named]
    label_points(ax, start[named], list(result["sample"].values[named]))
    if keys:
        legend(ax, keys)
    ax.autoscale_view()
    ax.set_title(f"The samples in both tables (RV {shared.rv:.2f})")
    return ax


def table_genes(
    result: Any,
    table: str = "first",
    axis: int = 1,
    *,
    n_genes: int = 10,
    key: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The variables of the ``first`` or the ``second`` table that contribute most at each end of a shared axis."""
    result = as_result(result, ["first_loading", "second_loading"], "coinertia", key)
    ax = top_genes(of_table(result, table), axis, n_genes=n_genes, ax=ax)
    ax.set_title(f"The {table} table, on axis {axis}")
    return ax


def agreement(result: Any, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The corrected RV with the samples of one table shuffled, and as they are."""
    result = as_result(result, ["null_corrected_rv"], "coinertia with permutations, and without groups", key)
    ax = canvas(ax)
    agreement = Agreement.of(result)
    ax.hist(result["null_corrected_rv"], bins=40, color=NEUTRAL)
    ax.axvline(agreement.corrected_rv, color=HIGH, linewidth=2)
    whole_ticks(ax, "y")
    legend(
        ax, [entry("shuffled samples", NEUTRAL, "s"), entry("matched samples", HIGH, "", linestyle="-", linewidth=2)]
    )
    ax.set(xlabel="Corrected RV", ylabel="Shuffles", title=f"Permutation test: p = {p_text(result['p_value'])}")
    return ax
