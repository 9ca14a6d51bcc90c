"""How well samples are called: held-out training samples, and new ones."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.classify.shift import LARGE_SHIFT, ORDINARY_SHIFT
from pcabga.data.errors import counted, listing
from pcabga.data.labels import Factor
from pcabga.ordination.stored import has_matched_sets
from pcabga.present import signature
from pcabga.present.clinic import diagnosis_section
from pcabga.present.data import counts_by_group
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section, present
from pcabga.present.verdicts import on_cross_validation
from pcabga.results.calls import Probabilities, Which
from pcabga.results.cube import parameters_of
from pcabga.results.miscalls import KnownCalls
from pcabga.results.schema.calls import Accuracy, HeldOutFolds, NewCalls
from pcabga.results.schema.clinic import PanelGenes
from pcabga.results.schema.design import Groups
from pcabga.results.schema.preprocessing import Aligned, TrainingValues
from pcabga.results.wording import NOVELTY_LEVEL, RULE_NAMES, accuracy_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ALIGNMENTS = {
    "sample": ["Each new sample's quantiles were mapped to those of the training samples."],
    "cohort": ["Each gene's mean over the new samples was moved to its mean over the training samples."],
}
_SURE = 0.9
_ENOUGH_FOR_RELIABILITY = 50
_MOST_CALLS = 100
_MOST_MISCALLED, _MOST_NAMED = 20, 3
_MOST_GROUPS_IN_A_MATRIX = 10


def section(result: xr.Dataset) -> Section:
    """Of a model, with any new samples after the held-out ones."""
    model = model_section(result)
    findings = [" ".join([*on_cross_validation(result), *_on_miscalled(result, "cv")])]
    new, panel = present([new_samples_section(result)]), [signature.section(result)] if PanelGenes.is_in(result) else []
    return replace(model, parts=[*model.parts, *new], findings=findings, brief=[*present(panel), *new])


def model_section(result: xr.Dataset) -> Section:
    rule = "a panel of genes" if PanelGenes.is_in(result) else RULE_NAMES[parameters_of(result)["rule"]]
    how = [f"Samples were classified by {rule}."]
    of_signature, folds = signature.section(result), [fold_text(result)] if HeldOutFolds.is_in(result) else []
    parts: list[Part] = [*how, *folds, *present([evidence(result, "cv"), diagnosis_section(result, "cv")])]
    if of_signature is not None:
        parts.append(replace(of_signature, methods=()))
        how += of_signature.methods
    return Section("How well are samples called?", parts, methods=[*how, *folds, *_accuracy_methods(result)])


def new_samples_section(result: xr.Dataset) -> Section | None:
    if not NewCalls.is_in(result):
        return None
    table = DataTable("calls", lambda: _calls_frame(result).rename(columns={"": "note"}), "Calls", "Every new sample.")
    parts = [
        *on_alignment(result),
        *_calls(result),
        *present([evidence(result, "test"), diagnosis_section(result, "test")]),
        table,
    ]
    return Section(
        "New samples",
        parts,
        findings=on_new_samples(result),
        methods=[*on_alignment(result), *_novelty_methods(result)],
    )


def warnings(result: xr.Dataset) -> list[str]:
    """Of new samples: a shifted batch, and more that are unlike any group than an ordinary batch has."""
    if "test_outlier" not in result.variables:
        return []
    return _on_shift(result) + ([] if _has_ordinary_outliers(result) else _on_outliers(result))


def _on_shift(result: xr.Dataset) -> list[str]:
    if (shift := NewCalls.of(result).test_shift) is None or not shift > LARGE_SHIFT:
        return []
    could_align = (TrainingValues.is_in(result) or PanelGenes.is_in(result)) and not on_alignment(result)
    advice = ' If their groups are mixed, `align="cohort"` removes the shift.' if could_align else ""
    return [
        "The new samples are shifted as a whole, as those of another study, platform or tissue are: the shift is "
        f"{shift:.1f}, where an ordinary batch has under {ORDINARY_SHIFT}. Their probabilities were softened for "
        f"that, and the cross-validated accuracy may not hold for them.{advice}"
    ]


def _on_outliers(result: xr.Dataset) -> list[str]:
    outlier = NewCalls.of(result).test_outlier
    if not len(odd := result.indexes["test_sample"][outlier]):
        return []
    far = "from every centroid than held-out training samples are"
    if "test_novelty" in result.variables:
        far = "from the likeliest group than its held-out training samples are"
    advice = "An ordinary batch has as many." if _has_ordinary_outliers(result) else "Do not trust those calls."
    if _on_shift(result):
        advice = "The shift alone can do that, so check those calls by other means."
    return [
        f"{len(odd):,} of the {counted(len(outlier), 'new sample')} {'is' if len(odd) == 1 else 'are'} unlike any "
        f"group ({listing(odd)}): much further {far}. {advice}"
    ]


def _has_ordinary_outliers(result: xr.Dataset) -> bool:
    """Tell whether so many flags are no more than the false ones that are expected."""
    called = NewCalls.of(result)
    return called.test_novelty is not None and bool(called.test_outlier.mean() <= 1.5 * NOVELTY_LEVEL)


def on_new_samples(result: xr.Dataset) -> list[str]:
    if not NewCalls.is_in(result):
        return []
    calls, n_new = counts_by_group(result, "test_predicted"), result.sizes["test_sample"]
    findings = [f"Calls for {counted(n_new, 'new sample')}: {listing((f'{g} {n:,}' for g, n in calls.items()), 40)}."]
    if Accuracy.is_in(result, "test_"):
        n_uncounted = n_new - int(result["test_confusion"].sum())
        uncounted = f" It leaves out {counted(n_uncounted, 'sample')} with no label that the model knows."
        accuracy = f"Test accuracy is {accuracy_text(result, 'test')}.{uncounted if n_uncounted else ''}"
        findings = [" ".join([accuracy, *_on_miscalled(result, "test")])]
    findings += _on_shift(result) + _on_outliers(result)
    if not result.get("gaussian_has_evidence", True):
        findings.append("The cross-validated scores hold no evidence for any group, so all probabilities are equal.")
    return findings


def fold_text(result: xr.Dataset) -> str:
    options, fold = parameters_of(result), HeldOutFolds.of(result).cv_fold
    if name := options.get("hold_out"):
        each = "of the given sets of samples" if name == "(array)" else f"value of {' and '.join(np.atleast_1d(name))}"
        return f"Cross-validation held out each {each} in turn, in {counted(int(fold.max()), 'fold')}."
    if not fold.any():
        return "No sample could be held out for cross-validation."
    if fold.max() == np.count_nonzero(fold):
        return "Cross-validation left out one sample at a time."
    kept_whole = {"subjects": options["subject"], "matched sets": has_matched_sets(result)}
    whole = " and ".join(name for name, applies in kept_whole.items() if applies)
    return (
        f"Cross-validation used {counted(int(fold.max()), 'fold')}{f', with {whole} held out whole' if whole else ''}."
    )


def _accuracy_methods(result: xr.Dataset) -> list[str]:
    if not Accuracy.is_in(result, "cv_") or np.isnan(result["cv_accuracy"]):
        return []
    held_out = Accuracy.of(result, "cv_")
    is_clustered = held_out.n_independent < held_out.confusion.sum()
    counting = ", which count subjects or matched sets, not samples" if is_clustered else ""
    within = ["Balanced accuracy weighs the groups equally within each batch."] if result.sizes.get("batch") else []
    return [f"Accuracies have Wilson 95% intervals{counting}.", *within]


def on_alignment(result: xr.Dataset) -> list[str]:
    return _ALIGNMENTS.get(Aligned.of(result).test_alignment, []) if Aligned.is_in(result) else []


def _novelty_methods(result: xr.Dataset) -> list[str]:
    if (p := NewCalls.of(result).test_novelty_p) is None or np.isnan(p).all():
        return []
    return [
        "A new sample's distance from its called group was ranked among those of held-out training samples, and it was "
        f"taken to be unlike any group at a conformal p-value of {NOVELTY_LEVEL} or less."
    ]


def evidence(result: xr.Dataset, which: Which) -> Section | None:
    """How the held-out or the test samples were called, and what their probabilities are worth."""
    if f"{which}_confusion" not in result:
        return None
    kind, title = ("held-out training", "Cross-validated calls") if which == "cv" else ("test", "Test calls")
    sentences, drawings = [], {f"How the {kind} samples were called.": "confusion"}
    if f"{which}_probability" in result and len((calls := Probabilities.of(result, which)).truth):
        sentences.append(_on_sure_calls(calls, f"{kind} sample"))
        drawings["How clearly each was called. Left of the line, the call is wrong."] = "discriminant_scores"
        if which == "cv" or len(calls.truth) >= _ENOUGH_FOR_RELIABILITY:
            drawings["Their probabilities: above the diagonal cautious, and below it too sure."] = "reliability"
        if calls.has_roc:
            sentences.append(f"The area under the ROC curve of the {kind} samples is {calls.area_under_roc():.3f}.")
            drawings["What moving the threshold between the two groups would trade."] = "roc"
    figures = [Figure(caption, partial(_draw, name, result, which)) for caption, name in drawings.items()]
    return Section(title, [*sentences, *figures, _confusion(result, which), *_miscalled_parts(result, which)])


def _miscalled(result: xr.Dataset, which: Which) -> pd.DataFrame:
    """Give a row for each sample that was called another group than its known one, the surest call first."""
    calls, groups = KnownCalls.of(result, which), Groups.of(result).group
    rows = np.flatnonzero(calls.is_wrong)
    frame = pd.DataFrame(
        {"sample": calls.samples[rows], "known": groups[calls.known[rows]], "called": groups[calls.called[rows]]}
    )
    if f"{which}_probability" not in result:
        return frame
    probability = result[f"{which}_probability"].transpose(..., "group").values[rows, calls.called[rows]]
    return frame.assign(probability=probability.round(3)).sort_values("probability", ascending=False, kind="stable")


def _on_miscalled(result: xr.Dataset, which: Which) -> list[str]:
    if f"{which}_confusion" not in result or not 0 < len(wrong := _miscalled(result, which)) <= _MOST_NAMED:
        return []
    return [f"Miscalled: {listing(f'{row.sample} ({row.known} as {row.called})' for row in wrong.itertuples())}."]


def _miscalled_parts(result: xr.Dataset, which: Which) -> list[Part]:
    wrong = _miscalled(result, which)
    table = DataTable(f"{which}_miscalled", lambda: wrong)
    if which == "test" or wrong.empty:  # new samples that need a look have a listing already
        return [table]
    if len(wrong) > _MOST_MISCALLED:
        where = f"`pcabga.export` lists the {len(wrong):,} miscalled samples."
        return [where, replace(table, title="Miscalled samples", note="The surest calls come first.")]
    return [Listing(["miscalled", *wrong.columns[1:]], list(wrong.itertuples(index=False))), table]


def _draw(name: str, result: xr.Dataset, which: Which, ax: Axes) -> None:
    getattr(pl, name)(result, which, ax=ax)


def _on_sure_calls(calls: Probabilities, sample: str) -> str:
    if not (sure := calls.probability.max(axis=1) > _SURE).any():
        return f"No {sample} was called with a probability above {_SURE}."
    n_right = int(calls.is_right[sure].sum())
    return (
        f"Of the {counted(int(sure.sum()), sample)} called with a probability above {_SURE}, "
        f"{n_right:,} {'was' if n_right == 1 else 'were'} called right."
    )


def _confusion(result: xr.Dataset, which: Which) -> Listing:
    table, groups = result[f"{which}_confusion"].transpose("group", "predicted_group").values, Groups.of(result).group
    if len(groups) <= _MOST_GROUPS_IN_A_MATRIX and sum(len(str(group)) for group in groups) < 70:
        return Listing(["true \\ called", *groups], [[group, *row] for group, row in zip(groups, table, strict=True)])
    wrong = table - np.diag(np.diag(table))
    rows = [
        [group, f"{row[i]}/{row.sum()}", f"{groups[errors.argmax()]} ({errors.max()})" if errors.any() else ""]
        for i, (group, row, errors) in enumerate(zip(groups, table, wrong, strict=True))
    ]
    return Listing(["group", "right", "most often mistaken for"], rows)


def _calls_frame(result: xr.Dataset) -> pd.DataFrame:
    called = NewCalls.of(result)
    columns = {"sample": result["test_sample"].values, "called": called.test_predicted}
    if called.test_label is not None:
        columns["known"] = called.test_label
    if called.test_probability is not None:
        own = Factor.of(called.test_predicted).among(Groups.of(result).group)
        columns["probability"] = called.test_probability[np.arange(len(own)), own].round(3)
    if called.test_novelty is not None:
        columns["novelty"] = called.test_novelty.round(1) + 0.0  # no minus zero
    if called.test_novelty_p is not None:
        columns["novelty p"] = np.array([float(f"{p:.2g}") for p in called.test_novelty_p])
    return pd.DataFrame(columns | {"": np.where(called.test_outlier, "unlike any group", "")})


def _calls(result: xr.Dataset) -> list[Part]:
    """Every new sample's call or, where their groups are known, only those that need a look."""
    calls = _calls_frame(result)
    if "known" in calls:
        calls = calls[(calls[""] != "") | (calls["known"].astype(str) != calls["called"].astype(str))]
    if calls.empty:
        return []
    parts: list[Part] = [Listing(list(calls), list(calls.head(_MOST_CALLS).itertuples(index=False)))]
    if len(calls) > _MOST_CALLS:
        parts.append(f"{len(calls) - _MOST_CALLS:,} more are in the result, and `pcabga.export` lists them.")
    return [Section("Test samples to look at", parts)] if "known" in calls else parts
