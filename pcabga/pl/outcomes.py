"""Numbers, survival times, and what each of several tables adds."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pcabga.outcomes.number import Number
from pcabga.outcomes.reading import kind_in
from pcabga.outcomes.survival import Survival, risk_curves
from pcabga.pl.style import HIGH, LOW, NEUTRAL, canvas, colour, entry, legend, literal, marker, name_ticks
from pcabga.results.calls import Which
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.schema.axes import Inertia, SampleScores
from pcabga.results.schema.outcomes import RSquared, TableSkills

_MAKERS = "regress or survival"
_SAMPLES = {"cv": "Held-out", "test": "New"}


def predictions(result: Any, which: Which = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The predictions of held-out (``cv``) or new (``test``) samples, against their known outcome."""
    result = as_result(result, [f"{which}_r2"], "regress, with known outcomes", key)
    known, predicted = Number.stored_in(result, which).outcome, Number.parts_in(result, which).sum(axis=1)
    ax, name = canvas(ax), literal(parameters_of(result)["outcome"]["outcome"])
    ax.axline((np.nanmean(known),) * 2, slope=1, color=NEUTRAL, linewidth=0.8)
    ax.plot(known, predicted, "o", color=colour(0), markersize=4, markeredgewidth=0, alpha=0.7, rasterized=True)
    r2 = RSquared.of(result, f"{which}_").r2
    ax.set(xlabel=f"Known {name}", ylabel=f"Predicted {name}", title=f"{_SAMPLES[which]} samples: R² = {r2:.2f}")
    return ax


def survival_curves(result: Any, which: Which = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier curves of the held-out or new samples above and below the median risk, with the numbers at risk."""
    result = as_result(result, [f"{which}_concordance"], "survival, with known outcomes", key)
    curves, ax = risk_curves(result, which), canvas(ax)
    end = curves["time"].max()
    ticks = [tick for tick in MaxNLocator(6).tick_values(0, end) if 0 <= tick <= end]
    shades, at_risk = {"low": LOW, "high": HIGH}, []
    for name, curve in curves.groupby("risk", sort=False):
        time, share, count = (curve[column].to_numpy() for column in ("time", "survival", "at_risk"))
        ax.step(np.append(0, time), np.append(1, share), where="post", color=shades[str(name)])
        is_censored = count - np.append(count[1:], 0) > curve["events"]
        ax.plot(time[is_censored], share[is_censored], "|", color=shades[str(name)], markersize=5)
        at_risk.append(np.append(count, 0)[np.searchsorted(time, ticks)])
    names = list(curves["risk"].unique())
    ax.set_xticks(
        ticks, ["\n".join([f"{tick:g}", "", *map(str, counts)]) for tick, *counts in zip(ticks, *at_risk, strict=True)]
    )
    legend(ax, [entry(f"{name} risk", shades[name], "", linestyle="-") for name in names])
    label = (
        f"{literal(parameters_of(result)['outcome']['time'])}; below it, the numbers at risk: {', then '.join(names)}"
    )
    ax.set(
        xlim=(0, end * 1.02 or 1),
        ylim=(0, 1.02),
        xlabel=label,
        ylabel="Share without an event",
        title=f"{_SAMPLES[which]} samples by risk",
    )
    return ax


def outcome_axis(result: Any, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The samples' fitted scores on the axis that follows the outcome, against that outcome."""
    result = as_result(result, ["prediction_margin"], _MAKERS, key)
    score, ax, names = SampleScores.of(result).score[:, 0], canvas(ax), parameters_of(result)["outcome"]
    if kind_in(result) is Number:
        ax.plot(
            score, Number.stored_in(result).outcome, "o", color=colour(0), markersize=4, markeredgewidth=0, alpha=0.7
        )
    else:
        known = Survival.stored_in(result)
        kinds = {("event", HIGH): known.event > 0, ("censored", NEUTRAL): known.event == 0}
        for (_, shade), rows in kinds.items():
            ax.plot(score[rows], known.time[rows], "o", color=shade, markersize=4, markeredgewidth=0, alpha=0.7)
        legend(ax, [entry(*each) for each in kinds])
    label = f"Fitted score ({Inertia.of(result).inertia_ratio:.1%} of the variation)"
    ax.set(xlabel=label, ylabel=literal(next(iter(names.values()))), title="The axis of the outcome")
    return ax


def table_skills(result: Any, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each table's held-out skill alone, and that of all tables with and without it."""
    result = as_result(result, ["cv_alone"], "an analysis of several tables", key)
    skills, ax, kind = TableSkills.of(result), canvas(ax, (7.0, 3.2)), kind_in(result)
    columns = {"alone": skills.cv_alone, "all others": skills.cv_without, "all": skills.cv_with}
    for place, values in enumerate(columns.values()):
        ax.plot(values, np.arange(len(values)), marker(place), color=colour(place))
    chance = kind.chance if kind else 1 / result.sizes["group"]
    ax.axvline(chance, color=NEUTRAL, linewidth=0.8)
    name_ticks(ax, "y", skills.table)
    legend(ax, [entry(name, colour(place), marker(place)) for place, name in enumerate(columns)])
    label = f"Held-out {kind.skill_name if kind else 'balanced accuracy'}; the line is chance"
    ax.set(xlabel=label, ylim=(len(skills.table) - 0.5, -0.5), title="What each table adds")
    return ax
