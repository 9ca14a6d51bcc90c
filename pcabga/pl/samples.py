"""Samples on the axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, as_measurement
from pcabga.data.types import Floats, Ints
from pcabga.pl.crowding import thinned, title_side
from pcabga.pl.labels import label_points
from pcabga.pl.style import INK, NEUTRAL, axis_title, canvas, colour, key, legend, literal, marker, require_label
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.schema.axes import Centroids
from pcabga.results.schema.calls import Thresholds
from pcabga.results.schema.design import Groups
from pcabga.results.wording import sample_notes

_ELLIPSE_SDS = 2.0
_AXIS_RULES = ("centroid", "threshold", "gaussian")  # those that call a sample by its place on the axes
_MOST_KEYS = 40
_MOST_LABEL_CHARACTERS = 70
_MOST_VECTOR_POINTS = 2000
_MOST_POINTS = 20_000


@dataclass(frozen=True)
class Cloud:
    """The training samples as they are to be drawn."""

    points: Floats
    groups: Factor
    centres: Floats
    kind: str

    @classmethod
    def of(cls, result: xr.Dataset, axes: list[int], fitted: bool, color: str | None = None) -> Cloud:
        for axis in axes:
            require_label(result, "axis", axis)
        cross_validated = not fitted and "cv_score" in result and bool(result["cv_score"].notnull().any())
        points = result["cv_score" if cross_validated else "score"].sel(axis=axes).transpose("sample", "axis").values
        groups = _grouping(result, color)
        if Centroids.is_in(result) and color is None and not cross_validated:
            return cls(points, groups, result["centroid"].sel(axis=axes).transpose("group", "axis").values, "Fitted")
        drawn = [points[(groups.codes == g) & ~np.isnan(points[:, 0])] for g in range(len(groups.levels))]
        centres = np.array([part.mean(axis=0) if len(part) else np.full(len(axes), np.nan) for part in drawn])
        return cls(points, groups, centres, "Cross-validated" if cross_validated else "Fitted")

    def draw(self, ax: Axes, points: Floats | None = None) -> None:
        draw_points(ax, self.points if points is None else points, self.groups.codes)


def scores(
    result: Any,
    axes: tuple[int, int] = (1, 2),
    *,
    fitted: bool = False,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Samples with their centroids and two-sd ellipses; for a single axis, a strip with the decision boundary.

    Scores are the cross-validated ones unless ``fitted``. Test samples are hollow, and coloured by their known
    group or else by their call. ``color`` names a sample annotation to colour by instead of the groups. Where a few
    far samples would squash the rest, the axis is compressed toward its ends, and its title says so.
    """
    result = as_result(result, ["score", "eigenvalue"], "bga, predict or ordinate")
    ax = canvas(ax)
    shown = list(axes[:1] if result.sizes["axis"] == 1 else axes)
    measured = None if color is None else as_measurement(_annotation(result, color))
    cloud = Cloud.of(result, shown, fitted, color)
    ax.set_title(f"{cloud.kind} scores" if Centroids.is_in(result) else "Sample scores")
    if measured is not None:
        _shaded(ax, cloud.points, measured, str(color))
        title_axes(ax, result, shown, cloud.points)
        return ax
    names = tags = [str(name) for name in cloud.groups.levels]
    if sum(map(len, names)) > _MOST_LABEL_CHARACTERS:  # the names would bury the points
        tags = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{tag}  {name}" for tag, name in zip(tags, names, strict=True)]
    keys = [key(name, colour(g), marker(g)) for g, name in enumerate(names[:_MOST_KEYS])]
    test = _test_samples(result, shown) if color is None else None
    if len(shown) == 1:
        keys = _strip(ax, result, cloud, test, with_boundary=color is None)
    else:
        _plane(ax, cloud, tags, test)
    if test is not None:
        keys.append(key("test sample", INK, markerfacecolor="none"))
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
    x, y = points[drawn].T if points.shape[1] > 1 else (points[drawn, 0], measured[drawn])
    dots = ax.scatter(
        x, y, _point_size(len(x)) ** 2, measured[drawn], linewidths=0, rasterized=len(x) > _MOST_VECTOR_POINTS
    )
    ax.figure.colorbar(dots, label=literal(name))


def _point_size(n_points: int) -> float:
    return float(np.clip(90 / np.sqrt(n_points), 1.5, 5.5))


def draw_points(ax: Axes, points: Floats, codes: Ints, hollow: bool = False) -> None:
    drawn = thinned(codes, _MOST_POINTS)
    points, codes = points[drawn], codes[drawn]
    size = _point_size(len(points))
    # The largest group goes first, so that it does not bury the small ones.
    levels, counts = np.unique(codes, return_counts=True)
    for g in levels[np.argsort(-counts, kind="stable")]:
        shade = NEUTRAL if g < 0 else colour(g)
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


def _plane(ax: Axes, cloud: Cloud, tags: list[str], test: tuple[Floats, Ints] | None) -> None:
    draw_origin(ax)
    cloud.draw(ax)
    for g, centre in enumerate(cloud.centres):
        own = cloud.points[(cloud.groups.codes == g) & ~np.isnan(cloud.points[:, 0])]
        if len(own) > 2:
            variances, directions = np.linalg.eigh(np.cov(own.T))
            turn = np.linspace(0, 2 * np.pi, 90)  # a polygon follows a compressed axis, which an Ellipse would not
            ring = np.column_stack([np.cos(turn), np.sin(turn)]) * _ELLIPSE_SDS * np.sqrt(np.maximum(variances, 0))
            ax.add_patch(Polygon(centre + ring @ directions.T, fill=False, color=colour(g), linewidth=1, zorder=3))
    if test is not None:
        draw_points(ax, *test, hollow=True)
    draw_centres(ax, cloud.centres, tags)


def _strip(
    ax: Axes, result: xr.Dataset, cloud: Cloud, test: tuple[Floats, Ints] | None, with_boundary: bool
) -> list[Line2D]:
    def in_rows(points: Floats, codes: Ints, shift: float) -> Floats:
        jitter = np.random.default_rng(0).uniform(-0.13, 0.13, len(points))
        return np.column_stack([points[:, 0], np.maximum(codes, 0) + shift + jitter])

    shift, n_rows = 0.0 if test is None else 0.18, max(len(cloud.groups.levels), 1)
    cloud.draw(ax, in_rows(cloud.points, cloud.groups.codes, -shift))
    if len(cloud.centres):
        draw_centres(ax, np.column_stack([cloud.centres[:, 0], np.arange(n_rows) - shift]), None)
    if test is not None:
        draw_points(ax, in_rows(*test, shift), test[1], hollow=True)
    ax.set_yticks(range(len(cloud.groups.levels)), [literal(name) for name in cloud.groups.levels])
    ax.set_ylim(n_rows - 0.4, -0.6)
    keys = [key("centroid", NEUTRAL, markersize=9, markeredgecolor=INK)] if len(cloud.centres) else []
    if with_boundary and result.sizes.get("group") == 2 and parameters_of(result).get("rule") in _AXIS_RULES:
        ax.axvline(_boundary(result), color=INK, linestyle="--", linewidth=1)
        keys.append(key("decision boundary", INK, "", linestyle="--", linewidth=1))
    return keys


def _boundary(model: xr.Dataset) -> float:
    if Thresholds.is_in(model) and model["threshold"].notnull().all():
        return float(Thresholds.of(model).threshold[0, 0])
    return float(model["gaussian_mean" if model.get("gaussian_has_evidence", False) else "centroid"].mean())


def _grouping(result: xr.Dataset, color: str | None) -> Factor:
    labelled = Groups.of(result)
    if color is None and "label" in result:
        levels = labelled.group
        return Factor(levels, Factor.of(labelled.label).among(levels))
    if color is None or as_measurement(values := _annotation(result, color)) is not None:
        return Factor(np.array([]), np.full(result.sizes["sample"], -1))
    return Factor.of(values)


def _annotation(result: xr.Dataset, name: str) -> Any:
    if name not in (known := sample_notes(result)):
        raise InputError(f"The result has no sample annotation {name!r}. It has: {listing(known, 20) or 'none'}.")
    return known[name]


def _test_samples(result: xr.Dataset, axes: list[int]) -> tuple[Floats, Ints] | None:
    if "test_score" not in result:
        return None
    known, called = (
        Factor.of(result.get(name, result["test_predicted"]).values).among(Groups.of(result).group)
        for name in ("test_label", "test_predicted")
    )
    return result["test_score"].sel(axis=axes).transpose("test_sample", "axis").values, np.where(
        known >= 0, known, called
    )
