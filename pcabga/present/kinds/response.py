"""Which strata respond to a condition, how much, and in which genes."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import listing
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats
from pcabga.design.contrasts import Contrasts
from pcabga.present import markers, pathways, preparation, verdicts
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section, Summary
from pcabga.results.cube import parameters_of
from pcabga.results.markers import DOWN, UP, Markers
from pcabga.results.schema.markers import GroupFits, MarkerScale, NamedContrasts
from pcabga.results.schema.significance import Responses
from pcabga.results.wording import SIGNIFICANCE, p_text

_MOST_STRATA = 40
_SIZE = "as distances between the conditions' means over all genes"


def summary(result: xr.Dataset) -> Summary:
    responses = Responses.of(result)
    size = responses.effect_size
    largest_first = np.argsort(-size, kind="stable")[: np.isfinite(size).sum()]
    strata = {responses.stratum[at]: result.isel(stratum=at) for at in largest_first}
    sections = [
        preparation.section(result),
        _how_much(result, strata),
        _genes(strata),
        pathways.section(result, Markers.of(result.isel(stratum=largest_first[0]))),
    ]
    return Summary.of("Response by stratum", sections)


def warnings(result: xr.Dataset) -> list[str]:
    held, found = result.variables, verdicts.on_cells(result)
    smallest, strata = held["smallest_p_value"].values, held["stratum"].values
    units = "subjects" if parameters_of(result)["subject"] else "samples"
    if (untestable := smallest > SIGNIFICANCE).any():
        where = "any stratum" if untestable.sum() == np.isfinite(smallest).sum() else listing(strata[untestable])
        found.append(
            f"There are too few {units} to test the overall response of {where}: the smallest p-value that the "
            f"design allows is {p_text(smallest[untestable].min())}."
        )
    if (left_out := np.isnan(smallest)).any():
        found.append(
            f"Left out {listing(strata[left_out], 20)}: a stratum needs two {units} or more in every condition, in "
            "blocks that do not confound them."
        )
    return [*found, *preparation.warnings(result)]


def _how_much(result: xr.Dataset, strata: dict[object, xr.Dataset]) -> Section:
    options = parameters_of(result)
    rows = [
        [
            name,
            f"{int(one['n_samples'].sum()):,}",
            ", ".join(map(str, GroupFits.of(one).marker_units)),
            f"{Responses.of(one).effect_size:.3g}",
            p_text(one["p_value"]),
            p_text(one["q_value"]),
        ]
        for name, one in list(strata.items())[:_MOST_STRATA]
    ]
    units = "subjects" if options["subject"] else "units"
    header = ["stratum", "cells" if options["cells"] else "samples", f"{units} by condition"]
    parts: list[Part] = [
        "The effect size is the distance between the conditions over all genes, less what sampling noise adds to it.",
        Listing([*header, "effect size", "p", "q"], rows),
        Figure("How much each stratum responds, and in how many genes.", lambda ax: pl.responses(result, ax=ax)),
    ]
    method = (
        f"Conditions were compared within each value of {listing(options['by'])}. The effect size was the "
        f"{'chi-squared' if MarkerScale.of(result).marker_is_pseudobulk else 'Euclidean'} distance between their "
        "means, with the sampling variances of the genes' effects taken from its square. It was tested by permuting "
        "conditions among independent units, with a statistic that allows for unequal spread, and p-values were "
        "adjusted across strata by the method of Benjamini and Hochberg."
    )
    return Section("Which strata respond?", parts, _findings(result, strata), [method])


def _findings(result: xr.Dataset, strata: dict[object, xr.Dataset]) -> list[str]:
    sizes = {name: f"{name} {Responses.of(one).effect_size:.3g}" for name, one in strata.items()}
    if sure := [sizes[name] for name, one in strata.items() if one["q_value"] <= SIGNIFICANCE]:
        verb = "responds" if len(sure) == 1 else "respond"
        return [
            f"{len(sure)} of {len(strata)} strata {verb} (q ≤ 0.05). Their effect sizes, {_SIZE}: {listing(sure, 8)}."
        ]
    if (result["smallest_p_value"] <= SIGNIFICANCE).any():
        return ["No stratum shows a response over all genes together, at a false discovery rate of 5%."]
    return [f"Effect sizes, {_SIZE}: {listing(sizes.values(), 8)}."]


def _genes(strata: dict[object, xr.Dataset]) -> Section:
    found = {name: Markers.of(one) for name, one in strata.items()}
    first = next(iter(strata))
    rows = [
        [name, found[name].names[group], markers.counts_and_leaders(one, found[name], group, 4)]
        for name, one in list(strata.items())[:_MOST_STRATA]
        for group in found[name].compared
    ]

    def table() -> pd.DataFrame:
        return (
            pd.concat({name: _table(one) for name, one in strata.items()}, names=["stratum"])
            .reset_index(0)
            .reset_index(drop=True)
        )

    meaning = "are higher in it" if found[first].is_against_rest else "differ"
    meaning += "" if found[first].reference is None else f" from {found[first].reference}"
    parts: list[Part] = [
        Listing(
            [
                "stratum",
                "condition" if found[first].groups else "contrast",
                f"genes that {meaning} (q < {SIGNIFICANCE})",
            ],
            rows,
        ),
        DataTable(
            "markers",
            table,
            "Genes",
            "Each gene in each stratum. Judge by q.",
            partial(markers.for_reading, found[first]),
        ),
        *(ranked for name, one in strata.items() for ranked in markers.ranked_lists(one, f"{name}.")),
    ]
    counts = {name: int(one.differing().sum()) for name, one in found.items()}
    findings = []
    if named := [name for name, count in counts.items() if count]:
        most = max(named, key=counts.__getitem__)
        contrast = max(found[most].distinct[::-1], key=lambda at: np.sum(found[most].q[:, at] < SIGNIFICANCE))
        up, down = (np.count_nonzero(found[most].significant(contrast, side)) for side in (UP, DOWN))
        findings = [
            f"Single genes differ in {len(named)} of {len(counts)} strata, and most in {most}: for "
            f"{found[most].title(contrast)}, {up:,} are higher and {down:,} lower (q < 0.05)."
        ]
    return Section("Which genes?", parts, findings, markers.methods(strata[first], found[first]), markers.REFERENCES)


def _table(stratum: xr.Dataset) -> pd.DataFrame:
    """Add to a stratum's markers what stands behind each side of a contrast: its cells, and its independent units."""
    rows, found, counted = markers.table(stratum), Markers.of(stratum), Responses.of(stratum)
    signs = _signs(stratum, found)
    gene, contrast = (
        found.ids.get_indexer(pd.Index(rows["gene"])),
        pd.Index(found.names).get_indexer(pd.Index(rows["contrast"])),
    )
    for suffix, side in (("", signs > 0), ("_against", signs < 0)):
        cells = side * counted.n_samples
        if counted.share_expressing is not None:
            rows[f"share_expressing{suffix}"] = ratio(counted.share_expressing @ cells.T, cells.sum(axis=1))[
                gene, contrast
            ]
        rows[f"n_donors{suffix}"] = (side @ GroupFits.of(stratum).marker_units)[contrast]
        rows[f"n_cells{suffix}"] = cells.sum(axis=1)[contrast]
    return rows


def _signs(stratum: xr.Dataset, found: Markers) -> Floats:
    """Return contrasts x groups, which is positive or negative by the side that a group is on."""
    if found.groups is None:
        return np.asarray(NamedContrasts.of(stratum).contrast_coefficient)
    reference = None if found.is_against_rest else int(found.groups.is_reference.argmax())
    return Contrasts.of_each_group(found.names, reference).coefficients
