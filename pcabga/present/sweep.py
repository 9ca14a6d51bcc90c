"""The summary of a selection sweep."""

from itertools import product

import numpy as np
import xarray as xr

from pcabga.present.data import counts_advice, data_section
from pcabga.present.groups import fold_text
from pcabga.present.parts import Listing, Section, Summary
from pcabga.present.wording import RULE_NAMES, accuracy_text, count_text, percent
from pcabga.results.cube import parameters_of


def sweep_summary(sweep: xr.Dataset) -> Summary:
    how = f"{fold_text(sweep)} Samples were classified by {RULE_NAMES[parameters_of(sweep)['rule']]}."
    sections = [
        data_section(sweep),
        Section("Jack-knife, with genes ranked inside each fold", [how, _grid(sweep, "cv", "")]),
        Section("Jack-knife, with genes ranked once on all samples (optimistic)", [_grid(sweep, "cv", "_ranked_once")]),
    ]
    if "test_accuracy" in sweep:
        sections.append(Section("Blind test", [_grid(sweep, "test", "")]))
        by_group = f"Right calls in each group, in the order {', '.join(map(str, sweep['group'].values))}."
        sections.append(Section("Blind test by group", [by_group, _grid(sweep, "test", "", by_group=True)]))
    return Summary("Gene selection sweep", [*_findings(sweep), *counts_advice(sweep)], sections)


def _findings(sweep: xr.Dataset) -> list[str]:
    if sweep["cv_accuracy"].isnull().all():
        return ["No sample could be held out, so there is no cross-validated accuracy."]
    merit = sweep["cv_balanced_accuracy"].transpose("n_genes", "ordination", "ranking")
    best = sweep.isel(dict(zip(merit.dims, np.unravel_index(merit.values.argmax(), merit.shape), strict=True)))
    everything = sweep.sel(ordination=best["ordination"].item()).isel(n_genes=-1, ranking=0)
    method = str(best["ordination"].values).upper()
    findings = [f"With all genes, {method} has a cross-validated accuracy of {accuracy_text(everything, 'cv')}."]
    if best["cv_balanced_accuracy"] > everything["cv_balanced_accuracy"]:
        clear = best["cv_accuracy"] > everything["cv_accuracy_high"]
        findings.append(
            f"The best setting is {method} with {int(best['n_genes']):,} genes by {best['ranking'].values}: "
            f"{count_text(best['cv_confusion'])}, which is {'above' if clear else 'within'} that interval. "
            "The best of many "
            "settings flatters itself: run --select with --n-genes auto gives an honest figure."
        )
    else:
        findings.append("No selection of genes does better than that.")
    if (gap := float((sweep["cv_accuracy_ranked_once"] - sweep["cv_accuracy"]).max())) > 0:
        findings.append(f"Ranking genes once, on all samples, overstates the accuracy by up to {100 * gap:.1f} points.")
    return findings


def _grid(sweep: xr.Dataset, prefix: str, suffix: str, by_group: bool = False) -> Listing:
    dims = ("n_genes", "ordination", "ranking", "group", "predicted_group")
    tables = sweep[f"{prefix}_confusion{suffix}"].transpose(*dims).values
    low, high = (sweep[f"{prefix}_accuracy_{end}{suffix}"].transpose(*dims[:3]).values for end in ("low", "high"))

    def cell(at: tuple[int, ...]) -> str:
        if by_group:
            return " ".join(f"{row[i]}/{row.sum()}" for i, row in enumerate(tables[at]))
        share = np.trace(tables[at]) / max(tables[at].sum(), 1)
        return f"{count_text(tables[at])} {percent(share)} ({100 * low[at]:.0f}-{100 * high[at]:.0f})"

    columns = list(np.ndindex(tables.shape[1:3]))
    names = [
        f"{method.upper()}, {ranking}"
        for method, ranking in product(sweep["ordination"].values, sweep["ranking"].values)
    ]
    rows = [[size, *(cell((row, *column)) for column in columns)] for row, size in enumerate(sweep["n_genes"].values)]
    return Listing(["genes", *names], rows)
