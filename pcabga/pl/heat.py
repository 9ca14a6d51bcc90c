"""Heat maps of the few values that a result keeps."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from pcabga.data.ids import positions
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Labels
from pcabga.pl.style import SMALL, as_groups, colour, literal, matrix, name_ticks
from pcabga.results.schema.axes import ShownValues
from pcabga.results.schema.design import Groups
from pcabga.results.wording import gene_names

_HEAT_RANGE = 2.5


def stored_values(result: xr.Dataset, genes: Ints) -> tuple[Floats, Ints]:
    """Genes x the samples that the result keeps, with NaN for a gene that it does not; and those samples' groups."""
    if not ShownValues.is_in(result):
        return np.empty((len(genes), 0)), np.empty(0, dtype=np.intp)
    values = ShownValues.of(result).expression
    rows = positions(pd.Index(result["gene"].values[genes]), result.indexes["shown_gene"])
    labels = Groups.of(result).label[positions(result.indexes["shown_sample"], result.indexes["sample"])]
    return np.where(rows[:, None] < 0, np.nan, values[rows]), as_groups(result, labels).codes


def standardised(values: Floats) -> Floats:
    return ratio(values - values.mean(axis=1, keepdims=True), values.std(axis=1, keepdims=True))


def draw_heat(ax: Axes, result: xr.Dataset, genes: Ints, title: str) -> None:
    """Those of the genes whose values are kept, each standardised, above the samples' groups."""
    values, codes = stored_values(result, genes)
    is_stored = np.isfinite(values).all(axis=1)
    label = "Standard deviations from the gene's mean"
    matrix(ax, standardised(values[is_stored]), label, cmap="RdBu_r", vmin=-_HEAT_RANGE, vmax=_HEAT_RANGE)
    name_ticks(ax, "y", gene_names(result, genes[is_stored]))
    _group_bands(ax, Groups.of(result).group, codes, int(is_stored.sum()))
    ax.set_title(f"{title} in {len(codes):,} of the samples" if len(codes) < result.sizes["sample"] else title)


def _group_bands(ax: Axes, names: Labels, codes: Ints, n_rows: int) -> None:
    """Name and colour the runs of columns under a heat map."""
    groups, starts, sizes = np.unique(codes, return_index=True, return_counts=True)
    band = max(n_rows * 0.025, 0.2)
    for group, start, size in zip(groups, starts, sizes, strict=True):
        ax.add_patch(Rectangle((start - 0.5, n_rows - 0.5 + band / 3), size, band, color=colour(group), linewidth=0))
        ax.axvline(start - 0.5, color="white", linewidth=1)
    roomy = sizes >= len(codes) / 60  # a narrower group's name would write over its neighbours'
    labels = [literal(name) for name in names[groups[roomy]]]
    crowded = max(map(len, labels), default=0) > 60 * sizes.min() / len(codes)
    ax.set_xticks((starts + sizes / 2 - 0.5)[roomy], labels, rotation=90 * crowded, fontsize=SMALL - crowded)
    ax.tick_params(length=0)
    ax.set_ylim(n_rows - 0.5 + 1.4 * band, -0.5)
