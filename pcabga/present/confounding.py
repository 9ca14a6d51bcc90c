"""Other annotations that explain the first axis about as well as the groups do, and batches that follow the groups."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import listing
from pcabga.data.labels import Factor, as_measurement, combined
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.types import Floats, Ints
from pcabga.design.covariates import Covariate
from pcabga.design.design import Design
from pcabga.design.subjects import subject_names
from pcabga.design.term import Term, is_known
from pcabga.qc.association import Association
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import SampleScores
from pcabga.results.schema.design import Groups, Roles

_ROLES = ("groups", "subject", "block", "adjust", "replicates")
_ABOUT_AS_WELL = 0.75
_BETTER = 1.25
_LEAST_EXPLAINED = 0.25
_FEWEST_SAMPLES = 4
_BATCH_LIKE = re.compile(
    r"batch|(?<![a-z])(run|plate|lane|chip|slide|flow_?cell|platform|date|study|series|site|cent(er|re)|lab)(?![a-z])",
    re.IGNORECASE,
)
_CLEARLY, _STRONGLY = 0.01, 0.3


def confounders(model: xr.Dataset) -> list[str]:
    options = parameters_of(model)
    own = {f"obs_{name}" for role in _ROLES for name in np.atleast_1d(options[role] or [])}
    others = [str(key) for key in model.variables if str(key).startswith("obs_") and key not in own]
    # The calls that `tl` left in obs on an earlier run, and the columns that go with them, are no annotations.
    tools = tuple(key.removesuffix("predicted") for key in others if key.endswith("_predicted"))
    others = [key for key in others if not key.startswith(tools)]
    if not others:
        return []
    score, labels = SampleScores.of(model).score[:, 0], Factor.of(Groups.of(model).label)
    groups, by_groups = labels.codes, _explained(score, labels)
    least, uneven, findings, traits = max(_ABOUT_AS_WELL * by_groups, _LEAST_EXPLAINED), [], [], {}
    seen = [groups]
    for key in others:
        name, annotation = key.removeprefix("obs_"), model.variables[key].data
        if (values := as_measurement(annotation)) is not None:
            traits[name] = _explained(score, np.where(np.isfinite(values), values, np.nan))
            continue
        levels, is_batch = Factor.of(annotation), bool(_BATCH_LIKE.search(name))
        classes, explained = levels.codes, _explained(score, levels)
        is_uneven = explained < least and is_batch and _follows(classes, groups)
        if not (explained >= least or is_uneven):
            continue
        # Another name for the groups, or for what has been named, tells nothing new, unless it is a batch's.
        if not is_batch and any(_determines(classes, s) and _determines(s, classes) for s in seen):
            continue
        seen.append(classes)
        if not (is_batch or subject_names([name]) or _is_nested(classes, groups) or _is_nested(groups, classes)):
            traits[name] = explained  # such as a tumour's grade, whose removal would take the groups' effect along
        elif advice := _advice(model, options, name, classes, groups):
            if is_uneven:
                uneven.append(
                    f"The groups are unevenly spread over {name}, whose effect could pass for theirs. {advice}"
                )
            else:
                findings.append(f"{_explains({name: explained}, by_groups)} {advice}")
    if close := {name: explained for name, explained in traits.items() if explained >= least}:
        best = max(close, key=close.__getitem__)
        findings.append(
            f"{_explains(close, by_groups)} That is usual for an outcome or a trait of the groups, which should stay "
            f"in. If {'it' if len(close) == 1 else best} is only a nuisance, `{_adjusting(options, best)}` removes it."
        )
    return [*uneven, *findings]


def _explains(shares: dict[str, float], by_groups: float) -> str:
    verb, figures = "explains" if len(shares) == 1 else "each explain", listing(f"{s:.0%}" for s in shares.values())
    how = "better than" if min(shares.values()) > _BETTER * by_groups else "about as well as"
    return f"{listing(shares)} {verb} the first axis {how} the groups do ({figures} against {by_groups:.0%})."


def _adjusting(options: dict[str, Any], name: str) -> str:
    names = '", "'.join([*(options["adjust"] or []), name])
    return f'adjust=["{names}"]'


def _follows(classes: Ints, groups: Ints) -> bool:
    """Tell whether two factors are associated both clearly and strongly."""
    known = classes >= 0
    association = Association.of_factors(Factor.of(classes[known]), Factor.of(groups[known]))
    return association.strength >= _STRONGLY**2 and association.is_significant(_CLEARLY)


def _advice(model: xr.Dataset, options: dict[str, Any], name: str, classes: Ints, groups: Ints) -> str | None:
    """None for an annotation that only names the units, such as a donor's library, or restates the groups."""
    if not _is_nested(classes, groups):
        if _is_nested(groups, classes):
            is_batch = _BATCH_LIKE.search(name)
            return "Each group has only one of its values, so nothing can part the two." if is_batch else None
        option = _adjusting(options, name) if options["block"] else f'block="{name}"'
        return f"If it is a batch or a pairing, remove it with `{option}`."
    if (subject := Roles.of(model).subject) is not None and _determines(classes, Factor.of(subject).codes):
        return None
    could_be_donors = not options["subject"] and classes.max() + 1 >= 2 * (groups.max() + 1)
    donor = f'; if it is a patient or donor, use `subject="{name}"`' if could_be_donors else ""
    return (
        "None of its values occurs in two groups. That is harmless for a subtype. If it is a batch, nothing can part "
        f"it from the groups{donor}."
    )


def _is_nested(inner: Ints, outer: Ints) -> bool:
    known = (inner >= 0) & (outer >= 0)
    return _determines(inner[known], outer[known])


def _determines(classes: Ints, others: Ints) -> bool:
    return len(combined(classes, others)[1]) == len(np.unique(classes))


def _explained(score: Floats, annotation: Covariate) -> float:
    """Return the adjusted R squared, by which ids do not explain everything."""
    rows = np.flatnonzero(is_known(annotation))
    if len(rows) < _FEWEST_SAMPLES:
        return 0.0
    term = Term("", annotation.subset(rows)) if isinstance(annotation, Factor) else Term.of("", {"": annotation[rows]})
    if not term.numbers and len(term.levels.levels) > min(len(rows) / 2, MAX_GROUPS):
        return 0.0
    return Association.of_number(score[rows], Design(pd.RangeIndex(len(rows)), term)).adjusted
