"""The analyses by scanpy's conventions: each takes an AnnData and writes into documented slots of it."""

import json
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from anndata import AnnData
from numpy.typing import ArrayLike

import pcabga
from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.labels import Factor
from pcabga.data.types import Labels, Mask
from pcabga.results.cube import parameters_of
from pcabga_adapters.annotated_data import from_anndata, to_anndata

_PER_ROW = {"sample", "gene", "test_sample", "shown_gene", "shown_sample"}


def bga(
    adata: AnnData,
    groupby: str,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Between-group analysis as a supervised embedding. Other options are those of `pcabga.bga`.

    ``.X`` and all genes are used unless ``layer``, ``use_raw`` or ``mask_var`` say otherwise. Cells with no
    label are left out of the fit, and projected onto it. The permutation test runs by default.

    Returns
    -------
    None, or the annotated copy. With ``key_added``, that replaces both ``X_bga`` and ``bga`` below.

    ``obsm["X_bga"]``, ``obsm["X_bga_cv"]``
        Cells x axes: fitted and cross-validated scores. Two groups have one axis, and a second column of
        zeros, because scanpy's plots need two.
    ``obs["bga_cv_predicted"]``
        Each cell's cross-validated call.
    ``varm["bga"]``, ``varm["bga_contribution"]``
        Genes x axes: loadings, and the contributions to rank genes by.
    ``uns["bga"]``
        ``params``, and every variable of the model that is not per cell or per gene.
    """
    adata = adata.copy() if copy else adata
    key, embedding = key_added or "bga", key_added or "X_bga"
    data = from_anndata(adata, layer=layer, raw=use_raw)
    options.setdefault("n_permutations", 999)
    model = pcabga.bga(data, groupby, genes=_mask(adata, data, mask_var), **options)
    fitted = positions(data.indexes["sample"], model.indexes["sample"])
    scores = {"": model["score"].values[fitted]}
    if "cv_score" in model:
        scores["_cv"] = model["cv_score"].values[fitted]
        calls = model["cv_predicted"].values[fitted]
    if (unseen := fitted < 0).any():
        # A block is centred on all its cells, so then all cells are projected, not only the unseen ones.
        rows = np.flatnonzero(unseen | (options.get("block") is not None))
        projected = pcabga.predict(model, data.isel(sample=rows), check_scale=False).isel(test_sample=unseen[rows])
        for values in scores.values():
            values[unseen] = projected["test_score"].values
        if "cv_score" in model:
            calls[unseen] = projected["test_predicted"].values

    for suffix, values in scores.items():
        adata.obsm[embedding + suffix] = _plottable(values)
    if "cv_score" in model:
        adata.obs[f"{key}_cv_predicted"] = _categories(calls, model)
    else:  # what an earlier run left would pass for this one's
        adata.obsm.pop(f"{embedding}_cv", None)
        adata.obs.drop(columns=f"{key}_cv_predicted", errors="ignore", inplace=True)
    adata.varm[key] = _by_var(adata, model["loading"], use_raw)
    adata.varm[f"{key}_contribution"] = _by_var(adata, model["contribution"], use_raw)
    adata.uns[key] = _unstructured(model)
    return adata if copy else None


def transfer_labels(
    adata: AnnData,
    reference: AnnData,
    groupby: str,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Label the cells of a query with the groups of a reference, fitted on the genes that both have.

    ``layer`` and ``use_raw`` apply to both, and ``mask_var`` to the reference. A query that was scaled on its
    own is refused. Other options are those of `pcabga.bga`. The reference is not changed.

    Returns
    -------
    None, or the annotated copy of the query. With ``key_added``, that replaces both ``X_bga`` and ``bga``.

    ``obs["bga_predicted"]``, ``obs["bga_distance"]``, ``obs["bga_outlier"]``
        Each cell's call, its distance to the nearest centroid, and whether it is unlike any group.
    ``obsm["X_bga"]``
        Cells x axes, on the reference's axes.
    ``obsm["bga_probability"]``
        With ``rule="gaussian"``: cells x groups, in the order of ``uns["bga"]["group"]``.
    ``uns["bga"]``
        As for `bga`, about the reference.
    """
    adata = adata.copy() if copy else adata
    key = key_added or "bga"
    known, query = (from_anndata(source, layer=layer, raw=use_raw) for source in (reference, adata))
    result = pcabga.bga(known, groupby, genes=_mask(reference, known, mask_var), test=query, **options)
    adata.obs[f"{key}_predicted"] = _categories(result["test_predicted"].values, result)
    adata.obs[f"{key}_distance"] = result["test_distance"].values
    adata.obs[f"{key}_outlier"] = result["test_outlier"].values
    adata.obsm[key_added or "X_bga"] = _plottable(result["test_score"].values)
    adata.obsm.pop(f"{key}_probability", None)
    if "test_probability" in result:
        adata.obsm[f"{key}_probability"] = result["test_probability"].values
    adata.uns[key] = _unstructured(result)
    return adata if copy else None


def interpret_pca(
    adata: AnnData,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | ArrayLike | None = None,
    key_added: str = "interpret",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Interpret principal components, with genes as the points. Other options are those of `pcabga.interpret_pca`.

    For single cells, run it on `pseudobulk` sums, with ``counts=True``.

    Returns
    -------
    None, or the annotated copy. ``key_added`` replaces ``interpret`` below.

    ``obsm["interpret_eigenvector"]``, ``obsm["interpret_direction"]``
        Samples x components; the directions are +1 for Up, 0 for Flat and -1 for Down.
    ``varm["interpret_gene_score"]``, ``varm["interpret_extreme"]``
        Genes x components; the extremes are +1 for high and -1 for low.
    ``uns["interpret"]``
        ``params``, the variance ratios, and the covariate and gene-set statistics.
    """
    adata = adata.copy() if copy else adata
    data = from_anndata(adata, layer=layer, raw=use_raw)
    mask = _mask(adata, data, mask_var)
    result = pcabga.interpret_pca(data if mask is None else data.isel(gene=np.flatnonzero(mask)), **options)
    for name in ("eigenvector", "direction"):
        adata.obsm[f"{key_added}_{name}"] = result[name].reindex(sample=data["sample"].values, fill_value=0).values
    for name in ("gene_score", "extreme"):
        adata.varm[f"{key_added}_{name}"] = _by_var(
            adata, result[name].reindex(gene=data["gene"].values, fill_value=0), use_raw
        )
    adata.uns[key_added] = _unstructured(result)
    return adata if copy else None


def pseudobulk(adata: AnnData, by: str | list[str], *, layer: str | None = None, use_raw: bool = False) -> AnnData:
    """A new AnnData of sums over the cells that share their values of ``by``. See `pcabga.pseudobulk`."""
    return to_anndata(pcabga.pseudobulk(from_anndata(adata, layer=layer, raw=use_raw), by))


def _mask(adata: AnnData, data: xr.DataArray, mask_var: str | ArrayLike | None) -> Mask | None:
    """The mask is over ``var``, and ``raw`` may have other genes."""
    if mask_var is None:
        return None
    if isinstance(mask_var, str) and mask_var not in adata.var:
        raise InputError(
            f"var has no column {mask_var!r} to use as mask_var. It has: {listing(adata.var.columns, 20)}."
        )
    mask = np.asarray(adata.var[mask_var] if isinstance(mask_var, str) else mask_var)
    if mask.dtype != bool or mask.shape != (adata.n_vars,):
        raise InputError(f"mask_var must hold True or False for each of the {adata.n_vars:,} genes.")
    return data.indexes["gene"].isin(adata.var_names[mask]) if data.attrs["layer"] == "raw" else mask


def _by_var(adata: AnnData, values: xr.DataArray, use_raw: bool) -> Labels:
    if not use_raw and values.sizes["gene"] == adata.n_vars:
        return values.values
    where = positions(adata.var_names, values.indexes["gene"])
    return np.where(where[:, None] >= 0, values.values[where], 0)


def _plottable(scores: Labels) -> Labels:
    return scores if scores.shape[1] > 1 else np.column_stack([scores, np.zeros(len(scores))])


def _categories(calls: Labels, model: xr.Dataset) -> pd.Categorical:
    levels = model["group"].values
    return pd.Categorical.from_codes(Factor.of(calls).among(levels), pd.Index(levels.tolist()))


def _unstructured(result: xr.Dataset) -> dict[str, Any]:
    """Only what h5ad can hold: no None, and no key that a user's text could put a slash in."""
    parameters = {
        name: json.dumps(value) if isinstance(value, dict) else value for name, value in parameters_of(result).items()
    }
    small = {str(name): v.values for name, v in result.variables.items() if _PER_ROW.isdisjoint(v.dims)}
    plain = {
        name: v.item() if v.ndim == 0 else v.astype(object) if v.dtype.kind == "U" else v for name, v in small.items()
    }
    known = {name: value for name, value in parameters.items() if value is not None}
    return plain | {"params": known | {"layer": result.attrs["layer"]}, "notices": result.attrs["notices"]}
