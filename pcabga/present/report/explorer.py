"""What the page needs to draw the samples on any axes, in any colours."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.labels import Factor, as_measurement
from pcabga.data.types import Floats, Mask
from pcabga.pl.crowding import Compression, thinned
from pcabga.pl.style import axis_title, component_title
from pcabga.present.parts import Explorer
from pcabga.present.report.packing import numbers
from pcabga.results.schema.components import ComponentShares
from pcabga.results.schema.design import Groups
from pcabga.results.wording import sample_notes

_MOST_POINTS = 5000
_MOST_AXES = 12
_MOST_ANNOTATIONS = 60


def explorer_data(explorer: Explorer, result: xr.Dataset) -> dict[str, Any]:
    """Training samples come first, and then any new ones, which lie on the same axes."""
    known = _annotations(result, "", "cv_predicted")
    new = (
        _annotations(result, "test_", "test_predicted")
        if "test_score" in result and explorer.dim == "axis"
        else known[:0]
    )
    rows, new_rows = (
        thinned(Factor.of(notes.get("group", np.zeros(len(notes)))).codes, _MOST_POINTS) for notes in (known, new)
    )
    notes = pd.concat([known.iloc[rows], new.iloc[new_rows]]) if len(new) else known.iloc[rows]
    axes = result[explorer.dim].values[:_MOST_AXES]
    if explorer.dim == "pc":  # the first two are shown at once, and the overall level does not tell samples apart
        axes = axes[np.argsort(ComponentShares.of(result).is_level[:_MOST_AXES], kind="stable")]

    def on_axes(name: str, kept: Any) -> Any:
        return result[name].sel({explorer.dim: axes}).transpose(explorer.dim, ...).values[:, kept]

    scores = {title: on_axes(name, rows) for title, name in explorer.scores.items()}
    if len(new):
        scores = {title: np.hstack([values, on_axes("test_score", new_rows)]) for title, values in scores.items()}
    title_of = partial(axis_title, whole=explorer.whole) if explorer.dim == "axis" else component_title
    return {
        "ids": notes.index.astype(str).tolist(),
        "nKnown": len(rows),
        "miscalled": _miscalled(notes, result).tolist(),
        "nAll": len(known) + len(new),
        "axes": [title_of(result, axis) for axis in axes],
        "scores": [{"name": title, "axes": [_axis(axis) for axis in values]} for title, values in scores.items()],
        "annotations": [_colouring(str(name), notes[name], result) for name in notes.columns[:_MOST_ANNOTATIONS]],
    }


def _axis(scores: Floats) -> dict[str, Any]:
    compression = Compression.of(scores)
    return {
        "values": numbers(scores),
        "compression": compression and asdict(compression) | {"ticks": compression.ticks(scores)},
    }


def _annotations(result: xr.Dataset, prefix: str, calls: str) -> pd.DataFrame:
    own = {
        title: result[name].values
        for title, name in {"group": f"{prefix}label", "called": calls}.items()
        if name in result
    }
    notes = own | {name: values for name, values in sample_notes(result, f"{prefix}obs_").items() if name not in own}
    frame = pd.DataFrame(notes, index=result.indexes[f"{prefix}sample"])
    return frame.assign(**{name: frame[name].mask(frame[name] == "") for name in own})  # a missing call is empty text


def _miscalled(notes: pd.DataFrame, result: xr.Dataset) -> Mask:
    """Only a sample of a group that the model knows can be miscalled."""
    if not {"group", "called"} <= set(notes) or "group" not in result.indexes:
        return np.zeros(len(notes), dtype=bool)
    known, called = (Factor.of(notes[name].values).among(Groups.of(result).group) for name in ("group", "called"))
    return np.asarray((known >= 0) & (called >= 0) & (known != called))


def _colouring(name: str, column: pd.Series[Any], result: xr.Dataset) -> dict[str, Any]:
    """Groups keep their order, and so their colours, under whichever annotation holds them."""
    groups = Groups.of(result).group if "group" in result.indexes else np.zeros(0, dtype=object)
    levels = (factor := Factor.of(column.values)).levels
    if len(groups) and (name in ("group", "called") or set(map(str, levels)) == set(map(str, groups))):
        levels = np.array([*groups, *levels[Factor.of(levels).among(groups) < 0]], dtype=object)
    elif (measured := as_measurement(column.to_numpy())) is not None:
        return {"name": name, "values": numbers(measured)}
    return {"name": name, "levels": [str(level) for level in levels], "values": factor.among(levels).tolist()}
