"""A panel: a few genes whose weights sum to zero on log values (Altenbuchinger et al. 2017, Bioinformatics 33:2790).

A sample's depth or brightness then cancels, so no other gene need be measured. The genes are regressed on the outcome,
whatever its kind, and chosen forward by the gain in Mahalanobis distance along their slopes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy
import xarray as xr

from pcabga.classify.cross_validation import cross_validate
from pcabga.classify.discriminant.subsample import Subsample
from pcabga.classify.shift import shift_of
from pcabga.classify.training_set import TrainingSet
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.ids import positions
from pcabga.data.matrices import ratio
from pcabga.data.order import coarsened
from pcabga.data.pending import Pending
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.design import Design
from pcabga.model.nuisance import NuisanceProjection
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.study import Study
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import Survey
from pcabga.results.schema.clinic import PanelGenes, PanelGrowth

_BEST, _STEADIEST = 300, 20
_MOST_GENES, _MOST_SAMPLES, _MOST_VALUES = 200, 20_000, 10**8
_SMALLER_SIZES = (2, 3, 5, 10, 20, 50, 100)
_PERCENTILE_ADDED = 5
_LEVEL_VARIANCE = 1e4  # of a sample's level, over a gene's: so large that no weight is spent on it


@dataclass(frozen=True)
class Panel:
    """Its scores are ``logs @ weights + intercept``. Values are samples x its ``genes``, as their file has them."""

    genes: Ints
    takes_logs: bool
    pseudocount: float  # as a share of the sample's mean, so that depth cancels at zeros too
    mean: Floats
    sd: Floats
    slopes: Floats  # scores x genes
    weights: Floats
    intercept: Floats
    margin: float = np.nan

    def logs(self, values: Floats) -> Floats:
        """A missing value is put where the sample's other genes suggest."""
        return _filled(_logged(values, self.pseudocount) if self.takes_logs else values, self.mean)

    def scores(self, logs: Floats) -> Floats:
        return logs @ self.weights + self.intercept

    def residuals(self, logs: Floats) -> Floats:
        """Return what neither a sample's level nor any mix of outcomes could give, with a usual length of one."""
        scale = 1 / np.sqrt(np.square(self.sd) + _typical(np.square(self.sd)))
        others = scipy.linalg.null_space(np.vstack([scale, self.slopes * scale]), rcond=1e-9)
        return ratio((logs - self.mean) * scale @ others, np.linalg.norm(others.T * scale * self.sd))

    def distances(self, logs: Floats) -> Floats:
        return np.asarray(np.square(self.residuals(logs)).sum(axis=1, keepdims=True))

    def shift(self, logs: Floats) -> float:
        return shift_of(residuals, 1.0) if (residuals := self.residuals(logs)).size else np.nan

    def variables(self, study: Study) -> PanelGenes:
        return PanelGenes(
            panel_gene=study.genes[self.genes].to_numpy(),
            panel_mean=self.mean,
            panel_sd=self.sd,
            panel_slope=self.slopes,
            panel_pseudocount=self.pseudocount,
            panel_takes_logs=self.takes_logs,
        )

    def on_all_genes(self, values: Floats, study: Study) -> Floats:
        spread = np.zeros((study.data.sizes["gene"], *values.shape[1:]))
        spread[study.prepared.genes[self.genes]] = values
        return spread

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Panel:
        """Read a model's panel, on all of its genes. Of a number or a risk, the intercept's parts are added."""
        stored, genes = PanelGenes.of(model), positions(model.indexes["panel_gene"], model.indexes["gene"])
        weights = model["signature_weight"].transpose("gene", ...).values[genes].reshape(len(genes), -1)
        intercept = model["signature_intercept"].values.reshape(weights.shape[1], -1).sum(axis=1)
        formula = stored.panel_takes_logs, stored.panel_pseudocount, stored.panel_mean, stored.panel_sd
        return cls(genes, *formula, stored.panel_slope, weights, intercept)


type Measure = Callable[[Panel, Floats], Floats]


def are_amounts(survey: Survey) -> bool:
    return survey.percentiles.are_like_amounts or not (survey.is_signed or survey.looks_logged)


def as_measured(values: Floats, recipe: Recipe) -> Floats:
    """An intensity that is missing was too low to see."""
    return np.nan_to_num(values) if recipe.missing == "low" and recipe.logs else values


def _logged(amounts: Floats, pseudocount: float) -> Floats:
    amounts = amounts.clip(min=0)
    level = _mean_of_present(amounts, axis=1)[:, None]
    return np.log2(amounts + pseudocount * np.where(level > 0, level, 1))


def _filled(logs: Floats, mean: Floats) -> Floats:
    return np.where(np.isnan(logs), mean + _mean_of_present(logs - mean, axis=1)[:, None], logs)


def _mean_of_present(values: Floats, axis: int) -> Floats:
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


class Target(ABC):
    """What a panel needs to know of its outcome."""

    @abstractmethod
    def columns(self, design: Design, included: Mask) -> Floats:
        """Return samples x scores: what the genes are regressed on."""

    @abstractmethod
    def inner_folds(self, training: TrainingSet) -> Ints: ...

    @abstractmethod
    def centred(self, panel: Panel, included: Mask) -> Panel:
        """Set the intercept of a panel whose scores average zero."""

    @abstractmethod
    def calibrated(self, panel: Panel, included: Mask, scores: Floats, rows: Ints, fold: Ints) -> Panel:
        """Scale a panel by the scores that some rows got in inner folds."""


@dataclass(frozen=True)
class PanelChoice:
    """A study's values, and the order in which each training set chooses its genes."""

    study: Study
    target: Target
    size: int
    _chosen: dict[bytes, Ints] = field(default_factory=dict)  # panels of all sizes share them

    def __post_init__(self) -> None:
        table = self.study.table
        if require_whole_number("panel", self.size, least=2) > (most := min(_MOST_GENES, table.n_genes)):
            raise InputError(f"`panel` can have at most {most} genes here, not {self.size:,}.")
        if self.study.design.adjust:
            raise InputError("A `panel` reads nothing but its own genes. Leave out `adjust`.")
        if table.n_samples > _MOST_SAMPLES or table.n_samples * table.n_genes > _MOST_VALUES:
            raise InputError(
                f"A `panel` is chosen from at most {_MOST_SAMPLES:,} samples and {_MOST_VALUES:,} values. Pass fewer "
                "`genes`, or the sums of `pseudobulk`."
            )

    def growth(self, skill: Callable[[PanelLearner], float], of_whole_panel: float) -> PanelGrowth:
        sizes = [size for size in _SMALLER_SIZES if size < self.size]
        found = [skill(PanelLearner(self, size)) for size in sizes]
        return PanelGrowth(panel_size=np.array([*sizes, self.size]), panel_skill=np.array([*found, of_whole_panel]))

    @cached_property
    def subsample(self) -> Subsample:
        return Subsample.of(self.study, total=0.0)

    @cached_property
    def values(self) -> Floats:
        prepared = self.study.prepared
        return as_measured(prepared.raw.genes(prepared.genes).to_numpy(), prepared.recipe)

    @cached_property
    def _takes_logs(self) -> bool:
        return self.study.recipe.logs or are_amounts(self.study.prepared.survey)

    @cached_property
    def _small_amount(self) -> float:
        positive = self.values[self.values > 0]
        return float(np.percentile(positive, _PERCENTILE_ADDED)) if self._takes_logs and len(positive) else 1.0

    def _panel_of(self, genes: Ints, included: Mask) -> tuple[Panel, Floats]:
        """Return a panel that has no weights yet, and every sample's logs."""
        values = self.values[:, genes]
        level = _mean_of_present(values[included].clip(min=0), axis=1).mean()
        pseudocount = self._small_amount / (level or 1) if self._takes_logs else 0.0
        logs = _logged(values, pseudocount) if self._takes_logs else values
        mean, nothing = _mean_of_present(logs[included], axis=0), np.zeros(0)
        return Panel(genes, self._takes_logs, pseudocount, mean, nothing, nothing, nothing, nothing), _filled(
            logs, mean
        )

    @cached_property
    def _levelled_logs(self) -> Floats:
        """Of all genes, less each sample's level, which would hide how steady a gene is."""
        panel, logs = self._panel_of(np.arange(self.values.shape[1]), np.ones(len(self.values), dtype=bool))
        return np.asarray(logs - np.median(logs - panel.mean, axis=1, keepdims=True))

    def _regressed(self, logs: Floats, included: Mask) -> tuple[Floats, Floats]:
        """Return scores x genes of slopes, and the residuals, scaled so that their products are covariances."""
        nuisance = NuisanceProjection(self.study.design, included.astype(np.float64))
        columns = nuisance.residuals(self.target.columns(self.study.design, included))[included]
        residuals = nuisance.residuals(logs)[included]
        slopes = np.linalg.pinv(columns, rtol=1e-9) @ residuals
        residuals -= columns @ slopes
        return slopes, residuals / np.sqrt(len(residuals))

    def _genes(self, training: TrainingSet) -> Ints:
        included = training.moments.included
        if (key := included.tobytes()) not in self._chosen:
            slopes, residuals = self._regressed(self._levelled_logs, included)
            variance, rank = np.einsum("ij,ij->j", residuals, residuals), self.study.prepared.gene_order
            signal, typical = np.square(slopes).sum(axis=0), _typical(variance[training.passes])
            best = np.lexsort((rank, -coarsened(signal / (variance + typical)), ~training.passes))[:_BEST]
            steadiest = np.lexsort((rank, coarsened(variance + signal), ~training.passes))[:_STEADIEST]
            candidates = np.concatenate([best, np.setdiff1d(steadiest, best, assume_unique=True)])
            covariance = _covariance(residuals[:, candidates], typical)
            self._chosen[key] = candidates[_chosen_forward(covariance, slopes[:, candidates].T, self.size)]
        return self._chosen[key]

    def fitted(self, training: TrainingSet, size: int) -> Panel:
        """Weigh the chosen genes, on the very logs that a new sample will give."""
        included = training.moments.included
        panel, logs = self._panel_of(self._genes(training)[:size], included)
        slopes, residuals = self._regressed(logs - (logs - panel.mean).mean(axis=1, keepdims=True), included)
        variance = np.einsum("ij,ij->j", residuals, residuals)
        weights = np.linalg.solve(_covariance(residuals, _typical(variance)), slopes.T)
        weights -= weights.mean(axis=0)
        intercept = -logs[included].mean(axis=0) @ weights
        panel = replace(panel, sd=np.sqrt(variance), slopes=slopes, weights=weights, intercept=intercept)
        return self.target.centred(panel, included)


def _typical(variance: Floats) -> float:
    return float(np.median(variance[variance > 0])) if variance.any() else 1.0


def _covariance(residuals: Floats, typical: float) -> Floats:
    """Shrink halfway to a moderated diagonal, and add the variance of a sample's level to every cell."""
    sample = residuals.T @ residuals
    return np.asarray((sample + np.diag(sample.diagonal() + typical)) / 2 + _LEVEL_VARIANCE * typical)


def _chosen_forward(covariance: Floats, slopes: Floats, size: int) -> Ints:
    """Add genes one by one, as in a pivoted Cholesky factorisation. One gene alone tells nothing, so the best leads."""
    chosen, factor = [0], np.zeros((len(slopes), size))
    variance = covariance.diagonal().copy()
    for step in range(size - 1):
        gene = chosen[-1]
        factor[:, step] = (covariance[:, gene] - factor @ factor[gene]) / np.sqrt(variance[gene])
        slopes = slopes - np.outer(factor[:, step], slopes[gene] / np.sqrt(variance[gene]))
        variance -= np.square(factor[:, step])
        variance[chosen] = np.inf
        gain = coarsened(np.square(slopes).sum(axis=1) / variance)
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
    return np.array(chosen)


@dataclass(frozen=True)
class FittedPanel:
    """A panel beside its study's values, so that it can score held-out rows."""

    panel: Panel
    values: Floats
    selected: Mask
    measure: Measure

    def predict(self, samples: UnseenSamples) -> Pending[Floats]:
        return Pending.ready(
            self.measure(self.panel, self.panel.logs(self.values[np.ix_(samples.rows, self.panel.genes)]))
        )


@dataclass(frozen=True)
class PanelLearner:
    choice: PanelChoice
    size: int
    calibrates: bool = True
    measure: Measure = Panel.scores  # of held-out samples

    fits_stacks = False

    def fit(self, training: TrainingSet) -> FittedPanel:
        choice, included = self.choice, training.moments.included
        panel = choice.fitted(training, self.size)
        if self.calibrates:
            own = choice.subsample.training.without(~included)
            fold = choice.target.inner_folds(own)
            scores = replace(self, calibrates=False).held_out(own, fold)
            rows = np.flatnonzero(np.isfinite(scores).any(axis=1))
            panel = choice.target.calibrated(panel, included, scores[rows], rows, fold[rows])
        return FittedPanel(panel, choice.values, training.passes, self.measure)

    def held_out(self, training: TrainingSet, fold: Ints) -> Floats:
        """Return samples x scores, which are NaN for a sample that was not judged."""
        design = self.choice.study.design
        scores = np.full(self.choice.target.columns(design, training.moments.included).shape, np.nan)
        for each in cross_validate([self], training, fold):
            scores[each.rows[each.is_judged]] = each.prediction[each.is_judged]
        return scores
