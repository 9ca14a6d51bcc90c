"""Phrases that several summaries, figures and the report share."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.genes import symbols_of
from pcabga.data.order import leading
from pcabga.data.types import Floats, Ints, Labels
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import Eigenvalues, Inertia
from pcabga.results.schema.calls import Thresholds
from pcabga.results.schema.markers import MarkerScale
from pcabga.results.schema.preprocessing import SelectedGenes

SIGNIFICANCE = 0.05
NOVELTY_LEVEL = 0.02  # the share of ordinary new samples that may be flagged as unlike any group

METHOD_NAMES = {
    "coa": "correspondence analysis (COA)",
    "pca": "principal component analysis (PCA)",
    "nsc": "non-symmetric correspondence analysis (NSC)",
}
RANKING_NAMES = {"t": "Welch's t statistic", "bss_wss": "the ratio of between- to within-group sums of squares"}
RULE_NAMES = {
    "discriminant": "a shrunken linear discriminant",
    "centroid": "the nearest centroid",
    "threshold": "the threshold rule",
    "gaussian": "a Gaussian model of the cross-validated scores",
}

_DESCRIPTIONS = ("description", "symbol", "gene_symbol", "gene_symbols", "gene_name", "feature_name", "pr_gene_symbol")


def percent(fraction: Any) -> str:
    return "n/a" if np.isnan(fraction) else f"{float(fraction):.1%}"


def p_text(p: Any) -> str:
    return f"{float(p):.3g}" if p >= 0.001 else f"{float(p):.1e}"


def count_text(confusion: Any) -> str:
    table = np.asarray(confusion)
    return f"{np.trace(table)}/{table.sum()}"


def accuracy_text(result: xr.Dataset, prefix: str) -> str:
    accuracy, low, high = (percent(result[f"{prefix}_accuracy{end}"]) for end in ("", "_low", "_high"))
    return (
        f"{count_text(result[f'{prefix}_confusion'])} ({accuracy}), with a 95% interval of {low} to {high}; "
        f"balanced accuracy {percent(result[f'{prefix}_balanced_accuracy'])}"
    )


def descriptions(result: xr.Dataset, genes: Ints | slice = slice(None)) -> Labels:
    """What the input says of each gene, or empty text."""
    known = {str(name).lower(): name for name in result.coords}
    name = next((known[f"var_{title}"] for title in _DESCRIPTIONS if f"var_{title}" in known), None)
    if name is None:
        return np.full(result.sizes["gene"], "", dtype=object)[genes]
    texts = np.asarray(result[name].values, dtype=object)[genes]
    texts = np.array(["" if pd.isna(text) or text in ("na", "NA") else str(text) for text in texts], dtype=object)
    return np.where(texts == gene_names(result, genes), "", texts)


def signed_contribution(result: xr.Dataset, axis: int) -> Floats:
    """What top genes are ranked by: on counts, COA's largest loadings belong to barely detected genes."""
    signed: Floats = result["contribution"].sel(axis=axis).values * np.sign(result["loading"].sel(axis=axis).values)
    return signed


def signed_root_contribution(result: xr.Dataset, axis: int) -> Floats:
    """In the same order, but linear in the gene's difference along the axis: loading x root of the weight."""
    signed = signed_contribution(result, axis)
    root: Floats = np.sign(signed) * np.sqrt(np.abs(signed))
    return root


def top_genes(result: xr.Dataset, signed: Floats, count: int) -> tuple[Ints, Ints]:
    """The positions of the leading genes at the positive end, and at the negative end."""
    return leading(signed, result.indexes["gene"], count), leading(-signed, result.indexes["gene"], count)


def inertia_shares(result: xr.Dataset) -> Floats:
    shares: Floats = Eigenvalues.of(result).eigenvalue / Inertia.of(result).total_inertia
    return shares


def nearest_threshold(result: xr.Dataset) -> float:
    """Of a stability result's thresholds, the one nearest to the default of ``interpret_pca``."""
    thresholds = Thresholds.of(result).threshold
    return float(thresholds[np.abs(np.log(thresholds / 0.001)).argmin()])


def method_name(result: xr.Dataset) -> str:
    options = parameters_of(result)
    return (
        METHOD_NAMES[options["method"]]
        + {True: " of standardised genes", False: " of unscaled genes", None: ""}[options["scale"]]
    )


def gene_frame(result: xr.Dataset, **columns: Any) -> pd.DataFrame:
    """One row a gene: its id, any symbol, what the input says of it, and these columns."""
    ids, symbols = result["gene"].values.astype(str), MarkerScale.of(result).gene_symbol
    named = {"gene": ids} if symbols is None else {"gene": ids, "symbol": symbols}
    return pd.DataFrame(named | {"description": descriptions(result)} | columns)


def gene_names(result: xr.Dataset, genes: Ints | slice = slice(None)) -> Labels:
    """Each gene's symbol or, where it has none, its id."""
    ids = result["gene"].values[genes].astype(str)
    symbols = MarkerScale.of(result).gene_symbol
    if (symbols := symbols_of(result) if symbols is None else symbols) is None:
        return ids
    return np.where(symbols[genes] == "", ids, symbols[genes])


def ranked_list(result: xr.Dataset, metric: Floats) -> pd.DataFrame:
    """The analysed genes from the highest metric to the lowest, as GSEA's .rnk holds them."""
    ranked = pd.DataFrame({"gene": result["gene"].values, "metric": metric})[SelectedGenes.of(result).selected]
    return ranked.sort_values(["metric", "gene"], ascending=[False, True])


def sample_notes(result: xr.Dataset, prefix: str = "obs_") -> dict[str, Any]:
    """The input's sample annotations, by their own names."""
    return {str(name).removeprefix(prefix): c.data for name, c in result.coords.items() if str(name).startswith(prefix)}
