"""Samples on the axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from pcabga.data.labels import Factor
from pcabga.data.types import Floats, Ints
from pcabga.pl.colouring import Colouring
from pcabga.pl.crowding import thinned, title_side
from pcabga.pl.labels import label_points
from pcabga.pl.style import INK, NEUTRAL, axis_title, canvas, colour, entry, legend, literal, marker, require_label
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.miscalls import KnownCalls
from pcabga.results.schema.axes import Centroids
from pcabga.results.schema.calls import Thresholds

_ELLIPSE_SDS = 2.0
_AXIS_RULES = ("centroid", "threshold", "gaussian")  # those that call a sample by its place on the axes
_MOST_KEYS = 40
_MOST_NAMED = 8
_MOST_LABEL_CHARACTERS = 70
_MOST_VECTOR_POINTS = 2000
_MOST_POINTS = 20_000


@dataclass(frozen=True)
class Cloud:
    """The training samples as they are to be drawn."""

    points: Floats
    colouring: Colouring
    centres: Floats
    kind: str

    @classmethod
    def of(cls, result: xr.Dataset, axes: list[int], fitted: bool, colouring: Colouring) -> Cloud:
        for axis in axes:
            require_label(result, "axis", axis)
        cross_validated = not fitted and "cv_score" in result and bool(result["cv_score"].notnull().any())
        points = result["cv_score" if cross_validated else "score"].sel(axis=axes).transpose("sample", "axis").values
        groups = colouring.groups
        if Centroids.is_in(result) and colouring.name is None and not cross_validated:
            return cls(points, colouring, result["centroid"].sel(axis=axes).transpose("group", "axis").values, "Fitted")
        drawn = [points[(groups.codes == g) & ~np.isnan(points[:, 0])] for g in range(len(groups.levels))]
        centres = np.array([part.mean(axis=0) if len(part) else np.full(len(axes), np.nan) for part in drawn])
        return cls(points, colouring, centres, "Cross-validated" if cross_validated else "Fitted")

    @property
    def groups(self) -> Factor:
        return self.colouring.groups

    def draw(self, ax: Axes, points: Floats) -> None:
        if self.colouring.numbers is None:
            draw_points(ax, points, self.groups.codes)
        else:
            _shaded(ax, points, self.colouring.numbers, str(self.colouring.name))


def scores(
    result: Any,
    axes: tuple[int, int] = (1, 2),
    *,
    fitted: bool = False,
    color: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Samples with their centroids and two-sd ellipses; for a single axis, a strip with the decision boundary.

    Scores are the cross-validated ones unless ``fitted``. Test samples are hollow, and coloured by their known
    group or else by their call. Miscalled samples are crossed. ``color`` names a sample annotation or a gene to colour
    by instead of the groups. Where a few far samples would squash the rest, the axis is compressed toward its ends,
    and its title says so.
    """
    source, result = result, as_result(result, ["score", "eigenvalue"], "bga, predict or ordinate", key)
    shown = list(axes[:1] if result.sizes["axis"] == 1 else axes)
    cloud = Cloud.of(result, shown, fitted, Colouring.of(result, color, source))
    ax = canvas(ax)
    ax.set_title(f"{cloud.kind} scores" if Centroids.is_in(result) else "Sample scores")
    if (numbers := cloud.colouring.numbers) is not None:
        if len(shown) == 1:
            ax.set_ylabel(literal(color))
        cloud.draw(ax, np.column_stack([cloud.points, numbers])[:, :2])
        title_axes(ax, result, shown, cloud.points)
        return ax
    names = tags = [str(name) for name in cloud.groups.levels]
    if sum(map(len, names)) > _MOST_LABEL_CHARACTERS:  # the names would bury the points
        tags = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{tag}  {name}" for tag, name in zip(tags, names, strict=True)]
    keys = [entry(name, colour(g), marker(g)) for g, name in enumerate(names[:_MOST_KEYS])]
    test = _test_samples(result, shown) if color is None else None
    if len(shown) == 1:
        shift = 0.0 if test is None else 0.18
        points = _in_rows(cloud.points, cloud.groups.codes, -shift)
        new = None if test is None else _in_rows(*test, shift)
        keys = _strip(ax, result, cloud, shift)
    else:
        points, new = cloud.points, None if test is None else test[0]
        _plane(ax, cloud, tags)
    cloud.draw(ax, points)
    called = [(KnownCalls.of(result, "cv"), points)] if color is None and "cv_predicted" in result else []
    if test is not None and new is not None:
        draw_points(ax, new, test[1], hollow=True)
        keys.append(entry("test sample", INK, markerfacecolor="none"))
        called.append((KnownCalls.of(result, "test"), new))
    keys += _mark_miscalled(ax, called)
    if keys:
        legend(ax, keys)
    title_axes(ax, result, shown, cloud.points if test is None else np.vstack([cloud.points, test[0]]))
    return ax


def title_axes(ax: Axes, result: xr.Dataset, shown: list[int], points: Floats) -> None:
    for side, axis, values in zip("xy", shown, points.T, strict=False):
        title_side(ax, side, axis_title(result, axis), values)
    ax.autoscale_view()


def _shaded(ax: Axes, points: Floats, measured: Floats, name: str) -> None:
    drawn = thinned(np.zeros(len(points), dtype=np.intp), _MOST_POINTS)
    drawn = drawn[np.argsort(np.nan_to_num(measured[drawn], nan=-np.inf), kind="stable")]  # the few high ones on top
    (x, y), shades = points[drawn].T, colormaps["viridis"].with_extremes(bad="#DDDDDD")
    style: dict[str, Any] = {"linewidths": 0, "plotnonfinite": True, "rasterized": len(x) > _MOST_VECTOR_POINTS}
    dots = ax.scatter(x, y, _point_size(len(x)) ** 2, measured[drawn], cmap=shades, **style)
    ax.figure.colorbar(
        dots,
        cax=ax.inset_axes((1.03, 0, 0.035, 0.7)),
        label=literal(name) + " (grey: no value)" * bool(np.isnan(measured).any()),
    )


def _point_size(n_points: int) -> float:
    return float(np.clip(90 / np.sqrt(n_points), 1.5, 5.5))


def draw_points(ax: Axes, points: Floats, codes: Ints, hollow: bool = False) -> None:
    drawn = thinned(codes, _MOST_POINTS)
    points, codes = points[drawn], codes[drawn]
    size = _point_size(len(points))
    # The largest group goes first, so that it does not bury the small ones.
    levels, counts = np.unique(codes, return_counts=True)
    for g in levels[np.argsort(-counts, kind="stable")]:
        shade = colour(g)
        ax.plot(
            *points[codes == g].T,
            linestyle="",
            marker=marker(max(g, 0)),
            markersize=size + hollow,
            markerfacecolor="none" if hollow else shade,
            markeredgecolor=shade,
            markeredgewidth=min(size / 4, 1.1) * hollow,
            alpha=0.85 if len(points) < _MOST_VECTOR_POINTS else 0.45,
            rasterized=len(points) > _MOST_VECTOR_POINTS,
        )


def draw_centres(ax: Axes, centres: Floats, names: list[str] | None) -> None:
    known = [g for g, centre in enumerate(centres) if not np.isnan(centre[0])]
    for g in known:
        ax.plot(
            *centres[g],
            marker=marker(g),
            markersize=9,
            color=colour(g),
            markeredgecolor=INK,
            markeredgewidth=1.3,
            zorder=5,
        )
    if names is not None and len(known):
        label_points(ax, centres[known][:_MOST_KEYS], [names[g] for g in known[:_MOST_KEYS]], bold=True)


def draw_origin(ax: Axes) -> None:
    for line in (ax.axhline, ax.axvline):
        line(0, color="#DDDDDD", linewidth=0.8, zorder=0)


def _plane(ax: Axes, cloud: Cloud, tags: list[str]) -> None:
    draw_origin(ax)
    for g, centre in enumerate(cloud.centres):
        own = cloud.points[(cloud.groups.codes == g) & ~np.isnan(cloud.points[:, 0])]
        if len(own) > 2:
            variances, directions = np.linalg.eigh(np.cov(own.T))
            turn = np.linspace(0, 2 * np.pi, 90)  # a polygon follows a compressed axis, which an Ellipse would not
            ring = np.column_stack([np.cos(turn), np.sin(turn)]) * _ELLIPSE_SDS * np.sqrt(np.maximum(variances, 0))
            ax.add_patch(Polygon(centre + ring @ directions.T, fill=False, color=colour(g), linewidth=1, zorder=3))
    draw_centres(ax, cloud.centres, tags)


def _in_rows(points: Floats, codes: Ints, shift: float) -> Floats:
    jitter = np.random.default_rng(0).uniform(-0.13, 0.13, len(points))
    return np.column_stack([points[:, 0], np.maximum(codes, 0) + shift + jitter])


def _strip(ax: Axes, result: xr.Dataset, cloud: Cloud, shift: float) -> list[Line2D]:
    n_rows, with_boundary = max(len(cloud.groups.levels), 1), cloud.colouring.name is None
    if len(cloud.centres):
        draw_centres(ax, np.column_stack([cloud.centres[:, 0], np.arange(n_rows) - shift]), None)
    ax.set_yticks(range(len(cloud.groups.levels)), [literal(name) for name in cloud.groups.levels])
    ax.set_ylim(n_rows - 0.4, -0.6)
    keys = [entry("centroid", NEUTRAL, markersize=9, markeredgecolor=INK)] if len(cloud.centres) else []
    if with_boundary and result.sizes.get("group") == 2 and parameters_of(result).get("rule") in _AXIS_RULES:
        ax.axvline(_boundary(result), color=INK, linestyle="--", linewidth=1)
        keys.append(entry("decision boundary", INK, "", linestyle="--", linewidth=1))
    return keys


def _boundary(model: xr.Dataset) -> float:
    if Thresholds.is_in(model) and model["threshold"].notnull().all():
        return float(Thresholds.of(model).threshold[0, 0])
    return float(model["gaussian_mean" if model.get("gaussian_has_evidence", False) else "centroid"].mean())


def _mark_miscalled(ax: Axes, drawn: list[tuple[KnownCalls, Floats]]) -> list[Line2D]:
    """Cross the miscalled samples where they were drawn, and name them if they are few."""
    points = np.vstack([np.empty((0, 2)), *(places[calls.is_wrong] for calls, places in drawn)])
    if not len(points):
        return []
    n_samples = sum(len(places) for _, places in drawn)
    crossed, size = points[:: -(-n_samples // _MOST_POINTS)], 1.5 * _point_size(n_samples)  # thinned as the samples are
    is_dense = n_samples > _MOST_VECTOR_POINTS
    ax.scatter(
        crossed[:, 0], crossed[:, 1], size**2, INK, marker="x", linewidths=size / 9, zorder=4, rasterized=is_dense
    )
    if len(points) <= _MOST_NAMED:
        label_points(ax, points, [name for calls, _ in drawn for name in calls.samples[calls.is_wrong]])
    return [entry(f"miscalled ({len(points):,})", INK, "x")]


def _test_samples(result: xr.Dataset, axes: list[int]) -> tuple[Floats, Ints] | None:
    if "test_score" not in result:
        return None
    calls = KnownCalls.of(result, "test")
    points = result["test_score"].sel(axis=axes).transpose("test_sample", "axis").values
    return points, np.where(calls.known >= 0, calls.known, calls.called)
