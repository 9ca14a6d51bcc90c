"""How well samples are called: held-out training samples, and new ones."""

import numpy as np
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.parts import Figure, Listing, Section, present
from pcabga.results.cube import parameters_of
from pcabga.results.wording import RULE_NAMES, accuracy_text

_MOST_CALLS = 100
_MOST_GROUPS_IN_A_MATRIX = 10


def section(result: xr.Dataset) -> Section:
    how = [f"Samples were classified by {RULE_NAMES[parameters_of(result)['rule']]}."]
    if "cv_fold" in result:
        how.append(fold_text(result))
    tables = [
        _confusion(result, "cv", "Cross-validated calls"),
        _confusion(result, "test", "Test calls"),
        _calls(result),
    ]
    figures = []
    if "cv_confusion" in result:
        figures.append(Figure("How the held-out training samples were called.", lambda ax: pl.confusion(result, ax=ax)))
    if "test_confusion" in result:
        figures.append(Figure("How the test samples were called.", lambda ax: pl.confusion(result, "test", ax=ax)))
    return Section(
        "How well are samples called?",
        [*how, *figures, *present(tables)],
        findings=[*on_cross_validation(result), *on_new_samples(result)],
        methods=[*how, *(["Accuracies have Wilson 95% intervals."] if "cv_accuracy" in result else [])],
    )


def warnings(result: xr.Dataset) -> list[str]:
    return []


def on_cross_validation(model: xr.Dataset) -> list[str]:
    if "cv_accuracy" not in model:
        return ["The fit was not cross-validated, and fitted scores separate even pure noise."]
    if np.isnan(model["cv_accuracy"]):
        return ["No sample could be held out, so there is no cross-validated accuracy."]
    finding = f"Cross-validated accuracy is {accuracy_text(model, 'cv')}."
    if len(kept_in := model.indexes["sample"][np.isnan(model["cv_distance"].values)]):
        finding += f" It leaves out {listing(kept_in)}, which could not be held out."
    if "subject" in model and model["subject"].to_series().duplicated().any():
        finding += " The interval takes a subject's samples for independent, and so is too narrow."
    if model["cv_balanced_accuracy"] < 1 / model.sizes["group"]:
        finding += (
            " That is below chance, as is usual when groups do not differ: holding a sample out moves its own "
            "group's mean away from it."
        )
    return [finding]


def on_new_samples(result: xr.Dataset) -> list[str]:
    if "test_predicted" not in result:
        return []
    calls, n_new = (result["test_predicted"].to_series().value_counts().sort_index(), result.sizes["test_sample"])
    findings = [f"Calls for {counted(n_new, 'new sample')}: {listing((f'{g} {n:,}' for g, n in calls.items()), 40)}."]
    if "test_accuracy" in result:
        n_uncounted = n_new - int(result["test_confusion"].sum())
        uncounted = f" It leaves out {counted(n_uncounted, 'sample')} with no label that the model knows."
        findings = [f"Test accuracy is {accuracy_text(result, 'test')}.{uncounted if n_uncounted else ''}"]
    if len(odd := result.indexes["test_sample"][result["test_outlier"].values]):
        findings.append(
            f"{len(odd):,} of the {counted(n_new, 'new sample')} {'is' if len(odd) == 1 else 'are'} unlike any group "
            f"({listing(odd)}): far further from every centroid than held-out training samples are. "
            "Do not trust those calls."
        )
    if not result.get("gaussian_has_evidence", True):
        findings.append("The cross-validated scores hold no evidence for any group, so all probabilities are equal.")
    return findings


def fold_text(result: xr.Dataset) -> str:
    options, fold = parameters_of(result), result["cv_fold"].values
    whole = " and ".join(f"{role}s" for role in ("subject", "block") if options[role])
    if fold.max() == np.count_nonzero(fold):
        return "Cross-validation left out one sample at a time."
    return (
        f"Cross-validation used {counted(int(fold.max()), 'fold')}{f', with {whole} held out whole' if whole else ''}."
    )


def _confusion(result: xr.Dataset, prefix: str, title: str) -> Section | None:
    if f"{prefix}_confusion" not in result:
        return None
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
    columns[""] = np.where(outlier, "unlike any group", "")
    rows = [[column[at] for column in columns.values()] for at in np.flatnonzero(shown)[:_MOST_CALLS]]
    rest = [f"{shown.sum() - len(rows):,} more are in the result file (-o), and pcabga export lists them."]
    return Section(title, [Listing(list(columns), rows), *(rest if shown.sum() > len(rows) else [])]) if rows else None
