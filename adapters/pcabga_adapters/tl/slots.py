"""What every tool does with an AnnData: choosing its values, and laying results out along ``obs`` and ``var``."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypedDict, cast

import numpy as np
import pandas as pd
import xarray as xr
from anndata import AnnData
from numpy.typing import ArrayLike

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.labels import Factor, factor
from pcabga.data.options import Default, options_of
from pcabga.data.types import Ints, Labels, Mask
from pcabga.results.cube import parameters_of
from pcabga_adapters.annotated_data import from_anndata
from pcabga_adapters.labelled import is_summary

_PER_ROW = {"sample", "gene", "test_sample", "shown_gene", "shown_sample", "listed_gene", "direction", "novelty_rank"}


class SlotOptions(TypedDict, total=False):
    """What every tool takes, as `Slots` describes it."""

    layer: str | None
    use_raw: Annotated[bool, Default(False)]
    mask_var: str | ArrayLike | None
    key_added: str | None


@dataclass(frozen=True)
class Slots:
    """An AnnData, and the values of it that a tool analyses.

    Parameters
    ----------
    layer, use_raw
        Analyse this layer, or ``.raw``, in place of ``.X``.
    mask_var
        Analyse only some genes: a boolean column of ``var``, or True or False for each of its rows.
    key_added
        The name to store results under, in place of the tool's own.
    copy
        Return an annotated copy, and leave the AnnData as it is.
    """

    adata: AnnData
    data: xr.DataArray
    layer: str | None
    use_raw: bool

    @classmethod
    def to_read(cls, adata: AnnData, layer: str | None, use_raw: bool) -> Slots:
        return cls(adata, from_anndata(adata, layer=layer, raw=use_raw), layer, use_raw)

    @classmethod
    def to_write(cls, adata: AnnData, layer: str | None, use_raw: bool, copy: bool) -> Slots:
        if adata.isbacked and (adata.is_view or copy):
            raise InputError(
                "anndata cannot annotate a view or a copy of an AnnData that is backed by a file. "
                "Pass the whole AnnData and choose cells with `keep`, or call .to_memory() first."
            )
        return cls.to_read(adata.copy() if copy else adata, layer, use_raw)

    @classmethod
    def of_tool(
        cls, adata: AnnData, copy: bool, family: type, given: Mapping[str, Any]
    ) -> tuple[Slots, dict[str, Any]]:
        """Return the slots to write, and the options that a tool passes on: ``mask_var`` becomes ``genes``."""
        own = options_of(SlotOptions, given)
        slots = cls.to_write(adata, own["layer"], own["use_raw"], copy)
        return slots, without(options_of(family, given), SlotOptions) | {"genes": slots.genes(own["mask_var"])}

    def genes(self, mask_var: str | ArrayLike | None) -> Mask | None:
        """A mask over ``var`` as one over the analysed genes, which under ``use_raw`` may be others."""
        if mask_var is None:
            return None
        var = self.adata.var
        if isinstance(mask_var, str) and mask_var not in var:
            raise InputError(
                f"var has no column {mask_var!r} to use as `mask_var`. It has: {listing(var.columns, 20)}."
            )
        mask = np.asarray(var[mask_var] if isinstance(mask_var, str) else mask_var)
        if mask.dtype != bool or mask.shape != (len(var),):
            raise InputError(f"`mask_var` must hold True or False for each of the {len(var):,} genes.")
        return np.isin(np.arange(self.data.sizes["gene"]), self._gene_of_var[mask])

    def by_var(self, values: xr.DataArray, fill: Any = 0) -> Labels:
        """A result's variable, with one row for each row of ``var``."""
        in_result = np.append(positions(self.data.indexes["gene"], values.indexes["gene"]), -1)
        return taken(values.transpose("gene", ...).values, in_result[self._gene_of_var], fill)

    def by_obs(self, values: xr.DataArray, replicates: str | None = None, fill: Any = 0) -> Labels:
        """A result's variable, with one row for each row of ``obs``."""
        return taken(values.transpose("sample", ...).values, self.samples_in(values, replicates), fill)

    def samples_in(self, result: xr.Dataset | xr.DataArray, replicates: str | None) -> Ints:
        """For each row of ``obs``, its sample in the result, or -1. Replicates of a sample share it."""
        if replicates is None:
            return positions(self.data.indexes["sample"], result.indexes["sample"])
        return factor(self.data, replicates, "`replicates`").among(result["sample"].values)

    @cached_property
    def _gene_of_var(self) -> Ints:
        """For each row of ``var``, its place among the analysed genes, or -1."""
        var, raw = cast(pd.DataFrame, self.adata.var), self.adata.raw
        if not self.use_raw or raw is None or var.index.equals(raw.var_names):
            return _places(var)
        raw_var = raw.var
        if raw_var.index.has_duplicates:
            # Where var kept one copy of a repeated symbol, only a column of ids can tell which.
            for name in var.columns.intersection(raw_var.columns):
                if raw_var[name].is_unique and var[name].isin(raw_var[name]).all():
                    return _places(raw_var)[positions(pd.Index(var[name]), pd.Index(raw_var[name]))]
        repeat = var.groupby(level=0).cumcount().to_numpy()
        numbered = var.index.where(repeat == 0, var.index + "-" + repeat.astype(str))
        return positions(numbered, self.data.indexes["gene"])


def without(options: Mapping[str, Any], family: type) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in options_of(family, {})}


def forget(adata: AnnData, *columns: str) -> None:
    """Remove any of these columns from ``obs``."""
    obs = cast(pd.DataFrame, adata.obs)
    for name in set(columns) & set(obs.columns):
        del obs[name]


def plottable(scores: Labels) -> Labels:
    """With a second column of zeros where there is one axis, since scanpy's plots need two."""
    return scores if scores.shape[1] > 1 else np.column_stack([scores, np.zeros(len(scores))])


def categories(labels: Labels, levels: Labels) -> pd.Categorical:
    return pd.Categorical.from_codes(Factor.of(labels).among(levels), pd.Index(levels.tolist()))


def unstructured(result: xr.Dataset) -> dict[str, Any]:
    """What is not per cell or per gene, as h5ad can hold it: no None, and no key with a user's slash in it."""
    parameters = {
        name: json.dumps(value) if isinstance(value, dict) else value for name, value in parameters_of(result).items()
    }
    small = {str(name): v.values for name, v in result.variables.items() if _PER_ROW.isdisjoint(v.dims)}
    plain = {
        name: v.item() if v.ndim == 0 else v.astype(object) if v.dtype.kind == "U" else v for name, v in small.items()
    }
    known = {name: value for name, value in parameters.items() if value is not None}
    return plain | {"params": known | {"layer": result.attrs.get("layer", "X")}, "notices": result.attrs["notices"]}


def _places(var: pd.DataFrame) -> Ints:
    """Each row's place among the genes. A counter's summary row has none."""
    is_gene = ~is_summary(var.index)
    return np.where(is_gene, is_gene.cumsum() - 1, -1)


def taken(values: Labels, rows: Ints, fill: Any) -> Labels:
    """The rows of the values, and the fill where a row is -1."""
    found = values[rows]
    if (rows < 0).any():
        found = found.astype(np.result_type(found, fill))
        found[rows < 0] = fill
    return found
