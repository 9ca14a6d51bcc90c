"""What drives the data: the terms of a formula, or every annotation in turn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.data.types import Ints
from pcabga.design.covariates import names_classes
from pcabga.present import preparation
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section, Summary
from pcabga.present.references import ANDERSON, SMYTH
from pcabga.results.cube import method_of, parameters_of
from pcabga.results.schema.terms import TermGenes, TermShares, TermTests
from pcabga.results.wording import SIGNIFICANCE, gene_frame, gene_names, method_name, p_text, percent, sample_notes

_MOST_FINDINGS = 5
_MOST_PAIRS = 3
_MOST_ROWS = 30
_MOST_FIGURES = 4
_GENES_NAMED = 6
_MEASURES = {
    "depth": "Sequencing depth",
    "genes detected": "The number of genes detected",
    "brightness": "Overall brightness",
}


def summary(result: xr.Dataset) -> Summary:
    title = "What drives the data" if _is_screen(result) else "The variation, term by term"
    sections = [preparation.section(result), _shares(result), _confounding(result), _axes(result), _genes(result)]
    return Summary.of(title, sections)


def warnings(result: xr.Dataset) -> list[str]:
    cells = parameters_of(result)["cells"] and "subject" not in result.variables
    independent = "Cells were counted as independent, which cannot show an effect of a condition. Name the `subject`."
    return [
        *_confounded(result)[:_MOST_PAIRS],
        *_technical(result),
        *[independent] * cells,
        *_numbered_classes(result),
        *preparation.warnings(result),
    ]


def _is_screen(result: xr.Dataset) -> bool:
    return "q_value" in result.variables


def _is_found(result: xr.Dataset) -> xr.DataArray:
    return result["q_value" if _is_screen(result) else "p_value"] <= SIGNIFICANCE


def _shares(result: xr.Dataset) -> Section:
    is_screen = _is_screen(result)
    columns: dict[str, Callable[[Any], str]] = {"term": str, "df": str}
    columns |= dict.fromkeys(["share", "adjusted_share", "unique_share"], percent)
    columns |= dict.fromkeys(["p_value", *["q_value"] * is_screen], _p) | {"n_units": "{:,}".format}
    header = ["term", "df", "alone" if is_screen else "in order", "beyond chance", "after the others", "p"]
    rows = list(zip(*(map(form, result[name].values) for name, form in columns.items()), strict=True))
    parts: list[Part] = [Listing([*header, *["q"] * is_screen, "units"], rows[:_MOST_ROWS])]
    if len(rows) > _MOST_ROWS:
        parts.append(f"The result holds {counted(len(rows) - _MOST_ROWS, 'more term')}, which `pcabga.export` writes.")
    if is_screen:
        parts.append(
            "Each annotation was taken alone, and ranked by its share beyond what chance gives so many degrees of "
            "freedom (df). To weigh several together, name them in `terms`."
        )
    else:
        parts.append(
            f"{percent(result['residual_share'])} is left unexplained. The p-value is for what a term explains after "
            "the others, its own interactions apart."
        )
    if nuisance := TermShares.of(result).nuisance_share:
        parts.append(f"What was removed first, as blocks or covariates, holds {percent(nuisance)} of the variation.")
    parts.append(Figure("Each term's share of the variation between samples.", lambda ax: pl.shares(result, ax=ax)))
    findings = _screen_findings(result) if is_screen else [_verdict(result, at) for at in range(result.sizes["term"])]
    tested = parameters_of(result)["n_permutations"] > 0
    return Section("How much does each term explain?", parts, findings, _methods(result), [ANDERSON] * tested)


def _p(value: float) -> str:
    return "n/a" if np.isnan(value) else p_text(value)


def _screen_findings(result: xr.Dataset) -> list[str]:
    of_terms = TermShares.of(result)
    found, names = _is_found(result).values, of_terms.term
    undecided = ~(TermTests.of(result).smallest_p_value <= SIGNIFICANCE)
    leading = np.flatnonzero(found | undecided)
    findings = [_verdict(result, at) for at in leading[:_MOST_FINDINGS]]
    if (np.diff(of_terms.share[leading[:_MOST_FINDINGS]]) > 0).any():
        findings.append("These are ranked by their share beyond chance, which gives more to a term with more levels.")
    if len(later := [names[at] for at in leading[_MOST_FINDINGS:] if found[at]]):
        findings.append(f"Less of it goes with {listing(later, 10)}.")
    if len(idle := names[~found & ~undecided]):
        findings.append(f"No more than chance goes with {listing(idle, 10)}.")
    return findings


def _verdict(result: xr.Dataset, at: int) -> str:
    name, share, unique, p, smallest, n_units = (
        result[variable].values[at]
        for variable in ("term", "share", "unique_share", "p_value", "smallest_p_value", "n_units")
    )
    explains = f"{name} explains {percent(share)} of the variation"
    if not _is_screen(result) and unique == 0:
        return f"{explains}, but none of it after the other terms, so it cannot be tested apart from them."
    if not _is_screen(result) and abs(unique - share) > 0.1 * share:
        explains += f", and {percent(unique)} after the other terms"
    if not parameters_of(result)["n_permutations"]:
        return f"{explains}."
    units = counted(n_units, "independent unit")
    if np.isnan(p):
        return f"{explains}. It cannot be tested: with {units}, nothing is left to judge it by."
    if smallest > SIGNIFICANCE:
        return f"{explains} (p = {p_text(p)}). With {units}, no result could give a p-value below {p_text(smallest)}."
    return f"{explains}{'' if _is_found(result)[at] else ', which chance could give'} (p = {p_text(p)})."


def _methods(result: xr.Dataset) -> list[str]:
    options, names = parameters_of(result), listing(TermShares.of(result).term, 40)
    how = f"by each of {names} in turn" if _is_screen(result) else f"among the terms {names}, in that order"
    sentences = [f"The inertia of a {method_name(result)} was partitioned by redundancy analysis {how}."]
    if count := options["n_permutations"]:
        after = "" if _is_screen(result) else ", after all others that do not contain it,"
        sentences.append(
            f"Each term was tested{after} by an F statistic that allows for unequal spread (Anderson et al. 2017), "
            f"with {count:,} permutations{' within blocks' * ('block' in result)}, or all if there were fewer."
        )
        if "subject" in result:
            sentences.append("A subject's samples with one value of the term were averaged, and counted once.")
    return sentences


def _confounded(result: xr.Dataset) -> list[str]:
    """A sentence for each pair, those that put the most variation in doubt first."""
    kept, overlap, share, names = (result.variables[v].values for v in ("share_after", "overlap", "share", "term"))
    sentences = []
    for i, j in sorted(np.argwhere(np.triu(~np.isnan(kept))), key=lambda pair: -share[pair].min()):
        inner, outer = (i, j) if round(overlap[i, j] - overlap[j, i], 9) >= 0 else (j, i)
        sentences.append(
            f"{names[i]} and {names[j]} are confounded: {names[outer]} accounts for {overlap[inner, outer]:.0%} of "
            f"{names[inner]}. After the other, {names[i]} explains {percent(kept[i, j])} and {names[j]} "
            f"{percent(kept[j, i])}."
        )
    return sentences


def _confounding(result: xr.Dataset) -> Section | None:
    if not (pairs := _confounded(result)):
        return None
    parts: list[Part] = [*pairs[: 3 * _MOST_PAIRS]]
    if len(pairs) > len(parts):
        parts.append(f"So are {counted(len(pairs) - len(parts), 'more pair')}.")
    caption = "Where two terms go together in the design, the data cannot say which of them is at work."
    parts.append(Figure(caption, lambda ax: pl.term_overlap(result, ax=ax)))
    return Section("Which terms are confounded?", parts, pairs[:_MOST_PAIRS])


def _technical(result: xr.Dataset) -> list[str]:
    names, measures = TermShares.of(result).term, TermTests.of(result).term_confounder
    return [
        f"{_MEASURES[measure]} follows {listing(names[measures == measure])}, and was not removed: what that explains "
        "may be technical, wholly or in part."
        for measure in sorted(set(measures) - {""})
    ]


def _numbered_classes(result: xr.Dataset) -> list[str]:
    """Say how an annotation was taken where its numbers could be labels, and the formula did not say."""
    options, notes = parameters_of(result), sample_notes(result)
    numbers, sentences = {name for own in options["numbers"].values() for name in own}, []
    unmarked = {name for term in options["annotations"] for name in term.split(":")} & set(notes)
    for name in sorted(unmarked):
        column = pd.Series(notes[name]).infer_objects()
        if not (pd.api.types.is_numeric_dtype(column) and names_classes(column) and column.nunique() > 2):
            continue
        if name in numbers:
            sentences.append(
                f"{name} was taken as a number, with a straight-line effect. If its values name classes, write "
                f"C({name})."
            )
        elif not _is_screen(result):
            sentences.append(
                f"{name} was taken as {column.nunique()} levels. For a straight-line effect, write I({name})."
            )
    return sentences


def _axes(result: xr.Dataset) -> Section:
    caption = (
        "The samples along what {} explains. The axes were chosen to show it, so even noise seems to separate here: "
        "the p-value says whether it is real."
    )
    drawn = TermShares.of(result).term[result["eigenvalue"].notnull().any("axis").values][:_MOST_FIGURES]

    def figure(term: str) -> Figure:
        return Figure(caption.format(term), lambda ax: pl.term_scores(result, term, ax=ax))

    return Section("How do the samples lie along each term?", [figure(term) for term in drawn])


def _genes(result: xr.Dataset) -> Section | None:
    tested = np.flatnonzero(result["term_q"].notnull().any("gene").values).tolist()
    if not tested:
        return None
    names, rows = TermShares.of(result).term, []
    for at in tested[:_MOST_ROWS]:
        following = _ranked(result, at)[: np.count_nonzero(TermGenes.of(result).term_q[:, at] < SIGNIFICANCE)]
        leaders = ", ".join(gene_names(result, following[:_GENES_NAMED]))
        rows.append([names[at], f"{len(following):,}", leaders])
    parts: list[Part] = [Listing(["term", f"genes with q < {SIGNIFICANCE}", "the first of them"], rows)]
    note = "By moderated F. The loading says which way a gene goes along the term's first axis."
    for place, at in enumerate(tested):
        title = f"Genes and {names[at]}" if place < _MOST_FIGURES else ""
        parts.append(DataTable(f"genes.{names[at]}", partial(_table, result, at), title, note))
    how = (
        "Each gene was tested against the same model by a moderated F (Smyth 2004), with groups weighted by their "
        "spread and no p-value below its tail share under shuffled labels. P-values were adjusted over the genes by "
        "Benjamini and Hochberg's method."
    )
    return Section("Which genes follow each term?", parts, [], method_of(result, "term_genes", [how]), [SMYTH])


def _ranked(result: xr.Dataset, at: int) -> Ints:
    f = TermGenes.of(result).term_f[:, at]
    return np.argsort(-f, kind="stable")[: np.count_nonzero(~np.isnan(f))]


def _table(result: xr.Dataset, at: int) -> pd.DataFrame:
    own = result.isel(term=at, axis=0)
    columns = {title: own[name].values for title, name in {"F": "term_f", "p": "term_p", "q": "term_q"}.items()}
    return gene_frame(result, **columns, loading=own["loading"].values).take(_ranked(result, at))
