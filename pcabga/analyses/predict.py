"""New samples on a stored model: scores, calls, and whether they are like any group at all."""

from typing import Any, Literal

import numpy as np
import xarray as xr

from pcabga.classify.new_samples import NewSamples
from pcabga.classify.rules.base import Query
from pcabga.classify.rules.centroid import nearest_centroid
from pcabga.classify.rules.known import choose_rule
from pcabga.data.admit import admit
from pcabga.data.errors import counted, require_choice
from pcabga.data.labels import Annotation, Keep, decode
from pcabga.data.notices import keeps_notices, notice
from pcabga.data.replicates import flattened
from pcabga.data.scheduling import one_blas_thread
from pcabga.inference.intervals import accuracy_entries
from pcabga.ordination.projection import Projection, Scores
from pcabga.ordination.stored import stored_fit
from pcabga.preprocess.replay import replay
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Entries, extended, parameters_of, require_variables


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
        A result of `bga`, fresh or loaded.
    data
        The new samples, as raw as the training data was: the model replays its own preprocessing. Genes are
        matched by label, and only the model's selected genes are needed.
    groups
        Their known groups, if any, to measure accuracy against.
    block
        Their blocks, where the model has blocks. By default, the annotation that training used. Matched sets
        must come whole. A sample of a known batch loses that batch's effect, and any other is left as it is.
    replicates, keep
        As for `bga`.
    missing
        ``mean`` fills missing values from training, unless they carry much of an axis. The discriminant predicts
        absent genes from the others; for the other rules, this fills those too.
    check_scale
        Refuse data on another scale than the training data, scaled by gene on its own, or with an empty sample.

    Returns
    -------
    The model with ``test_score``, ``test_predicted``, ``test_distance`` and ``test_outlier``; with
    ``test_probability`` under the discriminant and gaussian rules; with ``test_novelty`` and ``test_shift`` under
    the discriminant; and given groups, with ``test_accuracy`` and ``test_confusion``.

    Examples
    --------
    >>> import pcabga
    >>> train, test = pcabga.datasets.srbct()
    >>> calls = pcabga.predict(pcabga.bga(train, "group"), test)
    >>> int((calls.test_predicted.values == test.group.values).sum())
    20
    """
    require_variables(model, ["loading", "centroid", "gene_mean", "outlier_distance"], "bga or pcabga run")
    require_choice("missing", missing, (None, "mean"))
    model = model.drop_dims("test_sample", errors="ignore")
    model = model.drop_vars([name for name in model.variables if str(name).startswith("test_")])
    for text in model.attrs.get("notices", "").splitlines():
        notice(text, aloud=False)
    new, fit = NewSamples.of(model, data, groups, block, replicates, keep), stored_fit(model)

    rule = choose_rule(parameters_of(model)["rule"])
    table = replay(
        model, new.data, fill_absent=missing == "mean", check_scale=check_scale, allow_absent=rule.imputes_absent_genes
    )
    scores = new.projection(table, fit).on(table)
    nearest, distance = nearest_centroid(scores, fit)
    calls = rule.call(model, Query(new, table, scores.score, nearest, distance))
    empty = scores.mass == 0
    if empty.any():
        notice(f"{counted(int(empty.sum()), 'new sample')} had only zeros in the model's genes, and got score 0.")

    levels = model["group"].values
    entries: Entries = {
        "test_score": ("test_sample axis", scores.score, "score of the new sample"),
        "test_predicted": ("test_sample", decode(levels, calls.predicted), "call for the new sample"),
        "test_distance": ("test_sample", distance, "distance to the nearest centroid, over all genes analysed"),
        "test_outlier": ("test_sample", distance > float(model["outlier_distance"]), "whether it is unlike any group"),
    }
    entries |= calls.entries
    if calls.probability is not None:
        entries["test_probability"] = ("test_sample group", calls.probability, "probability of each group")
    if new.truth is not None:
        entries["test_label"] = ("test_sample", new.truth.values, "known group of the new sample")
        entries |= accuracy_entries(
            new.known_groups(levels), calls.predicted, levels, "test", "test", clusters=new.subjects(model)
        )
    if "replicate" in new.data.dims:
        entries |= replicate_entries(model, new.data, scores, "test_")
    return with_warnings(extended(model, entries, new_samples=new.data).assign_attrs(command="predict"))


def replicate_entries(model: xr.Dataset, data: xr.DataArray, scores: Scores, prefix: str) -> Entries:
    """Each replicate scored as a sample of its own. A hole in one takes the value of the others."""
    flat, sample, replicate = flattened(data)
    fit, table = stored_fit(model), replay(model, admit(flat), fill_absent=True, check_scale=False)
    own = np.full((data.sizes["sample"], data.sizes["replicate"], model.sizes["axis"]), np.nan)
    own[sample, replicate] = Projection(table, fit.weighting, fit.direction, np.arange(len(sample))).on(table).score
    own -= np.broadcast_to(scores.removed, scores.score.shape)[:, None]
    return {
        f"{prefix}replicate": (f"{prefix}replicate", data.indexes["replicate"], "replicate"),
        f"{prefix}replicate_score": (f"{prefix}sample {prefix}replicate axis", own, "replicate score"),
    }
