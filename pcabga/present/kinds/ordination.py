"""An ordination with no groups."""

import xarray as xr

from pcabga import pl
from pcabga.present import axes, preparation
from pcabga.present.parts import Explorer, Figure, Part, Section, Summary
from pcabga.results.cube import parameters_of
from pcabga.results.views import first_grouping
from pcabga.results.wording import inertia_shares, method_name, percent


def summary(result: xr.Dataset) -> Summary:
    shares = inertia_shares(result)
    options = parameters_of(result)
    whole = "that the adjustments leave" if options.get("block") or options.get("adjust") else "between samples"
    first = f"The first axis holds {percent(shares[0])} of the variation {whole} (the inertia)"
    finding = f"{first}, and the first two {percent(shares[:2].sum())}." if len(shares) > 1 else f"{first}."
    caption = "Samples on the first axes. No groups were used to find them."
    parts: list[Part] = [
        Figure(caption, lambda ax: pl.scores(result, color=first_grouping(result), ax=ax)),
        Explorer("The samples, on any pair of axes.", {"scores": "score"}),
        *axes.shares(result),
    ]
    sections = [
        preparation.section(result),
        Section("How do the samples vary?", parts, [finding], _methods(result), brief=()),
        Section("Which genes lie along each axis?", axes.genes(result), brief=axes.leading_genes(result, 2)),
    ]
    return Summary.of(f"Ordination by {method_name(result)}", sections)


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)


def _methods(result: xr.Dataset) -> list[str]:
    sentences = [f"Samples were ordinated by {method_name(result)}."]
    if tolerance := float(result.get("tolerance", 0)):
        sentences.append(f"The axes came from an iterative solver, to a relative residual of {tolerance:.1g}.")
    return sentences
