"""The words, figures and tables that both measures of stability share."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.components import OPENING
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.present.references import RODEN
from pcabga.results.cube import method_of, parameters_of
from pcabga.results.schema.components import NoiseLevels, Recovery, SubsetSizes
from pcabga.results.wording import gene_frame, nearest_threshold


def trusted(robust: xr.DataArray) -> str:
    names = [f"PC{pc}" for pc in robust["pc"].values[robust.values]]
    return (
        f"{counted(len(names), 'component')} ({listing(names, 10)}) can be trusted"
        if names
        else "No component can be trusted"
    )


def overlap_section(result: xr.Dataset, columns: dict[str, list[str]], prefixes: Sequence[str] = ("",)) -> Section:
    """Give a row for each level of the variables with each prefix, after the columns that name those rows."""
    for threshold in Recovery.of(result).threshold:
        at = result.sel(threshold=threshold)
        values = np.vstack(
            [
                np.column_stack(
                    [at[f"{of}overlap"].mean("replicate"), at[f"{of}chance_overlap"], at[f"{of}robust"].sum("pc")]
                )
                for of in prefixes
            ]
        )
        columns[f"threshold {threshold:g}"] = [
            f"{overlap:.2f} ({chance:.2f})  {count:.0f}" for overlap, chance, count in values
        ]
    legend = "For each threshold: the mean overlap, (the overlap by chance), and the number of trusted components."
    return Section("Overlap", [legend, Listing(list(columns), list(zip(*columns.values(), strict=True)))])


def section(result: xr.Dataset) -> Section:
    note = (
        f"How often a gene that is extreme at threshold {nearest_threshold(result):g} "
        "is found again in the matching component."
    )
    parts: list[Part] = [
        Figure(
            "How alike the two analyses' extreme genes are. Bands span the repeats.",
            lambda ax: pl.overlap(result, ax=ax),
        ),
        Figure("How well each component is found again, averaged over repeats.", lambda ax: pl.recovery(result, ax=ax)),
        Figure(
            "One repeat's comparison. Components that survive lie on the diagonal.",
            lambda ax: pl.jaccard(result, ax=ax),
        ),
        DataTable("recovered_genes", partial(_recovered_genes, result), "Genes", note),
    ]
    seed = f"The random seed was {parameters_of(result)['seed']}."
    return Section("Recovery", parts, methods=[OPENING, *_stability(result), seed], references=[RODEN])


def _recovered_genes(result: xr.Dataset) -> pd.DataFrame:
    threshold = nearest_threshold(result)
    recovery = result["gene_recovery"].sel(threshold=threshold).transpose(..., "gene")
    dim = str(recovery.dims[0])
    columns = {
        f"{dim.replace('_', ' ')} {level:.3g}": row
        for level, row in zip(recovery[dim].values, recovery.values, strict=True)
    }
    if "disjoint_gene_recovery" in result:
        columns = {"disjoint": result["disjoint_gene_recovery"].sel(threshold=threshold).values} | columns
    frame = gene_frame(result, **columns).dropna(how="all", subset=list(columns))
    return frame.iloc[np.argsort(-frame[list(columns)].sum(axis=1).to_numpy(), kind="stable")]


def _stability(result: xr.Dataset) -> list[str]:
    options = parameters_of(result)
    subsets = SubsetSizes.of(result)
    if NoiseLevels.is_in(result):
        compared = (
            "the table and copies of it with Gaussian noise (sigma "
            f"{listing((f'{s:.3g}' for s in NoiseLevels.of(result).sigma), 20)})"
        )
    else:
        compared = (
            f"random subsets of {listing(subsets.subset_size, 20)} samples a group, "
            f"and between disjoint halves of {subsets.disjoint_size}"
        )
    today = (
        "it was not mostly one sample, its gene scores were found again, among components of near-equal variance, "
        "with a mean multiple correlation of at least"
    )
    (recovered,) = method_of(result, "recovery", [today])
    return [
        (
            f"Extreme genes at tail probabilities of {listing(f'{t:g}' for t in options['thresholds'])} were compared "
            f"by the Jaccard index between {compared}, in {options['n_replicates']} repeats."
        ),
        f"A component was called robust if {recovered} {options['min_recovery']:g}, "
        "and its variance stood above that of the table with each gene shuffled across samples.",
    ]
