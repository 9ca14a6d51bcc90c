"""Does a measure follow the groups? One test serves numbers, factors and terms: Pillai's trace.

For a number it is R squared, with the F test of the analysis of variance. For a factor it is Pearson's chi-squared
over the number of samples.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy

from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.model.linear_fit import LinearFit
from pcabga.model.moments import Moments
from pcabga.model.parts import SampleParts

_ROUNDING = 1e-12


class Association(NamedTuple):
    trace: float  # the sum of the squared canonical correlations
    measure_df: int
    term_df: int
    total_df: int  # what the nuisance terms leave

    @classmethod
    def of_number(cls, measure: Floats, design: Design) -> Association:
        """Associate a number with the design's term of interest, after its nuisance terms."""
        centred = Table.of(measure[:, None] - measure.mean())
        fit = LinearFit(Moments(SampleParts(centred, design, ["squares"], pivot=None)))
        total, total_df = fit.total_squares[0], len(measure) - 1
        if design.has_nuisance:
            total, total_df = total - fit.solution.nuisance_squares[0], len(measure) - fit.model.nuisance.rank
        explained = total - fit.residual_squares[0]
        trace = explained / total if explained > _ROUNDING * (measure @ measure) else 0.0
        return cls(float(trace), 1, total_df - fit.residual_df, total_df)

    @classmethod
    def of_factors(cls, measure: Factor, groups: Factor) -> Association:
        cell, first = combined(measure.codes, groups.codes)
        margins = measure.sizes[measure.codes[first]] * groups.sizes[groups.codes[first]]
        trace = float(np.sum(np.bincount(cell) ** 2 / margins) - 1)
        return cls(trace, len(measure.levels) - 1, len(groups.levels) - 1, len(cell) - 1)

    @property
    def strength(self) -> float:
        """R squared, or the square of Cramér's V."""
        return float(ratio(self.trace, min(self.measure_df, self.term_df)))

    @property
    def adjusted(self) -> float:
        """The share of the measure that the term explains beyond chance: the adjusted R squared."""
        chance = self.term_df / self.total_df
        return float(ratio(self.trace / self.measure_df - chance, 1 - chance))

    @property
    def f(self) -> float:
        between, within = self._df
        return float(ratio(self.strength * within, max(1 - self.strength, _ROUNDING) * between))

    @property
    def p_value(self) -> float:
        return float(scipy.special.fdtrc(*self._df, self.f))

    def is_significant(self, level: float) -> bool:
        # SciPy is slow to import, and a smaller F reaches no usual level, whatever its degrees of freedom.
        return self.f * self._df[0] >= NormalDist().inv_cdf(level / 2) ** 2 and self.p_value < level

    @property
    def _df(self) -> tuple[int, int]:
        fewer, more = sorted([self.measure_df, self.term_df])
        return fewer * more, fewer * (self.total_df - more)
