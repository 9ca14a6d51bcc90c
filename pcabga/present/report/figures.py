"""Which figures a result gets, and what their captions say."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import matplotlib
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcabga import pl
from pcabga.data.labels import Factor, as_measurement
from pcabga.present.components import described_components

_MOST_AXES = 3
_MOST_COMPONENTS = 4
_MOST_COLOURS = 10
_SIZE, _TALL = (7.0, 4.4), (7.0, 5.6)

Plan = tuple[Callable[..., Axes], str]


@dataclass(frozen=True)
class Picture:
    caption: str
    svg_base64: str


def pictures(result: xr.Dataset) -> list[Picture]:
    planners = {"score": _ordination, "n_genes": _sweep, "extreme": _interpretation, "recovery": _stability}
    plans = [plan for name, planner in planners.items() if name in result.variables for plan in planner(result)]
    return [Picture(caption, _drawn(draw, result)) for draw, caption in plans]


def _drawn(draw: Callable[..., Axes], result: xr.Dataset) -> str:
    figure = Figure(figsize=_TALL if draw is pl.heatmap else _SIZE, layout="constrained")
    image = io.BytesIO()
    # Text stays text, so the browser supplies any letter that matplotlib's font lacks.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pcabga"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        draw(result, ax=figure.add_subplot())
        figure.savefig(image, format="svg", dpi=130, metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()


def _ordination(result: xr.Dataset) -> Iterator[Plan]:
    if "centroid" not in result:
        yield (
            partial(pl.scores, color=_first_grouping(result)),
            "Samples on the first axes. No groups were used to find them.",
        )
    elif "cv_score" in result:
        yield pl.scores, "Each sample as scored by a model that never saw it. This is the picture to trust."
        yield (
            partial(pl.scores, fitted=True),
            "The fitted scores, which separate even pure noise when genes outnumber samples.",
        )
    else:
        yield pl.scores, "Fitted scores. They were not cross-validated, and separate even pure noise."
    if "cv_confusion" in result:
        yield pl.confusion, "How the held-out training samples were called."
    if "test_confusion" in result:
        yield partial(pl.confusion, which="test"), "How the test samples were called."
    if "null_ratio" in result:
        yield (pl.permutations, "The share of inertia between the real groups, against that between shuffled ones.")
    if result.sizes["axis"] > 1:
        yield pl.eigenvalues, "How much of the table's inertia each axis holds."
    yield (pl.biplot, "A gene is high in the samples that lie in its direction. Those furthest out contribute most.")
    for axis in result["axis"].values[:_MOST_AXES]:
        yield partial(pl.top_genes, axis=axis), f"The genes that contribute most at each end of axis {axis}."
    if "expression" in result:
        yield pl.heatmap, "The leading genes' preprocessed values. They were chosen on these same samples."


def _first_grouping(result: xr.Dataset) -> str | None:
    most = min(_MOST_COLOURS, result.sizes["sample"] // 2)
    for name, annotation in result.coords.items():
        is_classes = str(name).startswith("obs_") and as_measurement(annotation.data) is None
        if is_classes and 1 < len(Factor.of(annotation.data).levels) <= most:
            return str(name).removeprefix("obs_")
    return None


def _sweep(result: xr.Dataset) -> Iterator[Plan]:
    yield (pl.sweep, "Cross-validated accuracy with 95% intervals. The dotted lines rank genes once, on all samples.")
    if "test_accuracy" in result:
        yield partial(pl.sweep, which="test"), "Accuracy on the blind test samples, with 95% intervals."


def _interpretation(result: xr.Dataset) -> Iterator[Plan]:
    yield pl.eigenvalues, "How much of the variance each component holds."
    if "covariate_q" in result:
        yield pl.covariates, "Stars mark the covariates that go with a component's Up, Flat and Down samples."
    telling = [pc for pc in described_components(result) if not result["is_level"].sel(pc=pc)]
    for pc in telling[:_MOST_COMPONENTS]:
        yield partial(pl.eigenvector, pc=pc), f"PC{pc}: the weight of each sample."
        if result.sizes["pc"] > 1:
            yield partial(pl.extreme_genes, pc=pc), f"PC{pc}: its extreme genes, among all genes."
        yield (partial(pl.trajectories, pc=pc, order="original"), f"PC{pc}: its most extreme genes across the samples.")
        yield partial(pl.trajectories, pc=pc), f"PC{pc}: the same, with the samples ordered from Up to Down."


def _stability(_: xr.Dataset) -> Iterator[Plan]:
    yield pl.overlap, "How alike the two analyses' extreme genes are. Bands span the repeats."
    yield (
        pl.recovery,
        "Each component's best Jaccard index, averaged over repeats. Blank cells have no extreme genes.",
    )
    yield pl.jaccard, "One repeat's comparison. Components that survive lie on the diagonal."
