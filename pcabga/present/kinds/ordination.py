"""An ordination with no groups."""

import xarray as xr

from pcabga import pl
from pcabga.present import axes, preparation
from pcabga.present.parts import Figure, Section, Summary
from pcabga.results.wording import inertia_shares, method_name, percent


def summary(result: xr.Dataset) -> Summary:
    shares = inertia_shares(result)
    first = f"The first axis holds {percent(shares[0])} of the inertia"
    finding = f"{first}, and the first two {percent(shares[:2].sum())}." if len(shares) > 1 else f"{first}."
    parts = [
        Figure("Samples on the first axes. No groups were used to find them.", lambda ax: pl.scores(result, ax=ax)),
        Figure("How much of the table's inertia each axis holds.", lambda ax: pl.eigenvalues(result, ax=ax)),
        axes.axis_listing(result),
    ]
    samples = Section("Axes", parts, [finding], [f"Samples were ordinated by {method_name(result)}."])
    return Summary.of(
        f"Ordination by {method_name(result)}", [preparation.section(result), samples, axes.genes_on_axes(result)]
    )


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)
