"""Sentences on the data itself, which several kinds of result share."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import listing
from pcabga.data.labels import Factor
from pcabga.design.design import Design
from pcabga.present.parts import Listing
from pcabga.qc.association import Association
from pcabga.results.cube import parameters_of
from pcabga.results.schema.design import GroupQuality, Groups
from pcabga.results.schema.preprocessing import InputValues, SampleDepths

_NOTABLE_FOLD, _CLEARLY = 1.25, 0.01
_LONGEST_DESCRIPTION = 55
_KINDS = {
    "counts": ("raw counts", "any rare genes were dropped, depth was evened out, and logs were taken"),
    "counts plus one": (
        "counts with one added",
        "the one was taken off, any rare genes were dropped, depth was evened out, and logs were taken",
    ),
    "abundance": (
        "unlogged abundances, such as TPM, proportions or signals",
        "any rare genes were dropped, samples were brought to one level, and logs were taken",
    ),
    "intensity": ("intensities, as in proteomics", "samples were brought to one level, logs were taken, and {gaps}"),
}
_GAPS = {
    "low": "any zeros and gaps were filled with a low value",
    "mean": "any zeros and gaps were filled with the gene's mean",
    "drop": "any genes with zeros or gaps were left out",
}
_CONFOUNDERS = {
    "depth": "Sequencing depth follows the groups ({}), and cannot be removed from genes that are often zero",
    "genes detected": "The number of genes detected per {row} follows the groups ({}), and cannot be removed",
    "brightness": "Overall brightness follows the groups (mean value {}), and was not removed",
}


def group_sizes(result: xr.Dataset) -> str:
    return listing((f"{group} ({size:,})" for group, size in counts_by_group(result, "label").items()), 40)


def counts_by_group(result: xr.Dataset, labels: str) -> pd.Series[int]:
    """Count a variable's labels, in the order of the result's groups."""
    counts = pd.Series(result[labels].values).value_counts().sort_index()
    return counts.reindex(result.indexes.get("group", counts.index)).dropna().astype(int)


def gene_listing(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Listing:
    """List genes whose rows each end in a description. That column is left out where all are empty."""
    if not any(row[-1] for row in rows):
        return Listing(header, [row[:-1] for row in rows])
    return Listing(
        [*header, "description"],
        [[*cells, textwrap.shorten(str(text), _LONGEST_DESCRIPTION, placeholder="…")] for *cells, text in rows],
    )


def kind_of_values(result: xr.Dataset) -> list[str]:
    """What was done unasked, and how to undo it; or what would have been done, had nothing been named."""
    if not InputValues.is_in(result):
        return []
    values, options = InputValues.of(result), parameters_of(result)
    kind = values.input_kind
    if kind in _KINDS and values.kind_was_read:
        looks, done = _KINDS[kind]
        done = done.format(gaps=_GAPS.get(options["missing"]))
        return [f'The values look like {looks}, so {done}. To analyse them as they are, use `values="as-is"`.']
    if kind == "counts plus one":
        return [
            "These values look like counts with one added, from which sequencing depth cannot be removed. The one is "
            "taken off where no method, step or kind of `values` is named."
        ]
    if values.input_is_counts and not options["counts"]:
        return [
            "These values look like raw counts. For RNA-seq, add `counts=True`, which corrects for sequencing depth."
        ]
    if kind in _KINDS and options["values"] == "as-is":
        skipped = "brought to one level" if options["log2"] else "brought to one level or logged"
        return [f'These values look like {_KINDS[kind][0]}, but were not {skipped}. `values="{kind}"` does that.']
    return []


def removed_level(result: xr.Dataset) -> list[str]:
    """Say so where the size factors follow the groups: that may be depth, or a rise of most genes together."""
    if not (SampleDepths.is_in(result) and Groups.is_in(result)) or parameters_of(result)["cells"]:
        return []
    logs, groups = np.log(SampleDepths.of(result).size_factor), Factor.of(Groups.of(result).label)
    level, design = np.exp(groups.means(logs)), Design(pd.RangeIndex(len(logs))).with_groups(groups)
    if level.max() < _NOTABLE_FOLD * level.min() or not Association.of_number(logs, design).is_significant(_CLEARLY):
        return []
    high, low = groups.levels[level.argmax()], groups.levels[level.argmin()]
    return [
        f"The overall level is {level.max() / level.min():.1f} times as high in {high} as in {low}, and was removed. "
        f"If that is real, and not depth or loading, unchanged genes read as lower in {high}."
    ]


def technical_confounder(result: xr.Dataset) -> list[str]:
    """The verdict's own sentence, where depth, brightness or the genes detected could account for a difference."""
    quality = GroupQuality.of(result)
    if not GroupQuality.is_in(result) or not (confounder := quality.confounder):
        return []
    means, groups = quality.group_confounder, Groups.of(result).group
    ends = " against ".join(f"{_number(means[at])} in {groups[at]}" for at in (means.argmax(), means.argmin()))
    row = "cell" if parameters_of(result)["cells"] else "sample"
    cause = _CONFOUNDERS[confounder].format(ends, row=row)
    return [f"{cause}: a difference may be technical, wholly or in part."]


def _number(value: float) -> str:
    return f"{value:,.0f}" if np.abs(value) >= 100 else f"{value:.3g}"
