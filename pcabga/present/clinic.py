"""A panel with the sheet that computes it, and the figures of a test for one group."""

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from pcabga.classify.diagnosis import DiagnosticTest
from pcabga.classify.panel import Panel
from pcabga.present.parts import DataTable, Listing, Part, Section
from pcabga.results.calls import Which
from pcabga.results.cube import parameters_of
from pcabga.results.schema.clinic import Cutoff, Diagnosis, PanelGrowth
from pcabga.results.schema.design import Groups
from pcabga.results.wording import gene_names, percent

_FIGURES = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "auc": "area under the ROC curve",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}


def panel_section(model: xr.Dataset, skill_name: str) -> Section:
    panel, sheet = Panel.stored_in(model), _sheet(model)
    size = len(panel.genes)
    value = "value"
    if panel.takes_logs:
        value = f"log2(value + {panel.pseudocount:.3g} x the sample's mean over the panel)"
    how = (
        f"A panel of {size} genes was chosen forward by Mahalanobis distance, again within each fold. Its weights sum "
        "to zero on log values (Altenbuchinger et al. 2017), and were calibrated on inner folds."
    )
    formula = f"A sample's score is the intercept, plus each gene's weight times its {value}."
    shown = sheet.iloc[:size, 1:].map("{:+.3g}".format).to_numpy()
    rows = [[name, *weights] for name, weights in zip(gene_names(model, panel.genes), shown, strict=True)]
    parts: list[Part] = [formula, Listing(list(sheet), rows), DataTable("panel", lambda: sheet, "The panel", formula)]
    if PanelGrowth.is_in(model):
        growth = PanelGrowth.of(model)
        frame = pd.DataFrame({"genes": growth.panel_size, f"held-out {skill_name}": growth.panel_skill})
        listed = [[n, f"{skill:z.3f}"] for n, skill in frame.itertuples(index=False)]
        parts += [
            "Smaller panels give this, before any cut-off is set:",
            Listing(list(frame), listed),
            DataTable("panel_sizes", lambda: frame),
        ]
    return Section("The panel", parts, methods=[how])


def _sheet(model: xr.Dataset) -> pd.DataFrame:
    """All that a spreadsheet needs. Two groups get one score: the log odds of the positive one, or of the second."""
    panel, options = Panel.stored_in(model), parameters_of(model)
    names, numbers = [*model.indexes["panel_gene"], "(intercept)"], np.vstack([panel.weights, panel.intercept])
    titles, extra = ["weight"], {"(pseudocount)": panel.pseudocount} if panel.takes_logs else {}
    if Groups.is_in(model):
        groups = Groups.of(model).group
        titles, test = [f"weight for {group}" for group in groups], DiagnosticTest.of(options, groups)
        if len(groups) == 2:
            own = test.positive if test else 1
            titles, numbers = [titles[own]], numbers[:, [own]] - numbers[:, [1 - own]]
            extra["(cut-off)"] = scipy.special.logit(Cutoff.of(model).cutoff) if test else 0.0
        elif test:
            extra[f"(cut-off on the probability of {groups[test.positive]})"] = Cutoff.of(model).cutoff
    numbers = np.vstack([numbers, np.outer(list(extra.values()), np.ones(len(titles)))])
    return pd.DataFrame({"gene": [*names, *extra], **dict(zip(titles, numbers.T, strict=True))})


def diagnosis_section(result: xr.Dataset, which: Which) -> Section | None:
    if not Diagnosis.is_in(result, f"{which}_"):
        return None
    options, figures = parameters_of(result), Diagnosis.of(result, f"{which}_")
    frame = pd.DataFrame(
        [[title, *(getattr(figures, name + end) for end in ("", "_low", "_high"))] for name, title in _FIGURES.items()],
        columns=["measure", "value", "low", "high"],
    )
    rows = [
        [title, percent(value), f"{percent(low)} to {percent(high)}"]
        for title, value, low, high in frame.dropna().itertuples(index=False)
    ]
    whose = "held-out" if which == "cv" else "test"
    found = " and ".join(f"{title} is {value} ({interval})" for title, value, interval in rows[:2])
    chosen = ""
    if least := options["min_sensitivity"]:
        chosen = f", which was set on held-out training samples for a sensitivity of {least:.0%}"
    how = f"A sample is called {options['positive']} from a probability of {Cutoff.of(result).cutoff:.3g}{chosen}."
    parts: list[Part] = [
        f"{how} Predictive values are for a prevalence of {percent(figures.prevalence)}.",
        Listing(["measure", "value", "95% interval"], rows),
        DataTable(f"{which}_diagnosis", lambda: frame),
    ]
    findings = [f"For {options['positive']}, {whose} {found}."] if rows else []
    return Section(f"As a test for {options['positive']}: {whose} samples", parts, findings, [how] * (which == "cv"))
