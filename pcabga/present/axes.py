"""The axes of an ordination: what each holds, and which genes weigh most on it.

An axis sets some groups against others, so its genes are never named after one group. That is what markers are for.
"""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import listing
from pcabga.present.data import gene_listing
from pcabga.present.parts import DataTable, Figure, Listing, Part
from pcabga.results.schema.axes import Centroids, Eigenvalues, GeneRanks
from pcabga.results.schema.design import Groups
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.wording import (
    descriptions,
    gene_frame,
    gene_names,
    inertia_shares,
    percent,
    ranked_list,
    signed_contribution,
    signed_root_contribution,
    top_genes,
)

_GENES_AT_EACH_END = 3
_MOST_AXES_LISTED = 10
_MOST_AXES_DESCRIBED = 3
_MOST_GROUPS_NAMED = 3


def shares(result: xr.Dataset) -> list[Part]:
    header, rows = ["axis", "eigenvalue", "share of the variation"], []
    for axis, value, share in zip(
        Eigenvalues.of(result).axis, Eigenvalues.of(result).eigenvalue, inertia_shares(result), strict=True
    ):
        rows.append(
            [
                axis,
                f"{value:.6g}",
                percent(share),
                *(listing(side, _MOST_GROUPS_NAMED) for side in _sides(result, axis)),
            ]
        )
    if Centroids.is_in(result):
        header += ["groups on the positive side", "on the negative side"]
    parts: list[Part] = [Listing(header, rows[:_MOST_AXES_LISTED])]
    if len(rows) > _MOST_AXES_LISTED:
        rest = inertia_shares(result)[_MOST_AXES_LISTED:]
        parts.append(f"The later axes, up to axis {len(rows)}, hold {percent(rest.sum())} together.")
    if len(rows) > 1:
        parts.append(
            Figure("How much of the table's variation each axis holds.", lambda ax: pl.eigenvalues(result, ax=ax))
        )
    return parts


def genes(result: xr.Dataset) -> list[Part]:
    axes = Eigenvalues.of(result)
    described = axes.axis[:_MOST_AXES_DESCRIBED].tolist()
    caption = "A gene is high in the samples that lie in its direction. Those furthest out contribute most."
    return [
        Figure(caption, lambda ax: pl.biplot(result, ax=ax)),
        *(_top_genes_figure(result, axis) for axis in described),
        *leading_genes(result, _MOST_AXES_DESCRIBED),
        DataTable(
            "axis_genes",
            partial(_table, result),
            "Genes on the axes",
            "Each gene, on the axis where it holds the most variation.",
        ),
        *(_ranked_list(result, axis) for axis in axes.axis),
    ]


def _sides(result: xr.Dataset, axis: int) -> list[list[str]]:
    """The groups with positive and with negative centroids, the furthest out first. Nothing without groups."""
    if not Centroids.is_in(result):
        return []
    centroid = result["centroid"].sel(axis=axis).values
    order = np.argsort(-np.abs(centroid), kind="stable")
    return [[str(group) for group in Groups.of(result).group[order[sign * centroid[order] > 0]]] for sign in (1, -1)]


def _top_genes_figure(result: xr.Dataset, axis: int) -> Figure:
    caption = f"The genes that contribute most at each end of axis {axis}."
    return Figure(caption, lambda ax: pl.top_genes(result, axis, ax=ax))


def _ranked_list(result: xr.Dataset, axis: int) -> DataTable:
    sides = _sides(result, axis)
    sign = f".positive_{'+'.join(sides[0])}" if sides else ""
    return DataTable(
        f"axis{axis}{sign}", lambda: ranked_list(result, signed_root_contribution(result, axis)), suffix=".rnk"
    )


def leading_genes(result: xr.Dataset, n_axes: int) -> list[str | Listing]:
    rows = []
    for axis in Eigenvalues.of(result).axis[:n_axes]:
        signed = signed_contribution(result, axis)
        for end, leading in zip(("positive", "negative"), top_genes(result, signed, _GENES_AT_EACH_END), strict=True):
            about = zip(gene_names(result, leading), signed[leading], descriptions(result, leading), strict=True)
            rows += [[axis, end, name, f"{abs(share):.2%}", text] for name, share, text in about]
    header = ["axis", "end", "gene", "contribution"]
    return ["The genes that contribute most at each end of an axis:", gene_listing(header, rows)]


def _table(result: xr.Dataset) -> pd.DataFrame:
    contribution, loading = (result[name].transpose("gene", "axis").values for name in ("contribution", "loading"))
    axes = Eigenvalues.of(result)
    main = (contribution * axes.eigenvalue).argmax(axis=1)
    own = np.arange(len(main)), main
    columns = {"axis": main + 1, "contribution %": 100 * contribution[own], "loading": loading[own]}
    if "selection_frequency" in result:
        columns["share of folds"] = GeneRanks.of(result).selection_frequency
    order = np.argsort(-contribution @ axes.eigenvalue, kind="stable")
    return gene_frame(result, **columns).take(order[SelectedGenes.of(result).selected[order]])
