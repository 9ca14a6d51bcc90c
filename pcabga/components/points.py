"""The table as Roden et al. see it: genes are the points, and samples are the dimensions."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga.data.ids import label_order
from pcabga.data.labels import Keep
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.types import Floats, Ints
from pcabga.preprocess.prepare import Prepared, prepare
from pcabga.preprocess.recipe import Preprocessing, Recipe
from pcabga.results.cube import Entries, on_all_genes

_HIGHEST_LOG = 50.0
_HIGHEST_SKEWED_LOG = 20.0


class PointsOptions(Preprocessing, total=False):
    """Keyword arguments of the component analyses. ``interpret_pca`` describes them."""

    keep: Keep | None
    replicates: str | None
    check_scale: bool


@dataclass(frozen=True)
class Points:
    data: xr.DataArray
    prepared: Prepared
    values: Floats  # samples x analysed genes, on a log scale
    genes: Ints  # where those stand among the data's genes
    parameters: dict[str, Any]

    @cached_property
    def gene_ids(self) -> "pd.Index[Any]":
        ids: pd.Index[Any] = self.data.indexes["gene"][self.genes]
        return ids

    @cached_property
    def sample_order(self) -> Ints:
        return label_order(self.data.indexes["sample"])

    def by_label(self) -> tuple[Floats, Ints]:
        """The values with samples and genes sorted by label, so that random draws do not depend on their
        order; and the column that each gene then has."""
        gene_order = label_order(self.gene_ids)
        return self.values[np.argsort(self.sample_order)].take(np.argsort(gene_order), axis=1), gene_order

    def on_all_genes(self, values: Any, fill: Any = 0) -> Any:
        return on_all_genes(values, self.genes, self.data.sizes["gene"], fill)

    def by_gene(self, entries: Entries, column: Ints) -> Entries:
        """The entries whose last axis is genes in label order, put on all genes of the data."""
        return {
            name: (dims, self.on_all_genes(values.T[column], np.nan).T if dims.endswith("gene") else values, text)
            for name, (dims, values, text) in entries.items()
        }

    def entries(self) -> Entries:
        selected = self.on_all_genes(np.ones(len(self.genes), dtype=bool))
        return self.prepared.entries | {"selected": ("gene", selected, "whether the gene was analysed")}


def take_points(data: Any, **options: Unpack[PointsOptions]) -> Points:
    keep, replicates = options.pop("keep", None), options.pop("replicates", None)
    check_scale = options.pop("check_scale", True)
    recipe = Recipe(**options)  # type: ignore[misc]
    array = admit(data, keep=keep, replicates=replicates)
    require_exact_decomposition(array.sizes["sample"])
    prepared = prepare(array, recipe)
    values, genes = prepared.filtered()
    if min(values.shape) < 2:
        raise InputError(
            f"Components need two samples and two genes at least, not {values.shape[0]} and {values.shape[1]}."
        )
    if (values == values[:, :1]).all():
        raise InputError("Within each sample, all genes have the same value, so there are no components to find.")
    if check_scale and not recipe.logs:
        _require_log_scale(values)
    return Points(array, prepared, values, genes, {"keep": keep, "replicates": replicates} | asdict(recipe))


def _require_log_scale(values: Floats) -> None:
    low, high = values.min(), values.max()
    skewed = low >= 0 and high > _HIGHEST_SKEWED_LOG * max(values.mean(), 1)
    if max(high, -low) > _HIGHEST_LOG or skewed:
        raise InputError(
            f"The component analyses need log2 values, but these run from {low:.4g} to {high:.4g}. Add --log2 "
            "(with --floor 1 if any are zero or less) or, for RNA-seq, --counts. If they really are logs, "
            "use --no-check-scale."
        )
