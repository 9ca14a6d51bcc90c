"""Whether a design can tell its groups apart at all."""

from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import Annotation, annotation_names, as_measurement, combined
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.notices import notice
from pcabga.design.covariates import refuse_text_among_numbers
from pcabga.design.design import Design
from pcabga.model.linear_model import LinearModel

_MOST_GROUPS_PER_SAMPLE = 0.8
_MOST_GAPS = 1.25  # numbered clusters, of which a few were dropped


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


def refuse_a_measurement(data: xr.DataArray, groups: Annotation) -> None:
    """Refuse numbers as groups, unless they look like labels: they count from 0 or 1, or are evenly replicated."""
    names = annotation_names(data, groups)
    given: dict[str, Any] = (
        {name: data.coords.variables[name].data for name in names} if names else {"`groups`": groups}
    )
    for name in names:
        refuse_text_among_numbers(data, name)
    for name, values in given.items():
        if np.ndim(values) != 1 or (numbers := as_measurement(values)) is None:
            continue
        levels, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        are_counted = (
            levels[0] in (-1, 0, 1) and (levels == levels.round()).all() and levels[-1] < _MOST_GAPS * len(levels)
        )
        if not (are_counted or sizes.min() >= max(sizes.max() / 2, 2)):
            as_labels = f'`groups="C({name})"`' if len(names) == 1 else "them as text"
            raise InputError(
                f"{name} holds {len(levels):,} different numbers ({listing((f'{x:g}' for x in levels), 3)}), which "
                "look like measurements and not groups. To predict it, use `pcabga.regress`. For genes that follow "
                "it, pass it as `term` to `pcabga.markers`, and for the whole table to `pcabga.partition`. If they "
                f"are labels, give {as_labels}."
            )
