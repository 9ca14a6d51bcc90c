"""What the page needs to show a gene by group when its name is clicked."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import pandas as pd
import xarray as xr

from pcabga.data.ids import positions
from pcabga.present.report.cells import cells
from pcabga.results.markers import Markers
from pcabga.results.schema.axes import ShownValues
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import MarkerScale
from pcabga.results.wording import descriptions, gene_names

_STATISTICS = {
    "mean": "group_mean",
    "effect": "marker_effect",
    "low": "marker_low",
    "high": "marker_high",
    "q": "marker_q",
}
_MOST_NUMBERS = 200_000


def gene_data(result: xr.Dataset, tables: Iterable[pd.DataFrame]) -> dict[str, Any]:
    """Each group's statistics for the genes nearest the top of any table, and single samples for the leading genes."""
    if "gene" not in result.indexes or {"group", "contrast"}.isdisjoint(result.indexes):
        return {"ids": [], "symbols": []}
    ids = result.indexes["gene"].astype(str)
    leading = result.indexes["shown_gene"].astype(str).tolist() if "shown_sample" in result.indexes else []
    by = "contrast" if "contrast" in result.indexes else "group"
    columns, wanted = pd.DataFrame({by: result.indexes[by]}), leading
    statistics = {
        title: result[name].transpose("gene", ...)
        for title, name in _STATISTICS.items()
        if name in result and by in result[name].dims
    }
    if statistics:
        dims = next(iter(statistics.values())).dims[1:]
        columns = pd.MultiIndex.from_product([result[dim].values for dim in dims], names=dims).to_frame()
        ranked = zip_longest(*(table["gene"].astype(str) for table in tables if "gene" in table))
        wanted = list(dict.fromkeys([*leading, *(gene for row in ranked for gene in row if gene in ids)]))
        wanted = wanted[: max(_MOST_NUMBERS // (len(statistics) * len(columns)), len(leading))]
    genes = positions(pd.Index(wanted, dtype=object), ids)
    data = {
        "ids": wanted,
        "titles": [
            "  ".join(texts).strip()
            for texts in zip(gene_names(result, genes), descriptions(result, genes), strict=True)
        ],
        "symbols": gene_names(result, genes).tolist() if "gene_symbol" in result else [],
        "groups": [", ".join(map(str, row)) for row in columns.itertuples(index=False)],
        "colours": positions(pd.Index(columns[by]), result.indexes[by]).tolist(),
        "statistics": {title: cells(values.values[genes].ravel()) for title, values in statistics.items()},
        "effectName": Markers.of(result).effect_name.replace("difference", "effect") if statistics else "",
        "rowName": by,
    }
    # Single samples stand beside the groups' means, which sums of cells have on another scale.
    are_drawn = leading and by == "group" and not (statistics and MarkerScale.of(result).marker_is_pseudobulk)
    return data | (_samples(result) if are_drawn else {"values": []})


def _samples(result: xr.Dataset) -> dict[str, Any]:
    shown = result.indexes["shown_sample"]
    labels = Groups.of(result).label[positions(shown, result.indexes["sample"])]
    return {
        "samples": shown.astype(str).tolist(),
        "sampleGroups": positions(pd.Index(labels), result.indexes["group"]).tolist(),
        "values": [cells(row, digits=6) for row in ShownValues.of(result).expression],
    }
