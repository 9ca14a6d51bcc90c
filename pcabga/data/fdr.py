"""False discovery rates. SciPy's own need ``scipy.stats``, which takes longer to import than a small analysis."""

import numpy as np

from pcabga.data.types import Floats


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted along the last axis. NaN, for a test that could not be made, is not counted and stays NaN."""
    order = np.argsort(p, axis=-1)  # NaN sorts last
    n_tests = np.count_nonzero(~np.isnan(p), axis=-1, keepdims=True)
    scaled = np.take_along_axis(p, order, axis=-1) * n_tests / np.arange(1, p.shape[-1] + 1)
    adjusted = np.empty(p.shape)
    np.put_along_axis(adjusted, order, np.fmin.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1], axis=-1)
    return adjusted
