"""Conformal p-values for a sample's distance from its group."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
import xarray as xr

from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.results.schema.calls import HeldOutNovelty

_TINY = 1e-9  # a distance of zero has no log, and equal distances have no spread


@dataclass(frozen=True)
class Conformal:
    """A score is the log of a squared distance, less its group's mean, in standard deviations."""

    mean: Floats
    sd: float
    df: int
    held_out: Floats  # their scores, ascending

    @classmethod
    def of(cls, distances: Floats, groups: Ints, n_groups: int) -> Self:
        """Learn from held-out samples. The mean of all counts as one more sample of each group."""
        logs, sizes = np.log(distances.clip(min=_TINY)), np.bincount(groups, minlength=n_groups)
        mean = (np.bincount(groups, logs, n_groups) + ratio(logs.sum(), len(logs))) / (sizes + 1)
        deviations, df = logs - mean[groups], len(logs) - int(np.count_nonzero(sizes))
        sd = float(np.sqrt(deviations @ deviations / df + _TINY)) if df else 1.0
        return cls(mean, sd, df, np.sort(deviations) / sd)

    def scores(self, distances: Floats, groups: Ints) -> Floats:
        return np.asarray((np.log(distances.clip(min=_TINY)) - self.mean[groups]) / self.sd)

    def p_values(self, scores: Floats) -> Floats:
        """Return the share of held-out samples, and the sample itself, that score as high.

        Ranks stop at 1 / (n + 1), so a small study could flag nothing. Beyond the highest, p falls as Student's t does.
        """
        n_held_out, highest = len(self.held_out), self.held_out.max(initial=-np.inf)
        by_rank = 1 - np.searchsorted(self.held_out, scores) / (n_held_out + 1)
        tail = scipy.special.stdtr(self.df, -np.append(np.maximum(scores, highest), highest))
        return np.asarray(by_rank * ratio(tail[:-1], tail[-1]))

    def variables(self) -> HeldOutNovelty:
        return HeldOutNovelty(
            novelty_mean=self.mean, novelty_sd=self.sd, novelty_df=self.df, novelty_held_out=self.held_out
        )

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Self:
        stored = HeldOutNovelty.of(model)
        return cls(stored.novelty_mean, stored.novelty_sd, stored.novelty_df, stored.novelty_held_out)
