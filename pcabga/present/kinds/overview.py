"""The look before the analysis."""

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import listing
from pcabga.present import axes, preparation
from pcabga.present.parts import DataTable, Explorer, Figure, Listing, Part, Section, Summary
from pcabga.results.schema.design import Groups
from pcabga.results.schema.quality import SampleValues, Suspects
from pcabga.results.views import first_grouping
from pcabga.results.wording import inertia_shares, method_name, percent, sample_notes

_MOST_NAMED = 8
_FEWEST_JUDGED = 5


def summary(result: xr.Dataset) -> Summary:
    sections = [preparation.section(result), _suspects(result), _values(result), _likeness(result)]
    return Summary.of("Overview of the samples", sections)


def warnings(result: xr.Dataset) -> list[str]:
    return [*_doubts(result), *preparation.warnings(result)]


def _doubts(result: xr.Dataset) -> list[str]:
    ids, doubts = result["sample"].values, []

    def named(flag: str, measure: str, form: str, descending: bool = False) -> str:
        rows, values = np.flatnonzero(result[flag]), result[measure].values
        rows = rows[np.argsort(-values[rows] if descending else values[rows], kind="stable")]
        return listing((f"{ids[row]} ({form.format(values[row])})" for row in rows), _MOST_NAMED)

    if outliers := named("is_outlier", "isolation", "{:.1f} times the usual distance", descending=True):
        doubts.append(f"Outliers, far from every other sample: {outliers}.")
    suspects = Suspects.of(result)
    twins = zip(map(str, ids), suspects.duplicate_of, strict=True)
    if pairs := sorted({" and ".join(sorted(pair)) for pair in twins if pair[1]}):
        doubts.append(f"Near duplicates, far more alike than other samples: {listing(pairs, _MOST_NAMED)}.")
    for name, other in zip(suspects.annotation, suspects.sits_with.T, strict=True):
        labels = Groups.of(result).label if "label" in result else np.asarray(sample_notes(result)[name])
        if moved := [f"{ids[row]} ({labels[row]}) sits with {other[row]}" for row in np.flatnonzero(other != "")]:
            doubts.append(f"Check the labels in {name}: {listing(moved, _MOST_NAMED)}.")
    if shallow := named("is_shallow", "depth", "{:,.0f}"):
        doubts.append(f"Far below the median total of {np.median(result['depth']):,.0f}: {shallow}.")
    if sparse := named("is_sparse", "n_present", "{:,}"):
        doubts.append(
            f"Far fewer genes with a value than the median of {np.median(result['n_present']):,.0f}: {sparse}."
        )
    if len(shifted := ids[SampleValues.of(result).is_shifted]):
        doubts.append(f"Values lie well above or below the other samples' throughout: {listing(shifted, _MOST_NAMED)}.")
    return doubts


def _suspects(result: xr.Dataset) -> Section:
    findings = _doubts(result)
    if result.sizes["sample"] < _FEWEST_JUDGED:
        findings.append(f"Among only {result.sizes['sample']} samples, none can be said to stand out.")
    elif not findings:
        labels = ", or sits with another group than its label's" * bool(result.sizes["annotation"])
        findings.append(f"No sample is an outlier or a near duplicate{labels}.")
    parts: list[Part] = [DataTable("samples", lambda: _table(result), "Samples", "The most isolated come first.")]
    if checked := listing(Suspects.of(result).annotation, 12):
        parts.append(f"Labels were checked in {checked}. A wrong one shows only where the classes lie clearly apart.")
    how = (
        f"Samples were compared by their distances in a {method_name(result)}, clustered by average linkage, and "
        f"screened for outliers and near duplicates{', and for doubtful labels' * bool(checked)}."
    )
    return Section("Does any sample need a second look?", parts, findings, [how])


def _table(result: xr.Dataset) -> pd.DataFrame:
    names = ("isolation", "is_outlier", "duplicate_of", "depth", "n_present", "missing_fraction")
    columns = {name.replace("_", " "): result[name].values for name in ("sample", *names)}
    columns["median"] = result["sample_percentile"].sel(percentile=50).values
    suspects = Suspects.of(result)
    for name, other in zip(suspects.annotation, suspects.sits_with.T, strict=True):
        if (other != "").any():
            columns[f"sits with ({name})"] = other
    return pd.DataFrame(columns).sort_values("isolation", ascending=False, kind="stable")


def _values(result: xr.Dataset) -> Section:
    measures = {"median value, as analysed": (result["sample_percentile"].sel(percentile=50), "{:.4g}")}
    parts: list[Part] = [Figure("Each sample's values, as analysed.", lambda ax: pl.distributions(result, ax=ax))]
    if result["has_depth"]:
        measures["total of the input"] = result["depth"], "{:,.0f}"
    if result["n_present"].min() < result.sizes["gene"]:
        measures["genes with a value"] = result["n_present"], "{:,.0f}"
        parts.append(Figure("A shallow sample has more zeros and gaps.", lambda ax: pl.depths(result, ax=ax)))
    if result["missing_fraction"].any():
        measures["missing"] = result["missing_fraction"], "{:.1%}"
    rows = [
        [title, *map(form.format, np.percentile(values, [0, 50, 100]))] for title, (values, form) in measures.items()
    ]
    return Section("What are the samples' values like?", [Listing(["", "lowest", "median", "highest"], rows), *parts])


def _likeness(result: xr.Dataset) -> Section:
    shares, colours = inertia_shares(result), None if "label" in result else first_grouping(result)
    parts: list[Part] = [
        Figure(
            "Samples that are alike are light, and join low in the tree.", lambda ax: pl.distances(result, ax=ax), 6.5
        ),
        Figure(
            "Samples on the first axes, found without any labels.", lambda ax: pl.scores(result, color=colours, ax=ax)
        ),
        Explorer("The samples, on any pair of axes.", {"scores": "score"}),
        *axes.shares(result),
    ]
    finding = f"The first axis holds {percent(shares[0])} of the variation."
    if sample_notes(result):
        finding += " `pcabga.partition` says which annotations go with that variation."
    return Section("Which samples are alike?", parts, [finding], brief=())
