"""A between-group analysis, in the order of the reader's questions."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted
from pcabga.present import axes, calls, difference, markers, preparation, verdicts
from pcabga.present.confounding import confounders
from pcabga.present.parts import Explorer, Figure, Section, Summary
from pcabga.present.references import CULHANE, THIOULOUSE
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import ShownValues
from pcabga.results.schema.calls import HeldOutCalls
from pcabga.results.wording import RANKING_NAMES, method_name


def summary(model: xr.Dataset) -> Summary:
    sections = [
        preparation.section(model),
        _separation(model),
        markers.section(model),
        calls.section(model),
        _axes(model),
    ]
    return Summary.of("Between-group analysis", sections)


def warnings(model: xr.Dataset) -> list[str]:
    return [
        *verdicts.warnings(model),
        *preparation.warnings(model),
        *confounders(model),
        *markers.warnings(model),
        *calls.warnings(model),
    ]


def _separation(model: xr.Dataset) -> Section:
    """The test, with pictures of what it tests."""
    test, how = difference.section(model), _ordination_text(model)
    scores = {"fitted": "score"}
    caption = "Fitted scores. They were not cross-validated, and separate even pure noise."
    if _has_held_out_scores(model):
        scores = {"held out": "cv_score"} | scores
        caption = "Each sample as scored by a model that never saw it. Fitted scores would separate even pure noise."
    pictures = [Figure(caption, lambda ax: pl.scores(model, ax=ax))]
    if model.sizes["axis"] >= 4:
        pictures.append(Figure("The same, on the next two axes.", lambda ax: pl.scores(model, (3, 4), ax=ax)))
    explorer = Explorer("The samples, on the axes and in the colours that you choose.", scores)
    # Sentences, then figures side by side, then the rest.
    order = {str: 0, Figure: 1, Explorer: 2}
    parts = sorted([*how, *pictures, explorer, *test.parts], key=lambda part: order.get(type(part), len(order)))
    return replace(test, parts=parts, methods=[*how, *test.methods], references=[CULHANE, *test.references])


def _has_held_out_scores(model: xr.Dataset) -> bool:
    return "cv_score" in model and bool(np.isfinite(HeldOutCalls.of(model).cv_score).any())


def _ordination_text(model: xr.Dataset) -> list[str]:
    options = parameters_of(model)
    sentences = [f"Between-group analysis (Culhane et al. 2002) was based on {method_name(model)}."]
    if options["select"]:
        size = counted(int(model["selected"].sum()), "gene")
        chosen = ", a number chosen by cross-validation" if options["n_genes"] == "auto" else ""
        sentences.append(f"It used the best {size} by {RANKING_NAMES[options['select']]}{chosen}.")
        if _has_held_out_scores(model):
            sentences.append("Genes were selected again in every fold.")
    return sentences


def _axes(model: xr.Dataset) -> Section:
    parts = axes.shares(model)
    if model.sizes["group"] > 2:
        parts.insert(0, "An axis sets some groups against others, so its genes need not mark any one group.")
    methods, references = [], []
    if not np.isnan(index := float(model.get("spurious_separation", np.nan))):
        parts.append(
            f"Spurious-separation index: {index:.1f} (near 0 if the fitted picture is real, 50 or more for noise)."
        )
        methods, references = ["Spurious separation was measured as by Thioulouse et al. 2021."], [THIOULOUSE]
    parts += axes.genes(model)
    if ShownValues.is_in(model) and "marker_t" not in model:  # the markers have their own heat map
        caption = "The leading genes' preprocessed values. They were chosen on these same samples."
        parts.append(Figure(caption, lambda ax: pl.heatmap(model, ax=ax), height=5.6))
    # Markers say more than the genes of an axis, and the axes of groups that do not differ are noise.
    stands_in = "marker_t" not in model and verdicts.Significance.of(model) is verdicts.Significance.SIGNIFICANT
    brief = axes.leading_genes(model, 2) if stands_in else []
    return Section("What lies along each axis?", parts, methods=methods, references=references, brief=brief)
