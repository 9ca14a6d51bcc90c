"""Figures. Each takes a result or an AnnData after ``tl``, draws on ``ax`` or a new figure, and returns the axes.

``key`` chooses among several results in an AnnData.
"""

import lazy_loader

# A summary names its figures without drawing them, and must not pay for importing matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
