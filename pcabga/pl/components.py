"""What a principal component means."""

from typing import Any, Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from pcabga.data.errors import counted, require_choice
from pcabga.pl.labels import label_points
from pcabga.pl.style import (
    HIGH,
    INK,
    LOW,
    NEUTRAL,
    SMALL,
    canvas,
    component_title,
    entry,
    legend,
    matrix,
    name_ticks,
    require_label,
)
from pcabga.preprocess.recipe import Recipe
from pcabga.results.embedded import as_result
from pcabga.results.schema.components import Trajectories
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.wording import SIGNIFICANCE, gene_names, top_genes

_DIRECTIONS = {1: ("Up", HIGH), 0: ("Flat", NEUTRAL), -1: ("Down", LOW)}
_LABELLED_AT_EACH_END = 5
_MOST_COVARIATES = 30
_MOST_VECTOR_POINTS = 5000


def _checked(source: Any, pc: int, key: str | None) -> xr.Dataset:
    result = as_result(source, ["extreme", "direction"], "interpret_pca", key)
    require_label(result, "pc", pc)
    return result


def eigenvector(result: Any, pc: int = 1, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each sample's weight in a component, coloured by its direction."""
    result = _checked(result, pc, key)
    ax = canvas(ax)
    weights, direction = (result[name].sel(pc=pc).values for name in ("eigenvector", "direction"))
    ax.vlines(
        np.arange(len(weights)),
        0,
        weights,
        [_DIRECTIONS[d][1] for d in direction],
        linewidth=float(np.clip(220 / len(weights), 0.3, 14)),
    )
    ax.axhline(0, color=INK, linewidth=0.8)
    name_ticks(ax, "x", result["sample"].values)
    legend(ax, [entry(name, shade, "s") for name, shade in _DIRECTIONS.values()])
    ax.set(xlabel="Sample", ylabel="Weight", title=f"Eigenvector of {component_title(result, pc)}")
    return ax


def extreme_genes(result: Any, pc: int = 2, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Gene scores on a component against those on the one before it (for the first, the one after)."""
    result = _checked(result, pc, key)
    other = pc - 1 if pc > 1 else 2
    require_label(result, "pc", other)
    ax = canvas(ax)
    points = result["gene_score"].sel(pc=[other, pc]).transpose("gene", "pc").values
    extreme = result["extreme"].sel(pc=pc).values
    ax.plot(
        *points[SelectedGenes.of(result).selected & (extreme == 0)].T,
        ".",
        color="#BBBBBB",
        markersize=2.5,
        markeredgewidth=0,
        rasterized=True,
    )
    keys = []
    for sign, name, shade, symbol in ((1, "high", HIGH, "^"), (-1, "low", LOW, "v")):
        ax.plot(*points[extreme == sign].T, symbol, color=shade, markersize=4, markeredgewidth=0, rasterized=True)
        keys.append(entry(f"{name} ({(extreme == sign).sum():,})", shade, symbol))
    named = np.concatenate(top_genes(result, points[:, 1] * (extreme != 0), _LABELLED_AT_EACH_END))
    label_points(ax, points[named], list(gene_names(result, named)))
    ax.margins(0.08)
    legend(ax, keys)
    ax.set(xlabel=component_title(result, other), ylabel=component_title(result, pc), title=f"Extreme genes of PC{pc}")
    return ax


def trajectories(
    result: Any,
    pc: int = 1,
    *,
    order: Literal["original", "direction"] = "direction",
    key: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The most extreme genes across samples, with their means in bold: in the original order, or Up to Down."""
    result = _checked(result, pc, key)
    require_choice("order", order, ("original", "direction"))
    ax = canvas(ax)
    direction, difference = (result[name].sel(pc=pc).values for name in ("direction", "direction_difference"))
    samples = np.lexsort((-difference, -direction)) if order == "direction" else np.arange(len(direction))
    values = Trajectories.of(result).expression[:, samples]
    extreme = result["extreme"].sel(pc=pc, gene=Trajectories.of(result).shown_gene).values
    keys = []
    for sign, name, shade in ((1, "high", HIGH), (-1, "low", LOW)):
        if len(genes := values[extreme == sign]):
            ax.plot(genes.T, color=shade, linewidth=0.5, alpha=0.18, rasterized=genes.size > _MOST_VECTOR_POINTS)
            ax.plot(genes.mean(axis=0), color=shade, linewidth=2.2, zorder=3)
            n_extreme = int((result["extreme"].sel(pc=pc) == sign).sum())
            some = f"{len(genes)} of the " if len(genes) < n_extreme else ""
            keys.append(entry(some + counted(n_extreme, f"{name} gene"), shade, "", linestyle="-", linewidth=2))
    if order == "direction":
        for sign, (name, shade) in _DIRECTIONS.items():
            if len(span := np.flatnonzero(direction[samples] == sign)):
                ax.axvspan(span[0] - 0.5, span[-1] + 0.5, 0, 0.025, color=shade, linewidth=0)
                ax.axvline(span[0] - 0.5, color="#CCCCCC", linewidth=0.8, zorder=0)
                keys.append(entry(f"{name} samples", shade, "s"))
    name_ticks(ax, "x", result["sample"].values[samples])
    if keys:
        legend(ax, keys)
    how = "from Up to Down" if order == "direction" else "in their original order"
    ax.set(
        xlim=(-0.5, len(samples) - 0.5),
        xlabel=f"Samples, {how}",
        ylabel="log2 value" if Recipe.stored_in(result).logs else "Value, as given",
        title=component_title(result, pc),
    )
    return ax


def covariates(result: Any, *, n_components: int = 20, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The first components, and any with a finding, against covariates. A star marks an adjusted p up to 0.05."""
    result = as_result(result, ["covariate_q"], "interpret_pca on data with sample annotations", key)
    ax = canvas(ax)
    q = result["covariate_q"].transpose("covariate", "pc")
    q = q.isel(pc=((q["pc"] <= n_components) | (q <= SIGNIFICANCE).any("covariate")).values)
    q = q.isel(covariate=np.argsort(q.fillna(1).min("pc").values, kind="stable")[:_MOST_COVARIATES])
    strength = -np.log10(np.maximum(q.values, 1e-12))
    matrix(ax, strength, "-log10 adjusted p", cmap="Purples", vmin=0, vmax=max(np.nanmax(strength, initial=0), 3))
    rows, columns = np.nonzero(q.values <= SIGNIFICANCE)
    ax.plot(columns, rows, "*", color="white", markeredgecolor=INK, markersize=SMALL + 1, markeredgewidth=0.6)
    ax.set_xticks(range(q.sizes["pc"]), q["pc"].values, fontsize=SMALL - 1)
    name_ticks(ax, "y", q["covariate"].values)
    ax.set(xlabel="Component", title="Components against covariates")
    return ax
