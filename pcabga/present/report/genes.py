"""What the page needs to find any gene of the input, and to show it by group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.ids import positions
from pcabga.data.types import Floats, Ints
from pcabga.present.report.data_tables import ShownTable
from pcabga.present.report.left_out import reasons
from pcabga.present.report.packing import numbers, texts
from pcabga.results.markers import Markers, readable_names
from pcabga.results.schema.axes import ShownValues
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import GeneSetMembers, GroupFits, MarkerScale, MarkerTests
from pcabga.results.schema.preprocessing import TypicalSample
from pcabga.results.wording import descriptions


def gene_data(result: xr.Dataset, tables: Iterable[ShownTable]) -> dict[str, Any]:
    """Describe every gene. Only those in the page's tables of tests have their groups' means."""
    ids = result.indexes["gene"].astype(str)
    tested = [gene for table in tables if table.effect_name for gene in table.frame["gene"].unique()]
    return {
        "ids": ids.tolist(),
        "names": readable_names(result).tolist(),
        "descriptions": texts(descriptions(result)),
        "leftOut": _left_out(result),
        "sets": _sets(result, ids),
        "means": _means(result, np.flatnonzero(ids.isin(tested))) if GroupFits.is_in(result) else None,
    } | _samples(result)


def _left_out(result: xr.Dataset) -> dict[str, Any]:
    said = reasons(result)
    if not TypicalSample.is_in(result):
        return texts(said)
    # Of a gene that never reached preprocessing, the result has zeros.
    typical = TypicalSample.of(result)
    is_told = (said != "") & (typical.n_detected > 0)
    return texts(said) | {
        "nSamples": result.sizes["sample"],
        "nDetected": np.where(is_told, typical.n_detected, 0).tolist(),
        "mean": numbers(np.where(is_told, typical.input_mean, np.nan), digits=3),
    }


def _sets(result: xr.Dataset, ids: pd.Index[str]) -> list[tuple[str, list[int]]]:
    if not GeneSetMembers.is_in(result):
        return []
    members = (ids.get_indexer(pd.Index(genes.split("\t"))) for genes in GeneSetMembers.of(result).gene_set_genes)
    return [(str(name), at[at >= 0].tolist()) for name, at in zip(result.indexes["gene_set"], members, strict=True)]


def _means(result: xr.Dataset, genes: Ints) -> dict[str, Any]:
    """Lay each gene's means out in one row: by group, within any strata."""
    groups, fits = [str(group) for group in Groups.of(result).group], GroupFits.of(result)
    strata = [f"{stratum}: " for stratum in result.indexes["stratum"]] if "stratum" in result.dims else [""]

    def by_gene(values: Floats) -> list[Any]:
        return numbers(np.moveaxis(values, -2, 0)[genes].ravel())

    return {
        "genes": genes.tolist(),
        "names": [stratum + group for stratum in strata for group in groups],
        "groups": list(range(len(groups))) * len(strata),
        "units": numbers(fits.marker_units.ravel()),
        "mean": by_gene(fits.group_mean),
        "sd": None if fits.group_sd is None else by_gene(fits.group_sd),
    }


def _samples(result: xr.Dataset) -> dict[str, Any]:
    """Give single samples' values or else say why there are none, and name the scale."""
    has_markers = MarkerTests.is_in(result)
    scale = {"scale": "log2 value" if has_markers and Markers.of(result).is_log2 else "Preprocessed value"}
    if has_markers and MarkerScale.of(result).marker_is_pseudobulk:
        return scale | {"noSamples": "Single cells are not drawn: the tests are on each subject's summed counts."}
    if "shown_sample" not in result.indexes or "group" not in result.indexes:
        return scale | {"noSamples": "This kind of result keeps no values by group for single samples."}
    shown, groups = ShownValues.of(result), Groups.of(result)
    labels = groups.label[positions(result.indexes["shown_sample"], result.indexes["sample"])]
    return scale | {
        "samples": {
            "ids": [str(sample) for sample in shown.shown_sample],
            "nAll": result.sizes["sample"],
            "names": [str(group) for group in groups.group],
            "groups": positions(pd.Index(labels), result.indexes["group"]).tolist(),
            "genes": positions(result.indexes["shown_gene"], result.indexes["gene"]).tolist(),
            "values": numbers(shown.expression, digits=5),
        },
        "noSamples": (
            f"Single samples are not drawn: to stay small, a result keeps those for its {len(shown.shown_gene):,} "
            "leading genes only."
        ),
    }
