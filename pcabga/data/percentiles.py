"""How far a table's values spread, which tells logs from amounts."""

from typing import NamedTuple

import numpy as np

from pcabga.data.types import Floats

# The 99th percentile over the median. Of about a hundred real tables, logs had at most 5.4, two-colour ratios up to 14,
# and all other unlogged values over 18.
_REACH_OF_LOGS, _REACH_OF_AMOUNTS = 7.0, 16.0
_TAIL_OF_LOGS = 2.0  # the 99th over the 90th, for logs such as log2(TPM + 1), whose median can be near zero


class Percentiles(NamedTuple):
    """Of the positive values. Only their ratios are used, so no unit and no single value decides anything."""

    first: float
    median: float
    ninetieth: float
    last: float  # the 99th

    @classmethod
    def of(cls, values: Floats) -> Percentiles:
        positive = np.sort(values[values > 0])
        places = (np.array([0.01, 0.5, 0.9, 0.99]) * len(positive)).astype(np.intp)
        return cls(*(positive[places].tolist() if len(positive) else [1.0] * 4))

    @property
    def are_like_logs(self) -> bool:
        return self.last < max(_REACH_OF_LOGS * self.median, _TAIL_OF_LOGS * self.ninetieth)

    @property
    def are_like_amounts(self) -> bool:
        return self.last > _REACH_OF_AMOUNTS * self.median and not self.are_like_logs
