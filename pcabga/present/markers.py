"""Which genes and pathways mark each group, as a section."""

import textwrap
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.data.ids import positions
from pcabga.data.matrices import ratio
from pcabga.data.types import Ints
from pcabga.present import pathways
from pcabga.present.heat_map import HeatCells, HeatMap
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.present.references import SMYTH
from pcabga.results.cube import method_of, parameters_of
from pcabga.results.markers import DOWN, UP, Markers, one_gene_a_symbol, readable_names
from pcabga.results.schema.axes import ShownValues
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import GroupFits, MarkerTests
from pcabga.results.schema.preprocessing import MissingValues
from pcabga.results.wording import descriptions, gene_frame, gene_names, p_text

_MOST_GROUPS_IN_A_FINDING = 12
_MOST_CONTRASTS_LISTED = 20
_ROWS_LISTED = 20
_GENES_IN_THE_HEAT_MAP = 40
_LARGEST_LOG = 700
_COLUMNS = ("effect", "low", "high", "t", "p", "q")

REFERENCES = [
    SMYTH,
    "Law CW et al. (2014). voom: precision weights unlock linear model analysis tools for RNA-seq read counts. "
    "Genome Biology 15:R29.",
]


def section(result: xr.Dataset) -> Section | None:
    if not MarkerTests.is_in(result):
        return None
    markers = Markers.of(result)
    parts: list[Part] = [*_leading_genes(result, markers), *_figures(result, markers)]
    if len(markers.compared):
        note = "Every analysed gene in every contrast. Judge by q."
        parts += [
            DataTable("markers", lambda: table(result), "Markers", note, partial(for_reading, markers)),
            *ranked_lists(result),
        ]
    if sets := pathways.section(result, markers):
        parts.append(sets)
    title = "Which genes mark each group?" if markers.groups else "Which genes differ?"
    title = f"Which genes follow {markers.names[0]}?" if markers.is_slope else title
    findings = [*_findings(result, markers), *warnings(result)]
    return Section(
        title,
        parts,
        findings,
        methods(result, markers),
        REFERENCES if markers.is_tested and not markers.scale.marker_is_hazard else [],
    )


def warnings(result: xr.Dataset) -> list[str]:
    if not MarkerTests.is_in(result):
        return []
    markers, found = Markers.of(result), []
    # A gene that was analysed has a level; its effect is missing only where the whole contrast is.
    compared = ~np.isnan(markers.effect[np.isnan(markers.tests.marker_level).argmin()])
    if compared.any() and np.isnan(markers.tests.marker_df).all():
        unit = "subject" if parameters_of(result).get("subject") else "sample"
        are_single = GroupFits.is_in(result) and GroupFits.of(result).marker_units.max() == 1
        why = f"each group has one {unit}" if are_single else "no variation is left"
        found.append(
            f"No gene could be tested: {why}, so chance differences between {unit}s cannot be measured. "
            "Markers are ranked by their effect alone, and need replicates to confirm them."
        )
    if markers.groups and (lost := ~compared & ~markers.groups.is_reference.astype(bool)).any():
        found.append(
            f"There are no markers for {listing(markers.names[lost])}: the comparison is confounded with the "
            "blocks or covariates. Choose a `reference` that shares a block with them, or `keep` only such groups."
        )
    return found


def _findings(result: xr.Dataset, markers: Markers) -> list[str]:
    if not markers.is_tested:
        return []
    least = parameters_of(result)["min_effect"]
    at_rate = f"{f' with a {markers.effect_name} beyond {least:g}' if least else ''}, at a false discovery rate of 5%"
    verb, what = _relation(markers)
    if not markers.differing().any():
        return [f"No single gene surely {verb}s{what}{at_rate}."]
    n_named = 3 if len(markers.compared) * len(markers.sides) <= 4 else 2
    clauses = [
        ("" if markers.is_slope else f"{markers.names[contrast]} has ")
        + counts_and_leaders(result, markers, contrast, n_named)
        for contrast in markers.compared[:_MOST_GROUPS_IN_A_FINDING]
    ]
    if n_more := len(markers.compared) - len(clauses):
        clauses.append(f"and there are {counted(n_more, f'more {markers.kind}')}")
    return [f"Genes that {verb}{what}{at_rate}: {'; '.join(clauses)}."]


def _relation(markers: Markers) -> tuple[str, str]:
    if markers.groups:
        return ("mark", " a group") if markers.is_against_rest else ("differ", f" from {markers.reference}")
    return ("follow", f" {markers.names[0]}") if markers.is_slope else ("differ", "")


def counts_and_leaders(result: xr.Dataset, markers: Markers, contrast: int, n_named: int) -> str:
    """Word a contrast's genes as in "12 up (A, B) and 3 down (C, D)". Of two groups, each has those that are up."""
    phrases, is_mirrored = [], markers.is_mirrored
    for side in [UP] if is_mirrored else [UP, DOWN]:
        if count := int(markers.significant(contrast, side).sum()):
            named = markers.leading_significant(contrast, n_named, side) if side in markers.sides else np.zeros(0, int)
            names = readable_names(result, named)
            are_descriptions = (names != gene_names(result, named)).any()  # which are long, and have commas
            leaders = ", ".join(dict.fromkeys(names[: 1 if are_descriptions else None]))
            direction = "" if is_mirrored else " up" if side == UP else " down"
            phrases.append(f"{count:,}{direction}{leaders and f' ({leaders})'}")
    return " and ".join(phrases) or "none"


def _leading_genes(result: xr.Dataset, markers: Markers) -> Iterator[Part]:
    if markers.is_tested and not markers.differing().any():
        return
    low, high, rows = markers.tests.marker_low, markers.tests.marker_high, []
    for contrast in markers.compared[:_MOST_CONTRASTS_LISTED]:
        genes = _leaders(markers, contrast)
        for gene, name, text in zip(genes, readable_names(result, genes), descriptions(result, genes), strict=True):
            at = gene, contrast
            tested = [f"{_number(low[at])} to {_number(high[at])}", _q_text(markers.q[at])] * markers.is_tested
            own_id = "" if name == str(markers.ids[gene]) else str(markers.ids[gene])
            is_the_name = own_id and text.startswith(name.removesuffix("…"))
            about = "" if is_the_name else textwrap.shorten(text, 60, placeholder="…")
            effect = _number(markers.effect[at], "+")
            rows.append([markers.names[contrast], name, effect, *tested, f"{own_id} {about}".strip()])
    if not rows:
        return
    if markers.is_against_rest:
        ends = "highest" if markers.is_mirrored else "highest or lowest"
        yield f"The leading genes that are {ends} in each group, against {_others(result, markers)}."
    elif markers.groups:
        yield f"The leading genes of each group, up and down, against {markers.reference}."
    else:
        yield "The leading genes, up and down."
    if markers.scale.marker_is_hazard:
        yield "A log hazard ratio is for one unit of the analysed value. Where it is positive, events come sooner."
    elif markers.is_slope:
        scale = "log2" if markers.is_log2 else "analysed"
        yield f"A slope is the change in the {scale} value for one unit of {markers.names[0]}."
    elif not markers.is_log2:
        scaled = ", with each sample scaled to one total" if markers.scale.marker_is_scaled else ""
        yield f"Effects are differences between means of the analysed values{scaled}, and not fold changes."
    if parameters_of(result).get("missing") == "low" and MissingValues.of(result).n_missing.any():
        yield "Where a group lacks a gene's values, its effect rests on the low fill: trust the sign, not the size."
    yield Listing([markers.kind, "gene", markers.effect_name, *["95% interval", "q"] * markers.is_tested, ""], rows)


def _leaders(markers: Markers, contrast: int) -> Ints:
    """Find a contrast's share of the short list. Against the other groups, rises are what mark a group."""
    leading = markers.leading_significant if markers.is_tested else markers.leading
    if markers.is_mirrored:
        return leading(contrast, 5, UP)
    count = int(np.clip(_ROWS_LISTED // len(markers.compared), 3, 10))
    n_falls = count // (3 if markers.is_against_rest else 2)
    return np.concatenate([leading(contrast, count - n_falls, UP), leading(contrast, n_falls, DOWN)])


def _others(result: xr.Dataset, markers: Markers) -> str:
    if len(markers.names) == 2:
        return "the other"
    return "all other samples" if parameters_of(result).get("reference") else "the mean of the other groups' means"


def _number(value: float, sign: str = "") -> str:
    return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}.3g}"


def _q_text(q: float) -> str:
    return p_text(q) if q > 1e-300 else "<1e-300"


def _figures(result: xr.Dataset, markers: Markers) -> Iterator[Part]:
    # The best of thousands of genes of noise would fill these too.
    has_leaders = markers.differing().any() if markers.is_tested else len(markers.leading_of_all(len(markers.names), 1))
    if markers.is_slope or not has_leaders:
        return
    if result.sizes["group"] > 2 and parameters_of(result).get("cells"):
        caption = "The leading markers. Colour is the group's mean, and a dot's area the share of cells with the gene."
        yield Figure(caption, lambda ax: pl.marker_dots(result, ax=ax), 5.6)
    yield HeatMap("The leading markers in each sample.", partial(_standardised, result, markers))


def _standardised(result: xr.Dataset, markers: Markers) -> HeatCells:
    shown, groups = ShownValues.of(result), Groups.of(result)
    genes = markers.leading_of_all(_GENES_IN_THE_HEAT_MAP, _GENES_IN_THE_HEAT_MAP)
    rows = positions(markers.ids[genes], result.indexes["shown_gene"])
    values = shown.expression[rows[rows >= 0]]
    scores = ratio(values - values.mean(axis=1, keepdims=True), values.std(axis=1, keepdims=True))
    labels = groups.label[positions(result.indexes["shown_sample"], result.indexes["sample"])]
    names, ids = readable_names(result, genes[rows >= 0]).tolist(), markers.ids[genes[rows >= 0]]
    distinct = [name if names.count(name) == 1 else f"{name} ({own})" for name, own in zip(names, ids, strict=True)]
    return HeatCells(
        pd.DataFrame(scores, distinct, shown.shown_sample),
        "standard deviations from the gene's mean",
        groups=pd.Categorical(labels, groups.group),
        reach=2.5,
    )


def table(result: xr.Dataset) -> pd.DataFrame:
    """Give a row for each analysed gene in each contrast, from the most raised to the most lowered."""
    markers, genes, frames = Markers.of(result), gene_frame(result), []
    for contrast in markers.compared:
        name, frame = markers.names[contrast], genes
        if markers.groups:
            frame = genes.assign(
                group=name, against=markers.against(contrast), mean=markers.groups.group_mean[:, contrast]
            )
        frame = frame.assign(
            contrast=name,
            **{column: getattr(markers.tests, f"marker_{column}")[:, contrast] for column in _COLUMNS},
            listed=np.any([markers.listed(contrast, side) for side in markers.sides], axis=0),
        )
        by = ["t" if markers.is_tested else "effect", "gene"]
        frames.append(frame.dropna(subset="effect").sort_values(by, ascending=[False, True]))
    rows = pd.concat(frames, ignore_index=True)
    if not markers.groups:
        rows = rows.drop(columns="listed")
        return (
            rows.assign(hazard_ratio=np.exp(rows["effect"].clip(upper=_LARGEST_LOG)))
            if markers.scale.marker_is_hazard
            else rows
        )
    named = rows.drop(columns="contrast").rename(columns={"effect": markers.effect_name.replace(" ", "_")})
    return named.assign(contrast=rows["contrast"], effect=rows["effect"])


def for_reading(markers: Markers, rows: pd.DataFrame) -> pd.DataFrame:
    """Keep each thing once, say what each contrast is against, and put the strongest first."""
    repeated = ["group", "against", "mean", "listed", markers.effect_name.replace(" ", "_")]
    untested = [] if markers.is_tested else [column for column in _COLUMNS if column != "effect"]
    rows = rows.drop(columns=[*repeated, *untested], errors="ignore")
    rows = rows.assign(contrast=rows["contrast"].map(markers.titles))
    first = [name for name in ("gene", "symbol", "description", "stratum", "contrast", *_COLUMNS) if name in rows]
    rows = rows[[*first, *rows.columns.drop(first)]]
    return rows.sort_values("t" if "t" in rows else "effect", key=abs, ascending=False, kind="stable")


def ranked_lists(result: xr.Dataset, prefix: str = "") -> Iterator[DataTable]:
    """Yield a .rnk for each contrast, named for what a positive t means."""
    markers = Markers.of(result)
    for contrast in markers.compared if markers.is_tested else []:
        name = f"up_with_{markers.names[contrast]}" if markers.is_slope else f"up_in_{markers.names[contrast]}"
        name += f"_vs_{markers.against(contrast).replace('the other groups', 'rest')}" if markers.groups else ""
        yield DataTable(prefix + name, partial(_ranked, result, markers, contrast), suffix=".rnk")


def _ranked(result: xr.Dataset, markers: Markers, group: int) -> pd.DataFrame:
    """GSEA wants each name once, and symbols where there are any."""
    names, t = gene_names(result), markers.t[:, group]
    chosen: Ints = one_gene_a_symbol(pd.factorize(names)[0], np.where(np.isnan(t), np.nan, markers.tests.marker_level))
    ranked = pd.DataFrame({"gene": names[chosen], "metric": t[chosen]})
    return ranked.sort_values(["metric", "gene"], ascending=[False, True])


def methods(result: xr.Dataset, markers: Markers) -> list[str]:
    options = parameters_of(result)
    units = f", on the means of each {options['subject']} in each group" if options["subject"] else ""
    if markers.scale.marker_is_pseudobulk:
        units = f", on the log2 of each {options['subject']}'s summed counts, at one depth and weighted by precision"
    scaled = " with samples scaled to one total" if markers.scale.marker_is_scaled else ""
    terms = [name for name in (options["block"], *(options["adjust"] or ())) if name]
    adjusted = f", adjusting for {' and '.join(terms)}" if terms else ""
    if markers.scale.marker_is_hazard:
        return [
            f"Each gene was given a Cox model{scaled}{units}{adjusted}, with Efron's treatment of ties, and its score "
            "test. No p-value was allowed below its tail share under shuffles, and they were adjusted by the method "
            "of Benjamini and Hochberg."
        ]
    if markers.groups:
        compared = (
            f"Each group was set against {_others(result, markers) if markers.is_against_rest else markers.reference}."
        )
    else:
        compared = f"The {'slope was on' if markers.is_slope else 'contrasts were'} {listing(markers.names, 20)}."
    fitted = f"Each gene was given a linear model{scaled}{units}{adjusted}. {compared}"
    if not markers.is_tested:
        return [fitted]
    are_cells = options["cells"] and not options["subject"]
    sentences = {
        "Variances were moderated toward a trend in the mean (Smyth 2004; Law et al. 2014).": True,
        "Groups were weighted by the inverse of their variance factors, pooled over genes.": not (
            are_cells or markers.is_slope
        ),
        "No standard error was allowed below Welch's.": are_cells,
        f"Effects were tested against a threshold of {options['min_effect']:g} (McCarthy and Smyth 2009).": options[
            "min_effect"
        ],
        "No p-value was allowed below its tail share among the genes' statistics under shuffled labels.": not are_cells,
        "P-values were adjusted over all genes and contrasts by the method of Benjamini and Hochberg.": True,
    }
    return [fitted, *method_of(result, "markers", [sentence for sentence, applies in sentences.items() if applies])]
