"""Samples on the axes."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor
from pcabga.data.types import Floats, Ints
from pcabga.pl.labels import label_points
from pcabga.pl.style import INK, NEUTRAL, axis_title, canvas, colour, key, legend, literal, marker, require_label
from pcabga.results.cube import require_variables

_ELLIPSE_SDS = 2.0
_MOST_KEYS = 40
_MOST_LABEL_CHARACTERS = 70
_MOST_VECTOR_POINTS = 2000


@dataclass(frozen=True)
class Cloud:
    """The training samples as they are to be drawn."""

    points: Floats
    groups: Factor
    centres: Floats
    kind: str

    @classmethod
    def of(cls, result: xr.Dataset, axes: list[int], fitted: bool, color: str | None = None) -> "Cloud":
        for axis in axes:
            require_label(result, "axis", axis)
        cross_validated = not fitted and "cv_score" in result and bool(result["cv_score"].notnull().any())
        points = result["cv_score" if cross_validated else "score"].sel(axis=axes).transpose("sample", "axis").values
        groups = _grouping(result, color)
        if "centroid" in result and color is None and not cross_validated:
            return cls(points, groups, result["centroid"].sel(axis=axes).transpose("group", "axis").values, "Fitted")
        drawn = [points[(groups.codes == g) & ~np.isnan(points[:, 0])] for g in range(len(groups.levels))]
        centres = np.array([part.mean(axis=0) if len(part) else np.full(len(axes), np.nan) for part in drawn])
        return cls(points, groups, centres, "Cross-validated" if cross_validated else "Fitted")

    def draw(self, ax: Axes, points: Floats | None = None) -> None:
        draw_points(ax, self.points if points is None else points, self.groups.codes)


def scores(
    result: xr.Dataset,
    axes: tuple[int, int] = (1, 2),
    *,
    fitted: bool = False,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Samples with their centroids and two-sd ellipses; for a single axis, a strip with the decision boundary.

    Scores are the cross-validated ones unless ``fitted``. Test samples are hollow, and coloured by their known
    group or else by their call. ``color`` names a sample annotation to colour by instead of the groups.
    """
    require_variables(result, ["score", "eigenvalue"], "bga, predict or ordinate")
    ax = canvas(ax)
    shown = list(axes[:1] if result.sizes["axis"] == 1 else axes)
    cloud = Cloud.of(result, shown, fitted, color)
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
        ax.set_ylabel(axis_title(result, shown[1]))
    if test is not None:
        keys.append(key("test sample", INK, markerfacecolor="none"))
    if keys:
        legend(ax, keys)
    ax.set(
        xlabel=axis_title(result, shown[0]), title=f"{cloud.kind} scores" if "centroid" in result else "Sample scores"
    )
    return ax


def draw_points(ax: Axes, points: Floats, codes: Ints, hollow: bool = False) -> None:
    size = float(np.clip(60 / np.sqrt(len(points)), 1.2, 5.5))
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
            height, width = 2 * _ELLIPSE_SDS * np.sqrt(np.maximum(variances, 0))
            angle = np.degrees(np.arctan2(*directions[::-1, 1]))
            ax.add_patch(
                Ellipse(centre, width, height, angle=angle, fill=False, color=colour(g), linewidth=1, zorder=3)
            )
    if test is not None:
        draw_points(ax, *test, hollow=True)
    draw_centres(ax, cloud.centres, tags)
    ax.autoscale_view()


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
    if with_boundary and result.sizes.get("group") == 2:
        ax.axvline(_boundary(result), color=INK, linestyle="--", linewidth=1)
        keys.append(key("decision boundary", INK, "", linestyle="--", linewidth=1))
    return keys


def _boundary(model: xr.Dataset) -> float:
    if "threshold" in model and model["threshold"].notnull().all():
        return float(model["threshold"].values[0, 0])
    return float(model["gaussian_mean" if model.get("gaussian_has_evidence", False) else "centroid"].mean())


def _grouping(result: xr.Dataset, color: str | None) -> Factor:
    if color is None and "label" in result:
        levels = result["group"].values
        return Factor(levels, Factor.of(result["label"].values).among(levels))
    if color is None:
        return Factor(np.array([]), np.full(result.sizes["sample"], -1))
    if f"obs_{color}" not in result.coords:
        known = [str(name)[4:] for name in result.coords if str(name).startswith("obs_")]
        raise InputError(f"The result has no sample annotation {color!r}. It has: {listing(known, 20) or 'none'}.")
    return Factor.of(result[f"obs_{color}"].data)


def _test_samples(result: xr.Dataset, axes: list[int]) -> tuple[Floats, Ints] | None:
    if "test_score" not in result:
        return None
    known, called = (
        Factor.of(result.get(name, result["test_predicted"]).values).among(result["group"].values)
        for name in ("test_label", "test_predicted")
    )
    return result["test_score"].sel(axis=axes).transpose("test_sample", "axis").values, np.where(
        known >= 0, known, called
    )
