"""An interpretation of principal components."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.data.types import Ints
from pcabga.present import preparation
from pcabga.present.components import OPENING, lone_samples, mostly_one_sample, overall_level
from pcabga.present.data import gene_listing
from pcabga.present.parts import DataTable, Explorer, Figure, Listing, Part, Section, Summary
from pcabga.present.references import RODEN
from pcabga.results.cube import method_of, parameters_of
from pcabga.results.schema.components import ComponentShares, CovariateScores, Directions, ExtremeGenes
from pcabga.results.wording import (
    SIGNIFICANCE,
    descriptions,
    gene_frame,
    gene_names,
    p_text,
    percent,
    ranked_list,
    top_genes,
)

_ALWAYS_DESCRIBED = 5
_MOST_NAMED = 5
_MOST_COMPONENTS_DRAWN = 4


def summary(result: xr.Dataset) -> Summary:
    real, described = ComponentShares.of(result).pc[ExtremeGenes.of(result).variance > 0], _described_components(result)
    drawn = [pc for pc in described if not result["is_level"].sel(pc=pc)][:_MOST_COMPONENTS_DRAWN]
    sections = [
        preparation.section(result),
        replace(_overview(result), brief=_leading_genes(result, drawn)),
        *(_component(result, pc, pc in drawn) for pc in described),
    ]
    if rest := [pc for pc in real if pc not in described]:
        share = percent(result["variance_ratio"].sel(pc=rest).sum())
        tested = " No covariate or gene set goes with them." * (CovariateScores.is_in(result) or "gene_set_q" in result)
        sections.append(Section("Other components", [f"The other {len(rest)} hold {share} of the variance.{tested}"]))
    findings = _findings(result, described)
    return Summary("Interpretation of principal components", findings, [*sections, _tables(result)])


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)


def _findings(result: xr.Dataset, described: list[int]) -> list[str]:
    findings = []
    for dim, noun in (("covariate", "covariate"), ("gene_set", "gene set")):
        if f"{dim}_q" in result:
            linked = [f"PC{pc} with {names[0]}" for pc in described if (names := _associations(result, pc, dim))]
            findings.append(
                f"Components that go with a {noun}: {listing(linked)}."
                if linked
                else f"No {noun} goes with any component."
            )
    lone = {pc: name for pc, name in lone_samples(result).items() if pc in described}
    findings += [*overall_level(result), *mostly_one_sample(lone, ", not a pattern that samples share")]
    if n_null := int((result["variance"] == 0).sum()):
        findings.append(
            f"{counted(n_null, 'component')} had no variance, and {'is' if n_null == 1 else 'are'} not reported. "
            "Duplicate samples cause that, as does having fewer genes than samples."
        )
    return [*findings, "Even pure noise has extreme genes: `pcabga.noise_stability` tells which components to trust."]


def _described_components(result: xr.Dataset) -> list[int]:
    """The first few that have variance, and any other that something goes with."""
    notable = result["pc"] <= _ALWAYS_DESCRIBED
    for name in ("covariate_q", "gene_set_q"):
        if name in result:
            notable = notable | (result[name] <= SIGNIFICANCE).any([dim for dim in result[name].dims if dim != "pc"])
    return [int(pc) for pc in ComponentShares.of(result).pc[(notable & (result["variance"] > 0)).values]]


def _associations(result: xr.Dataset, pc: int, dim: str) -> list[str]:
    """The covariates or gene sets that go with a component, the strongest first."""
    q = result[f"{dim}_q"].sel(pc=pc).to_series()
    if dim == "covariate":  # permutation p-values tie at their smallest
        q = q.iloc[np.argsort(-result["covariate_share"].sel(pc=pc).values, kind="stable")]
    found = q[q <= SIGNIFICANCE].sort_values(kind="stable")
    if dim == "covariate":
        return [f"{name} (q = {p_text(value)})" for name, value in found.items()]
    return [
        f"{name} ({side} genes, q = {p_text(value)})" for (side, name), value in zip(found.index, found, strict=True)
    ]


def _ends(result: xr.Dataset, pc: int, count: int) -> tuple[Ints, Ints]:
    """The leading extreme genes: the high ones, and the low ones."""
    return top_genes(result, result["gene_score"].sel(pc=pc).values * (result["extreme"].sel(pc=pc).values != 0), count)


def _leading_genes(result: xr.Dataset, pcs: list[int]) -> list[str | Listing]:
    rows = []
    for pc in pcs:
        genes, name = np.concatenate(_ends(result, pc, 2)), f"PC{pc} ({percent(result['variance_ratio'].sel(pc=pc))})"
        about = zip(
            gene_names(result, genes),
            result["gene_score"].sel(pc=pc).values[genes],
            descriptions(result, genes),
            strict=True,
        )
        rows += [[name, gene, f"{score:+.3g}", text] for gene, score, text in about]
    header = ["component", "gene", "score"]
    return (
        ["Each component's share of the variance, and its most extreme genes:", gene_listing(header, rows)]
        if rows
        else []
    )


def _component(result: xr.Dataset, pc: int, is_drawn: bool) -> Section:
    one = result[["extreme", "direction", "variance_ratio", "is_level"]].sel(pc=pc)
    extreme, direction = ExtremeGenes.of(one).extreme, Directions.of(one).direction
    parts: list[Part] = []
    for side, sign, genes in zip(("High", "Low"), (1, -1), _ends(result, pc, _MOST_NAMED), strict=True):
        leaders = f", led by {listing(gene_names(result, genes))}" if len(genes) else ""
        parts.append(f"{side}: {counted(int((extreme == sign).sum()), 'gene')}{leaders}.")
    parts.append(f"Samples: {(direction > 0).sum()} Up, {(direction == 0).sum()} Flat, {(direction < 0).sum()} Down.")
    for dim, title in (("covariate", "Covariates"), ("gene_set", "Gene sets")):
        if f"{dim}_q" in result:
            parts.append(f"{title}: {listing(_associations(result, pc, dim), _MOST_NAMED) or 'none goes with it'}.")
    if is_drawn:
        parts += _figures(result, pc)
    return Section(
        f"PC{pc}: {percent(one['variance_ratio'])} of the variance{' (overall level)' if one['is_level'] else ''}",
        parts,
    )


def _overview(result: xr.Dataset) -> Section:
    parts: list[Part] = [
        Figure("How much of the variance each component holds.", lambda ax: pl.eigenvalues(result, ax=ax))
    ]
    if CovariateScores.is_in(result):
        parts.append(
            Figure("Stars mark the covariates that go with a component.", lambda ax: pl.covariates(result, ax=ax))
        )
    if result.sizes["pc"] > 1:
        parts.append(Explorer("Each sample's weight in the components.", {"Weights": "eigenvector"}, dim="pc"))
    seed = f"The random seed was {parameters_of(result)['seed']}."
    return Section("Components", parts, methods=[OPENING, *_methods(result), seed], references=[RODEN])


def _tables(result: xr.Dataset) -> Section:
    parts: list[Part] = [
        DataTable(
            "extreme_genes",
            partial(_extreme_genes, result),
            "Extreme genes",
            "The high and low genes of every component.",
        )
    ]
    if "gene_set_q" in result:
        note = "All tests with an unadjusted p of 0.05 or less. Judge by the adjusted p."
        parts.append(DataTable("gene_sets", partial(_gene_sets, result), "Gene sets", note))
    for pc in ComponentShares.of(result).pc[ExtremeGenes.of(result).variance > 0]:
        parts.append(
            DataTable(f"pc{pc}", partial(ranked_list, result, result["gene_score"].sel(pc=pc).values), suffix=".rnk")
        )
    return Section("Genes", parts)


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
    components = ExtremeGenes.of(result)
    gene, pc = np.nonzero(components.extreme)
    score = components.gene_score[gene, pc]
    frame = gene_frame(result).take(gene).assign(component=pc + 1, side=np.where(score > 0, "high", "low"), score=score)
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


def _methods(result: xr.Dataset) -> list[str]:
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
    if CovariateScores.is_in(result):
        today = (
            "The ranks of the samples' weights in each component were tested by permutation against each covariate: "
            "by the Kruskal-Wallis statistic for a discrete one, and by Spearman's correlation for a continuous one."
        )
        sentences += method_of(result, "covariates", [today])
        if options.get("subject"):
            sentences.append("A covariate that was constant within subjects was tested on the subjects' mean weights.")
    if "gene_set_q" in result:
        sentences.append(
            f"{result.sizes['gene_set']:,} gene sets were tested by the hypergeometric test, "
            "against the analysed genes."
        )
    if len(sentences) > 1:
        sentences.append("P-values were adjusted across components by the method of Benjamini and Hochberg.")
    return sentences
