"""Training a model: sum the table, fit it and, where that is asked for or needed, cross-validate."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from pcabga.classify.crossval import CrossValidator, HeldOut
from pcabga.classify.rules.base import Calls, Rule
from pcabga.classify.rules.centroid import NearestCentroid, centroid_gaps
from pcabga.classify.rules.on_axes import AxisRule
from pcabga.classify.selection import Selection, Variant
from pcabga.data.errors import InputError, listing
from pcabga.data.grouping import sum_by
from pcabga.data.labels import decode
from pcabga.data.types import Floats, Ints
from pcabga.design.folds import CrossValidation, Folds, deal, deal_folds
from pcabga.ordination.fit import Fit
from pcabga.ordination.stored import fit_entries
from pcabga.ordination.study import Study
from pcabga.ordination.sums import Sums
from pcabga.preprocess.recipe import require_genes
from pcabga.results.cube import Entries

_INNER_FOLDS = 10
_OUTLIER_QUANTILE, _BEYOND_HELD_OUT, _BEYOND_FITTED = 0.95, 1.5, 2.5


@dataclass(frozen=True)
class Trained:
    selection: Selection
    selects: bool
    variant: Variant
    fit: Fit
    folds: Folds | None = None
    held_out: HeldOut | None = None
    chosen: Mapping[int, Variant] = field(default_factory=dict)  # by each fold, where there was a choice

    @property
    def study(self) -> Study:
        return self.selection.study

    def entries(self, select: str | None, inertia: float) -> Entries:
        """The fit, and the genes' ranks. ``inertia`` is the whole table's."""
        entries = fit_entries(self.study, self.fit)
        entries |= self.selection.entries(select, entries["contribution"][1] @ self.fit.eigenvalue)
        return entries | {
            "outlier_distance": ("", self._outlier_distance(inertia), "distance that is unlike any group")
        }

    def held_out_entries(self, score: Floats, calls: Calls) -> Entries:
        """``score`` is the fitted one."""
        assert self.folds is not None
        assert self.held_out is not None
        study, held_out = self.study, self.held_out
        index = spurious_separation(score, self.fit.centroid, held_out.score, study.design.groups.codes)
        entries = self.folds.entries() | {
            "cv_score": ("sample axis", held_out.score, "cross-validated sample score"),
            "cv_predicted": ("sample", decode(study.design.groups.levels, calls.predicted), "cross-validated call"),
            "cv_distance": ("sample", held_out.distance, "cross-validated distance to the nearest centroid"),
            "spurious_separation": ("", index, "spurious-separation index: 0 if real, 50 or more for noise"),
        }
        if calls.probability is not None:
            entries["cv_probability"] = ("sample group", calls.probability, "cross-validated probability of each group")
        if self.selects:
            frequency = study.on_all_genes(held_out.times_selected / max(self.folds.count, 1))
            entries["selection_frequency"] = ("gene", frequency, "share of folds that selected the gene")
        return entries

    def _outlier_distance(self, inertia: float) -> float:
        """Far beyond the held-out samples' distances or, without any, beyond the spread within groups."""
        if self.held_out is not None and (self.held_out.nearest >= 0).any():
            distance = np.sort(self.held_out.distance[self.held_out.nearest >= 0])
            return _BEYOND_HELD_OUT * float(distance[int(np.ceil(_OUTLIER_QUANTILE * (len(distance) - 1)))])
        n_samples, n_groups = self.study.table.n_samples, len(self.fit.centroid)
        within = max(inertia - float(self.fit.between_inertia), 0)
        return _BEYOND_FITTED * float(np.sqrt(within * (n_samples + n_groups) / (n_samples - n_groups)))


def train(study: Study, candidates: list[Variant], rule: type[Rule], cv: CrossValidation, ranks: bool) -> Trained:
    """Some rules, and a choice among several candidates, need folds even where ``cv`` is None."""
    choosing, reported, on_axes = len(candidates) > 1, cv is not None, rule.on_axes()
    needs_folds = choosing or on_axes.needs_held_out_scores
    folds = folds_for(study, on_axes, cv) if reported or needs_folds or study.design.hold_out else None
    whole = summed(study, candidates, folds, nested=needs_folds and reported, ranks=ranks)
    fits = {variant: whole.fit(variant).oriented() for variant in candidates}
    if folds is None:
        return Trained(whole, ranks, candidates[0], fits[candidates[0]].trimmed())

    validator, centroids = CrossValidator(whole, folds), {variant: fit.centroid for variant, fit in fits.items()}
    results, chosen = validator.run(
        centroids, on_axes if reported else NearestCentroid, choosing=choosing and reported, distances=True
    )
    variant = validator.best(results)
    fit, held_out = fits[variant].trimmed(), results[variant]
    for fold, own in chosen.items():
        rows = folds.outer == fold
        held_out.predicted[rows] = results[own].predicted[rows]
        if held_out.probability is not None and (probability := results[own].probability) is not None:
            held_out.probability[rows] = probability[rows]
    return Trained(
        whole, ranks, variant, fit, folds, replace(held_out, score=held_out.score[:, : len(fit.eigenvalue)]), chosen
    )


def folds_for(study: Study, rule: type[AxisRule], cv: CrossValidation) -> Folds:
    folds = deal_folds(study.design, cv)
    if study.of_cells and rule.needs_held_out_scores and folds.units_per_group.min() < rule.fewest_subjects:
        # Too few donors to hold one out within a fold: the rule then learns from held-out cells.
        inner = deal(study.design.with_role("subject", None), _INNER_FOLDS)
        folds = replace(folds, inner=inner, units_per_group=study.design.groups.sizes)
    if (few := folds.units_per_group < rule.fewest_subjects).any():
        raise InputError(
            f"This rule needs at least {rule.fewest_subjects} subjects (or matched sets) in every group, and "
            f'{listing(study.design.groups.levels[few])} has fewer. Use `rule="centroid"`.'
        )
    return folds


def summed(study: Study, variants: list[Variant], folds: Folds | None, *, nested: bool, ranks: bool) -> Selection:
    """The first pass, into parts fine enough for every fold that will be held out."""
    codes = [] if folds is None else [folds.outer, folds.inner] if nested else [folds.outer]
    whole = Selection(study, Sums(study.summed((variant.method for variant in variants), *codes, squares=ranks)))
    require_genes(whole.passes)
    return whole


def spurious_separation(score: Floats, centroid: Floats, cv_score: Floats, groups: Ints) -> float:
    """How much more the groups overlap once cross-validated (Thioulouse et al. 2021), from 0 to about 100."""
    scored = ~np.isnan(cv_score[:, 0])
    if not scored.all():
        score, cv_score, groups = score[scored], cv_score[scored], groups[scored]
    levels, codes = np.unique(groups, return_inverse=True)
    if len(levels) < 2:
        return np.nan
    sizes = np.bincount(codes)

    def overlap(points: Floats, centres: Floats) -> float:
        n_nearer = np.empty(len(codes))
        for rows in np.array_split(np.arange(len(codes)), 1 + len(codes) * len(levels) // 2**20):
            gaps = centroid_gaps(points[rows], centres)
            n_nearer[rows] = (gaps < gaps[np.arange(len(rows)), codes[rows], None]).sum(axis=1)
        return float((n_nearer / sizes[codes]).sum() / len(levels) ** 2)

    cv_centres = sum_by(cv_score, codes, len(levels)) / sizes[:, None]
    return 200 * (overlap(cv_score, cv_centres) - overlap(score, centroid[levels]))
