"""Labels for points, placed so that they do not collide, and hide as few points as they can."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from pcabga.data.types import Floats, Ints
from pcabga.pl.style import INK, SMALL, literal

_DISTANCES = (4, 10, 18, 28, 40, 54, 70, 90)  # in points
_ANGLES = np.radians([45, 135, -45, -135, 90, -90, 0, 180, 20, 160, -20, -160])
_CLEARANCE = 3  # in points, around each point drawn
_COST_OF_HIDING = 40  # a label goes this much further, in points, to hide no point rather than one


class _Placer(Artist):
    """Moves the labels just before they are drawn: only then is the size of the axes known."""

    zorder = -10

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[Annotation] = []
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        assert isinstance(self.axes, Axes)
        frame, pixels = self.axes.bbox, float(np.asarray(renderer.points_to_pixels(1.0)))
        anchors = self.axes.transData.transform([label.xy for label in self.labels])
        room = pixels * np.array([[6.0 if label.get_fontweight() == "bold" else 2.5] for label in self.labels])
        taken = [Bbox(corners) for corners in zip(anchors - room, anchors + room, strict=True)]
        dots = self.axes.transData.transform(_points_drawn(self.axes))
        heading = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_DISTANCES), 1))
        distance = np.repeat(_DISTANCES, len(_ANGLES))
        for label, anchor in zip(self.labels, anchors, strict=True):
            label.set_visible(True)
            half = np.array(Text.get_window_extent(label, renderer).size) / 2 + 1.5 * pixels
            places = anchor + pixels * distance[:, None] * heading + np.sign(heading.round(3)) * half
            hidden = _count_within(dots, places, half + _CLEARANCE * pixels)
            for place in places[np.argsort(distance + _COST_OF_HIDING * np.log2(1 + hidden), kind="stable")]:
                box = Bbox([place - half, place + half])
                if frame.contains(*box.min) and frame.contains(*box.max) and not box.count_overlaps(taken):
                    label.xyann = tuple((place - anchor) / pixels)
                    taken.append(box)
                    break
            else:
                label.set_visible(False)


def _points_drawn(ax: Axes) -> Floats:
    """Not those of the background, which lies below matplotlib's usual level for lines."""
    marked = [line.get_xydata() for line in ax.lines if line.get_linestyle() == "None" and line.get_zorder() >= 2]
    return np.vstack([np.empty((0, 2)), *marked])


def _count_within(dots: Floats, places: Floats, half: Floats) -> Ints:
    near = dots[((dots > places.min(axis=0) - half) & (dots < places.max(axis=0) + half)).all(axis=1)]
    across, up = (np.abs(near[:, side] - places[:, side, None]) < half[side] for side in (0, 1))
    counts: Ints = (across & up).sum(axis=1)
    return counts


def label_points(ax: Axes, points: Floats, names: Sequence[object], *, bold: bool = False) -> None:
    """Earlier names get the better places, and one that has no free place is left out."""
    if not len(names):
        return
    placer = next((artist for artist in ax.artists if isinstance(artist, _Placer)), None)
    if placer is None:
        ax.add_artist(placer := _Placer())
    for point, name in zip(points, names, strict=True):
        label = ax.annotate(
            literal(name),
            tuple(point),
            xytext=(0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            color=INK,
            fontsize=SMALL - (not bold),
            fontweight="bold" if bold else "normal",
            bbox={"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.75},
            arrowprops={"arrowstyle": "-", "color": "#555555", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 1},
            zorder=10,
        )
        label.set_in_layout(False)
        placer.labels.append(label)
