"""The commands that interpret principal components and measure their stability."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pcabga
from pcabga.cli import options as o
from pcabga.cli.options import given, option, parse_list
from pcabga.cli.session import Session
from pcabga.data.errors import InputError

NComponents = Annotated[int, option("The most components to keep.", metavar="N")]


@dataclass(frozen=True)
class Repeats:
    threshold: Annotated[str, option("Tail probabilities that make a gene extreme.", metavar="P,...")] = (
        "0.01,0.001,0.00001"
    )
    n_replicates: Annotated[
        int | None, option("Repeats at each level: 5 for noise, and 10 for subsets.", metavar="N")
    ] = None
    n_components: NComponents = 100
    min_recovery: Annotated[float, option("The mean best Jaccard index of a robust component.", metavar="J")] = 0.5
    seed: o.Seed = 0
    check_scale: o.CheckScale = True

    def keywords(self) -> dict[str, Any]:
        return given(**(vars(self) | {"threshold": None}), thresholds=parse_list("--threshold", self.threshold, float))


def interpret(
    data: o.Data,
    *,
    threshold: Annotated[
        float | None, option("The tail probability that makes a gene extreme; 0.001 by default.", metavar="P")
    ] = None,
    n_extreme: Annotated[int | None, option("Instead, take this many genes at each end.", metavar="N")] = None,
    n_components: NComponents = 100,
    groups: Annotated[
        str | None, option("Labels to score as a covariate, besides all annotations.", metavar="G")
    ] = None,
    gene_sets: Annotated[Path | None, option("Gene sets to test for enrichment.", metavar="FILE.gmt")] = None,
    chip: Annotated[Path | None, option("Maps probes to the gene sets' symbols.", metavar="FILE.chip")] = None,
    symbols: Annotated[
        str | None, option("Instead, the gene annotation that holds the symbols.", metavar="NAME")
    ] = None,
    seed: o.Seed = 0,
    check_scale: o.CheckScale = True,
    preprocessing: o.Preprocessing,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """What does each principal component mean? Its genes, samples, covariates and gene sets."""
    if (chip and symbols) or ((chip or symbols) and not gene_sets):
        raise InputError(
            "--chip and --symbols each map genes to the symbols of --gene-sets. Give that, and one of them."
        )
    session = Session(output, reading)
    table, name = session.data(data, groups)
    choices = given(
        threshold=threshold,
        n_extreme=n_extreme,
        gene_sets=gene_sets and pcabga.read_gene_sets(session.input(gene_sets)),
        symbols=pcabga.read_chip(session.input(chip)) if chip else symbols,
    )
    choices |= preprocessing.keywords(table, name)
    session.deliver(
        pcabga.interpret_pca(table, n_components=n_components, seed=seed, check_scale=check_scale, **choices)
    )


def noise(
    data: o.Data,
    *,
    noise: Annotated[
        str | None, option("Levels, as percentages of the grand mean; 0.5 to 20 by default.", metavar="X,...")
    ] = None,
    sigma: Annotated[str | None, option("Instead, absolute levels, which log ratios need.", metavar="X,...")] = None,
    repeats: Repeats,
    preprocessing: o.Preprocessing,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """Do the components survive added noise?"""
    session = Session(output, reading)
    table, _ = session.data(data)
    levels = given(noise=parse_list("--noise", noise, float), sigma=parse_list("--sigma", sigma, float))
    session.deliver(pcabga.noise_stability(table, **levels, **repeats.keywords(), **preprocessing.keywords(table)))


def subsets(
    data: o.Data,
    groups: o.Groups,
    *,
    sizes: Annotated[
        str | None, option("Samples to draw from each group; the 8 largest by default.", metavar="N,...")
    ] = None,
    repeats: Repeats,
    preprocessing: o.Preprocessing,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """Would other samples of the same groups give the same components?"""
    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    choices = repeats.keywords() | preprocessing.keywords(table, name)
    session.deliver(pcabga.subset_stability(table, name, sizes=parse_list("--sizes", sizes, int), **choices))
