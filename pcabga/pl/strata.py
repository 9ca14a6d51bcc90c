"""Strata, such as types of cell: how much each responds, and how common each is."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pcabga.data.errors import counted
from pcabga.data.labels import Factor
from pcabga.pl.style import HIGH, NEUTRAL, SMALL, canvas, colour, entry, legend, literal, marker
from pcabga.results.composition import type_changes, type_shares
from pcabga.results.embedded import as_result
from pcabga.results.markers import Markers
from pcabga.results.schema.design import Groups
from pcabga.results.schema.significance import CellCounts, Responses
from pcabga.results.wording import SIGNIFICANCE, p_text


def responses(result: Any, *, n_strata: int = 40, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The strata's effect sizes, largest first, each with its count of genes that differ."""
    result = as_result(result, ["effect_size", "q_value"], "response", key)
    responses = Responses.of(result)
    size = responses.effect_size
    shown = np.argsort(-size, kind="stable")[: min(np.isfinite(size).sum(), n_strata)]
    ax, is_sure = canvas(ax), responses.q_value[shown] <= SIGNIFICANCE
    bars = ax.barh(range(len(shown)), size[shown], color=np.where(is_sure, HIGH, NEUTRAL))
    n_genes = [int(Markers.of(result.isel(stratum=at)).differing().sum()) for at in shown]
    ax.bar_label(bars, [counted(count, "gene") for count in n_genes], padding=3, fontsize=SMALL)
    ax.set_yticks(range(len(shown)), [literal(name) for name in responses.stratum[shown]], fontsize=SMALL)
    legend(ax, [entry(f"q ≤ {SIGNIFICANCE}", HIGH, "s"), entry(f"q > {SIGNIFICANCE}", NEUTRAL, "s")])
    ax.margins(x=0.2)
    ax.set(xlim=0, ylim=(len(shown) - 0.4, -0.6), title="Response of each stratum")
    ax.set_xlabel("Effect size: distance between conditions, less sampling noise")
    return ax


def composition(result: Any, *, n_strata: int = 20, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each donor's share of each type, by group, with the surest changes first and a bar at each group's mean."""
    result = as_result(result, ["effect", "n_cells"], "composition", key)
    changes, shares, groups = type_changes(result), type_shares(result), Groups.of(result)
    shown = np.argsort(np.fmin.reduce(changes.p_value, axis=1), kind="stable")[:n_strata]
    ax, codes, height = canvas(ax), Factor.of(groups.label).among(groups.group), 0.8 / len(groups.group)
    for group in range(len(groups.group)):
        own, rows = shares[codes == group][:, shown], np.arange(len(shown)) - 0.4 + (group + 0.5) * height
        style: dict[str, Any] = {"color": colour(group), "marker": marker(group), "linewidths": 0}
        ax.scatter(own.ravel(), np.tile(rows, len(own)), 14, alpha=0.7, clip_on=False, **style)
        ax.vlines(own.mean(axis=0), rows - height / 2, rows + height / 2, colour(group))
    names, q = CellCounts.of(result).stratum, np.fmin.reduce(changes.q_value, axis=1)
    labels = [literal(names[at]) + f" (q = {p_text(q[at])})" * bool(q[at] < SIGNIFICANCE) for at in shown]
    ax.set_yticks(range(len(shown)), labels, fontsize=SMALL)
    legend(ax, [entry(name, colour(group), marker(group)) for group, name in enumerate(groups.group)])
    ax.set_xscale("function", functions=(lambda share: np.sqrt(np.abs(share)), np.square))  # which spreads rare types
    ax.set_xticks([tick for tick in (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 1) if tick <= shares[:, shown].max()])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlim=0, ylim=(len(shown) - 0.5, -0.5), title="Composition of each donor", xlabel="Share of cells")
    return ax
