"""The one decomposition: every analysis brings its table down to inner products, and takes their eigenvectors."""

from collections.abc import Callable

import numpy as np

from pcabga.data.errors import InputError
from pcabga.data.notices import progress
from pcabga.data.types import Floats

SMALLEST_EIGENVALUE = 1e-7  # as a fraction of the first, as in ade4
NO_INERTIA = 1e-24  # what rounding leaves of a table whose samples are all alike
TOLERANCE = 1e-6
_MOST_ROUNDS = 2_000


class Unsettled(InputError):
    """The iteration ran out of rounds."""


def decompose(products: Floats, n_axes: int, smallest: float = SMALLEST_EIGENVALUE) -> tuple[Floats, Floats]:
    """The largest eigenvalues, and their vectors as columns. Those beyond the table's rank are zero."""
    values, vectors = np.linalg.eigh(products)
    values, vectors = values[..., ::-1][..., :n_axes], vectors[..., ::-1][..., :n_axes]
    return np.where(values > smallest * np.abs(values[..., :1]), values, 0.0), vectors


def decompose_by_products(
    times: Callable[[Floats], Floats], size: int, n_axes: int, width: int, most_rounds: int = _MOST_ROUNDS
) -> tuple[Floats, Floats]:
    """The same for a matrix that is too large to build, from its products with ``width`` vectors at a time.

    This is the block Lanczos method with thick restarts (Wu and Simon 2000, SIAM J Matrix Anal Appl 22:602): the
    matrix is decomposed within a growing orthonormal basis, which is cut back to its best vectors when it is full.
    It ends when every eigenvector v has |C v - eigenvalue v| <= TOLERANCE x eigenvalue.
    """
    n_kept = n_axes + max(n_axes, width)
    capacity = min(n_kept + max(3 * n_axes, 8 * width), size - width)
    basis, projected, n_used = np.empty((capacity, size)), np.zeros((capacity, capacity)), 0
    block = np.linalg.qr(np.random.default_rng(0).normal(size=(size, width)))[0]
    for _ in progress(iter(range(most_rounds)), "Finding the axes"):
        newest = slice(n_used, n_used := n_used + width)
        basis[newest], image = block.T, times(block)
        projected[newest, :n_used] = within = image.T @ basis[:n_used].T  # eigh reads the lower triangle
        block, outside = np.linalg.qr(image - (within @ basis[:n_used]).T)
        block = np.linalg.qr(block - basis[:n_used].T @ (basis[:n_used] @ block))[0]  # what rounding left inside

        values, vectors = decompose(projected[:n_used, :n_used], n_kept, smallest=0)
        residual = np.linalg.norm(outside @ vectors[newest, :n_axes], axis=0)
        least = SMALLEST_EIGENVALUE * values[0]
        if n_used >= n_axes and (residual <= TOLERANCE * np.maximum(values[:n_axes], least)).all():
            return np.where(values > least, values, 0.0)[:n_axes], basis[:n_used].T @ vectors[:, :n_axes]
        if n_used + width > capacity:
            basis[:n_kept], projected[:n_kept, :n_kept] = vectors.T @ basis[:n_used], np.diag(values)
            n_used = n_kept
    raise Unsettled(f"The first {n_axes} axes did not settle in {most_rounds:,} rounds. Lower `n_axes`.")
