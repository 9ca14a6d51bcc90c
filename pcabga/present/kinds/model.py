"""A between-group analysis, in the order of the reader's questions."""

from dataclasses import replace

import xarray as xr

from pcabga import pl
from pcabga.present import axes, calls, preparation
from pcabga.present.confounding import confounders
from pcabga.present.kinds import permutation_test
from pcabga.present.parts import Figure, Section, Summary
from pcabga.present.references import CULHANE
from pcabga.results.wording import method_name


def summary(model: xr.Dataset) -> Summary:
    sections = [preparation.section(model), _separation(model), calls.section(model), axes.genes_on_axes(model)]
    return Summary.of("Between-group analysis", sections)


def warnings(model: xr.Dataset) -> list[str]:
    return [*confounders(model), *preparation.warnings(model), *calls.warnings(model)]


def _separation(model: xr.Dataset) -> Section:
    test = permutation_test.section(model)
    how = [f"We used between-group analysis (Culhane et al. 2002) by {method_name(model)}."]
    figure = Figure("Samples on the first axes.", lambda ax: pl.scores(model, ax=ax))
    parts = [figure, *test.parts, axes.axis_listing(model)]
    return replace(test, parts=parts, methods=[*how, *test.methods], references=[CULHANE, *test.references])
