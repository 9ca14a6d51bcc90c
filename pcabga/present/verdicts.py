"""Whether the groups differ, in the sentences that a summary opens with.

The test, the held-out calls and the markers are all read here, so that no two of those sentences disagree.
"""

from enum import Enum, auto

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.data.labels import Factor
from pcabga.design.subjects import repeats_in_a_group, subject_names
from pcabga.present.data import technical_confounder
from pcabga.results.cube import parameters_of
from pcabga.results.markers import Markers
from pcabga.results.schema.axes import Inertia
from pcabga.results.schema.calls import Accuracy, HeldOutCalls
from pcabga.results.schema.design import Blocks, Groups, Roles
from pcabga.results.schema.significance import GroupSpreads, GroupTest
from pcabga.results.wording import SIGNIFICANCE, accuracy_text, p_text, percent

_ROUNDING = 1e-9
_LEAST_RATIO_OF_SPREADS = 1.25
_LEVEL_FOR_SPREADS = 0.01  # on real studies with outlying samples, Levene's test rejects twice as often as it should
_CELLS_AS_INDEPENDENT = (
    "Cells were counted as independent, which cannot show an effect of a condition: for that, name each cell's "
    "donor with `subject`."
)


class Significance(Enum):
    NOT_RUN = auto()
    TOO_FEW_UNITS = auto()
    TOO_FEW_PERMUTATIONS = auto()
    SIGNIFICANT = auto()
    NOT_SIGNIFICANT = auto()

    @classmethod
    def of(cls, result: xr.Dataset) -> Significance:
        if not GroupTest.is_in(result):
            return cls.NOT_RUN
        test = GroupTest.of(result)
        if test.smallest_p_value > SIGNIFICANCE:
            return cls.TOO_FEW_UNITS
        if test.p_value <= SIGNIFICANCE:
            return cls.SIGNIFICANT
        return cls.TOO_FEW_PERMUTATIONS if 1 / (len(test.null_statistic) + 1) > SIGNIFICANCE else cls.NOT_SIGNIFICANT


class AgainstChance(Enum):
    NONE = auto()
    UNDECIDED = auto()  # the calls are perfect, or would beat chance if they were independent
    ABOVE_CHANCE = auto()
    LIKE_CHANCE = auto()

    @classmethod
    def of(cls, model: xr.Dataset) -> AgainstChance:
        if not Accuracy.is_in(model, "cv_") or _n_groups_called(model) < 2:
            return cls.NONE
        held_out = Accuracy.of(model, "cv_")
        if held_out.balanced_accuracy > held_out.chance_high:
            return cls.ABOVE_CHANCE
        sizes, chance = held_out.confusion.sum(axis=1), held_out.chance
        if_independent = chance + 2 * np.sqrt(chance * (1 - chance) * np.sum(1 / sizes[sizes > 0])) / np.sum(sizes > 0)
        return cls.UNDECIDED if held_out.balanced_accuracy >= min(if_independent, 1 - _ROUNDING) else cls.LIKE_CHANCE


def on_separation(model: xr.Dataset) -> list[str]:
    """One finding: the verdict, with whatever could explain it other than the groups themselves."""
    verdict = _verdict(model, Significance.of(model), AgainstChance.of(model))
    return [" ".join([verdict, *technical_confounder(model), *on_cells(model), *_on_repeats(model)])]


def on_cells(result: xr.Dataset) -> list[str]:
    options = parameters_of(result)
    return [_CELLS_AS_INDEPENDENT] if options.get("cells") and not options["subject"] else []


def unequal_spreads(result: xr.Dataset) -> list[str]:
    spreads = GroupSpreads.of(result)
    if not GroupSpreads.is_in(result) or not spreads.spread_p_value <= _LEVEL_FOR_SPREADS:
        return []
    spread = pd.Series(spreads.group_spread, Groups.of(result).group)[spreads.group_units > 2]
    if not spread.max() >= _LEAST_RATIO_OF_SPREADS * spread.min() > 0:
        return []
    return [
        f"The spreads are unequal: {spread.idxmax()} is {spread.max() / spread.min():.1f} times as widely spread as "
        f"{spread.idxmin()}. The test allows for that, and compares the groups' means."
    ]


def warnings(model: xr.Dataset) -> list[str]:
    """The verdict, wherever it is not a plain yes."""
    test, calls = Significance.of(model), AgainstChance.of(model)
    is_plain = test in (Significance.SIGNIFICANT, Significance.NOT_RUN) and calls is not AgainstChance.LIKE_CHANCE
    return [*([] if is_plain else [_verdict(model, test, calls)]), *on_cells(model), *_on_repeats(model)]


def on_cross_validation(model: xr.Dataset) -> list[str]:
    if not Accuracy.is_in(model, "cv_"):
        return ["The fit was not cross-validated, and fitted scores separate even pure noise."]
    held_out = Accuracy.of(model, "cv_")
    if np.isnan(held_out.accuracy):
        return ["No sample could be held out, so there is no cross-validated accuracy."]
    if _n_groups_called(model) < 2:
        return ["Only one group's samples could be held out, so cross-validation says nothing about the calls."]
    sentences = [f"Cross-validated accuracy is {accuracy_text(model, 'cv')}."]
    calls, is_clustered = AgainstChance.of(model), held_out.n_independent < held_out.confusion.sum()
    if held_out.balanced_accuracy < held_out.chance - _ROUNDING:
        nothing_differs = Significance.of(model) is not Significance.SIGNIFICANT and not _n_markers(model)
        why = ", as is usual when groups do not differ: holding a sample out moves its own group's mean away from it"
        sentences.append(f"That is below chance{why if nothing_differs else ''}.")
    elif calls is AgainstChance.LIKE_CHANCE or (calls is AgainstChance.UNDECIDED and not is_clustered):
        sentences.append(f"Guessing can reach a balanced accuracy of {percent(min(held_out.chance_high, 1))}.")
    if Blocks.is_in(model) and not Blocks.of(model).matched_sets:
        sentences.append("The balanced figure is taken within the batches that hold several groups.")
    if len(kept_in := model.indexes["sample"][np.isnan(HeldOutCalls.of(model).cv_distance)]):
        sentences.append(f"It leaves out {listing(kept_in)}, which could not be held out.")
    if is_clustered:
        clusters = counted(held_out.n_independent, _cluster_name(model, held_out.n_independent))
        is_open = calls is AgainstChance.UNDECIDED and Significance.of(model) is not Significance.SIGNIFICANT
        doubt = ", too few to rule out chance" if is_open else ""
        sentences.append(f"The interval counts the calls as those of {clusters}{doubt}.")
    return [" ".join(sentences)]


def _verdict(model: xr.Dataset, test: Significance, calls: AgainstChance) -> str:
    selects = parameters_of(model)["select"]
    whose, on_all = ("selected genes' ", ", on all genes") if selects else ("", "")
    share = f"{percent(Inertia.of(model).inertia_ratio)} of the {whose}inertia lies between the groups"
    n_markers = _n_markers(model) if test is not Significance.SIGNIFICANT else 0
    genes = f"{counted(n_markers, 'gene')} {'differs' if n_markers == 1 else 'differ'} at a 5% false discovery rate"
    if test is Significance.NOT_RUN:
        doubt = "" if n_markers else ", so the groups may not really separate"
        weak = f" Held-out samples are classified no better than by chance{doubt}."
        return f"{share}. No permutation test was run.{weak if calls is AgainstChance.LIKE_CHANCE else ''}"
    p, smallest = GroupTest.of(model).p_value, GroupTest.of(model).smallest_p_value
    tested = f"{share} ({'exact ' if GroupTest.of(model).p_value_is_exact else ''}p = {p_text(p)}{on_all})"
    if test is Significance.TOO_FEW_UNITS:
        limit = "That is" if np.isclose(p, smallest) else f"{p_text(smallest)} is"
        what = "all genes together by permutation" if n_markers else "whether the groups differ"
        found = f"{genes}, each by its own test. " if n_markers else ""
        return (
            f"{found}There are too few samples to test {what}{_from_subjects(model)}. {tested}. "
            f"{limit} the smallest p-value that this design allows."
        )
    if test is Significance.SIGNIFICANT:
        weak = " Even so, held-out samples are not classified clearly better than by chance."
        return f"The groups differ: {tested}.{weak if calls is AgainstChance.LIKE_CHANCE else ''}"
    if test is Significance.TOO_FEW_PERMUTATIONS:
        return f"{tested}. That is too few permutations to tell whether the groups differ: raise `n_permutations`."

    tested += ", as shuffled labels often give" if _share_is_usual(model) else ", no more than their spreads explain"
    above_chance = "held-out samples are classified better than by chance"
    if n_markers:
        also = f", and {above_chance}" if calls is AgainstChance.ABOVE_CHANCE else ""
        return f"{genes}{also}. No difference shows over all genes together: {tested}."
    if calls is AgainstChance.ABOVE_CHANCE:
        by_spread = ", as unequal spreads alone can make them" if unequal_spreads(model) else ""
        return f"The evidence is mixed: {tested}, but {above_chance}{by_spread}."
    return (
        f"The groups do not really separate: {tested}. Fitted scores separate even pure noise, so do not read the "
        "top genes as markers."
    )


def _on_repeats(model: xr.Dataset) -> list[str]:
    """Of bulk samples that an annotation shows not to be independent, where it was not taken as the subject."""
    annotations = [str(key).removeprefix("obs_") for key in model.variables if str(key).startswith("obs_")]
    if "subject" in model.variables or not (names := subject_names(annotations)):
        return []
    options, groups = parameters_of(model), Factor.of(Groups.of(model).label)
    for name in names:
        subjects = Factor.of(model.variables[f"obs_{name}"].data)
        if options.get("cells") or name in np.atleast_1d(options["groups"]) or len(subjects.levels) < 2:
            continue
        if repeats_in_a_group(subjects, groups):
            return [
                f"Samples of one {name} in one group were counted as independent, which overstates the evidence: "
                f'pass `subject="{name}"`.'
            ]
        is_used = name in (options["block"], *(options.get("adjust") or []))
        if len(subjects.levels) < subjects.sizes.sum() and not is_used:
            return [
                f'Samples are matched by {name}, and `subject="{name}"` or `block="{name}"` would make use of that.'
            ]
    return []


def _share_is_usual(model: xr.Dataset) -> bool:
    """A small group with a wide spread can have an unusual share of the inertia, though the test finds nothing."""
    test = GroupTest.of(model)
    null, observed = test.null_ratio, test.tested_ratio
    return bool(np.mean(null >= observed * (1 - _ROUNDING)) > SIGNIFICANCE)


def _from_subjects(model: xr.Dataset) -> str:
    if not parameters_of(model)["subject"]:
        return ""
    return f": they come from {counted(int(GroupTest.of(model).n_subjects), 'subject')}"


def _cluster_name(model: xr.Dataset, count: int) -> str:
    called = ~np.isnan(HeldOutCalls.of(model).cv_distance)
    subject = Roles.of(model).subject
    return "subject" if subject is not None and len(set(subject[called])) == count else "matched set"


def _n_groups_called(model: xr.Dataset) -> int:
    return int(np.count_nonzero(Accuracy.of(model, "cv_").confusion.sum(axis=1)))


def _n_markers(model: xr.Dataset) -> int:
    return int(Markers.of(model).differing().sum()) if "marker_q" in model.variables else 0
