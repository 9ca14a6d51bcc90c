"""The tails of Student's t, for very many statistics with the same degrees of freedom."""

import numpy as np
import scipy  # which loads scipy.special only once it is used
from numpy.polynomial import Chebyshev

from pcabga.data.types import Floats

_ORDINARY = 4.0
_DEGREE, _PRECISION = 48, 1e-14


def two_sided_p(t: Floats, df: float) -> Floats:
    """To twelve digits. Evaluating the distribution for every gene would take longer than fitting them all.

    Most statistics are small, and there the log of p is a smooth curve, which a short polynomial follows.
    """

    def exactly(size: Floats) -> Floats:
        return np.asarray(2 * scipy.special.stdtr(df, -size))

    if np.isnan(df):
        return np.full(t.shape, np.nan)
    size = np.abs(t)
    curve = Chebyshev.interpolate(lambda size: np.log(exactly(size)), _DEGREE, [0, _ORDINARY]).trim(_PRECISION)
    p: Floats = np.exp(np.minimum(curve(np.minimum(size, _ORDINARY)), 0))
    p[size > _ORDINARY] = exactly(size[size > _ORDINARY])
    return p
