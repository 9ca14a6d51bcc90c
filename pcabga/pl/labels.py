"""Labels for points, placed so that they do not collide."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from pcabga.data.types import Floats
from pcabga.pl.style import INK, SMALL, literal

_DISTANCES = (4, 12, 22, 34, 48, 64, 84)  # in points
_ANGLES = np.radians([45, 135, -45, -135, 90, -90, 0, 180, 20, 160, -20, -160])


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
        anchors = [self.axes.transData.transform(label.xy) for label in self.labels]
        taken = [Bbox([anchor - 2.5 * pixels, anchor + 2.5 * pixels]) for anchor in anchors]
        for label, anchor in zip(self.labels, anchors, strict=True):
            label.set_visible(True)
            size = np.array(Text.get_window_extent(label, renderer).size) + 3 * pixels
            for distance, angle in product(_DISTANCES, _ANGLES):
                heading = np.array([np.cos(angle), np.sin(angle)])
                offset = distance * pixels * heading + np.sign(heading.round(3)) * size / 2
                box = Bbox([anchor + offset - size / 2, anchor + offset + size / 2])
                if frame.contains(*box.min) and frame.contains(*box.max) and not box.count_overlaps(taken):
                    label.xyann = tuple(offset / pixels)
                    taken.append(box)
                    break
            else:
                label.set_visible(False)


def label_points(ax: Axes, points: Floats, names: Sequence[object], *, bold: bool = False) -> None:
    """Earlier names get the better places, and one that has no free place is left out."""
    placer = next((artist for artist in ax.artists if isinstance(artist, _Placer)), None)
    if placer is None:
        ax.add_artist(placer := _Placer())
    for point, name in zip(points, names, strict=True):
        label = ax.annotate(
            literal(name, 24),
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
