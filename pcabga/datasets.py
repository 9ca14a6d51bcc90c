"""Public data: the SRBCT example that comes with the package, and Golub's leukaemia study."""

from pcabga_adapters.datasets import golub, srbct

__all__ = ["golub", "srbct"]
