"""The tables that a reader can sort and search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.present.wording import descriptions, nearest_threshold

_MOST_ROWS = 25_000


@dataclass(frozen=True)
class DataTable:
    title: str
    note: str
    columns: list[str]
    rows: list[list[Any]]


def data_tables(result: xr.Dataset) -> list[DataTable]:
    makers = {
        "contribution": _axis_genes,
        "n_genes": _selected_genes,
        "extreme": _extreme_genes,
        "gene_set_q": _gene_sets,
        "gene_recovery": _recovered_genes,
    }
    return [make(result) for name, make in makers.items() if name in result.variables]


def _table(title: str, note: str, frame: pd.DataFrame) -> DataTable:
    if len(frame) > _MOST_ROWS:
        note += f" These are the first {_MOST_ROWS:,} of {len(frame):,} rows; pcabga export writes them all."
    frame = frame.head(_MOST_ROWS)
    frame = frame.loc[:, [name != "description" or bool((frame[name] != "").any()) for name in frame]]
    rows = [[_plain(cell) for cell in row] for row in frame.to_numpy(dtype=object).tolist()]
    return DataTable(title, note, list(frame.columns), rows)


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        return float(f"{cell:.4g}") if np.isfinite(cell) else None if np.isnan(cell) else str(cell)
    return cell


def _genes(result: xr.Dataset, **columns: Any) -> pd.DataFrame:
    return pd.DataFrame({"gene": result["gene"].values.astype(str), "description": descriptions(result)} | columns)


def _axis_genes(result: xr.Dataset) -> DataTable:
    contribution, loading = (result[name].transpose("gene", "axis").values for name in ("contribution", "loading"))
    main = (contribution * result["eigenvalue"].values).argmax(axis=1)
    own = np.arange(len(main)), main
    columns = {"axis": main + 1, "contribution %": 100 * contribution[own], "loading": loading[own]}
    if "centroid" in result:
        centroid = result["centroid"].transpose("axis", "group").values
        toward = np.where(loading[own] >= 0, centroid.argmax(axis=1)[main], centroid.argmin(axis=1)[main])
        columns["toward"] = np.where(loading[own] == 0, "", result["group"].values.astype(str)[toward])
    if "selection_frequency" in result:
        columns["share of folds"] = result["selection_frequency"].values
    order = np.argsort(-contribution @ result["eigenvalue"].values, kind="stable")
    frame = _genes(result, **columns).iloc[order[result["selected"].values[order]]]
    return _table("Genes", "Each gene, on the axis where it holds the most inertia.", frame)


def _selected_genes(sweep: xr.Dataset) -> DataTable:
    size, columns = int(sweep["n_genes"][min(1, sweep.sizes["n_genes"] - 1)]), {}
    for ranking in sweep["ranking"].values:
        columns[f"rank by {ranking}"] = sweep["gene_rank"].sel(ranking=ranking).values
        columns[f"top {size} by {ranking}"] = sweep["selection_frequency"].sel(ranking=ranking, n_genes=size).values
    frame = _genes(sweep, **columns)[sweep["selected"].values].sort_values(next(iter(columns)))
    return _table(
        "Genes",
        f"Ranks on all training samples, and the share of folds in which a gene was among the top {size}.",
        frame,
    )


def _extreme_genes(result: xr.Dataset) -> DataTable:
    gene, pc = np.nonzero(result["extreme"].transpose("gene", "pc").values)
    score = result["gene_score"].transpose("gene", "pc").values[gene, pc]
    frame = _genes(result).iloc[gene].assign(component=pc + 1, side=np.where(score > 0, "high", "low"), score=score)
    return _table(
        "Extreme genes", "The high and low genes of every component.", frame.iloc[np.lexsort((-np.abs(score), pc))]
    )


def _gene_sets(result: xr.Dataset) -> DataTable:
    names = {
        "pc": "component",
        "gene_set": "gene set",
        "gene_set_overlap": "genes",
        "gene_set_size": "set size",
        "gene_set_p": "p",
        "gene_set_q": "adjusted p",
    }
    frame = (
        result[[name for name in names if name.startswith("gene_set_")]]
        .to_dataframe()
        .reset_index()
        .rename(columns=names)
    )
    frame = frame[frame["p"] <= 0.05].sort_values("p")[
        ["component", "side", "gene set", "genes", "set size", "p", "adjusted p"]
    ]
    return _table("Gene sets", "All tests with an unadjusted p of 0.05 or less. Judge by the adjusted p.", frame)


def _recovered_genes(result: xr.Dataset) -> DataTable:
    threshold = nearest_threshold(result)
    recovery = result["gene_recovery"].sel(threshold=threshold).transpose(..., "gene")
    dim = str(recovery.dims[0])
    columns = {
        f"{dim.replace('_', ' ')} {level:.3g}": row
        for level, row in zip(recovery[dim].values, recovery.values, strict=True)
    }
    if "disjoint_gene_recovery" in result:
        columns = {"disjoint": result["disjoint_gene_recovery"].sel(threshold=threshold).values} | columns
    frame = _genes(result, **columns).dropna(how="all", subset=list(columns))
    frame = frame.iloc[np.argsort(-frame[list(columns)].sum(axis=1).to_numpy(), kind="stable")]
    return _table(
        "Genes",
        f"How often a gene that is extreme at threshold {threshold:g} is found again in the matching component.",
        frame,
    )
