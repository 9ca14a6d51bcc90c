"""Whether a technical measure that preprocessing cannot remove follows the groups, so that the verdict can say so."""

from typing import NamedTuple

import numpy as np

from pcabga.data.matrices import ratio
from pcabga.data.table import above_zero, totals_by
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.model.linear_model import LinearModel
from pcabga.preprocess.prepare import Prepared
from pcabga.qc.association import Association
from pcabga.results.schema.design import GroupQuality
from pcabga.results.schema.preprocessing import MissingValues, SampleDepths, TypicalSample

_LEVEL = 0.01
_LEAST_FOLD_DETECTED = 1.05
_LEAST_FOLD_DEPTH = 1.25
_USUAL_VARIANCE = 0.1  # of a log2 count among inbred animals; people vary more
_NOTICEABLE = 0.1
_MOST_GENES = 2 / 3  # a real difference moves some genes each way; brightness moves most of them one way
_GENES_LOOKED_AT = 2000
_MOST_OF_THE_GAPS = 0.5


class Measure(NamedTuple):
    name: str
    by_group: Floats


def group_quality(prepared: Prepared, design: Design, *, on_profiles: bool) -> GroupQuality:
    survey, found = prepared.survey, None
    # Profiles are free of depth and brightness as long as the values are proportional to those.
    is_proportional = not (prepared.recipe.logs or survey.looks_logged or survey.rests_on_a_floor or prepared.low < 0)
    if design.n_groups > 1 and not (on_profiles and is_proportional):
        found = _depth(prepared, design) or _genes_detected(prepared, design) or _brightness(prepared, design)
    # Gaps below a detection limit are not those of sampling, so nothing tells them from biology.
    if found and found.name == "genes detected" and prepared.recipe.missing != "low":
        found = found if _looks_like_dropout(prepared, design) else None
    name, by_group = found or Measure("", np.full(design.n_groups, np.nan))
    missing = design.groups.means(prepared.recall(MissingValues).missing_fraction)
    return GroupQuality(confounder=name, group_confounder=by_group, group_missing_fraction=missing)


def _depth(prepared: Prepared, design: Design) -> Measure | None:
    """A zero stays a zero however a library is scaled, so depth remains wherever it decides what is detected."""
    if not _is_bulk(prepared) or not prepared.recipe.counts:
        return None
    depth = _where_groups_differ(prepared.recall(SampleDepths).size_factor, design)
    if depth is None or depth.max() < _LEAST_FOLD_DEPTH * depth.min():
        return None
    sizes, shallow, deep = design.groups.sizes, depth.argmin(), depth.argmax()
    zeros = 1 - _share_seen(prepared, design)[deep]
    # A gene's squared difference between the two groups, in log2 units: from its zeros alone, and by chance.
    from_zeros = np.square(zeros * np.log2(depth[deep] / depth[shallow])).mean()
    by_chance = _USUAL_VARIANCE * (1 / sizes[shallow] + 1 / sizes[deep])
    return Measure("depth", depth) if from_zeros > _NOTICEABLE * by_chance else None


def _genes_detected(prepared: Prepared, design: Design) -> Measure | None:
    survey = prepared.survey
    is_censored = survey.low == 0 or (survey.has_missing and prepared.recipe.missing == "low")
    if not is_censored or (_is_bulk(prepared) and prepared.recipe.counts):
        return None
    detected = _where_groups_differ(survey.detected, design)
    if detected is None or detected.max() < _LEAST_FOLD_DETECTED * detected.min():
        return None
    return Measure("genes detected", detected)


def _looks_like_dropout(prepared: Prepared, design: Design) -> bool:
    """Tell whether depth alone would give most of the differences in which genes the groups detect.

    A gene with a Poisson mean m is seen in a share p = 1 - exp(-m), so a change in log depth moves every gene by a
    multiple of -(1 - p) log(1 - p). Cell types differ in depth too, but far more in which genes they express.
    """
    sizes, seen = design.groups.sizes, _share_seen(prepared, design)
    overall = np.average(seen, axis=0, weights=sizes)
    gaps, by_depth = seen - overall, -(1 - overall) * np.log(np.where(overall < 1, 1 - overall, 1))
    from_depth = ratio(sizes @ np.square(gaps @ by_depth), by_depth @ by_depth)
    by_chance = (design.n_groups - 1) * overall @ (1 - overall)
    return bool(from_depth > _MOST_OF_THE_GAPS * (sizes @ np.vecdot(gaps, gaps) - by_chance))


def _share_seen(prepared: Prepared, design: Design) -> Floats:
    """Return groups x genes: the share of the group's samples in which the gene was detected."""
    is_seen = above_zero(prepared.raw.genes(prepared.genes), zero=int(prepared.recipe.has_one_added))
    return totals_by(is_seen, design.groups.codes) / design.groups.sizes[:, None]


def _brightness(prepared: Prepared, design: Design) -> Measure | None:
    if prepared.recipe.normalises or prepared.survey.has_missing:
        return None
    level = _where_groups_differ(prepared.survey.totals / prepared.raw.n_genes, design)
    if level is None:
        return None
    n_genes = prepared.table.n_genes
    some = prepared.table.genes(np.arange(0, n_genes, -(-n_genes // _GENES_LOOKED_AT)))
    means = totals_by(some, design.groups.codes) / design.groups.sizes[:, None]
    gap = means[level.argmax()] - means[level.argmin()]
    n_up, n_moved = np.count_nonzero(gap > 0), np.count_nonzero(gap)
    beyond_chance = n_up > n_moved / 2 + 2 * np.sqrt(n_moved)  # four standard deviations of a fair coin
    return Measure("brightness", level) if n_up > _MOST_GENES * n_moved and beyond_chance else None


def _is_bulk(prepared: Prepared) -> bool:
    return prepared.recipe.normalises and not prepared.recall(TypicalSample).size_factor_by_totals


def _where_groups_differ(measure: Floats, design: Design) -> Floats | None:
    """Return the groups' means after blocks and covariates, if they differ."""
    if not np.ptp(measure) or not Association.of_number(measure, design).is_significant(_LEVEL):
        return None
    return design.groups.means(LinearModel(design, np.ones(len(measure))).adjusted(measure[:, None])[:, 0])
