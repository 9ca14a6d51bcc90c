"""Which samples were miscalled, as figures and summaries read it."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from pcabga.data.labels import Factor
from pcabga.data.types import Ints, Labels, Mask
from pcabga.results.calls import Which
from pcabga.results.schema.design import Groups


class KnownCalls(NamedTuple):
    """Each held-out or new sample's known group and its call, as places among the groups; -1 where it has none."""

    samples: Labels
    known: Ints
    called: Ints

    @classmethod
    def of(cls, result: xr.Dataset, which: Which) -> KnownCalls:
        samples = result["sample" if which == "cv" else "test_sample"].values
        known, called = (
            Factor.of(result[name].values).among(Groups.of(result).group)
            if name in result
            else np.full(len(samples), -1)
            for name in ("label" if which == "cv" else "test_label", f"{which}_predicted")
        )
        return cls(samples, known, called)

    @property
    def is_wrong(self) -> Mask:
        return np.asarray((self.known != self.called) & (self.known >= 0) & (self.called >= 0))
