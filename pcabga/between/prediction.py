"""New samples on a stored model: scores, calls, and whether they are like any group at all."""

from typing import Any, Literal

import numpy as np
import xarray as xr

from pcabga.between.accuracy import accuracy_entries, confusion
from pcabga.between.axes import Axes
from pcabga.between.cells import Needs, sum_cells
from pcabga.between.classifier import Classifier
from pcabga.between.fitted import stored_axes
from pcabga.between.methods import choose_method
from pcabga.between.projection import Blocks, Projection, Scores
from pcabga.between.rules import Gaussian
from pcabga.data.admit import admit
from pcabga.data.errors import InputError, counted, listing, require_choice
from pcabga.data.labels import Annotation, Factor, Keep, decode, sample_annotations
from pcabga.data.notices import keeps_notices, notice
from pcabga.data.replicates import flattened, stack_replicates
from pcabga.data.sampling import choose_samples
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.table import Table
from pcabga.data.types import Ints, Labels
from pcabga.preprocess.replay import replay
from pcabga.results.cube import Entries, extended, parameters_of, require_variables


@keeps_notices
@one_blas_thread()
def predict(
    model: xr.Dataset,
    data: Any,
    groups: "Annotation | None" = None,
    *,
    block: "Annotation | None" = None,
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
        Their blocks, where the model has blocks. By default, the annotation that training used.
    replicates, keep
        As for `bga`.
    missing
        ``mean`` fills absent genes and missing values from training, unless they carry much of an axis.
    check_scale
        Refuse data on another scale than the training data, scaled by gene on its own, or with an empty sample.

    Returns
    -------
    The model with ``test_score``, ``test_predicted``, ``test_distance`` and ``test_outlier``; with
    ``test_probability`` under the gaussian rule; and given groups, with ``test_accuracy`` and ``test_confusion``.

    Examples
    --------
    >>> import pcabga
    >>> train, test = pcabga.datasets.srbct()
    >>> calls = pcabga.predict(pcabga.bga(train, "group", rule="gaussian"), test)
    >>> int((calls.test_predicted.values == test.group.values).sum())
    20
    """
    require_variables(model, ["loading", "centroid", "gene_mean", "outlier_distance"], "bga or pcabga run")
    require_choice("--missing", missing, (None, "mean"))
    model = model.drop_dims("test_sample", errors="ignore")
    model = model.drop_vars([name for name in model.variables if str(name).startswith("test_")])
    for text in model.attrs.get("notices", "").splitlines():
        notice(text, aloud=False)
    array, truth, blocks = new_samples(data, groups, _block_for(model, block), replicates, keep)

    axes = _axes_of(model)
    table = replay(model, array, fill_absent=missing == "mean", check_scale=check_scale)
    scores = score_new(table, axes, blocks_of(table, blocks))
    classifier = Classifier.stored_in(model, axes)
    calls, distance = classifier.classify(scores)
    empty = scores.mass[:, 0] == 0
    if empty.any():
        notice(f"{counted(int(empty.sum()), 'new sample')} had only zeros in the model's genes, and got score 0.")

    levels = model["group"].values
    entries: Entries = {
        "test_score": ("test_sample axis", scores.score[:, 0], "score of the new sample"),
        "test_predicted": ("test_sample", decode(levels, calls), "call for the new sample"),
        "test_distance": ("test_sample", distance, "distance to the nearest centroid, over all genes analysed"),
        "test_outlier": ("test_sample", distance > float(model["outlier_distance"]), "whether it is unlike any group"),
    }
    if isinstance(classifier.rule, Gaussian):
        probability = classifier.rule.probabilities(scores.score[:, 0])
        entries["test_probability"] = ("test_sample group", probability, "probability of each group")
    if truth is not None:
        entries["test_label"] = ("test_sample", truth.values, "known group of the new sample")
        entries |= accuracy_entries(confusion(known_codes(truth, levels), calls, len(levels)), levels, "test", "test")
    if "replicate" in array.dims:
        entries |= replicate_entries(model, array, scores, "test_")
    return extended(model, entries, new_samples=array).assign_attrs(command="predict")


def admit_test(test: Any, replicates: str | None) -> xr.DataArray:
    """Test data that comes with the training data shares its replicates annotation, if it has one."""
    array = admit(test)
    return stack_replicates(array, replicates) if replicates in sample_annotations(array) else array


def new_samples(
    data: Any, groups: "Annotation | None", block: "Annotation | None", replicates: str | None, keep: Keep | None
) -> tuple[xr.DataArray, Factor | None, Factor | None]:
    """The admitted data, its known groups and its blocks."""
    array, factors = choose_samples(admit(data), {"the test groups": groups, "--block": block}, keep, replicates)
    if (blocks := factors.get("--block")) is not None:
        alone = (blocks.codes < 0) | (np.append(blocks.sizes, 0)[blocks.codes] < 2)
        if alone.any():
            raise InputError(
                f"The model removes a block effect, so new samples must come in whole blocks, but "
                f"{listing(array.indexes['sample'][alone])} has no other sample in its block."
            )
    return array, factors.get("the test groups"), blocks


def known_codes(truth: Factor, levels: Labels) -> Ints:
    """Test labels as positions among the model's groups; -1 for those that accuracy cannot count."""
    codes = truth.among(levels)
    if (codes < 0).all():
        raise InputError(
            f"None of the test labels ({listing(truth.levels)}) is a group of the model ({listing(levels)}). "
            "Name the groups alike in both."
        )
    if (codes < 0).any():
        foreign = truth.levels[np.unique(truth.codes[(codes < 0) & (truth.codes >= 0)])]
        which = f"a label that the model does not know ({listing(foreign)})" if len(foreign) else "no label"
        notice(f"Test accuracy leaves out {counted(int((codes < 0).sum()), 'sample')} with {which}.")
    return codes


def blocks_of(table: Table, blocks: Factor | None) -> Blocks | None:
    if blocks is None:
        return None
    return Blocks(blocks.codes, sum_cells(table, Needs(), blocks.codes, blocks.codes).block_means)


def score_new(table: Table, axes: Axes, blocks: Blocks | None) -> Scores:
    projection = Projection(table, axes, np.arange(table.n_samples), blocks)
    return projection.scores(*table.read_out([projection.request], "Scoring"))


def replicate_entries(model: xr.Dataset, data: xr.DataArray, scores: Scores, prefix: str) -> Entries:
    """Each replicate scored as a sample of its own. A hole in one takes the value of the others."""
    flat, sample, replicate = flattened(data)
    table = replay(model, admit(flat), fill_absent=True, check_scale=False)
    own = np.full((data.sizes["sample"], data.sizes["replicate"], model.sizes["axis"]), np.nan)
    own[sample, replicate] = score_new(table, _axes_of(model), None).score[:, 0]
    return {
        f"{prefix}replicate": (f"{prefix}replicate", data.indexes["replicate"], "replicate"),
        f"{prefix}replicate_score": (
            f"{prefix}sample {prefix}replicate axis",
            own - scores.block_score,
            "replicate score",
        ),
    }


def _axes_of(model: xr.Dataset) -> Axes:
    parameters = parameters_of(model)
    return stored_axes(model, choose_method(parameters["method"], parameters["scale"]))


def _block_for(model: xr.Dataset, block: "Annotation | None") -> "Annotation | None":
    trained_with = parameters_of(model)["block"]
    if trained_with is None and block is not None:
        raise InputError("The model was fitted without blocks. Leave out --block, or fit it again with one.")
    if trained_with == "(array)" and block is None:
        raise InputError("The model removes a block effect. Pass the blocks of the new samples to predict as block.")
    return trained_with if block is None else block
