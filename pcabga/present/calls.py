"""How well samples are called: held-out training samples, and new ones."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present import signature
from pcabga.present.parts import Figure, Listing, Part, Section, present
from pcabga.present.verdicts import on_cross_validation
from pcabga.results.calls import Probabilities, Which
from pcabga.results.cube import parameters_of
from pcabga.results.wording import RULE_NAMES, accuracy_text

_LARGE_SHIFT = 0.7
_ORDINARY_OUTLIERS = 0.03
_SURE = 0.9
_ENOUGH_FOR_RELIABILITY = 50
_MOST_CALLS = 100
_MOST_GROUPS_IN_A_MATRIX = 10


def section(result: xr.Dataset) -> Section:
    how = [f"Samples were classified by {RULE_NAMES[parameters_of(result)['rule']]}."]
    of_signature, folds = signature.section(result), [fold_text(result)] if "cv_fold" in result else []
    parts = [*how, *folds, *_evidence(result, "cv"), *_evidence(result, "test"), *present([_calls(result)])]
    if of_signature is not None:
        parts.append(replace(of_signature, methods=()))
        how += of_signature.methods
    return Section(
        "How well are samples called?",
        parts,
        findings=[*on_cross_validation(result), *on_new_samples(result)],
        methods=[*how, *folds, *_accuracy_methods(result), *_novelty_methods(result)],
    )


def warnings(result: xr.Dataset) -> list[str]:
    """Of new samples: a shifted batch, and more that are unlike any group than an ordinary batch has."""
    if "test_outlier" not in result.variables:
        return []
    return _on_shift(result) + ([] if _has_ordinary_outliers(result) else _on_outliers(result))


def _on_shift(result: xr.Dataset) -> list[str]:
    if "test_shift" not in result.variables or not (shift := result.variables["test_shift"].values) > _LARGE_SHIFT:
        return []
    return [
        f"The new samples are shifted as a whole, by {np.sqrt(shift):.1f} times the distance of a training sample from "
        "its group, as those of another study, platform or tissue are. The cross-validated accuracy and the "
        "probabilities may not hold for them."
    ]


def _on_outliers(result: xr.Dataset) -> list[str]:
    outlier = result.variables["test_outlier"].values
    if not len(odd := result.indexes["test_sample"][outlier]):
        return []
    far = "from every centroid than held-out training samples are"
    if "test_novelty" in result.variables:
        far = "from the likeliest group than its held-out training samples are"
    advice = "An ordinary batch has as many." if _has_ordinary_outliers(result) else "Do not trust those calls."
    return [
        f"{len(odd):,} of the {counted(len(outlier), 'new sample')} {'is' if len(odd) == 1 else 'are'} unlike any "
        f"group ({listing(odd)}): far further {far}. {advice}"
    ]


def _has_ordinary_outliers(result: xr.Dataset) -> bool:
    return "test_novelty" in result.variables and result.variables["test_outlier"].values.mean() <= _ORDINARY_OUTLIERS


def on_new_samples(result: xr.Dataset) -> list[str]:
    if "test_predicted" not in result:
        return []
    calls, n_new = (result["test_predicted"].to_series().value_counts().sort_index(), result.sizes["test_sample"])
    findings = [f"Calls for {counted(n_new, 'new sample')}: {listing((f'{g} {n:,}' for g, n in calls.items()), 40)}."]
    if "test_accuracy" in result:
        n_uncounted = n_new - int(result["test_confusion"].sum())
        uncounted = f" It leaves out {counted(n_uncounted, 'sample')} with no label that the model knows."
        findings = [f"Test accuracy is {accuracy_text(result, 'test')}.{uncounted if n_uncounted else ''}"]
    findings += _on_shift(result) + _on_outliers(result)
    if not result.get("gaussian_has_evidence", True):
        findings.append("The cross-validated scores hold no evidence for any group, so all probabilities are equal.")
    return findings


def fold_text(result: xr.Dataset) -> str:
    options, fold = parameters_of(result), result["cv_fold"].values
    if name := options.get("hold_out"):
        each = "of the given sets of samples" if name == "(array)" else f"value of {' and '.join(np.atleast_1d(name))}"
        return f"Cross-validation held out each {each} in turn, in {counted(int(fold.max()), 'fold')}."
    if not fold.any():
        return "No sample could be held out for cross-validation."
    if fold.max() == np.count_nonzero(fold):
        return "Cross-validation left out one sample at a time."
    kept_whole = {"subjects": options["subject"], "matched sets": result.get("matched_sets", options["block"])}
    whole = " and ".join(name for name, applies in kept_whole.items() if applies)
    return (
        f"Cross-validation used {counted(int(fold.max()), 'fold')}{f', with {whole} held out whole' if whole else ''}."
    )


def _accuracy_methods(result: xr.Dataset) -> list[str]:
    if "cv_accuracy" not in result or np.isnan(result["cv_accuracy"]):
        return []
    is_clustered = result.get("cv_n_independent", np.inf) < result["cv_confusion"].sum()
    counting = ", which count subjects or matched sets, not samples" if is_clustered else ""
    within = ["Balanced accuracy weighs the groups equally within each batch."] if "batch" in result.dims else []
    return [f"Accuracies have Wilson 95% intervals{counting}.", *within]


def _novelty_methods(result: xr.Dataset) -> list[str]:
    if "test_novelty" not in result or not np.isfinite(result["novelty_limit"]):
        return []
    return [
        "A new sample was taken to be unlike any group where its distance from the group that it was called exceeded "
        f"that of held-out training samples by {float(result['novelty_limit']):.1f} standard deviations."
    ]


def _evidence(result: xr.Dataset, which: Which) -> list[Part]:
    """How the held-out or the test samples were called, and what their probabilities are worth."""
    if f"{which}_confusion" not in result:
        return []
    samples, title = ("held-out training", "Cross-validated calls") if which == "cv" else ("test", "Test calls")
    parts: list[Part] = [
        Figure(f"How the {samples} samples were called.", lambda ax: pl.confusion(result, which, ax=ax))
    ]
    parts.append(_confusion(result, which, title))
    if f"{which}_probability" not in result or not len((calls := Probabilities.of(result, which)).truth):
        return parts
    sure = calls.probability.max(axis=1) > _SURE
    parts.append(
        f"Of the {counted(int(sure.sum()), f'{samples} sample')} called with a probability above {_SURE}, "
        f"{calls.is_right[sure].sum():,} {'was' if calls.is_right[sure].sum() == 1 else 'were'} called right."
        if sure.any()
        else f"No {samples} sample was called with a probability above {_SURE}."
    )
    caption = f"How clearly each {samples} sample was called. Left of the line, the call is wrong."
    parts.append(Figure(caption, lambda ax: pl.discriminant_scores(result, which, ax=ax)))
    if which == "cv" or len(calls.truth) >= _ENOUGH_FOR_RELIABILITY:
        caption = f"The probabilities of the {samples} samples. Above the diagonal they are cautious, below it bold."
        parts.append(Figure(caption, lambda ax: pl.reliability(result, which, ax=ax)))
    if calls.has_roc:
        parts.append(f"The area under the ROC curve of the {samples} samples is {calls.area_under_roc():.3f}.")
        caption = f"What moving the threshold would trade, among the {samples} samples."
        parts.append(Figure(caption, lambda ax: pl.roc(result, which, ax=ax)))
    return parts


def _confusion(result: xr.Dataset, prefix: str, title: str) -> Section:
    table, groups = (result[f"{prefix}_confusion"].transpose("group", "predicted_group").values, result["group"].values)
    if len(groups) <= _MOST_GROUPS_IN_A_MATRIX and sum(len(str(group)) for group in groups) < 70:
        return Section(
            title,
            [Listing(["true \\ called", *groups], [[group, *row] for group, row in zip(groups, table, strict=True)])],
        )
    wrong = table - np.diag(np.diag(table))
    rows = [
        [group, f"{row[i]}/{row.sum()}", f"{groups[errors.argmax()]} ({errors.max()})" if errors.any() else ""]
        for i, (group, row, errors) in enumerate(zip(groups, table, wrong, strict=True))
    ]
    return Section(title, [Listing(["group", "right", "most often mistaken for"], rows)])


def _calls(result: xr.Dataset) -> Section | None:
    """Every new sample's call or, where their groups are known, only those that need a look."""
    if "test_predicted" not in result:
        return None
    columns = {"sample": result["test_sample"].values, "called": result["test_predicted"].values}
    outlier, title = result["test_outlier"].values, "New samples"
    shown = np.ones(len(outlier), dtype=bool)
    if "test_label" in result:
        columns["known"] = result["test_label"].values
        shown, title = (
            outlier | (columns["known"].astype(str) != columns["called"].astype(str)),
            "Test samples to look at",
        )
    if "test_probability" in result:
        columns["probability"] = result["test_probability"].max("group").values.round(3)
    if "test_novelty" in result:
        columns["novelty"] = result["test_novelty"].values.round(1)
    columns[""] = np.where(outlier, "unlike any group", "")
    rows = [[column[at] for column in columns.values()] for at in np.flatnonzero(shown)[:_MOST_CALLS]]
    rest = [f"{shown.sum() - len(rows):,} more are in the result, and `pcabga.export` lists them."]
    return Section(title, [Listing(list(columns), rows), *(rest if shown.sum() > len(rows) else [])]) if rows else None
