"""Training on a whole study: its axes, the number of genes, the rule, and how they do on held-out samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcabga.classify.accuracy import held_out_accuracy
from pcabga.classify.classifier import Calls, Classifier, CrossValidated, Rule, cross_validated
from pcabga.classify.diagnosis import DiagnosticTest
from pcabga.classify.on_axes import NearestCentroid, spurious_separation, usual_distance
from pcabga.classify.panel_of_groups import train_panel
from pcabga.classify.rules import ClassifierOptions, choose_rule
from pcabga.classify.training_set import TrainingSet, Variant, candidate_variants
from pcabga.classify.tuning import BestOf, best_variant, folds_for
from pcabga.data.errors import InputError, counted
from pcabga.data.ids import label_order
from pcabga.data.labels import decode
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.order import descending
from pcabga.data.table import Request
from pcabga.data.types import Floats, Ints
from pcabga.design.folds import CrossValidation
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.projection import Scores, fitted_scores, total_inertia
from pcabga.ordination.study import Study
from pcabga.results.cube import Contents
from pcabga.results.schema.axes import Centroids, GeneRanks, Inertia
from pcabga.results.schema.calls import HeldOutCalls
from pcabga.results.schema.clinic import Cutoff
from pcabga.results.variables import Variables

_NO_DIFFERENCE = 1e-20  # a between-group share of inertia below this is rounding
_BEYOND_HELD_OUT, _BEYOND_FITTED = 1.5, 2.5


@dataclass(frozen=True)
class Training:
    whole: TrainingSet
    rule: type[Rule]
    candidates: Sequence[Variant]
    select: str | None
    chosen: int  # among the candidates

    @classmethod
    def of(cls, study: Study, options: ClassifierOptions, cv: CrossValidation) -> Training:
        """Deal the folds and take the moments. With ``select``, tune the number of genes, even if ``cv`` is None."""
        rule, select = choose_rule(options["rule"]), options["select"]
        candidates = candidate_variants(study, select, options["n_genes"])
        tunes = len(candidates) > 1 or rule.needs_tuning_folds
        folds = folds_for(study, rule, cv) if cv is not None or tunes or study.design.hold_out else None
        whole = TrainingSet.of(study, candidates, folds, nested=tunes and cv is not None, ranks=select is not None)
        return cls(whole, rule, candidates, select, best_variant(candidates, whole))

    @property
    def axes(self) -> GroupAxes:
        return self.whole.axes(self.candidates[self.chosen])

    @cached_property
    def learners(self) -> Sequence[Rule]:
        return self.rule.learners(self.candidates, self.whole)

    def classifier(self) -> Classifier:
        classifier = self.learners[self.chosen].fit(self.whole)
        assert classifier is not None
        return classifier

    def scores(self, *others: Request) -> tuple[Scores, Inertia, list[Floats]]:
        """Score the training samples, in a pass that serves other requests too."""
        study, axes = self.whole.study, self.axes
        scores, answers = fitted_scores(study.table, axes, *others, lengths=axes.weighting.inertia is None)
        inertia = total_inertia(axes, scores)
        least = _NO_DIFFERENCE * max(inertia + axes.nuisance_inertia, study.method.on_profiles)
        if study.options["check_degenerate"] and not axes.between_inertia > least:
            raise InputError(
                "The groups have identical means on the genes analysed, so no axis separates them. COA and NSC "
                'compare proportions, and need two genes or more: check the data, or try `method="pca"`.'
            )
        if n_empty := int((scores.mass == 0).sum()):
            notice(f"{counted(n_empty, 'sample')} had only zeros in the genes analysed, and got weight 0 and score 0.")
        return (
            scores,
            Inertia(total_inertia=inertia, inertia_ratio=float(ratio(axes.between_inertia, inertia))),
            answers,
        )

    def cross_validated(self, with_calls: bool) -> CrossValidated | None:
        """Place every sample on axes that never saw it and, if asked, call it by a rule that never saw it."""
        if self.whole.folds is None:
            return None
        fold, variant, centroid = self.whole.folds.outer, self.candidates[self.chosen], self.axes.centroid
        is_tuned = len(self.candidates) > 1
        if with_calls and not is_tuned and issubclass(self.rule, NearestCentroid):  # one round gives both
            return cross_validated([self.rule(variant, centroid)], self.whole, fold)[0]
        ((on_axes, times_selected),) = cross_validated([NearestCentroid(variant, centroid)], self.whole, fold)
        if not with_calls:
            return CrossValidated(on_axes, times_selected)
        ((calls, _),) = cross_validated([BestOf(self.learners) if is_tuned else self.learners[0]], self.whole, fold)
        return CrossValidated(calls._replace(score=on_axes.score, distance=on_axes.distance), times_selected)

    def trained(self, with_calls: bool, panel: int | None) -> tuple[CrossValidated | None, list[Variables]]:
        """Return what the held-out samples got, and the rule or the panel as a model stores it."""
        held_out = self.cross_validated(with_calls and panel is None)
        if panel is None:
            return held_out, self.classifier().variables(self.whole.study)
        calls, stored = train_panel(self.whole, panel, with_calls)
        if held_out and calls:
            held_out = held_out._replace(
                calls=calls._replace(score=held_out.calls.score, distance=held_out.calls.distance)
            )
        return held_out, stored

    def diagnosed(self, calls: Calls | None, test: DiagnosticTest | None) -> tuple[Calls | None, Contents]:
        """Return the held-out calls as a test for one group makes them, with its cut-off and its figures."""
        if test is None:
            return calls, []
        design = self.whole.study.design
        if calls is None or self.whole.folds is None:
            return calls, [Cutoff(cutoff=test.cutoff(calls, design.groups.codes))]
        return test.cross_validated(calls, design, self.whole.folds.outer)

    def held_out_variables(self, calls: Calls, fitted_score: Floats) -> Contents:
        assert self.whole.folds is not None
        design = self.whole.study.design
        nothing = np.full(fitted_score.shape, np.nan)  # where no fold could be held out
        score, probability = nothing if calls.score is None else calls.score, calls.probability
        if probability is None and self.rule.has_probabilities:
            probability = np.full((len(score), design.n_groups), np.nan)
        held_out = HeldOutCalls(
            cv_predicted=decode(design.groups.levels, calls.predicted),
            cv_probability=probability,
            cv_score=score,
            cv_distance=nothing[:, 0] if calls.distance is None else calls.distance,
            spurious_separation=spurious_separation(fitted_score, self.axes.centroid, score, design.groups.codes),
        )
        return [held_out_accuracy(design, calls.predicted), held_out, self.whole.folds.variables()]

    def centroids(self, held_out: CrossValidated | None, inertia: float) -> Centroids:
        """Put outliers far beyond the held-out samples' distances or, without any, beyond the spread within groups."""
        limit = _BEYOND_HELD_OUT * usual_distance(held_out.calls) if held_out else np.nan
        if np.isnan(limit):
            n_samples, n_groups = self.whole.study.table.n_samples, len(self.axes.centroid)
            within = max(inertia - float(self.axes.between_inertia), 0)
            limit = _BEYOND_FITTED * np.sqrt(within * (n_samples + n_groups) / (n_samples - n_groups))
        return Centroids(centroid=self.axes.centroid, outlier_distance=limit)

    def gene_ranks(self, contribution: Floats, times_selected: Ints | None) -> GeneRanks:
        """Rank every gene of the data: by the statistic, or else by its between-group inertia."""
        study, ids, statistic, frequency = self.whole.study, self.whole.study.data.indexes["gene"], None, None
        if self.select is None:
            order = descending(contribution @ self.axes.eigenvalue, ids)
        else:
            ranking, genes = self.whole.ranking(self.select), study.prepared.genes
            statistic = study.on_all_genes(
                np.sqrt(ranking.statistic) if self.select == "t" else ranking.statistic, np.nan
            )
            left_out = np.setdiff1d(np.arange(len(ids)), genes)
            order = np.append(genes[np.argsort(ranking.keys)], left_out[np.argsort(label_order(ids[left_out]))])
            if times_selected is not None and self.whole.folds is not None:
                frequency = study.on_all_genes(times_selected / max(self.whole.folds.count, 1))
        rank = np.empty(len(ids), dtype=np.intp)
        rank[order] = np.arange(1, len(ids) + 1)
        return GeneRanks(gene_rank=rank, gene_statistic=statistic, selection_frequency=frequency)
