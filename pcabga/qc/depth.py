"""The refusal to mistake sequencing depth for biology."""

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.grouping import sums_by
from pcabga.data.labels import Factor
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.preprocess.prepare import Prepared
from pcabga.qc.association import Association

_LEAST_FOLD = 1.25
_LEAST_SHARE_EXPLAINED = 0.5
_LEAST_F = 8.0
_HIGHEST_LOWEST_COUNT = 15  # intensities are often whole numbers too, but clipped to a floor such as 20 or 100


def refuse_depth_artefact(prepared: Prepared, design: Design) -> None:
    """Refuse raw counts whose depth follows the groups, which PCA or a plain log would separate perfectly."""
    survey, groups = prepared.survey, design.groups
    if prepared.recipe.normalises or design.n_groups < 2 or not survey.are_whole_amounts:
        return
    if survey.low > _HIGHEST_LOWEST_COUNT and survey.low % 10 == 0:
        return
    log_total = np.log(np.maximum(survey.totals, 1))
    if np.ptp(groups.means(log_total)) < np.log(_LEAST_FOLD):
        return
    association = Association.of_number(log_total, Design(design.samples, design.interest))
    if association.strength < _LEAST_SHARE_EXPLAINED and association.f < _LEAST_F:
        return
    depth = _typical_depth(prepared, groups)
    if depth.max() >= _LEAST_FOLD * depth.min():
        deep, shallow = groups.levels[depth.argmax()], groups.levels[depth.argmin()]
        raise InputError(
            f"These look like raw counts, and {deep} was sequenced {depth.max() / max(depth.min(), 1e-3):.1f} times "
            f"as deep as {shallow}. PCA or `log2=True` would report that as a difference between the groups. "
            "Use `counts=True`, or `check_depth=False` if the values are not counts."
        )


def _typical_depth(prepared: Prepared, groups: Factor) -> Floats:
    """Each group's median ratio to the average gene. Unlike the totals, a few marker genes cannot move it."""
    table, codes, n_groups = prepared.raw.genes(prepared.genes), groups.codes, len(groups.levels)
    totals = sum(table.map(lambda chunk, rows: sums_by(chunk, codes[rows], n_groups)[0], "Checking depth"))
    means = totals / groups.sizes[:, None]
    average = np.nan_to_num(means.mean(axis=0))
    well_measured = (average > 0) & (average >= np.median(average))
    depth: Floats = np.median(means[:, well_measured] / average[well_measured], axis=1)
    return depth
