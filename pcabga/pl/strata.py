"""How much each stratum responds."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pcabga.data.errors import counted
from pcabga.pl.style import HIGH, NEUTRAL, SMALL, canvas, key, legend, literal
from pcabga.results.embedded import as_result
from pcabga.results.markers import Markers
from pcabga.results.schema.significance import Responses
from pcabga.results.wording import SIGNIFICANCE


def responses(result: Any, *, n_strata: int = 40, ax: Axes | None = None) -> Axes:
    """The strata's effect sizes, largest first, each with its count of genes that differ."""
    result = as_result(result, ["effect_size", "q_value"], "response")
    responses = Responses.of(result)
    size = responses.effect_size
    shown = np.argsort(-size, kind="stable")[: min(np.isfinite(size).sum(), n_strata)]
    ax, is_sure = canvas(ax), responses.q_value[shown] <= SIGNIFICANCE
    bars = ax.barh(range(len(shown)), size[shown], color=np.where(is_sure, HIGH, NEUTRAL))
    n_genes = [int(Markers.of(result.isel(stratum=at)).differing().sum()) for at in shown]
    ax.bar_label(bars, [counted(count, "gene") for count in n_genes], padding=3, fontsize=SMALL)
    ax.set_yticks(range(len(shown)), [literal(name) for name in responses.stratum[shown]], fontsize=SMALL)
    legend(ax, [key(f"q ≤ {SIGNIFICANCE}", HIGH, "s"), key(f"q > {SIGNIFICANCE}", NEUTRAL, "s")])
    ax.margins(x=0.2)
    ax.set(xlim=0, ylim=(len(shown) - 0.4, -0.6), title="Response of each stratum")
    ax.set_xlabel("Effect size: distance between conditions, less sampling noise")
    return ax
