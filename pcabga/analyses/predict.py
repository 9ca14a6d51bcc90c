"""New samples on a stored model: scores, calls, and whether they are like any group at all."""

from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from pcabga.analyses.tables import combined_prediction
from pcabga.classify.accuracy import new_accuracy
from pcabga.classify.classifier import Calls
from pcabga.classify.new_samples import NewSamples
from pcabga.classify.on_axes import nearest_centroid
from pcabga.classify.rules import choose_rule
from pcabga.data.admit import admit
from pcabga.data.errors import InputError, counted, require_choice
from pcabga.data.labels import Annotation, Factor, Keep, decode
from pcabga.data.notices import keeps_notices, notice
from pcabga.data.replicates import flattened
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.table import Table
from pcabga.design.design import Design
from pcabga.ordination.projection import Projection, Scores, unseen_scores
from pcabga.ordination.stored import stored_axes
from pcabga.outcomes.model import known_outcome, new_variables
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.reading import kind_in
from pcabga.outcomes.signature import Predictor
from pcabga.preprocess.replay import replay
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import extended, parameters_of, require_variables, without_predictions
from pcabga.results.migration import migrated
from pcabga.results.schema.axes import Centroids, ReplicateScores
from pcabga.results.schema.calls import NewCalls
from pcabga.results.schema.design import Groups
from pcabga.results.variables import Stored, Variables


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
    check_scale: bool = True,
) -> xr.Dataset:
    """Score and classify new samples, with the training statistics alone.

    Parameters
    ----------
    model
        A result of `bga`, `regress` or `survival`, fresh or loaded.
    data
        The new samples, as raw as the training data was: the model replays its own preprocessing. Genes are
        matched by label, and only the model's selected genes are needed. For a model of several tables, a dict of any
        of them.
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
    check_scale
        Refuse data on another scale than the training data, scaled by gene on its own, or with an empty sample.

    Returns
    -------
    The model with ``test_score``, ``test_predicted``, ``test_distance`` and ``test_outlier``; with
    ``test_probability`` under the discriminant and gaussian rules; with ``test_novelty`` and ``test_shift`` under
    the discriminant; and given groups, with ``test_accuracy`` and ``test_confusion``. For other outcomes, see `regress`
    and `survival`.

    Examples
    --------
    >>> import pcabga
    >>> train, test = pcabga.datasets.srbct()
    >>> calls = pcabga.predict(pcabga.bga(train, "group"), test)
    >>> int((calls.test_predicted.values == test.group.values).sum())
    19
    """
    require_choice("missing", missing, (None, "mean"))
    if isinstance(model, xr.Dataset) and "tables" in model.attrs:
        each = partial(
            predict,
            groups=groups,
            block=block,
            replicates=replicates,
            keep=keep,
            missing=missing,
            check_scale=check_scale,
        )
        return combined_prediction(model, data, each)
    require_variables(model, ["loading", "gene_mean"], "bga, regress or survival")
    if (kind := kind_in(model)) is None:
        require_variables(model, ["centroid", "outlier_distance"], "bga or pcabga run")
    model = without_predictions(migrated(model))
    for text in model.attrs.get("notices", "").splitlines():
        notice(text, aloud=False)
    if kind is not None:
        if groups is not None:
            raise InputError(
                "This model predicts no `groups`. It takes any known outcome by the name that it had in training."
            )
        new = NewSamples.of(model, data, None, block, replicates, keep)
        return _predicted_outcome(
            kind, new, replay(model, new.data, fill_absent=missing == "mean", check_scale=check_scale)
        )

    new, rule = NewSamples.of(model, data, groups, block, replicates, keep), choose_rule(parameters_of(model)["rule"])
    table = replay(
        model, new.data, fill_absent=missing == "mean", check_scale=check_scale, allow_absent=rule.imputes_absent_genes
    )
    axes = stored_axes(model)
    scores = unseen_scores(new.in_table(table), axes, lengths=True).on(table)
    nearest, distance = nearest_centroid(scores, axes)
    calls, novelty, is_outlier, shift = rule.stored_in(model).judge(
        new, table, Calls(nearest, None, scores.score, distance)
    )
    if n_empty := int((scores.mass == 0).sum()):
        notice(f"{counted(n_empty, 'new sample')} had only zeros in the model's genes, and got score 0.")

    called = NewCalls(
        test_predicted=decode(Groups.of(model).group, calls.predicted),
        test_probability=calls.probability,
        test_label=new.truth.values if new.truth else None,
        test_outlier=distance > Centroids.of(model).outlier_distance if is_outlier is None else is_outlier,
        test_novelty=novelty,
        test_shift=shift,
        test_score=scores.score,
        test_distance=distance,
    )
    contents: list[Variables | Stored] = [called, new_accuracy(new, calls.predicted)] if new.truth else [called]
    if "replicate" in new.data.dims:
        renamed = {"sample": "test_sample", "replicate": "test_replicate"}
        contents.append(replicate_scores(model, new.data, scores).stored("test_", renamed=renamed))
    return with_warnings(extended(model, contents, new_samples=new.data).assign_attrs(command="predict"))


def _predicted_outcome(kind: type[Outcome], new: NewSamples, table: Table) -> xr.Dataset:
    predictor, subjects = Predictor.stored_in(new.model), new.subjects()
    parts = predictor.predict(new.in_table(table)).on(table)
    design = Design(
        new.data.indexes["sample"],
        block=Factor.of(new.block),
        subject=None if subjects is None else Factor.of(subjects),
    )
    contents = new_variables(kind, parts, predictor.margin, known_outcome(kind, new.model, new.data), design)
    return extended(new.model, contents, new_samples=new.data)


def replicate_scores(model: xr.Dataset, data: xr.DataArray, scores: Scores) -> ReplicateScores:
    """Score each replicate as a sample of its own. A hole in one takes the value of the others."""
    flat, sample, replicate = flattened(data)
    axes, table = stored_axes(model), replay(model, admit(flat), fill_absent=True, check_scale=False)
    projection = Projection(table, axes.weighting, axes.direction, np.arange(len(sample)))
    own = np.full((data.sizes["sample"], data.sizes["replicate"], model.sizes["axis"]), np.nan)
    own[sample, replicate] = projection.pending().on(table).score
    own -= np.broadcast_to(scores.removed, scores.score.shape)[:, None]
    return ReplicateScores(replicate_score=own, replicate=data.indexes["replicate"].to_numpy())
