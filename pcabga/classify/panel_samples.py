"""New samples under a stored panel, which needs none of the model's preprocessing and no other gene."""

from dataclasses import replace

import numpy as np

from pcabga.classify.new_samples import NewSamples
from pcabga.classify.panel import Panel, are_amounts, as_measured
from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, listing
from pcabga.data.notices import notice
from pcabga.data.probes import Probes
from pcabga.data.types import Floats
from pcabga.preprocess.alignment import LEAST_GENES, Align, require_cohort
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import HIGHEST_LOG_VALUE, Survey, survey_of
from pcabga.results.schema.preprocessing import InputValues


def panel_logs(new: NewSamples, align: Align, check_scale: bool) -> Floats:
    """Return samples x the panel's genes, on the scale of its weights."""
    model, raw = new.model, table_of(new.data)
    panel, probes = Panel.stored_in(model), Probes.of(model, new.data)
    if len(absent := model.indexes["gene"][panel.genes[~probes.is_found[panel.genes]]]):
        raise InputError(
            f"The new data lacks {listing(absent)}, of the panel. Choose one on the shared genes with `test`."
        )
    if align == "sample":
        raise InputError('A panel cancels each sample\'s level by itself. Leave out `align="sample"`.')
    ascending = np.sort(panel.genes)
    values = probes.collapsed(raw, ascending).to_numpy()[:, np.searchsorted(ascending, panel.genes)]
    if check_scale and _is_on_the_other_scale(panel, survey_of(raw, new.data), InputValues.of(model)):
        if align == "none":
            raise InputError("Only one of the new data and the training data is logged. Leave out `align`.")
        notice(
            f"The new data is {'logged' if panel.takes_logs else 'unlogged'}, and the training data was not. The panel "
            'read it on the log2 scale. If the new samples are about as mixed as the training ones, `align="cohort"` '
            "also removes each gene's own bias."
        )
        least = values[values > 0].min() / np.nanmean(np.abs(values))
        panel = replace(panel, takes_logs=not panel.takes_logs, pseudocount=least)
    values = as_measured(values, Recipe.stored_in(model)) if panel.takes_logs else values
    is_empty = ~np.nan_to_num(values).any(axis=1) | (2 * np.isnan(values).sum(axis=1) > len(panel.genes))
    if check_scale and is_empty.any():
        notice(f"{listing(new.data.indexes['sample'][is_empty])} has next to nothing in the panel. Do not trust that.")
    logs = panel.logs(values)
    if align == "cohort":
        require_cohort(len(logs))
        logs = logs + panel.mean - logs.mean(axis=0)
    return logs


def _is_on_the_other_scale(panel: Panel, survey: Survey, trained: InputValues) -> bool:
    """A few genes at a low depth can look like logs, so among few only a negative value shows that they are."""
    if not panel.takes_logs:
        return survey.high > max(HIGHEST_LOG_VALUE, 3 * trained.input_maximum)
    if survey.n_genes < max(LEAST_GENES, 2 * len(panel.genes)):
        return survey.is_signed and trained.input_minimum >= 0
    return trained.input_kind != "as-is" and not are_amounts(survey) and survey.high < HIGHEST_LOG_VALUE
