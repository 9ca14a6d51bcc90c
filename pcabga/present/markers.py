"""Which genes and pathways mark each group, as a section."""

import textwrap
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.data.types import Ints
from pcabga.present import pathways
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.present.references import SMYTH
from pcabga.results.cube import parameters_of
from pcabga.results.markers import UP, Markers, one_gene_a_symbol
from pcabga.results.schema.markers import MarkerTests
from pcabga.results.schema.preprocessing import MissingValues
from pcabga.results.wording import SIGNIFICANCE, descriptions, gene_frame, gene_names, p_text

_MOST_GROUPS_IN_A_FINDING = 12
_MOST_LISTS = 40
_MOST_VOLCANOES = 4
_COLUMNS = {"mean": "group_mean"} | {name: f"marker_{name}" for name in ("effect", "low", "high", "t", "p", "q")}

REFERENCES = [
    SMYTH,
    "Law CW et al. (2014). voom: precision weights unlock linear model analysis tools for RNA-seq read counts. "
    "Genome Biology 15:R29.",
]


def section(result: xr.Dataset) -> Section | None:
    if "marker_t" not in result:
        return None
    markers = Markers.of(result)
    parts: list[Part] = [*_leading_genes(result, markers), *_figures(result, markers)]
    if len(markers.compared):
        note = "Each gene in the groups that it marks, with its effect's 95% interval from low to high. Judge by q."
        parts += [
            DataTable("markers", lambda: table(result), "Markers", note, partial(for_reading, markers)),
            *ranked_lists(result),
        ]
    if sets := pathways.section(result, markers):
        parts.append(sets)
    findings = [*_findings(result, markers), *warnings(result)]
    references = REFERENCES if markers.is_tested else []
    return Section("Which genes mark each group?", parts, findings, methods(result, markers), references)


def warnings(result: xr.Dataset) -> list[str]:
    held = result.variables
    if "marker_df" not in held:
        return []
    found = []
    # A gene that was analysed has a mean; its effect is missing only where the whole contrast is.
    gene = np.isnan(held["group_mean"].values[:, 0]).argmin()
    compared = ~np.isnan(held["marker_effect"].values[gene])
    if compared.any() and np.isnan(held["marker_df"].values).all():
        unit = "subject" if parameters_of(result).get("subject") else "sample"
        why = f"each group has one {unit}" if held["marker_units"].values.max() == 1 else "no variation is left"
        found.append(
            f"No gene could be tested: {why}, so chance differences between {unit}s cannot be measured. "
            "Markers are ranked by their effect alone, and need replicates to confirm them."
        )
    if (lost := ~compared & ~held["is_reference"].values.astype(bool)).any():
        found.append(
            f"There are no markers for {listing(held['group'].values[lost])}: the comparison is confounded with the "
            "blocks or covariates. Choose a `reference` that shares a block with them, or `keep` only such groups."
        )
    return found


def _findings(result: xr.Dataset, markers: Markers) -> list[str]:
    if not markers.is_tested:
        return []
    if not markers.differing().any():
        n_doubtful = int((markers.q < SIGNIFICANCE).any(axis=1).sum())
        doubt = (
            f" The {counted(n_doubtful, 'gene')} with q < {SIGNIFICANCE} in the table can be put down to a few extreme "
            "or missing values, or to the number of comparisons."
        )
        return [f"No single gene surely marks a group, at a false discovery rate of 5%.{doubt if n_doubtful else ''}"]
    n_named = 3 if len(markers.compared) * len(markers.sides) <= 4 else 2
    clauses = [
        f"{markers.groups[group]} has {counts_and_leaders(result, markers, group, n_named)}"
        for group in markers.compared[:_MOST_GROUPS_IN_A_FINDING]
    ]
    if n_more := len(markers.compared) - len(clauses):
        clauses.append(f"and there are {counted(n_more, 'more group')}")
    opening = f"Genes that differ from {markers.against(0)}" if markers.has_reference else "Genes that mark a group"
    return [f"{opening}, at a false discovery rate of 5%: {'; '.join(clauses)}."]


def counts_and_leaders(result: xr.Dataset, markers: Markers, group: int, n_named: int) -> str:
    """As in "12 up (A, B) and 3 down (C, D)"."""
    phrases = []
    for side in markers.sides:
        if count := int(markers.significant(group, side).sum()):
            leaders = dict.fromkeys(gene_names(result, markers.leading(group, min(count, n_named), side)))
            direction = (" up" if side == UP else " down") * markers.has_reference
            phrases.append(f"{count:,}{direction} ({', '.join(leaders)})")
    return " and ".join(phrases) or "none"


def _leading_genes(result: xr.Dataset, markers: Markers) -> Iterator[Part]:
    if markers.is_tested and not markers.differing().any():
        return
    lists = [(group, side) for group in markers.compared for side in markers.sides][:_MOST_LISTS]
    tests = MarkerTests.of(result)
    low, high, rows = tests.marker_low, tests.marker_high, []
    for group, side in lists:
        genes = markers.leading(group, 5 if len(lists) <= 6 else 3, side)
        genes = genes[markers.q[genes, group] < SIGNIFICANCE] if markers.is_tested else genes
        for gene, name, text in zip(genes, gene_names(result, genes), descriptions(result, genes), strict=True):
            at = gene, group
            tested = [f"{_number(low[at])} to {_number(high[at])}", _q_text(markers.q[at])] * markers.is_tested
            about = " ".join(word for word in dict.fromkeys([str(markers.ids[gene]), text]) if word != name)
            rows.append(
                [
                    markers.groups[group],
                    name,
                    _number(markers.effect[at], "+"),
                    *tested,
                    textwrap.shorten(about, 60, placeholder="…"),
                ]
            )
    if not rows:
        return
    if markers.has_reference:
        yield f"The leading genes of each group, up and down, against {markers.against(0)}."
    else:
        yield f"The leading genes that are highest in each group, against {_others(markers)}."
    if not markers.is_log2:
        scaled = ", with each sample scaled to one total" if result["marker_is_scaled"] else ""
        yield f"Effects are differences between means of the analysed values{scaled}, and not fold changes."
    if parameters_of(result).get("missing") == "low" and MissingValues.of(result).n_missing.any():
        yield "Where a group lacks a gene's values, its effect rests on the low fill: trust the sign, not the size."
    yield Listing(["group", "gene", markers.effect_name, *["95% interval", "q"] * markers.is_tested, ""], rows)


def _others(markers: Markers) -> str:
    return "the other" if len(markers.groups) == 2 else "the mean of the other groups' means"


def _number(value: float, sign: str = "") -> str:
    return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}.3g}"


def _q_text(q: float) -> str:
    return p_text(q) if q > 1e-300 else "<1e-300"


def _figures(result: xr.Dataset, markers: Markers) -> Iterator[Figure]:
    if markers.differing().any() if markers.is_tested else len(markers.leading_of_all(len(markers.groups), 1)):
        yield from _figures_of_leaders(result, markers)  # which the best of thousands of genes of noise would fill too
    for group in markers.distinct[:_MOST_VOLCANOES] if markers.is_tested else []:
        yield volcano(result, markers, group)


def _figures_of_leaders(result: xr.Dataset, markers: Markers) -> Iterator[Figure]:
    if len(markers.groups) > 2:
        size = "the share of cells with the gene" if parameters_of(result).get("cells") else "the evidence"
        caption = f"The leading markers of each group. Colour is the group's mean, and a dot's area {size}."
        yield Figure(caption, lambda ax: pl.marker_dots(result, ax=ax), 5.6)
    yield Figure("The leading markers in each sample.", lambda ax: pl.marker_heatmap(result, ax=ax), 5.6)
    caption = "The first markers: a point for each sample, and a line at each group's adjusted mean."
    yield Figure(caption, lambda ax: pl.gene_values(result, ax=ax))


def volcano(result: xr.Dataset, markers: Markers, group: int, where: str = "") -> Figure:
    name = markers.groups[group]
    caption = f"Every gene{where}: {name} against {markers.against(group)}. Coloured genes have q < {SIGNIFICANCE}."
    return Figure(caption, lambda ax: pl.volcano(result, name, ax=ax))


def table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each analysed gene in each contrast, group by group, from the most raised to the most lowered."""
    markers, genes, frames = Markers.of(result), gene_frame(result), []
    for group in markers.compared:
        columns = {name: result[variable].values[:, group] for name, variable in _COLUMNS.items()}
        listed = np.any([markers.listed(group, side) for side in markers.sides], axis=0)
        frame = genes.assign(group=markers.groups[group], against=markers.against(group), **columns, listed=listed)
        by = ["t" if markers.is_tested else "effect", "gene"]
        frames.append(frame.dropna(subset="effect").sort_values(by, ascending=[False, True]))
    rows = pd.concat(frames, ignore_index=True)
    # `contrast` and `effect` are named alike in every result. The other columns say what they are in this one.
    named = rows.rename(columns={"effect": markers.effect_name.replace(" ", "_")})
    return named.assign(contrast=rows["group"], effect=rows["effect"])


def for_reading(markers: Markers, rows: pd.DataFrame) -> pd.DataFrame:
    """The listed rows of a table of markers, strongest first."""
    empty = [] if markers.is_tested else ["low", "high", "t", "p", "q"]
    rows = rows[rows["listed"]].drop(columns=["listed", "contrast", "against", "effect", *empty])
    rows = rows.rename(columns=lambda name: name.replace("_", " "))
    return rows.sort_values("t" if "t" in rows else markers.effect_name, key=abs, ascending=False, kind="stable")


def ranked_lists(result: xr.Dataset, prefix: str = "") -> Iterator[DataTable]:
    """A .rnk for each group, named for what a positive t means."""
    markers = Markers.of(result)
    for group in markers.compared if markers.is_tested else []:
        other = markers.against(group).replace("the other groups", "rest")
        yield DataTable(
            f"{prefix}up_in_{markers.groups[group]}_vs_{other}", partial(_ranked, result, markers, group), suffix=".rnk"
        )


def _ranked(result: xr.Dataset, markers: Markers, group: int) -> pd.DataFrame:
    """GSEA wants each name once, and symbols where there are any."""
    names, t = gene_names(result), markers.t[:, group]
    chosen: Ints = one_gene_a_symbol(pd.factorize(names)[0], np.where(np.isnan(t), np.nan, markers.mean.mean(axis=1)))
    ranked = pd.DataFrame({"gene": names[chosen], "metric": t[chosen]})
    return ranked.sort_values(["metric", "gene"], ascending=[False, True])


def methods(result: xr.Dataset, markers: Markers) -> list[str]:
    options = parameters_of(result)
    scaled = " with samples scaled to one total" if result["marker_is_scaled"] else ""
    units = f", on the means of each {options['subject']} in each group" if options.get("subject") else ""
    terms = [name for name in (options.get("block"), *(options.get("adjust") or ())) if name]
    adjusted = f", adjusting for {' and '.join(terms)}" if terms else ""
    against = markers.against(0) if markers.has_reference else _others(markers)
    fitted = f"Each gene was given a linear model{scaled}{units}{adjusted}. Each group was set against {against}."
    if not markers.is_tested:
        return [fitted]
    weighted = ["Groups were weighted by the inverse of their variance factors, pooled over genes."]
    if result.get("marker_is_welch", False):
        weighted = [
            "As genes were mostly zero, or varied in one group each, no standard error was allowed below Welch's."
        ]
    floored = ["No standard error was allowed below that of sampling the cells."]
    return [
        fitted,
        "Variances were moderated toward a trend in the mean (Smyth 2004; Law et al. 2014).",
        *(weighted if options.get("subject") or not options.get("cells") else []),
        *(floored if options.get("cells") else []),
        "P-values were adjusted within each contrast by the method of Benjamini and Hochberg.",
    ]
