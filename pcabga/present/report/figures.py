"""A figure as SVG."""

import base64
import io
import warnings

import matplotlib
import matplotlib.figure
from matplotlib.backends.backend_svg import FigureCanvasSVG

from pcabga.present.parts import Figure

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
