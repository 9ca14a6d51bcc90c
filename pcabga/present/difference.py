"""The section on whether the groups differ: the verdict, which pairs differ, the spreads, and how all were found."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.present.references import ANDERSON, CHEN
from pcabga.present.verdicts import Significance, on_separation, unequal_spreads
from pcabga.results.cube import method_of, parameters_of
from pcabga.results.schema.design import Groups
from pcabga.results.schema.significance import GroupSpreads, GroupTest, PairTests
from pcabga.results.wording import SIGNIFICANCE, p_text

_TITLE = "Do the groups differ?"
INERTIA = "Inertia is the variation among the samples, summed over genes as the method weighs them."
_MOST_NAMED = 6
_MOST_LISTED = 15
CORRECTION = (
    "The F of the true labels was lowered as far as unequal spreads bias it, or make it vary more than under "
    "shuffling (Chen and Qin 2010)."
)


def section(result: xr.Dataset) -> Section:
    if not GroupTest.is_in(result):
        return Section(_TITLE, [INERTIA], on_separation(result), brief=[INERTIA])
    how = method_of(result, "test", _methods(result))
    figure = Figure(
        "The statistic of the real groups, against that of shuffled ones.", lambda ax: pl.permutations(result, ax=ax)
    )
    # Unequal spreads are usual, and are a finding only where they may be all that differs.
    spreads, differ = unequal_spreads(result), Significance.of(result) is Significance.SIGNIFICANT
    parts: list[Part] = [INERTIA, " ".join(how), *spreads * differ, *_spread_listing(result)]
    parts += [*_pair_tables(result), figure]
    is_random = not GroupTest.of(result).p_value_is_exact or _is_subsample(result)
    seed = [f"The random seed was {parameters_of(result)['seed']}."] if is_random else []
    findings = [*on_separation(result), *_on_pairs(result), *spreads * (not differ)]
    references = [paper for paper in (ANDERSON, CHEN) if paper.split()[0] in " ".join(how)]
    return Section(_TITLE, parts, findings, [*how, *seed], references, [INERTIA])


def _on_pairs(result: xr.Dataset) -> list[str]:
    if not result.sizes["other_group"] or Significance.of(result) is not Significance.SIGNIFICANT:
        return []
    of_pairs = PairTests.of(result)
    q, smallest = of_pairs.pair_q, of_pairs.pair_smallest_p
    pairs = _pairs(result)
    differing = [name for at, name in pairs.items() if q[at] <= SIGNIFICANCE]
    untestable = [name for at, name in pairs.items() if smallest[at] > SIGNIFICANCE]
    unshown = [name for name in pairs.values() if name not in (*differing, *untestable)]
    if len(differing) == len(pairs):
        return [f"All {len(pairs)} pairs of groups differ (adjusted p at most {p_text(np.nanmax(q))})."]
    if len(untestable) == len(pairs):
        return ["No single pair of groups has enough samples for a permutation test."]
    if not differing:
        sentences = ["No single pair of groups differs clearly, once adjusted for the number of pairs."]
    else:
        count = (
            f"Of the {len(pairs)} pairs of groups, {len(differing)} {'differs' if len(differing) == 1 else 'differ'}"
        )
        named = f": {listing(differing, _MOST_NAMED)}" if len(differing) <= _MOST_NAMED else ""
        sentences = [f"{count} (adjusted p at most {SIGNIFICANCE}){named}."]
        sentences += [f"No difference was shown for {_named_or_counted(unshown)}."] if unshown else []
    sentences += (
        [f"Comparable samples are too few for a permutation test of {_named_or_counted(untestable)}."]
        if untestable
        else []
    )
    return [" ".join(sentences)]


def _named_or_counted(pairs: list[str]) -> str:
    """The first few of many would be an arbitrary choice. The table has them all."""
    return listing(pairs, _MOST_NAMED) if len(pairs) <= _MOST_NAMED else f"{len(pairs)} pairs"


def _spread_listing(result: xr.Dataset) -> list[Listing]:
    if result.sizes["group"] > _MOST_LISTED or not GroupSpreads.of(result).group_units.any():
        return []
    columns = (result[name].values for name in ("group", "group_units", "group_spread"))
    rows = [
        [group, n, "n/a" if np.isnan(spread) else f"{spread:.3g}"] for group, n, spread in zip(*columns, strict=True)
    ]
    units = "units tested" if _is_subsample(result) else "independent units"
    return [Listing(["group", units, "spread about its centre"], rows)]


def _pair_tables(result: xr.Dataset) -> list[Part]:
    if not result.sizes["other_group"]:
        return []
    p, q, smallest = (result[name].values for name in ("pair_p", "pair_q", "pair_smallest_p"))
    rows = [[name, p_text(p[at]), p_text(q[at])] for at, name in _pairs(result).items() if smallest[at] <= SIGNIFICANCE]
    table = DataTable("pairs", lambda: _pair_frame(result))
    if len(rows) > _MOST_LISTED:
        return [
            replace(table, title="Pairs of groups", note="No p-value can be below the smallest that its pair allows.")
        ]
    return [Listing(["pair", "p", "adjusted p"], rows), table] if rows else [table]


def _pair_frame(result: xr.Dataset) -> pd.DataFrame:
    first, second = np.triu_indices(result.sizes["group"], 1)
    labelled = Groups.of(result)
    groups = {"group": labelled.group[first], "other_group": labelled.group[second]}
    figures = {name: result[f"pair_{name}"].values[first, second] for name in ("p", "q", "smallest_p")}
    return pd.DataFrame(groups | figures).sort_values("p", kind="stable")


def _pairs(result: xr.Dataset) -> dict[tuple[int, int], str]:
    groups = Groups.of(result).group
    return {(i, j): f"{groups[i]} against {groups[j]}" for i, j in combinations(range(len(groups)), 2)}


def _is_subsample(result: xr.Dataset) -> bool:
    test = GroupTest.of(result)
    return test.n_units < test.n_study_units


def _methods(result: xr.Dataset) -> list[str]:
    options, count = parameters_of(result), result.sizes["permutation"]
    test = GroupTest.of(result)
    if test.p_value_is_exact:
        against = f"all {count:,} distinct labellings" if count > 1 else "the only labelling that the design allows"
    else:
        against = f"{counted(count, 'random permutation')} of the labels"

    n_units, sentences = test.n_study_units, []
    if test.n_tested > test.n_units:
        rows = "cells" if options["cells"] else "samples"
        sentences.append(
            f"The {rows} of each subject in each group were averaged, giving {n_units:,} independent units."
        )
    removed = [*["blocks"] * bool(options["block"]), *(options["adjust"] or [])]
    after = f", after removing the effects of {' and '.join(removed)}," if removed else ""
    among = f", on a random {test.n_units:,} of the {n_units:,} units" if _is_subsample(result) else ""
    sentences.append(
        f"An F statistic that allows for unequal spread (Anderson et al. 2017){after} was tested against "
        f"{against}{among}."
    )
    sentences += _restrictions(result)
    sentences.append(CORRECTION)
    if options["select"]:
        sentences.append("The test was on all genes, and not only on those selected.")
    if (PairTests.of(result).pair_smallest_p <= SIGNIFICANCE).any():
        sentences.append(
            "Each pair of groups was tested likewise, and those "
            "p-values were adjusted by the method of Benjamini and Hochberg."
        )
    return sentences


def _restrictions(result: xr.Dataset) -> list[str]:
    test = GroupTest.of(result)
    options, n_crossed = parameters_of(result), test.n_crossed_subjects
    if not options["subject"]:
        return ["Labels were shuffled within blocks only."] if options["block"] else []
    between = f"between whole subjects{' of the same blocks' if options['block'] else ''}"
    if not n_crossed:
        return [f"Labels were shuffled {between}."]
    if n_crossed == test.n_subjects:
        return ["Labels were shuffled within subjects only, and each subject's own effect was removed."]
    return [f"Labels were shuffled within the {counted(n_crossed, 'subject')} with several, and otherwise {between}."]
