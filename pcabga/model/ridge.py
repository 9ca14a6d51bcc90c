"""Ridge estimates on scaled genes, which the discriminant and the regression share."""

import numpy as np

from pcabga.data.types import Floats


def ridge_weights(rows: Floats, targets: Floats, ridges: Floats) -> Floats:
    """Solve (S / r + I) weights = targets, where S is the rows' covariance over its mean variance.

    Targets are genes x columns. The result has a leading axis: the targets themselves, which an infinite ridge gives,
    and then the weights for each ridge r.
    """
    is_wide = len(rows) < len(targets)
    products = rows @ rows.T if is_wide else rows.T @ rows
    weights = np.repeat(targets[None], 1 + len(ridges), axis=0)
    if trace := products.trace():
        added = ridges[:, None] * (trace / len(targets))
        systems = np.repeat(products[None], len(ridges), axis=0)
        systems.reshape(len(ridges), -1)[:, :: len(products) + 1] += added
        if is_wide:  # by Woodbury's identity, on the smaller of the two cross-products
            weights[1:] -= rows.T @ np.linalg.solve(systems, rows @ targets)
        else:
            weights[1:] = added[..., None] * np.linalg.solve(systems, targets)
    return weights
