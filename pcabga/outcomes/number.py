"""A number as the outcome: least squares, and R squared."""

from dataclasses import dataclass

import numpy as np
import scipy

from pcabga.data.grouping import sum_by
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.model.linear_model import LinearModel
from pcabga.model.nuisance import NuisanceEffects
from pcabga.outcomes.outcome import Baseline, Outcome
from pcabga.results.schema.outcomes import KnownNumbers, PredictedNumbers, RSquared

_STRATA = 5


@dataclass(frozen=True)
class Number(Outcome):
    outcome: Floats

    skill_name, chance, n_folds = "R²", 0.0, 10
    known_as, predicted_as, skill_as = KnownNumbers, PredictedNumbers, RSquared

    @property
    def working_response(self) -> Floats:
        return self.outcome

    @property
    def strata(self) -> Factor:
        n_below = np.searchsorted(np.sort(self.outcome), self.outcome)
        return Factor.of(n_below * min(_STRATA, len(n_below) // _STRATA) // len(n_below))

    def baseline(self, design: Design, included: Mask) -> Baseline:
        mean = float(self.outcome[included].mean())
        if not design.has_nuisance:
            return Baseline(mean, NuisanceEffects.of(1), (self.outcome - mean) * included)
        model = LinearModel(design, included.astype(np.float64))
        effects, centred = model.nuisance_effects(model.fit(self.outcome[:, None])), self.outcome[:, None] - mean
        return Baseline(
            mean, effects, effects.removed(centred, design.blocks.codes, design.covariates)[:, 0] * included
        )

    @property
    def n_observations(self) -> float:
        return len(self.outcome)

    def comparable_sets(self, block: Ints, fold: Ints) -> Ints:
        """An error that a whole fold shares is an error too, and in a small study the main one."""
        return combined(block)[0]

    def losses(self, predictions: Floats, sets: Ints) -> Floats:
        return np.asarray(
            np.log(np.square(_within(sets, self.outcome[:, None] - predictions)).mean(axis=0) + np.finfo(float).tiny)
            / 2
        )

    def best_slopes(self, scores: Floats, offset: Floats, sets: Ints) -> Floats:
        scores = _within(sets, scores)
        return ratio((self.outcome - offset) @ scores, np.square(scores).sum(axis=0))

    def credits(self, prediction: Floats, block: Ints, fold: Ints) -> tuple[Floats, Floats, int]:
        """The variance is that within blocks, so that knowing a sample's batch earns nothing."""
        blocks, error = Factor.of(block), self.outcome - prediction
        possible = np.square(self.outcome - blocks.means(self.outcome)[blocks.codes])
        if 1 < len(blocks.levels) == len(combined(block, fold)[1]):  # each came whole, so no model could know its level
            error = error - blocks.means(error)[blocks.codes]
        else:
            possible *= ratio(len(block) - 1, len(block) - len(blocks.levels))
        return possible - np.square(error), possible, 1

    def margin(self, prediction: Floats) -> float:
        error = (self.outcome - prediction)[np.isfinite(prediction)]
        return (
            float(scipy.special.stdtrit(len(error) - 1, 0.975) * np.sqrt(np.square(error).mean()))
            if len(error) > 1
            else np.nan
        )


def _within(sets: Ints, values: Floats) -> Floats:
    """Centre samples x columns in each set, unless most samples are alone in theirs."""
    sizes = np.bincount(sets)
    return values if 2 * len(sizes) > len(sets) else values - (sum_by(values, sets, len(sizes)) / sizes[:, None])[sets]
