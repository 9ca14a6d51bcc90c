"""An interpretation of principal components."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.present import components, preparation
from pcabga.present.parts import DataTable, Export, Figure, Part, Section, Summary
from pcabga.present.references import RODEN
from pcabga.results.cube import parameters_of
from pcabga.results.wording import gene_frame, ranked_list

_OPENING = (
    "Principal components were computed with genes as points, "
    "and with samples centred but not scaled (Roden et al. 2006)."
)
_MOST_COMPONENTS_DRAWN = 4


def summary(result: xr.Dataset) -> Summary:
    words = components.interpretation_summary(result)
    parts: list[Part] = [
        Figure("How much of the variance each component holds.", lambda ax: pl.eigenvalues(result, ax=ax))
    ]
    if "covariate_q" in result:
        parts.append(
            Figure("Stars mark the covariates that go with a component.", lambda ax: pl.covariates(result, ax=ax))
        )
    telling = [pc for pc in components.described_components(result) if not result["is_level"].sel(pc=pc)]
    for pc in telling[:_MOST_COMPONENTS_DRAWN]:
        parts += _figures(result, pc)
    parts.append(
        DataTable("Extreme genes", "The high and low genes of every component.", partial(_extreme_genes, result))
    )
    if "gene_set_q" in result:
        note = "All tests with an unadjusted p of 0.05 or less. Judge by the adjusted p."
        parts.append(DataTable("Gene sets", note, partial(_gene_sets, result)))
    for pc in result["pc"].values[result["variance"].values > 0]:
        parts.append(Export(f"pc{pc}.rnk", partial(ranked_list, result, result["gene_score"].sel(pc=pc).values)))
    seed = f"The random seed was {parameters_of(result)['seed']}."
    drawn = Section("Components", parts, methods=[_OPENING, *_interpretation(result), seed], references=[RODEN])
    return replace(words, sections=[preparation.section(result), *words.sections[1:], drawn])


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)


def _figures(result: xr.Dataset, pc: int) -> Iterator[Figure]:
    yield Figure(f"PC{pc}: the weight of each sample.", lambda ax: pl.eigenvector(result, pc, ax=ax))
    if result.sizes["pc"] > 1:
        yield Figure(f"PC{pc}: its extreme genes, among all genes.", lambda ax: pl.extreme_genes(result, pc, ax=ax))
    yield Figure(
        f"PC{pc}: its most extreme genes across the samples.",
        lambda ax: pl.trajectories(result, pc, order="original", ax=ax),
    )
    yield Figure(
        f"PC{pc}: the same, with the samples ordered from Up to Down.", lambda ax: pl.trajectories(result, pc, ax=ax)
    )


def _extreme_genes(result: xr.Dataset) -> pd.DataFrame:
    gene, pc = np.nonzero(result["extreme"].transpose("gene", "pc").values)
    score = result["gene_score"].transpose("gene", "pc").values[gene, pc]
    frame = gene_frame(result).iloc[gene].assign(component=pc + 1, side=np.where(score > 0, "high", "low"), score=score)
    return frame.iloc[np.lexsort((-np.abs(score), pc))]


def _gene_sets(result: xr.Dataset) -> pd.DataFrame:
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
    return frame[frame["p"] <= 0.05].sort_values("p")[
        ["component", "side", "gene set", "genes", "set size", "p", "adjusted p"]
    ]


def _interpretation(result: xr.Dataset) -> list[str]:
    options = parameters_of(result)
    which = (
        f"the {options['n_extreme']} at each end"
        if options["n_extreme"]
        else f"those with a Gaussian tail probability of at most {options['threshold']:g}"
    )
    sentences = [
        f"A component's extreme genes were {which}, and samples were called Up, "
        "Flat or Down by a rank-sum test of its high against its low genes at 0.05."
    ]
    if "covariate_q" in result:
        sentences.append(
            "Discrete covariates were scored against those calls by normalised mutual information with a permutation "
            "test, and continuous ones by rank-sum tests."
        )
    if "gene_set_q" in result:
        sentences.append(
            f"{result.sizes['gene_set']:,} gene sets were tested by the hypergeometric test, "
            "against the analysed genes."
        )
    if len(sentences) > 1:
        sentences.append("P-values were adjusted across components by the method of Benjamini and Hochberg.")
    return sentences
