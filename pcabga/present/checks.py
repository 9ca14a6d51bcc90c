"""Summaries of the checks against the paper and against ade4."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pcabga.data.errors import listing
from pcabga.present.parts import Listing, Section, Summary
from pcabga.present.sweep import sweep_summary
from pcabga.present.wording import count_text, percent


def golub_summary(sweep: xr.Dataset) -> Summary:
    summary, findings = sweep_summary(sweep), []
    for method in sweep["ordination"].values:
        at = sweep.sel(ordination=method).isel(n_genes=-1, ranking=0)
        findings.append(
            f"{method.upper()} on all genes classifies {count_text(at['test_confusion'])} "
            f"({percent(at['test_accuracy'])}) of the blind "
            f"samples, and Culhane et al. published {percent(at['published_accuracy'])}: "
            f"{'the same' if at['matches_published'] else 'these DIFFER'}."
        )
    return replace(
        summary, title="Replication of Culhane et al. 2002 on Golub's data", findings=findings + summary.findings
    )


def validation_summary(result: xr.Dataset) -> Summary:
    names, difference, tolerance = (result["quantity"].values, result["difference"].values, float(result["tolerance"]))
    versions = f"ade4 {result.attrs['ade4_version']} on R {result.attrs['r_version']}"
    if result["passed"]:
        finding = (
            f"pcabga agrees with {versions}: the largest relative difference is {np.nanmax(difference):.1e}, "
            f"within {tolerance:g}."
        )
    else:
        finding = (
            f"pcabga DIFFERS from {versions} by more than {tolerance:g} in "
            f"{listing(names[difference > tolerance], 20)}."
        )
    rows = [
        [
            name,
            "not compared" if np.isnan(value) else f"{value:.1e}",
            note or ("ok" if value <= tolerance else "DIFFERS"),
        ]
        for name, value, note in zip(names, difference, result["note"].values, strict=True)
    ]
    return Summary(
        "Cross-check with ade4",
        [finding],
        [Section("Largest relative differences", [Listing(["quantity", "difference", ""], rows)])],
    )
