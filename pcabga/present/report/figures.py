"""A figure as SVG."""

import base64
import io
import warnings

import matplotlib
import matplotlib.figure

from pcabga.present.parts import Figure

_WIDTH = 7.0


def svg_base64(figure: Figure) -> str:
    page, image = matplotlib.figure.Figure(figsize=(_WIDTH, figure.height), layout="constrained"), io.BytesIO()
    # Text stays text, so the browser supplies any letter that matplotlib's font lacks.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pcabga"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.draw(page.add_subplot())
        page.savefig(image, format="svg", dpi=130, metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
