"""What colours the samples: their groups, an annotation or a gene."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.labels import Factor, as_measurement
from pcabga.data.matrices import dense
from pcabga.data.types import Floats, Labels
from pcabga.pl.style import as_groups
from pcabga.results.schema.axes import ShownValues
from pcabga.results.wording import gene_names, sample_notes


class Colouring(NamedTuple):
    """Classes, or else a number for each sample. Only the result's own groups have no name."""

    groups: Factor
    numbers: Floats | None = None
    name: str | None = None

    @classmethod
    def of(cls, result: xr.Dataset, color: str | None = None, source: Any = None) -> Colouring:
        """``source`` is what the result came in. An AnnData has every gene's values, and a result only a few."""
        ungrouped = Factor(np.array([]), np.full(result.sizes["sample"], -1))
        if color is None:
            return cls(as_groups(result, result["label"].values) if "label" in result else ungrouped)
        if color in (notes := sample_notes(result)):
            numbers = as_measurement(notes[color])
            return cls(as_groups(result, notes[color]) if numbers is None else ungrouped, numbers, color)
        ids = result["gene"].values.astype(str)
        if not len(genes := ids[(ids == color) | (gene_names(result) == color)]):
            raise InputError(
                f"The result has no sample annotation or gene {color!r}. Its annotations are: "
                f"{listing(notes, 20) or 'none'}."
            )
        values = _in_anndata(source, result, genes) if hasattr(source, "obs_names") else _in_result(result, genes)
        if values.empty:
            raise InputError(
                f"The result keeps the values of its leading genes alone, and {color} is not one. Pass the AnnData "
                f"if there is one, or add the gene to the data as a sample annotation, and run the analysis again."
            )
        # Of several probes with one symbol, the most expressed stands for it.
        of_gene = values.iloc[:, int(np.argmax(values.mean()))]
        return cls(ungrouped, of_gene.reindex(result["sample"].values.astype(str)).to_numpy(np.float64), color)


def _in_anndata(adata: Any, result: xr.Dataset, genes: Labels) -> pd.DataFrame:
    """Give samples x those of the genes that it holds, from the matrix that was analysed."""
    slot = result.attrs.get("layer", "X")
    holder = adata.raw if slot.startswith("raw") else adata
    if (matrix := adata.layers[slot] if slot in adata.layers else getattr(holder, "X", None)) is None:
        return _in_result(result, genes)
    columns = positions(pd.Index(genes), holder.var_names)
    return pd.DataFrame(dense(matrix[:, columns[columns >= 0]]), adata.obs_names)


def _in_result(result: xr.Dataset, genes: Labels) -> pd.DataFrame:
    if not ShownValues.is_in(result):
        return pd.DataFrame()
    shown = ShownValues.of(result)
    return pd.DataFrame(
        shown.expression[np.isin(shown.shown_gene.astype(str), genes)].T, shown.shown_sample.astype(str)
    )
