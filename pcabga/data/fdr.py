"""False discovery rates. SciPy's own need ``scipy.stats``, which takes longer to import than a small analysis."""

import numpy as np

from pcabga.data.types import Floats


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted along the last axis. NaN, for a test that could not be made, is not counted and stays NaN."""
    adjusted = np.full(p.shape, np.nan)
    for family in np.ndindex(p.shape[:-1]):
        tests, n_tests = p[family], np.count_nonzero(~np.isnan(p[family]))
        descending = np.argsort(tests)[:n_tests][::-1]  # NaN sorts last
        adjusted[family][descending] = np.minimum.accumulate(tests[descending] * n_tests / np.arange(n_tests, 0, -1))
    return adjusted
