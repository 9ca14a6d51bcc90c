"""The genes and gene sets that mark each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from pcabga.data.errors import InputError, listing
from pcabga.data.grouping import sum_by
from pcabga.data.labels import Factor
from pcabga.data.matrices import ratio
from pcabga.data.types import Ints
from pcabga.pl.heat import draw_heat, stored_values
from pcabga.pl.labels import label_points
from pcabga.pl.style import HIGH, INK, LOW, NEUTRAL, SMALL, canvas, colour, entry, legend, literal, matrix, name_ticks
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.markers import DOWN, UP, Markers
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import GeneSetTests, GroupFits, MarkerTests
from pcabga.results.schema.significance import Responses
from pcabga.results.wording import SIGNIFICANCE, gene_names

_MAKERS = "markers or bga"
_MOST_GROUPS = 40
_SUREST = 10  # a dot stops growing at a q of ten to the minus this


def volcano(
    result: Any, group: Any = None, *, n_genes: int = 14, key: str | None = None, ax: Axes | None = None
) -> Axes:
    """Every gene's effect in a group, contrast or slope against its evidence, with the leading genes named.

    ``group`` names it, and is by default the last. Of a `response`, pass ``result.sel(stratum=...)``.
    """
    result, markers = _with_markers(result, key)
    at = _tested_group(markers, group)
    effect, t, p = markers.effect[:, at], markers.t[:, at], markers.tests.marker_p[:, at]
    # Among thousands of cells, the best p-values are too small for a float.
    height, meaning = (np.abs(t), "Moderated t, without its sign") if (p == 0).any() else (-np.log10(p), "-log10 p")
    ax, sure = canvas(ax), markers.q[:, at] < SIGNIFICANCE
    kinds = {
        ("higher", HIGH): sure & (effect > 0),
        ("lower", LOW): sure & (effect < 0),
        (f"q ≥ {SIGNIFICANCE}", NEUTRAL): ~sure & ~np.isnan(t),
    }
    for (_, shade), genes in reversed(kinds.items()):
        ax.plot(effect[genes], height[genes], ".", color=shade, markersize=4, markeredgewidth=0, rasterized=True)
    named = np.concatenate([markers.leading(at, n_genes // 2, side) for side in (UP, DOWN)])
    named = named[sure[named]]
    label_points(ax, np.column_stack([effect, height])[named], list(gene_names(result, named)))
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.margins(0.1)
    ax.set_ylim(bottom=0)
    legend(ax, [entry(f"{name} ({genes.sum():,})", shade) for (name, shade), genes in kinds.items()])
    where = f"{literal(result['stratum'].item())}: " if "stratum" in result.coords else ""
    title = f"{where}{literal(markers.title(at), 60)}"
    ax.set(xlabel=markers.effect_name.replace("difference", "Difference in mean"), ylabel=meaning, title=title)
    return ax


def marker_dots(result: Any, *, n_genes: int = 36, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The leading markers' means in every group, each from its lowest to its highest.

    For cells, a dot's area is the share of the stored cells in which the gene was detected. Otherwise it grows
    with the evidence that the group differs.
    """
    result, markers = _with_markers(result, key, "group_mean")
    genes = _leading(markers, n_genes)
    mean = GroupFits.of(result).group_mean[genes, :_MOST_GROUPS]
    level = ratio(mean - mean.min(axis=1, keepdims=True), np.ptp(mean, axis=1, keepdims=True))
    values, codes = stored_values(result, genes)
    if parameters_of(result).get("cells") and values.size and np.isfinite(values).all():
        detected = values > values.min(axis=1, keepdims=True)
        area = np.column_stack([detected[:, codes == g].mean(axis=1) for g in range(mean.shape[1])])
        sizes = {f"in {share:.0%} of cells": share for share in (0.25, 0.5, 1.0)}
    else:
        q = markers.q[genes, :_MOST_GROUPS] if markers.groups else np.fmin.reduce(markers.q[genes], axis=1)[:, None]
        evidence = np.broadcast_to(-np.log10(np.nan_to_num(q, nan=1.0).clip(10.0**-_SUREST)), mean.shape)
        area = 0.15 + 0.85 * evidence / _SUREST
        sizes = {"q = 1, or no test": 0.15, "q = 1e-5": 0.575, f"q ≤ 1e-{_SUREST}": 1.0}

    ax, width = canvas(ax, (7.0, 5.6)), min(260 / max(mean.shape), 16)
    row, column = np.indices(mean.shape).reshape(2, -1)
    dots = ax.scatter(column, row, area.ravel() * width**2, level.ravel(), cmap="Reds", edgecolors=INK, linewidths=0.3)
    bar = ax.figure.colorbar(dots, cax=ax.inset_axes((1.04, 0, 0.035, 0.55)), label="The group's mean")
    bar.set_ticks([0, 1], labels=["lowest", "highest"], fontsize=SMALL)
    legend(ax, [entry(name, NEUTRAL, markersize=width * size**0.5) for name, size in sizes.items()])
    name_ticks(ax, "x", Groups.of(result).group[:_MOST_GROUPS])
    name_ticks(ax, "y", gene_names(result, genes))
    ax.set(xlim=(-0.6, mean.shape[1] - 0.4), ylim=(len(genes) - 0.3, -0.7), title="Leading markers by group")
    return ax


def marker_heatmap(result: Any, *, n_genes: int = 40, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The leading markers across samples, each standardised."""
    result, markers = _with_markers(result, key, "group_mean", "expression")
    genes, ax = _leading(markers, n_genes), canvas(ax, (7.5, 5.6))
    draw_heat(ax, result, genes, "Leading markers")
    return ax


def gene_values(
    result: Any, genes: str | Sequence[str] | None = None, *, key: str | None = None, ax: Axes | None = None
) -> Axes:
    """Some genes, by id or symbol, in every group: a line at the adjusted mean, and a point for each sample.

    By default they are the leading markers. A result keeps samples' values for those alone, so any other gene has
    only its means.
    """
    result, markers = _with_markers(result, key, "group_mean")
    n_groups = min(result.sizes["group"], _MOST_GROUPS)
    chosen = _leading(markers, max(min(40 // n_groups, 8), 1)) if genes is None else _named(result, genes)
    values, codes = stored_values(result, chosen)
    means, is_log2 = GroupFits.of(result).group_mean[chosen], markers.is_log2
    if markers.scale.marker_is_pseudobulk:  # cells and their sums are on different scales, so only one can be drawn
        if len(codes) and np.isfinite(values).all():
            means, is_log2 = (sum_by(values.T, codes, int(codes.max()) + 1) / np.bincount(codes)[:, None]).T, False
        else:
            values = np.full(values.shape, np.nan)
    ax, step = canvas(ax), 0.8 / n_groups
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(codes)) * step
    for group in range(n_groups):
        centres, members = np.arange(len(chosen)) - 0.4 + (group + 0.5) * step, codes == group
        x, size = centres[:, None] + jitter[members], 4 if len(codes) < 100 else 2
        y = values[:, members]
        ax.plot(x.ravel(), y.ravel(), "o", color=colour(group), markersize=size, markeredgewidth=0, alpha=0.7)
        shade = INK if np.isfinite(values).all() and len(codes) else colour(group)
        ax.hlines(means[:, group], centres - step / 2, centres + step / 2, shade, linewidth=1.5, zorder=3)
    for edge in range(1, len(chosen)):
        ax.axvline(edge - 0.5, color="#DDDDDD", linewidth=0.6)
    name_ticks(ax, "x", gene_names(result, chosen))
    legend(ax, [entry(name, colour(group)) for group, name in enumerate(Groups.of(result).group[:n_groups])])
    label = "log2 value" if is_log2 else "Preprocessed value"
    ax.set(xlim=(-0.5, len(chosen) - 0.5), ylabel=label, title="Genes by group")
    return ax


def gene_sets(result: Any, *, n_sets: int = 20, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The gene sets with the strongest evidence, and their direction in each contrast. A dot marks q < 0.05."""
    result = as_result(result, ["gene_set_t"], f"{_MAKERS}, with `gene_sets`", key)
    markers = Markers.of(result)
    tests = result[["gene_set_t", "gene_set_q"]].dropna(markers.kind, how="all")
    if markers.groups and tests.sizes["group"] == result.sizes["group"] == 2:  # one mirrors the other
        tests = tests.isel(group=[1])
    tests = tests.stack(column=[dim for dim in ("stratum", markers.kind) if dim in tests.dims])
    tests = tests.dropna("column", how="all").isel(column=slice(_MOST_GROUPS)).transpose("gene_set", "column")
    t, q = tests["gene_set_t"].values, tests["gene_set_q"].values
    if not t.size:
        raise InputError("No gene set could be tested in this result. Its summary says why.")
    strength = np.abs(np.nan_to_num(t))
    rank = np.argsort(np.argsort(-strength, axis=0), axis=0).min(axis=1)  # so that every group has its turn
    rows = np.lexsort((-strength.max(axis=1), rank))[:n_sets]
    shown = np.nan_to_num(t[rows])
    blocks = shown.argmax(axis=1) * (markers.is_against_rest and "stratum" not in result.dims)
    rows = rows[np.lexsort((-shown.mean(axis=1), blocks))]
    ax, reach = canvas(ax, (7.0, 5.2)), strength[rows].max()
    matrix(ax, t[rows], "t of the set: above zero is up", cmap="RdBu_r", vmin=-reach, vmax=reach)
    ax.plot(*np.nonzero(q[rows].T < SIGNIFICANCE), "o", color=INK, markersize=4, markeredgecolor="white")
    name_ticks(ax, "y", GeneSetTests.of(result).gene_set[rows], len(rows))
    name_ticks(ax, "x", [": ".join(map(str, contrast)) for contrast in tests["column"].values])
    ax.set_title("Leading gene sets")
    return ax


def _with_markers(result: Any, key: str | None, *others: str) -> tuple[xr.Dataset, Markers]:
    result = as_result(result, ["marker_t", *others], _MAKERS, key)
    if "stratum" in result.dims:
        first = Responses.of(result).stratum[0]
        raise InputError(f"This result has markers for each stratum. Choose one, as in result.sel(stratum={first!r}).")
    return result, Markers.of(result)


def _tested_group(markers: Markers, group: Any) -> int:
    tested = [at for at in markers.compared if not np.isnan(markers.t[:, at]).all()]
    if not tested:
        raise InputError("No gene could be tested in this result. Its summary says why.")
    at = tested[-1] if group is None else Factor.of(np.array([group], dtype=object)).among(markers.names)[0]
    if at not in tested:
        raise InputError(f"This result has no contrast for {group!r}. It has: {listing(markers.names[tested], 12)}.")
    return int(at)


def _leading(markers: Markers, count: int) -> Ints:
    if not len(genes := markers.leading_of_all(count, count)):
        raise InputError("No gene is higher in one group than in the others, so there is no marker to draw.")
    return genes


def _named(result: xr.Dataset, genes: str | Sequence[str]) -> Ints:
    """An id is one gene, and a symbol is all of its probes."""
    ids, symbols = result["gene"].values.astype(str), gene_names(result)
    analysed = ~np.isnan(MarkerTests.of(result).marker_level)
    names = [genes] if isinstance(genes, str) else [str(name) for name in genes]
    found = [np.flatnonzero(analysed & ((ids == name) | (symbols == name))) for name in names]
    if absent := [name for name, at in zip(names, found, strict=True) if not len(at)]:
        raise InputError(f"No analysed gene is called {listing(absent)}. Give ids or symbols, such as {symbols[0]}.")
    return np.concatenate(found)
