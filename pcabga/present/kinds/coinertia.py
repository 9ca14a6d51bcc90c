"""What two tables have in common."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present import axes, preparation
from pcabga.present.parts import DataTable, Explorer, Figure, Listing, Part, Section, Summary
from pcabga.present.references import DOLEDEC
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import Coinertia
from pcabga.results.schema.significance import Agreement
from pcabga.results.views import SIDES, first_grouping, of_table
from pcabga.results.wording import SIGNIFICANCE, inertia_shares, method_name, p_text, percent

_MOST_AXES_LISTED = 5
_MOST_AXES_DRAWN = 2
_FEW_GROUPS = 4
_SAMPLES_NAMED = 5
_RV = (
    "The RV coefficient is a correlation between whole tables, from 0 to 1. Wide tables of noise score near 1, so "
    "judge by the corrected RV, which is 0 for unrelated tables of any width."
)
_REFERENCES = [
    DOLEDEC,
    "Culhane AC et al. (2003). Cross-platform comparison and visualisation of gene expression data using co-inertia "
    "analysis. BMC Bioinformatics 4:59.",
]


def summary(result: xr.Dataset) -> Summary:
    tables = {side: of_table(result, side) for side in SIDES}
    sections = [
        *(_data(table, side) for side, table in tables.items()),
        _agreement(result, tables),
        _samples(result),
        *(_genes(result, table, side) for side, table in tables.items()),
    ]
    return Summary.of("Between-group co-inertia" if "label" in result else "Co-inertia of two tables", sections)


def warnings(result: xr.Dataset) -> list[str]:
    found = [(side, text) for side in SIDES for text in preparation.warnings(of_table(result, side))]
    return [f"In the {side} table: {text}" for side, text in found]


def _data(table: xr.Dataset, side: str) -> Section:
    section = preparation.section(table)
    parts = [*section.parts, f"It was weighted as for {method_name(table)}."]
    return replace(
        section,
        title=f"The {side} table",
        parts=parts,
        brief=[f"The {side} table has {preparation.shape(table)}."],
        methods=[f"In the {side} table: {' '.join(section.methods)}"],
    )


def _agreement(result: xr.Dataset, tables: dict[str, xr.Dataset]) -> Section:
    values = zip(
        *(result[name].values for name in ("axis", "eigenvalue", "correlation")), inertia_shares(result), strict=True
    )
    rows = [[axis, f"{value:.6g}", percent(share), f"{r:.2f}"] for axis, value, r, share in values]
    parts: list[Part] = [
        _RV,
        Listing(["axis", "eigenvalue", "share of the co-inertia", "correlation of scores"], rows[:_MOST_AXES_LISTED]),
        "The axes were chosen to make those correlations high, so they are no evidence by themselves.",
    ]
    if result.sizes.get("permutation"):
        parts.append(Figure("The tables' agreement, against chance.", lambda ax: pl.agreement(result, ax=ax)))
    findings = _group_verdict(result) if "label" in result else _verdict(result)
    return Section("Do the tables agree?", parts, findings, _methods(result, tables), _REFERENCES, [_RV])


def _coefficients(result: xr.Dataset) -> str:
    corrected = Agreement.of(result).corrected_rv
    return f"RV of {Coinertia.of(result).rv:.2f}" + (
        "" if np.isnan(corrected) else f", or {corrected:z.2f} corrected for noise"
    )


def _verdict(result: xr.Dataset) -> list[str]:
    agreement = Agreement.of(result)
    p, units = agreement.p_value, counted(agreement.n_units, "independent unit")
    if not parameters_of(result)["n_permutations"]:
        return [f"The tables have an {_coefficients(result)}. That was not tested."]
    if np.isnan(p):
        within = " To compare samples within subjects, name those as `block`, with `subject=False`."
        return [
            f"The tables have an {_coefficients(result)}. With {units}, that cannot be told from chance."
            + within * ("subject" in result)
        ]
    verdict = "The tables agree" if p <= SIGNIFICANCE else "The tables agree no more than chance would make them"
    return [f"{verdict}, with an {_coefficients(result)} (p = {p_text(p)}, on {units})."]


def _group_verdict(result: xr.Dataset) -> list[str]:
    p_values = {side: float(result[f"{side}_p_value"]) for side in SIDES}
    if result.sizes["group"] == 2:
        layout = "Two groups lie on one line in any table, so their RV is always 1."
    else:
        layout = f"The groups' means have an {_coefficients(result)}."
        if result.sizes["group"] <= _FEW_GROUPS:
            layout += " So few means have a high RV almost however they lie."
    if np.isnan(result["p_value"]):
        return [layout, "Whether the groups differ in them was not tested."]
    if weak := [f"the {side} table (p = {p_text(p)})" for side, p in p_values.items() if p > SIGNIFICANCE]:
        return [f"The groups cannot be told apart in {' or in '.join(weak)}, so the shared axes may be noise.", layout]
    return [f"The groups differ in both tables (p = {p_text(result['p_value'])}).", layout]


def _methods(result: xr.Dataset, tables: dict[str, xr.Dataset]) -> list[str]:
    first, second = map(method_name, tables.values())
    weighted = f"both weighted as for {first}" if first == second else f"weighted as for {first} and for {second}"
    analysis = "between-group co-inertia analysis" if "label" in result else "co-inertia analysis"
    sentences = [
        f"The tables, {weighted} but with equal sample weights, were compared by {analysis} "
        "(Doledec and Chessel 1994; Culhane et al. 2003)."
    ]
    if not np.isnan(result["p_value"]):
        what = "The groups were tested in each table" if "label" in result else "The bias-corrected RV was tested"
        units = "subjects" if "subject" in result else "samples"
        sentences.append(
            f"{what} with up to {parameters_of(result)['n_permutations']:,} permutations of {units}"
            f"{' within blocks' * ('block' in result)}{', and the larger p-value is given' * ('label' in result)}."
        )
    return sentences


def _samples(result: xr.Dataset) -> Section:
    table = pd.DataFrame({name: result[name].values for name in ("sample", "disagreement")})
    table = table.sort_values("disagreement", ascending=False, kind="stable")
    worst = (f"{sample} ({gap:.2f})" for sample, gap in table[:_SAMPLES_NAMED].itertuples(index=False))
    gaps = (
        f"The tables disagree most on {listing(worst)}. These are gaps between a sample's two scores, in standard "
        f"deviations; the median is {table['disagreement'].median():.2f}."
    )
    colours = None if "label" in result else first_grouping(result)
    caption = "Each sample's place by the first table and by the second. The further apart, the less they agree on it."
    parts: list[Part] = [
        Figure(caption, lambda ax: pl.paired_scores(result, color=colours, ax=ax), height=5.2),
        gaps,
        Explorer(
            "The samples, by either table.",
            {f"{side} table": f"{side}_score" for side in SIDES},
            whole="the co-inertia",
        ),
        DataTable("samples", lambda: table, "Samples", "Those on which the tables disagree most come first."),
    ]
    return Section("On which samples do they disagree?", parts, brief=[gaps])


def _genes(result: xr.Dataset, table: xr.Dataset, side: str) -> Section:
    def figure(axis: int) -> Figure:
        caption = f"What contributes most to axis {axis}. Variables at the same end of it rise together in both tables."
        return Figure(caption, lambda ax: pl.table_genes(result, side, axis, ax=ax))

    parts: list[Part] = [figure(axis) for axis in Coinertia.of(result).axis[:_MOST_AXES_DRAWN]]
    for part in axes.genes(table):
        if isinstance(part, DataTable):
            parts.append(
                replace(part, name=f"{side}.{part.name}", title=part.title and f"The {side} table on the axes")
            )
        elif isinstance(part, Listing):
            parts.append(part)
    return Section(f"What leads in the {side} table?", parts, brief=axes.leading_genes(table, 1))
