"""Whether a design can tell its groups apart at all."""

import numpy as np

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import combined
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.notices import notice
from pcabga.design.design import Design
from pcabga.model.linear_model import LinearModel

_MOST_GROUPS_PER_SAMPLE = 0.8


def check_groups(design: Design) -> None:
    levels, sizes = design.groups.levels, design.groups.sizes
    n_groups, n_samples = design.n_groups, len(design.samples)
    if n_groups < 2:
        raise InputError(
            f"All samples are in one group ({listing(levels)}), and between-group analysis needs two or more. "
            "Check `groups` and `keep`, or use ordinate, which needs no groups."
        )
    if n_groups == n_samples or n_groups > max(_MOST_GROUPS_PER_SAMPLE * n_samples, 10):
        raise InputError(
            f"The {n_samples:,} samples fall in {n_groups:,} groups ({listing(levels, 3)}), so these look like ids "
            "or measurements. Pass an annotation whose values are shared by several samples."
        )
    if n_groups > MAX_GROUPS:
        raise InputError(f"There are {n_groups:,} groups, and the limit is {MAX_GROUPS:,}. Merge some.")
    if (sizes == 1).any():
        notice(f"{counted(int((sizes == 1).sum()), 'group')} with one sample: {listing(levels[sizes == 1])}.")
    if design.has_nuisance:
        _check_confounding(design)


def _check_confounding(design: Design) -> None:
    blocks = design.blocks
    one_group = np.bincount(blocks.codes[combined(blocks.codes, design.groups.codes)[1]]) == 1
    if one_group.all():
        raise InputError(
            f"The blocks fully confound the groups: each of {listing(blocks.levels)} holds one group only, so "
            "removing the blocks would remove the group differences. Leave out `block`; if several samples come "
            "from one patient, use `subject`."
        )
    rank = LinearModel(design, np.ones(len(design.samples))).rank
    nuisance = listing(["the blocks"] * (design.n_blocks > 1) + list(design.adjust))
    if rank == 0:
        raise InputError(
            f"The groups are fully confounded with {nuisance}: adjusting would remove every difference between "
            "them. Leave the annotation that follows the groups out of `adjust`."
        )
    if one_group.any():
        notice(
            f"{counted(int(one_group.sum()), 'block')} with one group only ({listing(blocks.levels[one_group])}) "
            "cannot help to tell the groups apart."
        )
    if rank < design.n_groups - 1:
        notice(f"Some differences between the groups are confounded with {nuisance}, and are removed too.")
