"""The one decomposition: every analysis brings its table down to inner products, and takes their eigenvectors."""

import numpy as np

from pcabga.data.types import Floats

SMALLEST_EIGENVALUE = 1e-7  # as a fraction of the first, as in ade4


def decompose(products: Floats, n_axes: int, smallest: float = SMALLEST_EIGENVALUE) -> tuple[Floats, Floats]:
    """The largest eigenvalues, and their vectors as columns. Those beyond the table's rank are zero."""
    values, vectors = np.linalg.eigh(products)
    values, vectors = values[..., ::-1][..., :n_axes], vectors[..., ::-1][..., :n_axes]
    return np.where(values > smallest * np.abs(values[..., :1]), values, 0.0), vectors
