"""How well a number or a survival time is predicted, and what is predicted for new samples, as sections."""

from dataclasses import fields

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.outcomes.outcome import Outcome, Skill
from pcabga.outcomes.survival import Survival, risk_curves
from pcabga.present.calls import fold_text, on_alignment
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.results.calls import Which
from pcabga.results.cube import parameters_of
from pcabga.results.schema.outcomes import PredictionIntervals

_MOST_LISTED = 20


def held_out_section(result: xr.Dataset, kind: type[Outcome]) -> Section:
    title = "How well is it predicted?"
    if (skill := kind.skill_in(result, "cv")) is None:
        return Section(title, [], ["The fit was not cross-validated."])
    how = [fold_text(result), *["Risks were compared only within a fold."] * (kind is Survival)]
    return Section(title, [*how, *_figures(result, kind, "cv")], [_on_skill(result, kind, skill, "Held-out")], how)


def new_samples_section(result: xr.Dataset, kind: type[Outcome]) -> Section | None:
    if "test_sample" not in result.indexes:
        return None
    rows = pd.DataFrame(
        {
            "sample": result.indexes["test_sample"],
            fields(kind.predicted_as)[0].name: kind.parts_in(result, "test").sum(axis=1),
        }
    )
    finding = f"{counted(len(rows), 'new sample')} got a risk: a log hazard against the average training sample."
    if PredictionIntervals.is_in(result):
        intervals = PredictionIntervals.of(result)
        rows = rows.assign(low=intervals.test_low, high=intervals.test_high)
        finding = f"{counted(len(rows), 'new sample')} got a prediction, each with a 95% interval from low to high."
    shown = [
        [name, *(f"{number:.4g}" for number in numbers)]
        for name, *numbers in rows.head(_MOST_LISTED).itertuples(index=False)
    ]
    parts: list[Part] = [
        Listing(list(rows), shown),
        DataTable("predictions", lambda: rows, "Predictions", "Every new sample."),
    ]
    if len(rows) > len(shown):
        parts.insert(1, f"{len(rows) - len(shown):,} more are in the result, and `pcabga.export` lists them.")
    if (skill := kind.skill_in(result, "test")) is not None:
        finding, parts = _on_skill(result, kind, skill, "Test"), parts + _figures(result, kind, "test")
    return Section("New samples", [*on_alignment(result), *parts], [finding], on_alignment(result))


def _on_skill(result: xr.Dataset, kind: type[Outcome], skill: Skill, whose: str) -> str:
    if np.isnan(skill.value):
        return f"There is no {whose.lower()} {kind.skill_name}: too few samples can be compared."
    options = parameters_of(result)
    within = " within blocks" if options["block"] else ""
    interval = f"with a 95% interval of {skill.low:z.2f} to {skill.high:z.2f}"
    sentence = f"{whose} {kind.skill_name}{within} is {skill.value:z.2f}, {interval}."
    if not skill.low > kind.chance:
        sentence += f" That is not clearly above chance, which is {kind.chance:g}."
    if options["adjust"]:
        sentence += (
            f" From {listing(options['adjust'], 10)} alone it is {skill.value - skill.added:z.2f}. The genes add "
            f"{skill.added:z.2f} ({skill.added_low:z.2f} to {skill.added_high:z.2f})"
            f"{'' if skill.added_low > 0 else ', which chance could give'}."
        )
    return sentence


def _figures(result: xr.Dataset, kind: type[Outcome], which: Which) -> list[Part]:
    if not np.isfinite(kind.parts_in(result, which)).any():
        return []
    if kind is not Survival:
        return [
            Figure(
                "Each sample as predicted by a model that never saw it.",
                lambda ax: pl.predictions(result, which, ax=ax),
            )
        ]
    caption = "The samples above and below the median risk, by a model that never saw them. A tick marks censoring."
    name = "survival_curves" if which == "cv" else "test_survival_curves"
    return [
        Figure(caption, lambda ax: pl.survival_curves(result, which, ax=ax), 5.0),
        DataTable(name, lambda: risk_curves(result, which)),
    ]
