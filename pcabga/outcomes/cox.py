"""Cox's proportional hazards model, with Efron's treatment of ties, for many linear predictors at once."""

import math
from functools import cached_property

import numpy as np

from pcabga.data.labels import combined
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints, Mask

_MOST_STEPS, _CONVERGED = 25, 1e-13
_LONGEST_STEP = 4.0  # in the log hazard of any sample: Newton's method overshoots where a gene has an outlier


class RiskSets:
    """For each event, the samples of its stratum that are still at risk. Samples lie along every array's first axis.

    In falling order of time, with the censored before the events that they tie with, a risk set is a stretch of
    samples. Its total is then a difference of running totals.
    """

    def __init__(self, time: Floats, event: Mask, strata: Ints) -> None:
        from scipy import sparse

        self.event, self._order = event, np.lexsort((event, -time, strata))
        stratum, events = strata[self._order], np.flatnonzero(event[self._order])
        tie = (
            combined(stratum[events], np.unique(-time[self._order][events], return_inverse=True)[1])[0]
            if len(events)
            else events
        )
        n_tied, first = np.bincount(tie)[tie], events[np.searchsorted(tie, tie)]
        gone = (events - first) / n_tied  # the share of each tied event that has left the risk set
        places = np.column_stack([first + n_tied, first, np.searchsorted(stratum, stratum[events])])
        signs = np.column_stack([1 - gone, gone, -np.ones(len(events))])
        self._differences = sparse.csr_array(
            (signs.ravel(), places.ravel(), 3 * np.arange(len(events) + 1)), (len(events), len(time) + 1)
        )

    def totals(self, values: Floats) -> Floats:
        """Add up samples x anything over each risk set."""
        running = np.zeros((len(values) + 1, math.prod(values.shape[1:])))
        np.cumsum(values.reshape(len(values), running.shape[1])[self._order], axis=0, out=running[1:])
        return np.reshape(self._differences @ running, (self._differences.shape[0], *values.shape[1:]))

    def accumulated(self, values: Floats) -> Floats:
        """Add up events x columns over the risk sets that each sample is in."""
        totals = np.empty((len(self._order), values.shape[1]))
        totals[self._order] = np.cumsum((self._differences.T @ values)[:0:-1], axis=0)[::-1]
        return totals


class Hazards:
    """The model at some linear predictors, samples x models."""

    def __init__(self, sets: RiskSets, predictor: Floats) -> None:
        self.sets, self._predictor = sets, predictor - predictor.max(axis=0)
        self._hazard = np.exp(self._predictor)
        self._at_risk = np.maximum(sets.totals(self._hazard), np.finfo(float).eps * self._hazard.min(axis=0) + 1e-300)

    @property
    def log_likelihood(self) -> Floats:
        return np.asarray(self._predictor[self.sets.event].sum(axis=0) - np.log(self._at_risk).sum(axis=0))

    @cached_property
    def expected(self) -> Floats:
        """Each sample's expected number of events."""
        return self._hazard * self.sets.accumulated(1 / self._at_risk)

    @property
    def martingale(self) -> Floats:
        return np.asarray(self.sets.event[:, None] - self.expected)

    def means_at_risk(self, columns: Floats) -> Floats:
        """Return events x models x terms, for samples x models x terms."""
        return np.asarray(self.sets.totals(self._hazard[..., None] * columns) / self._at_risk[..., None])

    def score_and_information(self, columns: Floats) -> tuple[Floats, Floats]:
        means, by_model = self.means_at_risk(columns).swapaxes(0, 1), columns.swapaxes(0, 1)
        information = (by_model.mT * self.expected.T[:, None]) @ by_model - means.mT @ means
        return np.einsum("im,imk->mk", self.martingale, columns), information


def fit_cox(sets: RiskSets, columns: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """Fit samples x models x terms by Newton's method, and return the coefficients and their covariances."""
    coefficients = np.zeros(columns.shape[1:])
    covariance, moving = np.zeros((*coefficients.shape, coefficients.shape[1])), np.arange(len(coefficients))
    for _ in range(_MOST_STEPS):
        own = columns[:, moving]
        at = Hazards(sets, offset[:, None] + np.einsum("imk,mk->im", own, coefficients[moving]))
        score, information = at.score_and_information(own)
        covariance[moving] = _inverse(information)
        step = np.einsum("mjk,mk->mj", covariance[moving], score)
        reach = np.ptp(np.einsum("imk,mk->im", own, step), axis=0)
        coefficients[moving] += step / np.maximum(reach / _LONGEST_STEP, 1)[:, None]
        if not len(moving := moving[np.vecdot(step, score) > _CONVERGED]):
            break
    return coefficients, covariance


def _inverse(information: Floats) -> Floats:
    """Invert a stack of matrices, of which a term that does not vary among those at risk leaves some singular."""
    if information.shape[-1] == 1:
        return ratio(information > 0, information)
    scale = ratio(1.0, np.sqrt(np.abs(information.diagonal(axis1=1, axis2=2))))[..., None]
    return np.asarray(scale * np.linalg.pinv(scale * information * scale.mT, rtol=1e-10, hermitian=True) * scale.mT)
