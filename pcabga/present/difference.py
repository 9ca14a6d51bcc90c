"""The section on whether the groups differ: the verdict, which pairs differ, the spreads, and how all were found."""

from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.present.references import ANDERSON
from pcabga.present.verdicts import Test, on_separation, unequal_spreads
from pcabga.results.cube import parameters_of
from pcabga.results.wording import SIGNIFICANCE, p_text

_TITLE = "Do the groups differ?"
_INERTIA = "Inertia is the variation among the samples, summed over genes as the method weighs them."
_MOST_NAMED = 6
_MOST_LISTED = 15
_CHEN = (
    "Chen SX, Qin YL (2010). A two-sample test for high-dimensional data with applications to gene-set testing. "
    "Annals of Statistics 38:808."
)


def section(result: xr.Dataset) -> Section:
    if "p_value" not in result:
        return Section(_TITLE, [_INERTIA], on_separation(result))
    how, is_robust = _methods(result), "statistic" in result
    what = "The statistic of" if is_robust else "The share of inertia between"
    figure = Figure(
        f"{what} the real groups, against that of shuffled ones.", lambda ax: pl.permutations(result, ax=ax)
    )
    parts: list[Part] = [_INERTIA, " ".join(how), *_spread_listing(result), *_pair_tables(result), figure]
    is_random = not result["p_value_is_exact"] or _is_subsample(result)
    seed = [f"The random seed was {parameters_of(result)['seed']}."] if is_random else []
    findings = [*on_separation(result), *_on_pairs(result), *unequal_spreads(result)]
    references = [ANDERSON] * is_robust + [_CHEN] * ("tempered_statistic" in result)
    return Section(_TITLE, parts, findings, [*how, *seed], references)


def _on_pairs(result: xr.Dataset) -> list[str]:
    if "pair_q" not in result or Test.of(result) is not Test.SIGNIFICANT:
        return []
    q, smallest = result["pair_q"].values, result["pair_smallest_p"].values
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
    if "group_spread" not in result or result.sizes["group"] > _MOST_LISTED:
        return []
    columns = (result[name].values for name in ("group", "group_units", "group_spread"))
    rows = [
        [group, n, "n/a" if np.isnan(spread) else f"{spread:.3g}"] for group, n, spread in zip(*columns, strict=True)
    ]
    units = "units tested" if _is_subsample(result) else "independent units"
    return [Listing(["group", units, "spread about its centre"], rows)]


def _pair_tables(result: xr.Dataset) -> list[Part]:
    if "pair_q" not in result:
        return []
    p, q, smallest = (result[name].values for name in ("pair_p", "pair_q", "pair_smallest_p"))
    rows = [[name, p_text(p[at]), p_text(q[at])] for at, name in _pairs(result).items() if smallest[at] <= SIGNIFICANCE]
    if len(rows) > _MOST_LISTED:
        note = "No p-value can be below the smallest that its pair allows."
        return [DataTable("Pairs of groups", note, lambda: _pair_frame(result))]
    return [Listing(["pair", "p", "adjusted p"], rows)] if rows else []


def _pair_frame(result: xr.Dataset) -> pd.DataFrame:
    first, second = np.triu_indices(result.sizes["group"], 1)
    groups = {"group": result["group"].values[first], "other_group": result["group"].values[second]}
    figures = {name: result[f"pair_{name}"].values[first, second] for name in ("p", "q", "smallest_p")}
    return pd.DataFrame(groups | figures).sort_values("p", kind="stable")


def _pairs(result: xr.Dataset) -> dict[tuple[int, int], str]:
    groups = result["group"].values
    return {(i, j): f"{groups[i]} against {groups[j]}" for i, j in combinations(range(len(groups)), 2)}


def _is_subsample(result: xr.Dataset) -> bool:
    if "n_units" in result:
        return bool(result["n_units"] < result["n_study_units"])
    return bool(result["n_tested"] < result.sizes.get("sample", 0))


def _methods(result: xr.Dataset) -> list[str]:
    options, count = parameters_of(result), result.sizes["permutation"]
    if result["p_value_is_exact"]:
        against = f"all {count:,} distinct labellings" if count > 1 else "the only labelling that the design allows"
    else:
        against = f"{counted(count, 'random permutation')} of the labels"
    if "statistic" not in result:
        among = f", on a random subsample of {int(result['n_tested']):,} samples" if _is_subsample(result) else ""
        return [f"The between-group share of inertia was tested against {against}{among}."]

    n_units, sentences = int(result["n_study_units"]), []
    if result["n_tested"] > result["n_units"]:
        rows = "cells" if options["cells"] else "samples"
        sentences.append(
            f"The {rows} of each subject in each group were averaged, giving {n_units:,} independent units."
        )
    removed = [*["blocks"] * bool(options["block"]), *(options["adjust"] or [])]
    after = f", after removing the effects of {' and '.join(removed)}," if removed else ""
    among = f", on a random {int(result['n_units']):,} of the {n_units:,} units" if _is_subsample(result) else ""
    sentences.append(
        f"An F statistic that allows for unequal spread (Anderson et al. 2017){after} was tested against "
        f"{against}{among}."
    )
    sentences += _restrictions(result)
    if "evened_statistic" in result:
        sentences.append(
            "As spreads were unequal, the test was repeated with each group weighed by the inverse of its variance, "
            "and the larger p-value is given."
        )
    if "tempered_statistic" in result:
        sentences.append(
            "As a group varied along a few directions of its own, the F of the true labels was lowered by the ratio of "
            "its standard error to that under shuffling (Chen and Qin 2010)."
        )
    if options["select"]:
        number = ", and the p-value allows for the choice of their number" if options["n_genes"] == "auto" else ""
        sentences.append(f"Genes were selected again for every labelling{number}.")
    if "pair_q" in result and (result["pair_smallest_p"] <= SIGNIFICANCE).any():
        sentences.append(
            f"Each pair of groups was tested likewise{', but on all genes' if options['select'] else ''}, and those "
            "p-values were adjusted by the method of Benjamini and Hochberg."
        )
    return sentences


def _restrictions(result: xr.Dataset) -> list[str]:
    options, n_crossed = parameters_of(result), int(result["n_crossed_subjects"])
    if not options["subject"]:
        return ["Labels were shuffled within blocks only."] if options["block"] else []
    between = f"between whole subjects{' of the same blocks' if options['block'] else ''}"
    if not n_crossed:
        return [f"Labels were shuffled {between}."]
    if n_crossed == result["n_subjects"]:
        return ["Labels were shuffled within subjects only, and each subject's own effect was removed."]
    return [f"Labels were shuffled within the {counted(n_crossed, 'subject')} with several, and otherwise {between}."]
