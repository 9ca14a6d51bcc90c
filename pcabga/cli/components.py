"""The commands that interpret principal components and measure their stability."""

from dataclasses import dataclass
from typing import Annotated, Any

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given, parse_list
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session
from pcabga.data.labels import factor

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
    min_recovery: Annotated[
        float, option("The correlation with which a robust component is found again.", metavar="R")
    ] = 0.5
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
        list[str] | None, option("Labels to score as a covariate, besides all annotations.", metavar="G")
    ] = None,
    subject: Annotated[
        str | None, option("Each sample's donor, or none. By default, found by its usual name.", metavar="NAME")
    ] = None,
    pathways: o.Pathways,
    seed: o.Seed = 0,
    check_scale: o.CheckScale = True,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """What does each principal component mean? Its genes, samples, covariates and gene sets."""
    from pcabga.analyses.interpret_pca import interpret_pca

    session = Session(output, reading)
    table, name = session.data(data, groups)
    if name is not None:
        factor(table, name, "--groups")  # every annotation is scored, but a name that is none of them is a mistake
    choices = given(threshold=threshold, n_extreme=n_extreme) | pathways.keywords(session.input)
    choices |= preprocessing.keywords(table, name) | {"subject": False if subject == "none" else subject}
    session.deliver(interpret_pca(table, n_components=n_components, seed=seed, check_scale=check_scale, **choices))


def noise(
    data: o.Data,
    *,
    noise: Annotated[
        str | None, option("Levels, as percentages of the grand mean; 0.5 to 20 by default.", metavar="X,...")
    ] = None,
    sigma: Annotated[str | None, option("Instead, absolute levels, which log ratios need.", metavar="X,...")] = None,
    repeats: Repeats,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Do the components survive added noise?"""
    from pcabga.analyses.stability import noise_stability

    session = Session(output, reading)
    table, _ = session.data(data)
    levels = given(noise=parse_list("--noise", noise, float), sigma=parse_list("--sigma", sigma, float))
    session.deliver(noise_stability(table, **levels, **repeats.keywords(), **preprocessing.keywords(table)))


def subsets(
    data: o.Data,
    groups: o.Groups,
    *,
    sizes: Annotated[
        str | None, option("Samples to draw from each group; the 8 largest by default.", metavar="N,...")
    ] = None,
    repeats: Repeats,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Would other samples of the same groups give the same components?"""
    from pcabga.analyses.stability import subset_stability

    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    choices = repeats.keywords() | preprocessing.keywords(table, name)
    session.deliver(subset_stability(table, name, sizes=parse_list("--sizes", sizes, int), **choices))
