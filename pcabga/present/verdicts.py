"""What a model's numbers mean, in the sentences that a summary opens with."""

import numpy as np
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.present.wording import SIGNIFICANCE, accuracy_text, p_text, percent


def on_separation(model: xr.Dataset) -> list[str]:
    share = f"{percent(model['inertia_ratio'])} of the inertia lies between the groups"
    if "p_value" not in model:
        doubt = " Held-out samples are classified no better than by chance, so the groups may not really separate."
        return [f"{share}. No permutation test was run.{doubt if _beats_chance(model) is False else ''}"]
    p, smallest = float(model["p_value"]), float(model["smallest_p_value"])
    tested = f"{share} ({'exact ' if model['p_value_is_exact'] else ''}p = {p_text(p)})"
    if smallest > SIGNIFICANCE:
        limit = "That is" if np.isclose(p, smallest) else f"{p_text(smallest)} is"
        return [
            f"There are too few samples to test whether the groups differ. {tested}. "
            f"{limit} the smallest p-value that this design allows."
        ]
    if p <= SIGNIFICANCE:
        weak = " Even so, held-out samples are not classified clearly better than by chance."
        return [f"The groups differ: {tested}.{weak if _beats_chance(model) is False else ''}"]
    if 1 / (model.sizes["permutation"] + 1) > SIGNIFICANCE:
        return [f"{tested}. That is too few permutations to tell whether the groups differ: raise --permutations."]
    if _beats_chance(model):
        return [
            f"The evidence is mixed: {tested}, as shuffled labels often give, "
            "but held-out samples are classified better than by chance."
        ]
    return [
        f"The groups do not really separate: {tested}, as shuffled labels often give. Fitted scores separate even "
        "pure noise, so do not read the top genes as markers."
    ]


def _beats_chance(model: xr.Dataset) -> bool | None:
    """Whether balanced accuracy is two standard errors above that of guessing. None without cross-validation."""
    if "cv_confusion" not in model:
        return None
    sizes = model["cv_confusion"].sum("predicted_group").values
    if "subject" in model:  # a subject's samples are right or wrong together
        sizes = np.minimum(sizes, model["subject"].to_series().groupby(model["label"].values).nunique().to_numpy())
    sizes, chance = sizes[sizes > 0], 1 / model.sizes["group"]
    if not len(sizes):
        return None
    error = np.sqrt(chance * (1 - chance) * (1 / sizes).sum()) / len(sizes)
    return bool(model["cv_balanced_accuracy"] > chance + 2 * error)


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
