"""How widely each group's units lie about its centre, and whether the groups differ in that."""

from dataclasses import dataclass

import numpy as np

from pcabga.data.labels import Factor
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Labels
from pcabga.inference.robust_f import Gram
from pcabga.results.cube import Entries

_FEWEST_UNITS = 3  # two units are always equally far from their centre
_LEAST_SHARE_OF_WIDEST = 1e-6


@dataclass(frozen=True)
class Spreads:
    groups: Factor  # of the units
    variance: Floats  # of each group; NaN where the model fits all its units exactly
    p_value: float

    @classmethod
    def of(cls, gram: Gram) -> Spreads:
        groups = gram.design.groups
        partition = gram.partition(groups.codes[None])
        known = partition.has_own_variance[0] & (gram.weight > 0)
        group, variance, weight = groups.codes[known], partition.variance[0, known], gram.weight[known]
        total, mass = (np.bincount(group, values, len(groups.levels)) for values in (variance, weight))
        compared = np.bincount(group)[group] >= _FEWEST_UNITS
        p_value = _levene(np.sqrt(variance / weight)[compared], np.unique(group[compared], return_inverse=True)[1])
        return cls(groups, np.where(mass > 0, ratio(total, mass), np.nan), p_value)

    @property
    def precision(self) -> Floats:
        """For each unit, the weight that would give all groups one spread."""
        relative = self.variance / np.nanmax(self.variance)
        return 1 / np.maximum(np.nan_to_num(relative, nan=1.0), _LEAST_SHARE_OF_WIDEST)[self.groups.codes]

    def entries(self, levels: Labels) -> Entries:
        """On all the study's groups, of which a subsample may lack some."""
        place, spread = np.searchsorted(levels, self.groups.levels)[self.groups.codes], np.full(len(levels), np.nan)
        spread[place] = np.sqrt(self.variance)[self.groups.codes]
        return {
            "group_spread": ("group", spread, "root mean square distance of a group's units from its centre"),
            "group_units": ("group", np.bincount(place, minlength=len(levels)), "units of a group in the test"),
            "spread_p_value": ("", self.p_value, "p-value of Levene's test that the groups have one spread"),
        }


def _levene(distance: Floats, group: Ints) -> float:
    """The analysis of variance of distances from the centre."""
    from scipy.special import fdtrc

    sizes = np.bincount(group)
    if len(sizes) < 2:
        return np.nan
    fitted = (np.bincount(group, distance) / sizes)[group]
    between, within = len(sizes) - 1, len(group) - len(sizes)
    return float(fdtrc(between, within, ratio(fitted.var() / between, (distance - fitted).var() / within)))
