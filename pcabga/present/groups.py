"""Summaries of ``run``, ``predict`` and ``ordinate``."""

import numpy as np
import xarray as xr

from pcabga.data.errors import counted
from pcabga.present.confounding import confounders
from pcabga.present.data import counts_advice, data_section, group_sizes
from pcabga.present.parts import Listing, Section, Summary, present
from pcabga.present.verdicts import on_cross_validation, on_new_samples, on_separation
from pcabga.present.wording import (
    METHOD_NAMES,
    RANKING_NAMES,
    RULE_NAMES,
    descriptions,
    inertia_shares,
    percent,
    signed_contribution,
    top_genes,
)
from pcabga.results.cube import parameters_of

_GENES_AT_EACH_END = 5
_MOST_AXES_OF_AN_ORDINATION = 3
_MOST_CALLS = 100
_MOST_GROUPS_IN_A_MATRIX = 10


def run_summary(model: xr.Dataset) -> Summary:
    findings = [
        *on_separation(model),
        *on_cross_validation(model),
        *on_new_samples(model),
        *confounders(model),
        *counts_advice(model),
    ]
    sections = [
        data_section(model),
        Section("Analysis", analysis(model)),
        _axes(model, model.sizes["axis"]),
        _confusion(model, "cv", "Cross-validated calls"),
        _confusion(model, "test", "Test calls"),
        _calls(model),
        _genes(model, model.sizes["axis"]),
    ]
    return Summary("Between-group analysis", findings, present(sections))


def prediction_summary(result: xr.Dataset) -> Summary:
    about = Section(
        "Model",
        [
            f"Trained on {group_sizes(result)}.",
            *analysis(result)[:1],
            *on_separation(result),
            *on_cross_validation(result),
        ],
    )
    return Summary(
        "Prediction", on_new_samples(result), present([about, _confusion(result, "test", "Test calls"), _calls(result)])
    )


def permutation_summary(result: xr.Dataset) -> Summary:
    return Summary("Permutation test", on_separation(result))


def ordination_summary(result: xr.Dataset) -> Summary:
    shares = inertia_shares(result)
    first = f"The first axis holds {percent(shares[0])} of the inertia"
    findings = [
        f"{first}, and the first two {percent(shares[:2].sum())}." if len(shares) > 1 else f"{first}.",
        *counts_advice(result),
    ]
    sections = [data_section(result), _axes(result, 10), _genes(result, _MOST_AXES_OF_AN_ORDINATION)]
    return Summary(f"Ordination by {method_name(result)}", findings, present(sections))


def method_name(result: xr.Dataset) -> str:
    options = parameters_of(result)
    return (
        METHOD_NAMES[options["method"]]
        + {True: " of standardised genes", False: " of unscaled genes", None: ""}[options["scale"]]
    )


def analysis(model: xr.Dataset) -> list[str]:
    options = parameters_of(model)
    parts = [f"Between-group {method_name(model)}, with samples classified by {RULE_NAMES[options['rule']]}."]
    if options["select"]:
        how = ", a number chosen by nested cross-validation" if options["n_genes"] == "auto" else ""
        parts.append(
            f"The best {counted(int(model['selected'].sum()), 'gene')} by {RANKING_NAMES[options['select']]} were "
            f"used{how}. "
            "Genes were selected again in every fold and permutation."
        )
    if "cv_fold" in model:
        parts.append(fold_text(model))
    if "p_value" in model:
        count = model.sizes["permutation"]
        which = (
            f"all {count:,} distinct labellings"
            if model["p_value_is_exact"]
            else f"{count:,} random permutations of the labels"
        )
        n_tested = int(model["n_tested"])
        among = f", on a random subsample of {n_tested:,} samples" if n_tested < model.sizes["sample"] else ""
        parts.append(f"The between-group share of inertia was tested against {which}{among}.")
    return parts


def fold_text(result: xr.Dataset) -> str:
    options, fold = parameters_of(result), result["cv_fold"].values
    whole = " and ".join(f"{role}s" for role in ("subject", "block") if options[role])
    if fold.max() == np.count_nonzero(fold):
        return "Cross-validation left out one sample at a time."
    return (
        f"Cross-validation used {counted(int(fold.max()), 'fold')}{f', with {whole} held out whole' if whole else ''}."
    )


def _axes(result: xr.Dataset, most: int) -> Section:
    header = ["axis", "eigenvalue", "share of inertia"]
    rows = [
        [axis, f"{value:.6g}", percent(share)]
        for axis, value, share in zip(
            range(1, most + 1), result["eigenvalue"].values, inertia_shares(result), strict=False
        )
    ]
    if "centroid" not in result:
        return Section("Axes", [Listing(header, rows)])
    centroid, groups = result["centroid"].transpose("axis", "group").values, result["group"].values
    ends = [[*row, groups[at.argmax()], groups[at.argmin()]] for row, at in zip(rows, centroid, strict=True)]
    parts: list[str | Listing] = [Listing([*header, "positive end", "negative end"], ends)]
    if not np.isnan(index := float(result.get("spurious_separation", np.nan))):
        parts.append(
            f"Spurious-separation index: {index:.1f} (near 0 if the fitted picture is real, 50 or more for noise)."
        )
    return Section("Axes", parts)


def _confusion(result: xr.Dataset, prefix: str, title: str) -> Section | None:
    if f"{prefix}_confusion" not in result:
        return None
    table, groups = (result[f"{prefix}_confusion"].transpose("group", "predicted_group").values, result["group"].values)
    if len(groups) <= _MOST_GROUPS_IN_A_MATRIX and sum(len(str(group)) for group in groups) < 70:
        return Section(
            title,
            [Listing(["true \\ called", *groups], [[group, *row] for group, row in zip(groups, table, strict=True)])],
        )
    wrong = table - np.diag(np.diag(table))
    rows = [
        [group, f"{row[i]}/{row.sum()}", f"{groups[errors.argmax()]} ({errors.max()})" if errors.any() else ""]
        for i, (group, row, errors) in enumerate(zip(groups, table, wrong, strict=True))
    ]
    return Section(title, [Listing(["group", "right", "most often mistaken for"], rows)])


def _calls(result: xr.Dataset) -> Section | None:
    """Every new sample's call or, where their groups are known, only those that need a look."""
    if "test_predicted" not in result:
        return None
    columns = {"sample": result["test_sample"].values, "called": result["test_predicted"].values}
    outlier, title = result["test_outlier"].values, "New samples"
    shown = np.ones(len(outlier), dtype=bool)
    if "test_label" in result:
        columns["known"] = result["test_label"].values
        shown, title = (
            outlier | (columns["known"].astype(str) != columns["called"].astype(str)),
            "Test samples to look at",
        )
    if "test_probability" in result:
        columns["probability"] = result["test_probability"].max("group").values.round(3)
    columns[""] = np.where(outlier, "unlike any group", "")
    rows = [[column[at] for column in columns.values()] for at in np.flatnonzero(shown)[:_MOST_CALLS]]
    rest = [f"{shown.sum() - len(rows):,} more are in the result file (-o), and pcabga export lists them."]
    return Section(title, [Listing(list(columns), rows), *(rest if shown.sum() > len(rows) else [])]) if rows else None


def _genes(result: xr.Dataset, most_axes: int) -> Section:
    rows = []
    for axis in result["axis"].values[:most_axes]:
        signed, toward = signed_contribution(result, axis), ["", ""]
        if "centroid" in result:
            centroid = result["centroid"].sel(axis=axis).values
            toward = list(result["group"].values[[centroid.argmax(), centroid.argmin()]])
        for sign, group, genes in zip("+-", toward, top_genes(result, signed, _GENES_AT_EACH_END), strict=True):
            for gene, text in zip(genes, descriptions(result, genes), strict=True):
                rows.append(
                    [axis, f"{sign} {group}", result.indexes["gene"][gene], f"{abs(signed[gene]):.2%}", text[:70]]
                )
    header = ["axis", "end", "gene", "contribution", "description" if any(row[-1] for row in rows) else ""]
    return Section("Top genes", [Listing(header, rows)])
