"""A model as a test for one group: its cut-off, and how well it then tells that group from the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, TypedDict

import numpy as np
import scipy

from pcabga.classify.accuracy import OVERDISPERSION, Z_95, Dependence, n_effective, wilson_interval
from pcabga.classify.classifier import Calls
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import as_text
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.design.design import Design
from pcabga.results.schema.clinic import Cutoff, Diagnosis
from pcabga.results.variables import Stored, Variables

_EVEN_ODDS = 0.5
_GRID = (np.arange(200) + 0.5) / 200


class DiagnosisOptions(TypedDict, total=False):
    """A test for one group.

    Parameters
    ----------
    positive
        The group to detect. Adds sensitivity, specificity, AUC and predictive values, with intervals, and a ``cutoff``
        on that group's probability.
    prevalence
        The share of positive samples where the test will be used, for the predictive values. By default, the samples'.
    min_sensitivity
        Set the cut-off, on held-out training samples, to find at least this share of new positive samples.
    """

    positive: str | int | None
    prevalence: float | None
    min_sensitivity: float | None


@dataclass(frozen=True)
class DiagnosticTest:
    positive: int  # among the groups
    prevalence: float | None
    min_sensitivity: float | None

    @classmethod
    def of(cls, options: Mapping[str, Any], groups: Labels) -> DiagnosticTest | None:
        shares = {name: options.get(name) for name in ("prevalence", "min_sensitivity")}
        for name, share in shares.items():
            if share is not None and options.get("positive") is None:
                raise InputError(f"`{name}` needs the group to detect. Name it as `positive`.")
            if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
                raise InputError(f"`{name}` must be a share between 0 and 1, such as 0.9, not {share}.")
        if options.get("positive") is None:
            return None
        (name,), names = as_text([options["positive"]]), as_text(groups).tolist()
        if name not in names:
            raise InputError(f"`positive` is {name!r}, which is not a group. They are {listing(names, 20)}.")
        return cls(names.index(name), **shares)

    def cutoff(self, held_out: Calls | None, truth: Ints) -> float:
        """Choose the cut-off of the final model on all held-out samples."""
        if self.min_sensitivity is None:
            return _EVEN_ODDS
        if held_out is None or held_out.probability is None:
            raise InputError("The cut-off for `min_sensitivity` is chosen on held-out samples. Leave out `cv=None`.")
        n_positive = np.count_nonzero((truth == self.positive) & (held_out.predicted >= 0))
        if n_positive / (n_positive + 1) < self.min_sensitivity:
            notice(
                f"With {counted(int(n_positive), 'positive sample')} held out, no cut-off can promise a sensitivity "
                f"above {n_positive / (n_positive + 1):.1%}. The cut-off finds all of them."
            )
        return self._cutoff(held_out.probability[:, self.positive], truth == self.positive)

    def _cutoff(self, probability: Floats, is_positive: Mask) -> float:
        """A new positive sample falls below the k-th lowest of n with probability k / (n + 1).

        The cut-off lies halfway from there to the next negative sample below, which costs no specificity.
        """
        known = ~np.isnan(probability)
        positives, negatives = np.sort(probability[known & is_positive]), probability[known & ~is_positive]
        if self.min_sensitivity is None or not len(positives):
            return _EVEN_ODDS
        highest = positives[max(int(round((1 - self.min_sensitivity) * (len(positives) + 1), 9)), 1) - 1]
        return float(highest + negatives[negatives < highest].max(initial=0)) / 2

    def held_out(self, calls: Calls, truth: Ints, fold: Ints) -> Calls:
        """Call each fold by a cut-off that was chosen on the others."""
        if calls.probability is None:
            return calls
        probability, cutoffs = calls.probability[:, self.positive], np.empty(len(truth))
        for held in (fold == each for each in np.unique(fold)):
            cutoffs[held] = self._cutoff(probability[~held], truth[~held] == self.positive)
        return self.called(calls, cutoffs)

    def cross_validated(self, calls: Calls, design: Design, fold: Ints) -> tuple[Calls, list[Variables | Stored]]:
        """Return the held-out calls as this test makes them, with its figures and the final model's cut-off."""
        truth = design.groups.codes
        cutoff, calls = Cutoff(cutoff=self.cutoff(calls, truth)), self.held_out(calls, truth, fold)
        figures = self.judged(calls, truth, Dependence.of_held_out(design))
        return calls, [figures.stored("cv_", note="cross-validated"), cutoff]

    def called(self, calls: Calls, cutoff: Floats | float) -> Calls:
        """A sample below the cut-off gets the likeliest of the other groups."""
        assert calls.probability is not None
        others = np.where(np.arange(calls.probability.shape[1]) == self.positive, -1, calls.probability)
        predicted = np.where(calls.probability[:, self.positive] >= cutoff, self.positive, others.argmax(axis=1))
        return calls._replace(predicted=np.where(calls.predicted < 0, -1, predicted))

    def judged(self, calls: Calls, truth: Ints, dependence: Dependence) -> Diagnosis:
        known = (truth >= 0) & (calls.predicted >= 0)
        sides = known & (truth == self.positive), known & (truth != self.positive)
        is_right = (calls.predicted == self.positive) == sides[0]
        sizes = [n_effective(dependence, side) if side.any() else np.nan for side in sides]
        rates = [is_right[side].mean() if side.any() else np.nan for side in sides]
        figures = [each for rate, n in zip(rates, sizes, strict=True) for each in (rate, *wilson_interval(rate, n))]
        prevalence = self.prevalence or sides[0].sum() / max(known.sum(), 1)
        if calls.probability is None or np.isnan(sizes).any():
            figures += [np.nan] * 9
        else:
            ranks = scipy.stats.rankdata(calls.probability[known, self.positive])[sides[0][known]]
            auc = (ranks.mean() - (len(ranks) + 1) / 2) / sides[1].sum()
            figures += [auc, *_auc_interval(auc, sizes[0], sizes[1], OVERDISPERSION if dependence.held_out else 1)]
            figures += _predictive_value(rates, sizes, prevalence)
            figures += _predictive_value(rates[::-1], sizes[::-1], 1 - prevalence)
        return Diagnosis(**dict(zip((each.name for each in fields(Diagnosis)), [*figures, prevalence], strict=True)))


def _auc_interval(auc: float, n_positive: float, n_negative: float, dispersion: float) -> tuple[float, float]:
    """Newcombe's score interval (2006, Stat Med 25:559), which holds up to an area of one."""
    area = np.append(np.linspace(0, 1, 2001), auc)
    shape = 1 + ((n_positive + n_negative) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    variance = dispersion * area * (1 - area) * shape / (n_positive * n_negative)
    plausible = area[np.square(area - auc) <= Z_95**2 * variance]
    return plausible.min(), plausible.max()


def _predictive_value(rates: list[float], sizes: list[float], prevalence: float) -> list[float]:
    """Apply Bayes's rule to a side's rate and the other's; and for the interval, to their Jeffreys posteriors."""

    def value(own: Any, other: Any) -> Any:
        with np.errstate(invalid="ignore"):  # a call that is never made has none
            return own * prevalence / (own * prevalence + (1 - other) * (1 - prevalence))

    own, other = (
        scipy.special.betaincinv(n * rate + 0.5, n * (1 - rate) + 0.5, _GRID)
        for rate, n in zip(rates, sizes, strict=True)
    )
    found, (low, high) = value(*rates), np.quantile(value(own[:, None], other), [0.025, 0.975])
    return [found, np.fmin(low, found), np.fmax(high, found)]
