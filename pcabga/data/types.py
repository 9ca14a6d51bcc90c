"""Names for the kinds of array that the kernels pass around."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import xarray as xr

type Floats = NDArray[np.float64]
type Ints = NDArray[np.signedinteger[Any]]
type Mask = NDArray[np.bool_]
type Labels = NDArray[Any]

type Matrix = Any
"""Samples x genes: a NumPy array or a SciPy CSR array."""

type AnyVariable = xr.Variable[Any, Any]
