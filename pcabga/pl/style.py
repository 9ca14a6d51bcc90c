"""The look that all figures share."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor
from pcabga.data.types import Floats
from pcabga.results.wording import inertia_shares

# Okabe and Ito's colours, and three of Paul Tol's, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#999933", "#882255", "#000000")
_MARKERS = ("o", "s", "^", "D", "v", "<", "X")  # no plus: snapped to pixels, a small one vanishes
HIGH, LOW, NEUTRAL, INK = "#B2182B", "#2166AC", "#9A9A9A", "#222222"
SMALL = 8

_MOST_TICKS = 45
_LINE, _LONGEST_LINE = 36, 200  # in characters
_LINES_ON_A_SIDE = 26
_ROOM_FOR_A_NAME = 26  # characters
_LETTER = 0.6  # its width, as a share of the font size


def colour(index: int) -> str:
    """The colour of a code from `as_groups`. A sample with no group is grey."""
    return NEUTRAL if index < 0 else COLOURS[index % len(COLOURS)]


def as_groups(result: xr.Dataset, labels: Any) -> Factor:
    """Code labels by their places in the result's ``group``, so that a group has one colour in every figure.

    Labels that are not the result's groups keep their own order.
    """
    own = Factor.of(labels)
    if len(own.levels) != result.sizes.get("group"):
        return own
    among = Factor(groups := result["group"].values, own.among(groups))
    return among if among.sizes.all() else own


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def literal(text: object, width: int = _LINE) -> str:
    """Users' text, with no ``$`` left to start a formula. It is wrapped and never cut, so names stay distinct."""
    plain = " ".join("".join(letter if letter.isprintable() else " " for letter in str(text)).split())
    return textwrap.fill(plain, width, break_on_hyphens=False).replace("$", r"\$")


def canvas(ax: Axes | None, size: tuple[float, float] = (7.0, 4.6)) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def require_label(result: xr.Dataset, dim: str, value: object) -> None:
    if value not in result.indexes[dim]:
        raise InputError(f"This result has no {dim} {value}. It has: {listing(result.indexes[dim], 12)}.")


def axis_title(result: xr.Dataset, axis: int, whole: str = "the variation") -> str:
    return f"Axis {axis} ({inertia_shares(result)[result.indexes['axis'].get_loc(axis)]:.1%} of {whole})"


def component_title(result: xr.Dataset, pc: int) -> str:
    return f"PC{pc} ({float(result['variance_ratio'].sel(pc=pc)):.1%} of variance)"


def entry(label: object, shade: str, symbol: str = "o", **style: Any) -> Line2D:
    style.setdefault("linestyle", "")
    return Line2D([], [], color=shade, marker=symbol, label=literal(label), **style)


key = entry  # for a figure that has no parameter of that name


def legend(ax: Axes, keys: Sequence[Artist]) -> None:
    """Outside the axes, where it covers nothing."""
    labels = [str(each.get_label()) for each in keys]
    n_columns = 1 + (len(keys) - 1) // 24
    ax.legend(keys, labels, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=SMALL, ncols=n_columns)


def name_ticks(ax: Axes, side: str, names: Iterable[object], most: int = _MOST_TICKS) -> None:
    """Name the positions 0, 1, ... on the x or y side, unless there are too many to read."""
    texts, axis = list(map(str, names)), ax.xaxis if side == "x" else ax.yaxis
    if not 0 < len(texts) <= most:
        axis.set_ticks([])
        return
    longest, n_lines = max(map(len, texts)), max(_LINES_ON_A_SIDE // len(texts), 1)
    width = int(np.clip(np.ceil(longest / n_lines), _LINE, _LONGEST_LINE))
    size = SMALL if len(texts) <= 25 else SMALL - 2 if len(texts) <= _MOST_TICKS else SMALL - 3
    upright = side == "x" and len(texts) * min(longest, width) > 48
    axis.set_ticks(range(len(texts)), [literal(text, width) for text in texts], rotation=90 * upright, fontsize=size)
    # Long names would squeeze the plot to nothing, so a figure that holds nothing else grows to take them.
    if isinstance(figure := ax.figure, Figure) and figure.axes == [ax] and (side == "y" or upright):
        inches = max(min(longest, width) - _ROOM_FOR_A_NAME, 0) * size * _LETTER / 72
        figure.set_size_inches(*figure.get_size_inches() + np.array([side == "y", side == "x"]) * inches)


def whole_ticks(ax: Axes, sides: str = "x") -> None:
    for side in sides:
        (ax.xaxis if side == "x" else ax.yaxis).set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def matrix(ax: Axes, values: Floats, label: str, **style: Any) -> AxesImage:
    style.setdefault("aspect", "auto")
    image = ax.imshow(np.ma.masked_invalid(values), interpolation="nearest", **style)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0, 0.035, 1)), label=label)
    ax.spines[:].set_visible(False)
    return image
