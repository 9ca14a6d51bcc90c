"""A permutation test."""

import xarray as xr

from pcabga import pl
from pcabga.present.parts import Figure, Section, Summary
from pcabga.present.verdicts import on_separation
from pcabga.results.cube import parameters_of


def summary(result: xr.Dataset) -> Summary:
    return Summary.of("Permutation test", [section(result)])


def warnings(result: xr.Dataset) -> list[str]:
    return []


def section(result: xr.Dataset) -> Section:
    if "p_value" not in result:
        return Section("Do the groups differ?", [], on_separation(result))
    count = result.sizes["permutation"]
    which = (
        f"all {count:,} distinct labellings"
        if result["p_value_is_exact"]
        else f"{count:,} random permutations of the labels"
    )
    n_tested = int(result["n_tested"])
    among = f", on a random subsample of {n_tested:,} samples" if n_tested < result.sizes.get("sample", 0) else ""
    how = f"The between-group share of inertia was tested against {which}{among}."
    caption = "The share of inertia between the real groups, against that between shuffled ones."
    figure = Figure(caption, lambda ax: pl.permutations(result, ax=ax))
    seed = f"The random seed was {parameters_of(result)['seed']}."
    return Section("Do the groups differ?", [how, figure], on_separation(result), [how, seed])
