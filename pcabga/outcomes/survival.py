"""A survival time as the outcome: Cox's partial likelihood, Harrell's concordance and Kaplan-Meier curves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import strips_of
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.model.nuisance import NuisanceEffects
from pcabga.outcomes.cox import Hazards, RiskSets, fit_cox
from pcabga.outcomes.outcome import Baseline, Outcome
from pcabga.results.calls import Which
from pcabga.results.schema.calls import HeldOutFolds
from pcabga.results.schema.outcomes import Concordance, KnownTimes, PredictedRisks


@dataclass(frozen=True)
class Survival(Outcome):
    """Blocks are the strata of Cox's model, each with a baseline hazard of its own."""

    time: Floats
    event: Floats

    skill_name, chance = "concordance", 0.5
    n_folds = 5  # risks are compared only within a fold, which so must be large
    known_as, predicted_as, skill_as = KnownTimes, PredictedRisks, Concordance

    def risk_sets(self, strata: Ints) -> RiskSets:
        return RiskSets(self.time, self.event > 0, strata)

    @property
    def working_response(self) -> Floats:
        """The martingale residual of the model with no term."""
        n_samples = len(self.time)
        residual = Hazards(self.risk_sets(np.zeros(n_samples, np.intp)), np.zeros((n_samples, 1))).martingale
        return residual[:, 0].round(12)  # so that equal outcomes stay equal

    @property
    def strata(self) -> Factor:
        """Events and the censored, unless either are too few to be dealt by themselves."""
        return Factor.of(self.event * (1 < self.event.sum() < len(self.event) - 1))

    def baseline(self, design: Design, included: Mask) -> Baseline:
        sets, residual = self.subset(included).risk_sets(design.blocks.codes[included]), np.zeros(len(included))
        mean = design.covariates[included].mean(axis=0)
        covariates, slopes = design.covariates[included] - mean, np.zeros((1, len(mean)))
        if len(mean):
            slopes = fit_cox(sets, covariates[:, None], np.zeros(len(covariates)))[0]
        residual[included] = Hazards(sets, covariates @ slopes.T).martingale[:, 0]
        of_blocks = np.zeros((design.n_blocks if design.has_nuisance else 0, 1))
        return Baseline(0.0, NuisanceEffects(of_blocks, slopes.T, mean), residual)

    @property
    def n_observations(self) -> float:
        return max(float(self.event.sum()), 1)

    def comparable_sets(self, block: Ints, fold: Ints) -> Ints:
        return combined(block, fold)[0]

    def losses(self, predictions: Floats, sets: Ints) -> Floats:
        return -Hazards(self.risk_sets(sets), predictions).log_likelihood / self.n_observations

    def best_slopes(self, scores: Floats, offset: Floats, sets: Ints) -> Floats:
        return fit_cox(self.risk_sets(sets), scores[..., None], offset)[0][:, 0]

    def credits(self, prediction: Floats, block: Ints, fold: Ints) -> tuple[Floats, Floats, int]:
        """Count the pairs whose order is known. Each fold's model has its own level, so pooled folds would mislead."""
        sets, (earned, possible) = self.comparable_sets(block, fold), np.zeros((2, len(prediction)))
        for rows in np.split(np.argsort(sets, kind="stable"), np.bincount(sets).cumsum()[:-1]):
            failed = rows[self.event[rows] > 0]
            for some in strips_of(len(rows), len(failed)):
                gap = self.time[rows] - self.time[failed[some], None]
                outlives = (gap > 0) | ((gap == 0) & (self.event[rows] == 0))
                agrees = outlives * (1 + np.sign(prediction[failed[some], None] - prediction[rows])) / 2
                for totals, pairs in ((earned, agrees), (possible, outlives)):
                    totals[failed[some]] += pairs.sum(axis=1)
                    totals[rows] += pairs.sum(axis=0)
        return earned, possible, 2

    def kaplan_meier(self) -> pd.DataFrame:
        time, place = np.unique(self.time, return_inverse=True)
        at_risk, events = np.bincount(place)[::-1].cumsum()[::-1], np.bincount(place, self.event).astype(np.intp)
        return pd.DataFrame(
            {"time": time, "at_risk": at_risk, "events": events, "survival": np.cumprod(1 - events / at_risk)}
        )


def risk_curves(result: xr.Dataset, which: Which) -> pd.DataFrame:
    """Give the curves of the samples above and below the median risk of their fold."""
    known, risk = Survival.stored_in(result, which), pd.Series(Survival.parts_in(result, which).sum(axis=1))
    fold = HeldOutFolds.of(result).cv_fold if which == "cv" else np.zeros(len(risk))
    is_high, is_judged = (
        (risk > risk.groupby(fold).transform("median")).to_numpy(),
        known.is_known & risk.notna().to_numpy(),
    )
    halves = {"low": is_judged & ~is_high, "high": is_judged & is_high}
    curves = {name: known.subset(rows).kaplan_meier() for name, rows in halves.items() if rows.any()}
    return pd.concat(curves, names=["risk"]).reset_index(0).reset_index(drop=True)
