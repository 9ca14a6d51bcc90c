"""How widely each group's units lie about its centre, and whether the groups differ in that."""

import numpy as np

from pcabga.data.labels import Factor
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Labels
from pcabga.inference.robust_f import Gram
from pcabga.results.cube import Entries

_FEWEST_UNITS = 3  # two units are always equally far from their centre


def spread_entries(gram: Gram, groups: Labels) -> Entries:
    partition = gram.partition(gram.design.groups.codes[None])
    known = partition.has_own_variance[0] & (gram.weight > 0)
    group = Factor(groups, gram.design.groups.among(groups)[known])
    variance, weight = partition.variance[0, known], gram.weight[known]
    mean_square = ratio(*(np.bincount(group.codes, values, len(groups)) for values in (variance, weight)))
    compared = group.sizes[group.codes] >= _FEWEST_UNITS
    p_value = _levene(np.sqrt(variance / weight)[compared], group.subset(compared).codes)
    return {
        "group_spread": (
            "group",
            np.where(group.sizes > 0, np.sqrt(mean_square), np.nan),
            "root mean square distance of a group's units from its centre",
        ),
        "group_units": ("group", np.bincount(gram.design.groups.among(groups), None, len(groups)), "units tested"),
        "spread_p_value": ("", p_value, "p-value of Levene's test that the groups have one spread"),
    }


def _levene(distance: Floats, group: Ints) -> float:
    """The analysis of variance of distances from the centre (Anderson 2006, Biometrics 62:245)."""
    from scipy.special import fdtrc

    sizes = np.bincount(group)
    if len(sizes) < 2:
        return np.nan
    fitted = (np.bincount(group, distance) / sizes)[group]
    between, within = len(sizes) - 1, len(group) - len(sizes)
    return float(fdtrc(between, within, ratio(fitted.var() / between, (distance - fitted).var() / within)))
