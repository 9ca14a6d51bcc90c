"""The samples one by one, and how they cluster."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from pcabga.data.ids import positions
from pcabga.data.labels import Factor
from pcabga.data.types import Floats, Ints
from pcabga.pl.colouring import Colouring
from pcabga.pl.labels import label_points
from pcabga.pl.samples import draw_points
from pcabga.pl.style import INK, NEUTRAL, SMALL, as_groups, canvas, colour, entry, legend, literal, marker, name_ticks
from pcabga.results.embedded import as_result
from pcabga.results.schema.design import Groups
from pcabga.results.schema.quality import Dendrogram
from pcabga.results.views import first_grouping
from pcabga.results.wording import sample_notes

_MOST_NAMES = 60
_MOST_KEYS = 24
_MOST_BANDS = 4
_BAND, _TREE = 0.035, 0.2  # of the map's height


def distributions(result: Any, *, color: str | None = None, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each sample's values as they were analysed: the median, the middle half, and the 5th to 95th percentiles."""
    result = as_result(result, ["sample_percentile"], "overview", key)
    ax, groups = canvas(ax), _colouring(result, color)
    rows = np.argsort(groups.codes, kind="stable")
    low, lower, median, upper, high = (
        result["sample_percentile"].sel(percentile=p).values[rows] for p in (5, 25, 50, 75, 95)
    )
    places, shades = np.arange(len(rows)), [colour(code) for code in groups.codes[rows]]
    width = min(280 / len(rows), 12)
    ax.vlines(places, low, high, shades, linewidth=min(width / 3, 1))
    ax.vlines(places, lower, upper, shades, linewidth=width)
    ax.plot(places, median, "_", color=INK, markersize=max(width, 1))
    name_ticks(ax, "x", result["sample"].values[rows], _MOST_NAMES)
    _key_to(ax, groups)
    ax.set(ylabel="Value", title="The values of each sample")
    return ax


def depths(result: Any, *, color: str | None = None, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each sample's total against its share of genes that are zero or missing. Those that fall short are named."""
    result = as_result(result, ["depth", "n_present"], "overview", key)
    ax, groups = canvas(ax), _colouring(result, color)
    points = np.column_stack([result["depth"], 1 - result["n_present"] / result.sizes["gene"]])
    draw_points(ax, points, groups.codes)
    named = np.flatnonzero(result["is_shallow"] | result["is_sparse"])[:_MOST_KEYS]
    label_points(ax, points[named], list(result["sample"].values[named]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    _key_to(ax, groups)
    ax.set(xlabel="Total of the input values", ylabel="Genes that are zero or missing", title="Depth and coverage")
    return ax


def distances(result: Any, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The distance between every two samples, in the order of their clustering, under bands for the annotations."""
    result = as_result(result, ["distance", "branch_height"], "overview", key)
    tree = Dendrogram.of(result)
    ax, distance = canvas(ax, (7.5, 6.5)), tree.distance
    n_shown, rows = len(distance), positions(result.indexes["mapped_sample"], result.indexes["sample"])
    apart = np.ma.masked_array(distance, np.eye(n_shown, dtype=bool))  # zeros would take up half of the colours
    image = ax.imshow(apart, cmap="viridis_r", aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, cax=ax.inset_axes((0.3, -0.05, 0.4, 0.025)), orientation="horizontal", label="Distance")

    top, keys, n_colours = -0.5 - _BAND * n_shown / 3, list[Line2D](), 0
    for name, known in list(_classes(result).items())[:_MOST_BANDS]:
        band = [[to_rgb(NEUTRAL if code < 0 else colour(n_colours + code)) for code in known.codes[rows]]]
        bottom, top = top, top - _BAND * n_shown
        ax.imshow(band, extent=(-0.5, n_shown - 0.5, bottom, top), aspect="auto", interpolation="nearest")
        ax.text(-0.5, (top + bottom) / 2, f"{literal(name)} ", ha="right", va="center", fontsize=SMALL)
        if len(keys) + len(known.levels) <= _MOST_KEYS:
            keys += [entry(f"{name}: {level}", colour(n_colours + g), "s") for g, level in enumerate(known.levels)]
        n_colours += len(known.levels)
    branches = _branches(result) * [1, -_TREE * n_shown] + [0, top]
    ax.add_collection(LineCollection(list(branches), colors=INK, linewidths=0.7))

    _name_leaves(ax, result, rows)
    if keys:
        legend(ax, keys)
    ax.spines[:].set_visible(False)
    some = f", for {n_shown:,} of them" if n_shown < result.sizes["sample"] else ""
    ax.set(xlim=(-0.5, n_shown - 0.5), ylim=(n_shown - 0.5, top - 1.03 * _TREE * n_shown), xticks=[])
    ax.set_title(f"Distances between samples{some}")
    return ax


def _name_leaves(ax: Axes, result: xr.Dataset, rows: Ints) -> None:
    """Name every sample if the names fit, and otherwise the most isolated of each stretch of the tree."""
    names = result["sample"].values[rows]
    name_ticks(ax, "y", names, _MOST_NAMES)
    if len(rows) > _MOST_NAMES:
        isolation, named = result["isolation"].values[rows], list[int]()
        for place in np.argsort(-isolation, kind="stable").tolist():
            if all(abs(place - other) >= len(rows) / _MOST_NAMES for other in named):
                named.append(place)
        ax.set_yticks(named, [literal(name, 60) for name in names[named]], fontsize=SMALL - 3)
        ax.set_ylabel("The most isolated samples are named", fontsize=SMALL)


def _branches(result: xr.Dataset) -> Floats:
    """Merges x four corners x (place, height as a share of the greatest)."""
    tree = Dendrogram.of(result)
    heights = tree.branch_height
    nodes, branches = [(float(place), 0.0) for place in range(len(heights) + 1)], []
    for left, right, height in zip(tree.branch_left, tree.branch_right, heights / (heights.max() or 1), strict=True):
        branches.append([nodes[left], (nodes[left][0], height), (nodes[right][0], height), nodes[right]])
        nodes.append(((nodes[left][0] + nodes[right][0]) / 2, height))
    return np.array(branches)


def _classes(result: xr.Dataset) -> dict[str, Factor]:
    """The groups, or else the annotations that were checked, those with the fewest classes first.

    The one that colours the other figures leads them all, so that it has the same colours here.
    """
    notes = sample_notes(result)
    values = {
        name: Groups.of(result).label if "label" in result else notes[name] for name in result.indexes["annotation"]
    }
    classes, first = {name: as_groups(result, own) for name, own in values.items()}, first_grouping(result)
    return dict(sorted(classes.items(), key=lambda item: (item[0] != first, len(item[1].levels))))


def _colouring(result: xr.Dataset, color: str | None) -> Factor:
    return Colouring.of(result, color or (None if "label" in result else first_grouping(result))).groups


def _key_to(ax: Axes, groups: Factor) -> None:
    if len(groups.levels):
        legend(ax, [entry(name, colour(g), marker(g)) for g, name in enumerate(groups.levels[:_MOST_KEYS])])
