"""The replication of the published blind test."""

import xarray as xr

from pcabga.present.kinds import sweep as sweep_kind
from pcabga.present.parts import Section, Summary
from pcabga.results.schema.calls import Sweep
from pcabga.results.wording import count_text, percent

_GOLUB = (
    "Golub TR et al. (1999). Molecular classification of cancer: "
    "class discovery and class prediction by gene expression monitoring. Science 286:531."
)


def summary(sweep: xr.Dataset) -> Summary:
    swept, findings = sweep_kind.summary(sweep), []
    for method in Sweep.of(sweep).ordination:
        at = sweep.sel(ordination=method).isel(n_genes=-1, ranking=0)
        findings.append(
            f"{method.upper()} on all genes classifies {count_text(at['test_confusion'])} "
            f"({percent(at['test_accuracy'])}) of the blind "
            f"samples, and Culhane et al. published {percent(at['published_accuracy'])}: "
            f"{'the same' if at['matches_published'] else 'these DIFFER'}."
        )
    source = Section("Source", [], methods=["The data are those of Golub et al. 1999."], references=[_GOLUB])
    title = "Replication of Culhane et al. 2002 on Golub's data"
    return Summary(title, [*findings, *swept.findings], [source, *swept.sections])


def warnings(sweep: xr.Dataset) -> list[str]:
    return sweep_kind.warnings(sweep)
