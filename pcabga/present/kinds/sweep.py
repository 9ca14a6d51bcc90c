"""A sweep over the number of genes selected."""

from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.present import calls, preparation
from pcabga.present.parts import DataTable, Figure, Listing, Section, Summary
from pcabga.present.references import CULHANE
from pcabga.results.cube import parameters_of
from pcabga.results.schema.calls import Accuracy, Sweep
from pcabga.results.schema.design import Groups
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.wording import RANKING_NAMES, RULE_NAMES, accuracy_text, count_text, gene_frame, percent


def summary(sweep: xr.Dataset) -> Summary:
    folds, rule = calls.fold_text(sweep), RULE_NAMES[parameters_of(sweep)["rule"]]
    caption = "Cross-validated accuracy with 95% intervals. The dotted lines rank genes once, on all samples."
    honest = Section(
        "Cross-validation, with genes ranked inside each fold",
        [
            f"{folds} Samples were classified by {rule}.",
            Figure(caption, lambda ax: pl.sweep(sweep, ax=ax)),
            _grid(sweep, "cv", ""),
        ],
        _findings(sweep),
        _methods(sweep, f"Samples were classified by {rule}. {folds}"),
        [CULHANE],
    )
    optimistic = Section(
        "Cross-validation, with genes ranked once on all samples (optimistic)",
        [_grid(sweep, "cv", "_ranked_once")],
        brief=(),
    )
    sections = [preparation.section(sweep), honest, optimistic, _blind_test(sweep), _genes(sweep)]
    return Summary.of("Gene selection sweep", sections)


def warnings(sweep: xr.Dataset) -> list[str]:
    return preparation.warnings(sweep)


def _methods(sweep: xr.Dataset, classified: str) -> list[str]:
    grid = Sweep.of(sweep)
    methods = " and ".join(name.upper() for name in grid.ordination)
    opening = f"Between-group analysis (Culhane et al. 2002) by {methods} was run"
    if methods != "PCA" and sweep["input_minimum"] < 0:
        classified += " Except for PCA, an offset was added wherever values were negative."
    *sizes, everything = (f"{size:,}" for size in grid.n_genes)
    if not sizes:
        return [f"{opening} on all {everything} genes.", classified]
    best = " or ".join(filter(None, [", ".join(sizes[:-1]), sizes[-1]]))
    rankings = " or ".join(RANKING_NAMES[name] for name in grid.ranking)
    return [
        f"{opening} on the best {best} genes by {rankings}, and on all {everything}.",
        classified,
        "Genes were ranked inside each fold and, for comparison, once on all samples.",
    ]


def _blind_test(sweep: xr.Dataset) -> Section | None:
    if not Accuracy.is_in(sweep, "test_"):
        return None
    figure = Figure(
        "Accuracy on the blind test samples, with 95% intervals.", lambda ax: pl.sweep(sweep, "test", ax=ax)
    )
    by_group = f"Right calls in each group, in the order {', '.join(map(str, Groups.of(sweep).group))}:"
    return Section("Blind test", [figure, _grid(sweep, "test", ""), by_group, _grid(sweep, "test", "", by_group=True)])


def _genes(sweep: xr.Dataset) -> Section:
    size = int(sweep["n_genes"][min(1, sweep.sizes["n_genes"] - 1)])

    def frame() -> pd.DataFrame:
        columns = {}
        for ranking in Sweep.of(sweep).ranking:
            columns[f"rank by {ranking}"] = sweep["gene_rank"].sel(ranking=ranking).values
            columns[f"top {size} by {ranking}"] = sweep["selection_frequency"].sel(ranking=ranking, n_genes=size).values
        return gene_frame(sweep, **columns)[SelectedGenes.of(sweep).selected].sort_values(next(iter(columns)))

    note = f"Ranks on all training samples, and the share of folds in which a gene was among the top {size}."
    return Section("Which genes were selected?", [DataTable("selected_genes", frame, "Genes", note)])


def _findings(sweep: xr.Dataset) -> list[str]:
    if sweep["cv_accuracy"].isnull().all():
        return ["No sample could be held out, so there is no cross-validated accuracy."]
    merit = sweep["cv_balanced_accuracy"].transpose("n_genes", "ordination", "ranking")
    best = sweep.isel(dict(zip(merit.dims, np.unravel_index(merit.values.argmax(), merit.shape), strict=True)))
    everything = sweep.sel(ordination=best["ordination"].item()).isel(n_genes=-1, ranking=0)
    method = str(Sweep.of(best).ordination).upper()
    findings = [f"With all genes, {method} has a cross-validated accuracy of {accuracy_text(everything, 'cv')}."]
    if best["cv_balanced_accuracy"] > everything["cv_balanced_accuracy"]:
        low, high = everything["cv_accuracy_low"], everything["cv_accuracy_high"]
        place = "above" if best["cv_accuracy"] > high else "below" if best["cv_accuracy"] < low else "within"
        findings.append(
            f"The best setting is {method} with {Sweep.of(best).n_genes:,} genes by {Sweep.of(best).ranking} "
            f"(balanced accuracy {percent(best['cv_balanced_accuracy'])}): {count_text(best['cv_confusion'])}, "
            f"which is {place} that interval. The best of many settings flatters itself: `pcabga.bga` with "
            "`select` and `n_genes='auto'` gives an honest figure."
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
    grid = Sweep.of(sweep)
    names = [f"{method.upper()}, {ranking}" for method, ranking in product(grid.ordination, grid.ranking)]
    rows = [[size, *(cell((row, *column)) for column in columns)] for row, size in enumerate(grid.n_genes)]
    return Listing(["genes", *names], rows)
