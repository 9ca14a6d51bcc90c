"""Other annotations that explain the first axis about as well as the groups do, and batches that follow the groups."""

import re
from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.errors import listing
from pcabga.data.labels import Factor, as_measurement, combined
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import parameters_of

_ROLES = ("groups", "subject", "block", "adjust", "replicates")
_ABOUT_AS_WELL = 0.75
_BETTER = 1.25
_LEAST_EXPLAINED = 0.25
_BATCH_LIKE = re.compile(r"batch|(?<![a-z])(run|plate|lane|chip|study|site|cent(er|re)|platform)(?![a-z])", re.I)
_CLEARLY, _STRONGLY = 0.01, 0.3


def confounders(model: xr.Dataset) -> list[str]:
    options = parameters_of(model)
    own = {f"obs_{name}" for role in _ROLES for name in np.atleast_1d(options.get(role) or [])}
    others = [str(key) for key in model.variables if str(key).startswith("obs_") and key not in own]
    # The calls that `tl` left in obs on an earlier run, and the columns that go with them, are no annotations.
    others = [key for key in others if f"{key.rpartition('_')[0]}_predicted" not in others]
    if not others:
        return []
    score, groups = model.variables["score"].values[:, 0], Factor.of(model.variables["label"].values).codes
    by_groups = _explained_by_classes(score, groups)
    least, uneven, findings, numbers = max(_ABOUT_AS_WELL * by_groups, _LEAST_EXPLAINED), [], [], {}
    seen = [groups]
    for key in others:
        name, annotation = key.removeprefix("obs_"), model.variables[key].data
        if (values := as_measurement(annotation)) is not None:
            numbers[name] = _explained_by_line(score, values)
            continue
        classes = Factor.of(annotation).codes
        explained = _explained_by_classes(score, classes)
        is_uneven = explained < least and _BATCH_LIKE.search(name) and _follows(classes, groups)
        if not (explained >= least or is_uneven):
            continue
        # Another name for the groups, or for what has been named, tells nothing new, unless it is a batch's.
        if not _BATCH_LIKE.search(name) and any(_determines(classes, s) and _determines(s, classes) for s in seen):
            continue
        seen.append(classes)
        if advice := _advice(model, options, name, classes, groups):
            if is_uneven:
                uneven.append(
                    f"The groups are unevenly spread over {name}, whose effect could pass for theirs. {advice}"
                )
            else:
                findings.append(f"{_explains({name: explained}, by_groups)} {advice}")
    if close := {name: explained for name, explained in numbers.items() if explained >= least}:
        best = max(close, key=close.__getitem__)
        findings.append(
            f"{_explains(close, by_groups)} If {'it' if len(close) == 1 else best} is a nuisance, and no effect of the "
            f"groups, `{_adjusting(options, best)}` removes it."
        )
    return [*uneven, *findings]


def _explains(shares: dict[str, float], by_groups: float) -> str:
    verb, figures = "explains" if len(shares) == 1 else "each explain", listing(f"{s:.0%}" for s in shares.values())
    how = "better than" if min(shares.values()) > _BETTER * by_groups else "about as well as"
    return f"{listing(shares)} {verb} the first axis {how} the groups do ({figures} against {by_groups:.0%})."


def _adjusting(options: dict[str, Any], name: str) -> str:
    names = '", "'.join([*(options.get("adjust") or []), name])
    return f'adjust=["{names}"]'


def _follows(classes: Ints, groups: Ints) -> bool:
    """Whether the two are associated both clearly, by Pearson's chi-squared, and strongly, by Cramér's V."""
    from scipy.special import chdtrc

    known = classes >= 0
    classes, groups = (np.unique(codes[known], return_inverse=True)[1] for codes in (classes, groups))
    n_classes, n_groups = np.bincount(classes), np.bincount(groups)
    if min(len(n_classes), len(n_groups)) < 2:
        return False
    cell, first = combined(classes, groups)
    phi_squared = np.sum(np.bincount(cell) ** 2 / n_classes[classes[first]] / n_groups[groups[first]]) - 1
    p_value = chdtrc((len(n_classes) - 1) * (len(n_groups) - 1), len(cell) * phi_squared)
    return bool(p_value < _CLEARLY and phi_squared / (min(len(n_classes), len(n_groups)) - 1) >= _STRONGLY**2)


def _advice(model: xr.Dataset, options: dict[str, Any], name: str, classes: Ints, groups: Ints) -> str | None:
    """None for an annotation that only names the units, such as the library of each donor's cells."""
    if not _determines(classes, groups):
        option = _adjusting(options, name) if options["block"] else f'block="{name}"'
        return f"If it is a batch or a pairing, remove it with `{option}`."
    if "subject" in model.variables and _determines(classes, Factor.of(model["subject"].values).codes):
        return None
    could_be_donors = not options["subject"] and classes.max() + 1 >= 2 * (groups.max() + 1)
    donor = f'; if it is a patient or donor, use `subject="{name}"`' if could_be_donors else ""
    return (
        "None of its values occurs in two groups, so `block` cannot remove it. That is harmless for a subtype. If it "
        f"is a batch, the groups are confounded with it{donor}."
    )


def _determines(classes: Ints, others: Ints) -> bool:
    return len(combined(classes, others)[1]) == len(np.unique(classes))


def _explained_by_classes(score: Floats, codes: Ints) -> float:
    """Adjusted for the number of classes, so that ids do not explain everything."""
    known = codes >= 0
    score, codes = score[known], np.unique(codes[known], return_inverse=True)[1]
    n_classes = codes.max(initial=0) + 1
    if 2 * n_classes > len(score) or not score.var():
        return 0.0
    residual = score - (np.bincount(codes, score) / np.bincount(codes))[codes]
    return float(1 - residual.var() / score.var() * (len(score) - 1) / (len(score) - n_classes))


def _explained_by_line(score: Floats, values: Floats) -> float:
    known = np.isfinite(values)
    score, values = score[known], values[known]
    if len(score) < 4 or not score.var() or not values.var():
        return 0.0
    return float(1 - (1 - np.corrcoef(score, values)[0, 1] ** 2) * (len(score) - 1) / (len(score) - 2))
