"""The axes of an ordination: what each holds, where the samples lie, and which genes weigh most."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.present.parts import DataTable, Export, Figure, Listing, Part, Section
from pcabga.results.wording import (
    descriptions,
    gene_frame,
    inertia_shares,
    percent,
    ranked_list,
    signed_contribution,
    top_genes,
)

_GENES_AT_EACH_END = 5
_MOST_AXES_LISTED = 10
_MOST_AXES_DESCRIBED = 3


def genes_on_axes(result: xr.Dataset) -> Section:
    described = result["axis"].values[:_MOST_AXES_DESCRIBED]
    parts: list[Part] = [_leading_genes(result, described)]
    parts.append(
        Figure("A gene is high in the samples that lie in its direction.", lambda ax: pl.biplot(result, ax=ax))
    )
    parts += [_top_genes_figure(result, axis) for axis in described]
    parts.append(
        DataTable("Genes on the axes", "Each gene, on the axis where it holds the most.", partial(_table, result))
    )
    parts += [Export(f"axis{axis}.rnk", partial(_ranked, result, axis)) for axis in result["axis"].values]
    return Section("Genes that weigh most on each axis", parts)


def _top_genes_figure(result: xr.Dataset, axis: int) -> Figure:
    return Figure(
        f"The genes that contribute most at each end of axis {axis}.", lambda ax: pl.top_genes(result, axis, ax=ax)
    )


def _ranked(result: xr.Dataset, axis: int) -> pd.DataFrame:
    return ranked_list(result, signed_contribution(result, axis))


def axis_listing(result: xr.Dataset) -> Listing:
    values = zip(result["axis"].values, result["eigenvalue"].values, inertia_shares(result), strict=True)
    rows = [[axis, f"{value:.6g}", percent(share)] for axis, value, share in values]
    return Listing(["axis", "eigenvalue", "share of inertia"], rows[:_MOST_AXES_LISTED])


def _leading_genes(result: xr.Dataset, axes: Any) -> Listing:
    rows = []
    for axis in axes:
        signed = signed_contribution(result, axis)
        for sign, genes in zip("+-", top_genes(result, signed, _GENES_AT_EACH_END), strict=True):
            for gene, text in zip(genes, descriptions(result, genes), strict=True):
                rows.append([axis, sign, result.indexes["gene"][gene], f"{abs(signed[gene]):.2%}", text[:70]])
    return Listing(["axis", "end", "gene", "contribution", "description" if any(row[-1] for row in rows) else ""], rows)


def _table(result: xr.Dataset) -> pd.DataFrame:
    contribution, loading = (result[name].transpose("gene", "axis").values for name in ("contribution", "loading"))
    main = (contribution * result["eigenvalue"].values).argmax(axis=1)
    own = np.arange(len(main)), main
    columns = {"axis": main + 1, "contribution %": 100 * contribution[own], "loading": loading[own]}
    if "selection_frequency" in result:
        columns["share of folds"] = result["selection_frequency"].values
    order = np.argsort(-contribution @ result["eigenvalue"].values, kind="stable")
    return gene_frame(result, **columns).iloc[order[result["selected"].values[order]]]
