"""New samples on a stored model: scores, calls, and whether they are like any group at all."""

from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import xarray as xr

from pcabga.analyses.several import new_donors
from pcabga.analyses.tables import combined_prediction
from pcabga.classify.accuracy import Dependence, new_accuracy
from pcabga.classify.classifier import Calls, Verdicts
from pcabga.classify.conformal import Conformal
from pcabga.classify.diagnosis import DiagnosticTest
from pcabga.classify.new_samples import NewSamples
from pcabga.classify.on_axes import nearest_centroid
from pcabga.classify.panel import Panel
from pcabga.classify.panel_samples import panel_logs
from pcabga.classify.rules import choose_rule
from pcabga.classify.shift import LARGE_SHIFT, softened
from pcabga.data.admit import admit
from pcabga.data.errors import InputError, counted, require_choice
from pcabga.data.labels import Annotation, Factor, Keep, decode
from pcabga.data.notices import keeps_notices, notice
from pcabga.data.replicates import flattened
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.table import Table
from pcabga.data.tables import as_tables
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.ordination.projection import Projection, Scores, unseen_scores
from pcabga.ordination.stored import stored_axes
from pcabga.outcomes.model import known_outcome, new_variables
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.panel import as_parts
from pcabga.outcomes.reading import kind_in
from pcabga.outcomes.signature import Predictor
from pcabga.preprocess.alignment import Align
from pcabga.preprocess.replay import replay
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import extended, parameters_of, require_variables, without_predictions
from pcabga.results.migration import migrated
from pcabga.results.nested import table_results
from pcabga.results.schema.axes import Centroids, ReplicateScores
from pcabga.results.schema.calls import NewCalls
from pcabga.results.schema.clinic import Cutoff, PanelGenes
from pcabga.results.schema.design import Groups
from pcabga.results.schema.outcomes import LinearSignature
from pcabga.results.schema.preprocessing import Aligned
from pcabga.results.variables import Stored, Variables
from pcabga.results.wording import NOVELTY_LEVEL


@keeps_notices
@one_blas_thread()
def predict(
    model: xr.Dataset,
    data: Any,
    groups: Annotation | None = None,
    *,
    block: Annotation | None = None,
    replicates: str | None = None,
    keep: Keep | None = None,
    missing: Literal["mean"] | None = None,
    align: Align = "auto",
    check_scale: bool = True,
) -> xr.Dataset:
    """Score and classify new samples, by a model's own preprocessing.

    Parameters
    ----------
    model
        A result of `bga`, `regress` or `survival`, fresh or loaded.
    data
        The new samples, as raw as the training data was: the model replays its own preprocessing. Genes are
        matched by label, and only the model's selected genes are needed. For a model of several tables, a dict of any
        of them; for a model of donors, new cells with their types.
    groups
        Their known groups, if any, to measure accuracy against.
    block
        Their blocks, where the model has blocks. By default, the annotation that training used. Matched sets
        must come whole. A sample of a known batch loses that batch's effect, and any other is left as it is.
    replicates, keep
        As for `bga`.
    missing
        ``mean`` fills absent genes from training, unless they carry much of an axis. The discriminant does not need
        that, since it predicts them from the others. Single missing values are always filled.
    align
        For another platform or laboratory. ``sample`` maps each sample's quantiles to the training ones. ``cohort``
        moves each gene's mean to the training mean, which does better, but needs new samples of mixed groups.
        ``auto`` is ``sample`` where the data is on another scale or plainly shifted, and otherwise ``none``.
    check_scale
        Refuse data on another scale that is not aligned, or with an empty sample. Without it, ``auto`` is ``none``.

    Returns
    -------
    The model with ``test_score``, ``test_predicted``, ``test_distance`` and ``test_outlier``; with
    ``test_probability`` under the discriminant and gaussian rules; with ``test_novelty``, ``test_novelty_p`` and
    ``test_shift`` under the discriminant; and given groups, with ``test_accuracy`` and ``test_confusion``. For other
    outcomes, see `regress` and `survival`.

    Examples
    --------
    >>> import pcabga
    >>> train, test = pcabga.datasets.srbct()
    >>> calls = pcabga.predict(pcabga.bga(train, "group"), test)
    >>> int((calls.test_predicted.values == test.group.values).sum())
    19
    """
    require_choice("missing", missing, (None, "mean"))
    require_choice("align", align, get_args(Align))
    if isinstance(model, xr.Dataset) and "tables" in model.attrs:
        if "by" in (parameters := parameters_of(model)) and as_tables(data) is None:
            (data, groups), keep = new_donors(parameters, list(table_results(model)), data, groups, keep), None
        each = partial(
            predict,
            groups=groups,
            block=block,
            replicates=replicates,
            keep=keep,
            missing=missing,
            align=align,
            check_scale=check_scale,
        )
        return combined_prediction(model, data, each)
    require_variables(model, ["loading", "gene_mean"], "bga, regress or survival")
    if (kind := kind_in(model)) is None:
        require_variables(model, ["centroid", "outlier_distance"], "bga or pcabga run")
    model = without_predictions(migrated(model))
    for text in model.attrs.get("notices", "").splitlines():
        notice(text, aloud=False)
    if kind is not None and groups is not None:
        raise InputError(
            "This model predicts no `groups`. It takes any known outcome by the name that it had in training."
        )
    new = NewSamples.of(model, data, groups, block, replicates, keep)
    alignment: Align
    if PanelGenes.is_in(model):
        logs, alignment = panel_logs(new, align, check_scale), align if align == "cohort" else "none"
        contents = _outcome_by_panel(kind, new, logs) if kind else _groups_by_panel(new, logs)
    else:
        table, alignment = replay(
            model,
            new.data,
            fill_absent=missing == "mean",
            check_scale=check_scale,
            allow_absent=not kind and choose_rule(parameters_of(model)["rule"]).imputes_absent_genes,
            align=align,
            in_known_blocks=bool((new.block >= 0).any()),
        )
        contents = _outcome_by_signature(kind, new, table) if kind else _groups_by_rule(new, table, alignment)
    result = extended(model, [*contents, Aligned(test_alignment=alignment)], new_samples=new.data)
    return result if kind else with_warnings(result.assign_attrs(command="predict"))


def _groups_by_rule(new: NewSamples, table: Table, alignment: Align) -> list[Variables | Stored]:
    model = new.model
    axes, rule = stored_axes(model), choose_rule(parameters_of(model)["rule"])
    scores = unseen_scores(new.in_table(table), axes, lengths=True).on(table)
    nearest, distance = nearest_centroid(scores, axes)
    verdicts = rule.stored_in(model).judge(new, table, Calls(nearest, None, scores.score, distance))
    if n_empty := int((scores.mass == 0).sum()):
        notice(f"{counted(n_empty, 'new sample')} had only zeros in the model's genes, and got score 0.")
    contents = _group_variables(new, verdicts, scores.score, distance)
    if "replicate" in new.data.dims:
        renamed = {"sample": "test_sample", "replicate": "test_replicate"}
        contents.append(replicate_scores(model, new.data, scores, alignment).stored("test_", renamed=renamed))
    return contents


def _groups_by_panel(new: NewSamples, logs: Floats) -> list[Variables | Stored]:
    """The axes are of all genes, so a panel places no sample on them."""
    panel, conformal = Panel.stored_in(new.model), Conformal.stored_in(new.model)
    calls, nowhere = Calls.of_log_odds(panel.scores(logs)), np.full((len(logs), new.model.sizes["axis"]), np.nan)
    novelty = conformal.scores(panel.distances(logs)[:, 0], calls.predicted)
    verdicts = Verdicts(calls, novelty, conformal.p_values(novelty), panel.shift(logs))
    return _group_variables(new, verdicts, nowhere, nowhere[:, 0])


def _group_variables(new: NewSamples, verdicts: Verdicts, score: Floats, distance: Floats) -> list[Variables | Stored]:
    model, (calls, novelty, novelty_p, shift) = new.model, verdicts
    groups = Groups.of(model).group
    if test := DiagnosticTest.of(parameters_of(model), groups):
        calls = test.called(calls, Cutoff.of(model).cutoff)
    calls = softened(calls, shift)
    contents: list[Variables | Stored] = [
        NewCalls(
            test_predicted=decode(groups, calls.predicted),
            test_probability=calls.probability,
            test_label=new.truth.values if new.truth else None,
            test_outlier=distance > Centroids.of(model).outlier_distance
            if novelty_p is None
            else novelty_p <= NOVELTY_LEVEL,
            test_novelty=novelty,
            test_novelty_p=novelty_p,
            test_shift=shift,
            test_score=score,
            test_distance=distance,
        )
    ]
    if new.truth:
        contents.append(new_accuracy(new, calls.predicted))
    if new.truth and test:
        contents.append(test.judged(calls, new.known_groups(), Dependence.of_new(new)).stored("test_", note="test"))
    return contents


def _outcome_by_signature(kind: type[Outcome], new: NewSamples, table: Table) -> list[Variables | Stored]:
    return _outcome_variables(kind, new, Predictor.stored_in(new.model).predict(new.in_table(table)).on(table))


def _outcome_by_panel(kind: type[Outcome], new: NewSamples, logs: Floats) -> list[Variables | Stored]:
    panel = Panel.stored_in(new.model)
    if panel.shift(logs) > LARGE_SHIFT:
        notice(
            "The new samples are shifted as a whole, as those of another platform are, so all predictions may be off "
            'by one amount. If they are about as mixed as the training ones, `align="cohort"` removes that.'
        )
    return _outcome_variables(
        kind, new, as_parts(panel.scores(logs), LinearSignature.of(new.model).signature_intercept[0])
    )


def _outcome_variables(kind: type[Outcome], new: NewSamples, parts: Floats) -> list[Variables | Stored]:
    subjects, margin = new.subjects(), LinearSignature.of(new.model).prediction_margin
    design = Design(
        new.data.indexes["sample"],
        block=Factor.of(new.block),
        subject=None if subjects is None else Factor.of(subjects),
    )
    return new_variables(kind, parts, margin, known_outcome(kind, new.model, new.data), design)


def replicate_scores(model: xr.Dataset, data: xr.DataArray, scores: Scores, align: Align = "none") -> ReplicateScores:
    """Score each replicate as a sample of its own. A hole in one takes the value of the others."""
    flat, sample, replicate = flattened(data)
    axes, table = stored_axes(model), replay(model, admit(flat), fill_absent=True, check_scale=False, align=align).table
    projection = Projection(table, axes.weighting, axes.direction, np.arange(len(sample)))
    own = np.full((data.sizes["sample"], data.sizes["replicate"], model.sizes["axis"]), np.nan)
    own[sample, replicate] = projection.pending().on(table).score
    own -= np.broadcast_to(scores.removed, scores.score.shape)[:, None]
    return ReplicateScores(replicate_score=own, replicate=data.indexes["replicate"].to_numpy())
