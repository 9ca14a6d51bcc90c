"""Names for the kinds of array that the kernels pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]

Matrix: TypeAlias = Any
"""Samples x genes: a NumPy array or a SciPy CSR array."""
