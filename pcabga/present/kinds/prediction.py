"""New samples, as called by a model."""

import xarray as xr

from pcabga import pl
from pcabga.present import calls, preparation
from pcabga.present.data import group_sizes
from pcabga.present.parts import Explorer, Figure, Section, Summary
from pcabga.present.references import CULHANE
from pcabga.present.verdicts import on_cross_validation, on_separation
from pcabga.results.wording import method_name


def summary(result: xr.Dataset) -> Summary:
    prepared = preparation.section(result)
    about = Section(
        "The model",
        [f"Trained on {group_sizes(result)}.", *on_separation(result), *on_cross_validation(result)],
        methods=[*prepared.methods, f"We used between-group analysis (Culhane et al. 2002) by {method_name(result)}."],
        references=[*prepared.references, CULHANE],
    )
    picture = Section(
        "Where the new samples lie",
        [
            Figure("New samples are hollow.", lambda ax: pl.scores(result, ax=ax)),
            Explorer("The training and the new samples, on any pair of axes.", {"fitted": "score"}),
        ],
    )
    return Summary.of("Prediction", [calls.new_samples_section(result), picture, about, calls.model_section(result)])


def warnings(result: xr.Dataset) -> list[str]:
    return calls.warnings(result)
