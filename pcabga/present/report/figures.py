"""Figures: as SVG from matplotlib, or as the data from which the page draws them."""

import base64
import io
import warnings
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG

from pcabga.present.heat_map import HeatMap
from pcabga.present.parts import Figure
from pcabga.present.report.packing import numbers

_WIDTH = 7.0


def svg_base64(figure: Figure) -> str:
    page, image = matplotlib.figure.Figure(figsize=(_WIDTH, figure.height), dpi=130, layout="constrained"), io.BytesIO()
    # Text stays text, so the browser supplies any letter that matplotlib's font lacks.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pcabga"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.draw(page.add_subplot())
        # savefig would draw everything twice.
        FigureCanvasSVG(page).print_svg(image, metadata={"Date": None})  # type: ignore[no-untyped-call]
    return base64.b64encode(image.getvalue()).decode()


def heat_data(heat_map: HeatMap) -> dict[str, Any]:
    cells = heat_map.cells()
    values, groups = cells.values.to_numpy(dtype=np.float64), cells.groups
    return {
        "rows": cells.values.index.astype(str).tolist(),
        "columns": cells.values.columns.astype(str).tolist(),
        "values": numbers(values, digits=3),
        "meaning": cells.meaning,
        "reach": cells.reach or np.abs(np.nan_to_num(values)).max(initial=0),
        "marked": None if cells.marked is None else cells.marked.tolist(),
        "groups": None if groups is None else _coded(groups),
    }


def _coded(groups: pd.Categorical[Any]) -> dict[str, list[Any]]:
    return {"levels": groups.categories.astype(str).tolist(), "codes": groups.codes.tolist()}
