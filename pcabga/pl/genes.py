"""The genes that drive the axes."""

from textwrap import shorten
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from pcabga.data.ids import positions
from pcabga.data.order import leading
from pcabga.pl.colouring import Colouring
from pcabga.pl.heat import draw_heat, standardised, stored_values
from pcabga.pl.labels import label_points
from pcabga.pl.samples import Cloud, draw_centres, draw_origin, title_axes
from pcabga.pl.style import (
    HIGH,
    INK,
    LOW,
    NEUTRAL,
    axis_title,
    canvas,
    colour,
    entry,
    legend,
    marker,
    name_ticks,
    require_label,
)
from pcabga.results import wording
from pcabga.results.embedded import as_result
from pcabga.results.schema.preprocessing import SelectedGenes

_MOST_KEYS = 24
_LONGEST_DESCRIPTION = 36


def biplot(
    result: Any,
    axes: tuple[int, int] = (1, 2),
    *,
    n_genes: int = 16,
    color: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Genes and fitted sample scores together, with the leading genes labelled.

    Genes are drawn at their loadings times the square root of their weights, so that the genes furthest out
    are those that contribute most, and are rescaled to the samples' extent. A gene is high in the samples
    that lie in its direction. With one axis, genes stand in a row above the samples. ``color`` is as in `scores`.
    """
    source, result = result, as_result(result, ["score", "contribution"], "bga or ordinate", key)
    ax = canvas(ax)
    shown = list(axes[:1] if result.sizes["axis"] == 1 else axes)
    cloud = Cloud.of(result, shown, True, Colouring.of(result, color, source))
    signed = np.column_stack([wording.signed_root_contribution(result, axis) for axis in shown])
    genes = signed * np.abs(cloud.points).max() / np.abs(signed).max()
    ids = result.indexes["gene"]
    ends = [leading(sign * column, ids, max(n_genes // (2 * len(shown)), 1)) for column in signed.T for sign in (1, -1)]
    named = list(dict.fromkeys(np.concatenate(ends).tolist()))
    dots = SelectedGenes.of(result).selected

    samples, centres = cloud.points, cloud.centres
    if len(shown) == 1:
        random = np.random.default_rng(0)
        genes = np.column_stack([genes, random.uniform(0.6, 2.4, len(genes))])
        samples = np.column_stack([samples, random.uniform(-0.2, 0.2, len(samples))])
        centres = np.column_stack([centres.ravel(), np.zeros(len(centres))])
        ax.set_yticks([0, 1.5], ["samples", "genes"])
    else:
        draw_origin(ax)
    ax.plot(*genes[dots].T, ".", color="#BBBBBB", markersize=2.5, markeredgewidth=0, rasterized=True, zorder=1)
    ax.plot(*genes[named].T, "x", color=INK, markersize=4, zorder=4)
    cloud.draw(ax, samples)
    draw_centres(ax, centres, None)
    label_points(ax, genes[named], list(wording.gene_names(result, np.array(named))))
    ax.margins(0.12)
    groups = [entry(name, colour(g), marker(g)) for g, name in enumerate(cloud.groups.levels[:_MOST_KEYS])]
    legend(
        ax,
        [*(groups or [entry("sample", NEUTRAL)]), entry("leading gene", INK, "x"), entry("other gene", "#BBBBBB", ".")],
    )
    title_axes(ax, result, shown, cloud.points)
    ax.set_title("Genes and fitted samples")
    return ax


def top_genes(result: Any, axis: int = 1, *, n_genes: int = 10, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The ``n_genes`` that contribute most at each end of an axis. They mark the axis, and no one group."""
    result = as_result(result, ["contribution"], "bga or ordinate", key)
    require_label(result, "axis", axis)
    ax = canvas(ax)
    signed = wording.signed_contribution(result, axis)
    high, low = wording.top_genes(result, signed, n_genes)
    genes = np.concatenate([high, low[::-1]])
    ax.barh(range(len(genes)), signed[genes], color=[HIGH] * len(high) + [LOW] * len(low))
    about = (shorten(text, _LONGEST_DESCRIPTION, placeholder="…") for text in wording.descriptions(result, genes))
    name_ticks(ax, "y", map(" ".join, zip(wording.gene_names(result, genes), about, strict=True)), len(genes))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * abs(share):.3g}%"))
    ax.locator_params(axis="x", nbins=5)
    ax.axvline(0, color=INK, linewidth=0.8)
    legend(ax, [entry("positive end", HIGH, "s"), entry("negative end", LOW, "s")])
    ax.set(ylim=(len(genes) - 0.4, -0.6), xlabel="Contribution", title=axis_title(result, axis))
    return ax


def heatmap(model: Any, *, n_genes: int = 40, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The leading genes of the first axes across samples, each standardised, by the group that it is highest in."""
    model = as_result(model, ["expression", "shown_sample", "contribution"], "bga", key)
    ax = canvas(ax, (7.5, 5.6))
    genes = positions(model.indexes["shown_gene"], model.indexes["gene"])
    strength = model["contribution"].max("axis").values[genes]
    genes = genes[np.argsort(-strength, kind="stable")[:n_genes]]
    values, codes = stored_values(model, genes)
    means = np.array([standardised(values)[:, codes == group].mean(axis=1) for group in np.unique(codes)])
    draw_heat(ax, model, genes[np.lexsort((-means.max(axis=0), means.argmax(axis=0)))], "Leading genes of the axes")
    return ax
