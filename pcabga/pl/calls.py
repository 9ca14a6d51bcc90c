"""How well samples are called."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.matrices import ratio
from pcabga.data.types import Labels
from pcabga.pl.crowding import title_side
from pcabga.pl.style import INK, NEUTRAL, SMALL, canvas, colour, entry, legend, literal, marker, matrix, name_ticks
from pcabga.results.calls import Probabilities, Which, signature_of
from pcabga.results.embedded import as_result
from pcabga.results.schema.design import Groups
from pcabga.results.wording import count_text, gene_names

_MOST_COUNTS_WRITTEN = 12
_MOST_GROUPS_DRAWN = 40
_MOST_POINTS_A_GROUP = 500
_KINDS = {"cv": "Cross-validated", "test": "Test"}


def confusion(result: Any, which: Which = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Cross-validated or test calls against the known groups, shaded by each row's shares."""
    require_choice("which", which, ("cv", "test"))
    result = as_result(
        result, [f"{which}_confusion", f"{which}_predicted"], "bga with cross-validation, or with test groups", key
    )
    ax = canvas(ax)
    table = result[f"{which}_confusion"].transpose("group", "predicted_group").values
    shares = ratio(table, table.sum(axis=1, keepdims=True))
    matrix(ax, shares, "Share of the true group", cmap="Blues", vmin=0, vmax=1)
    if len(table) <= _MOST_COUNTS_WRITTEN:
        size = SMALL + 2 if len(table) * len(str(table.max())) <= 18 else SMALL - 2
        for (row, column), count in np.ndenumerate(table):
            ax.text(
                column,
                row,
                str(count),
                ha="center",
                va="center",
                fontsize=size,
                color="white" if shares[row, column] > 0.55 else INK,
            )
    for side in "xy":
        name_ticks(ax, side, Groups.of(result).group)
    ax.set(xlabel="Called", ylabel="True group", title=f"{_KINDS[which]} calls: {count_text(table)} right")
    return ax


def reliability(result: Any, which: Which = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """How often calls are right, against their probability. Calibrated ones lie on the diagonal."""
    bands, ax = _probabilities(result, which, key)[1].reliability(), canvas(ax)
    ax.plot([0, 1], [0, 1], color=NEUTRAL, linestyle=":", linewidth=1)
    ax.plot(bands["confidence"], bands["right"], color=colour(0), marker="o", clip_on=False)
    for place, (n_calls, confidence, right) in enumerate(bands.to_numpy()):
        offset = (0, 7 if place % 2 else -13)
        ax.annotate(f"{n_calls:,.0f}", (confidence, right), offset, textcoords="offset points", ha="center", size=SMALL)
    ax.set(xlim=(max(min(bands["confidence"].min(), 0.5) - 0.05, 0), 1.02), ylim=(-0.07, 1.08))
    ax.set(xlabel="Probability of the call", ylabel="Share of calls that are right")
    ax.set_title(f"{_KINDS[which]} probabilities, with the number of calls")
    return ax


def roc(result: Any, which: Which = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """For two groups, the ROC curve of the second one's probability, and the area under it."""
    groups, calls = _probabilities(result, which, key)
    if not calls.has_roc:
        raise InputError("An ROC curve needs a model of two groups, and calls for samples of both.")
    ax, (first, second) = canvas(ax), (literal(group) for group in groups)
    ax.plot([0, 1], [0, 1], color=NEUTRAL, linestyle=":", linewidth=1)
    ax.plot(*calls.roc(), color=colour(1))
    ax.set(xlabel=f"Share of {first} called {second}", ylabel=f"Share of {second} called {second}", aspect="equal")
    ax.set_title(f"{_KINDS[which]} ROC curve: area {calls.area_under_roc():.3f}")
    return ax


def discriminant_scores(result: Any, which: Which = "cv", *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each sample's log odds for its own group against the likeliest other. Right of zero, its call is right."""
    groups, calls = _probabilities(result, which, key)
    ax, scores, rows = canvas(ax), calls.log_odds(), np.arange(len(calls.truth))
    own, random = scores[rows, calls.truth], np.random.default_rng(0)
    scores[rows, calls.truth] = -np.inf
    margin, called = own - scores.max(axis=1), calls.probability.argmax(axis=1)
    rank = pd.Series(random.random(len(rows))).groupby(calls.truth).rank().to_numpy()
    shown = (rank <= _MOST_POINTS_A_GROUP) & (calls.truth < _MOST_GROUPS_DRAWN)
    height, size = calls.truth + random.uniform(-0.3, 0.3, len(rows)), 28 if shown.sum() < 300 else 7
    for group in (drawn := np.unique(called[shown])):
        at = shown & (called == group)
        ax.scatter(margin[at], height[at], size, colour(group), marker=marker(group), linewidths=0, alpha=0.8)
    ax.axvline(0, color=INK, linewidth=0.8)
    name_ticks(ax, "y", groups[:_MOST_GROUPS_DRAWN])
    legend(ax, [entry(f"called {groups[group]}", colour(group), marker(group)) for group in drawn[:_MOST_GROUPS_DRAWN]])
    title_side(ax, "x", "Log odds of the true group, against the likeliest other", margin[shown])
    ax.autoscale_view()
    ax.set(ylabel="True group", ylim=(min(len(groups), _MOST_GROUPS_DRAWN) - 0.4, -0.6))
    ax.set_title(f"{_KINDS[which]} scores: {calls.is_right.sum():,}/{len(rows):,} called right")
    return ax


def signature(result: Any, n_genes: int = 25, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The heaviest genes of the discriminant: what a standard deviation of each adds to a group's log odds."""
    result = as_result(result, ["signature_weight"], "bga with the discriminant rule", key)
    genes, weights = signature_of(result)
    ax, groups = canvas(ax, (7.0, 5.6)), Groups.of(result).group
    require_whole_number("n_genes", n_genes, least=1)
    if len(groups) == 2:
        shown = np.arange(len(genes))[:n_genes]
        towards_second = weights[shown, 1] - weights[shown, 0]
        ax.barh(shown, towards_second, color=[colour(int(weight > 0)) for weight in towards_second])
        ax.axvline(0, color=INK, linewidth=0.8)
        legend(ax, [entry(f"higher favours {group}", colour(place), "s") for place, group in enumerate(groups)])
        ax.set(xlabel=f"Log odds of {literal(groups[1])}, per standard deviation", ylim=(len(shown) - 0.3, -0.7))
    else:
        shown = pd.unique(np.argsort(-weights, axis=0, kind="stable")[:n_genes].ravel())[:n_genes]
        shown = shown[np.argsort(weights[shown].argmax(axis=1), kind="stable")]
        reach = np.abs(weights[shown]).max(initial=1e-9)
        matrix(ax, weights[shown], "Log odds, per standard deviation", cmap="RdBu_r", vmin=-reach, vmax=reach)
        name_ticks(ax, "x", groups)
    name_ticks(ax, "y", gene_names(result, genes[shown]))
    ax.set_title(f"The signature: {len(shown)} of its {len(genes):,} genes")
    return ax


def _probabilities(result: Any, which: Which, key: str | None) -> tuple[Labels, Probabilities]:
    require_choice("which", which, _KINDS)
    maker = "bga with the discriminant or gaussian rule, and with cross-validation or test groups"
    result = as_result(result, [f"{which}_probability", f"{which}_confusion"], maker, key)
    if not len((calls := Probabilities.of(result, which)).truth):
        raise InputError("No sample could be held out, so there are no probabilities to draw.")
    return Groups.of(result).group, calls
