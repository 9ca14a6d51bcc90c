"""The terms of a partition."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pcabga.data.labels import Factor, crossed
from pcabga.pl.samples import draw_points, scores
from pcabga.pl.style import LOW, NEUTRAL, SMALL, axis_title, canvas, entry, legend, literal, matrix, name_ticks
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.schema.terms import TermShares, TermTests
from pcabga.results.views import of_term
from pcabga.results.wording import p_text, sample_notes


def shares(result: Any, *, n_terms: int = 20, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Each term's share of the variation, with the part that no other term can claim, and its p-value."""
    result = as_result(result, ["share", "unique_share"], "partition", key).isel(term=slice(n_terms))
    ax, places = canvas(ax), np.arange(result.sizes["term"])
    is_screen = parameters_of(result)["terms"] is None
    of_terms = TermShares.of(result)
    share, unique = of_terms.share, np.nan_to_num(of_terms.unique_share)
    ax.barh(places - 0.19, share, 0.38, color=NEUTRAL)
    ax.barh(places + 0.19, unique, 0.38, color=LOW)
    for place, end, p in zip(places, np.maximum(share, unique), TermTests.of(result).p_value, strict=True):
        ax.text(end, place, "" if np.isnan(p) else f"  p = {p_text(p)}", va="center", fontsize=SMALL)
    name_ticks(ax, "y", of_terms.term)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, [entry("alone" if is_screen else "in order", NEUTRAL, "s"), entry("after the others", LOW, "s")])
    ax.set(xlim=(0, 1.22 * max(share.max(), unique.max(), 1e-3)), ylim=(len(places) - 0.4, -0.6))
    ax.set(xlabel="Share of the variation", title="What each term explains")
    return ax


def term_scores(
    result: Any, term: str, axes: tuple[int, int] = (1, 2), *, key: str | None = None, ax: Axes | None = None
) -> Axes:
    """The samples on one term's own axes, less the other terms, and coloured by the term."""
    result = as_result(result, ["share", "score"], "partition", key)
    own, options = of_term(result, term), parameters_of(result)
    notes, numbers = sample_notes(result), options["numbers"][term]
    classes = [Factor.of(notes[name]) for name in options["annotations"][term] if name not in numbers]
    if classes:
        known = crossed(classes)
        own = own.assign(label=("sample", known.values)).assign_coords(group=known.levels)
        ax = scores(own, axes, ax=ax)
    else:
        ax = canvas(ax)
        values = np.prod([np.asarray(notes[name], dtype=float) for name in numbers], axis=0)
        draw_points(ax, np.column_stack([own["score"].isel(axis=0), values]), np.zeros(len(values), dtype=np.intp))
        ax.set(xlabel=axis_title(own, 1), ylabel=literal(term))
    ax.set_title(f"Samples on the axes of {literal(term)}")
    return ax


def term_overlap(result: Any, *, n_terms: int = 30, key: str | None = None, ax: Axes | None = None) -> Axes:
    """How far the terms go together in the design itself: 0 is chance, and 1 is fully confounded."""
    result = as_result(result, ["share", "overlap"], "partition", key)
    of_terms = TermShares.of(result)
    ax, overlap = canvas(ax), of_terms.overlap
    shown = np.flatnonzero(~np.isnan(overlap).all(axis=1))[:n_terms]
    label = "Share of the row that the column explains"
    matrix(ax, overlap[np.ix_(shown, shown)], label, cmap="Reds", vmin=0, vmax=1)
    for side in "xy":
        name_ticks(ax, side, of_terms.term[shown])
    ax.set_title("Confounding between terms")
    return ax
