"""What was learned, as the variables of a model's cube."""

import numpy as np

from pcabga.between.accuracy import accuracy_entries, confusion, spurious_separation
from pcabga.between.classifier import Classifier
from pcabga.between.crossval import HeldOut
from pcabga.between.excerpt import Excerpt
from pcabga.between.fitted import Fitted, gene_entries, score_training
from pcabga.between.folds import Folds
from pcabga.between.intake import Intake
from pcabga.between.learning import Learned
from pcabga.data.errors import InputError, counted
from pcabga.data.ids import label_order
from pcabga.data.labels import decode
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.order import descending
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.types import Floats
from pcabga.results.cube import Entries

_NO_DIFFERENCE = 1e-20  # a between-group share of inertia below this is rounding
_OUTLIER_QUANTILE, _BEYOND_HELD_OUT, _BEYOND_FITTED = 0.95, 1.5, 2.5


@one_blas_thread()
def model_entries(intake: Intake, learned: Learned, rule: str, select: str | None) -> tuple[Fitted, Entries]:
    study, axes = intake.study, learned.axes
    frame, eigenvalue = axes.frame, axes.eigenvalue[0]
    unit_axes = (axes.direction[0] * ratio(1.0, np.sqrt(frame.metric[0]))).T
    excerpt = Excerpt.of(study, unit_axes, np.arange(study.table.n_genes)[frame.genes])
    fitted = score_training(learned.whole, axes, excerpt.request)
    mass = fitted.scores.mass[:, 0]
    if n_empty := int((mass == 0).sum()):
        notice(f"{counted(n_empty, 'sample')} had only zeros in the genes analysed, and got weight 0 and score 0.")

    cv_score = None if learned.held_out is None else learned.held_out.score
    classifier = Classifier.learn(rule, axes, study.design.groups, fitted.scores.score, cv_score)
    entries = inertia_entries(intake, fitted) | classifier.entries() | excerpt.entries(fitted.extras[0])
    entries |= gene_entries(frame, learned.variant.method, unit_axes, eigenvalue, intake.prepared)
    entries |= _rank_entries(intake, learned, select, entries["contribution"][1] @ eigenvalue)
    return fitted, entries | {
        "centroid": ("group axis", axes.centroid[0], "group centroid"),
        "score": ("sample axis", fitted.scores.score[:, 0], "fitted sample score"),
        "sample_weight": ("sample", ratio(mass, mass.sum()), "sample weight w"),
        "outlier_distance": ("", _outlier_distance(fitted, learned.held_out), "distance that is unlike any group"),
    }


def inertia_entries(intake: Intake, fitted: Fitted) -> Entries:
    between, on_profiles = fitted.axes.eigenvalue.sum(), fitted.axes.frame.profile is not None
    if intake.check_degenerate and not between > _NO_DIFFERENCE * max(fitted.inertia, on_profiles):
        raise InputError(
            "The groups have identical means on the genes analysed, so no axis separates them. COA and NSC "
            "compare proportions, and need two genes or more: check the data, or try --method pca."
        )
    return {
        "inertia_ratio": ("", ratio(between, fitted.inertia), "share of the inertia that lies between groups"),
        "total_inertia": ("", fitted.inertia, "inertia of the analysed table"),
    }


def cv_entries(intake: Intake, folds: Folds, held_out: HeldOut, fitted: Fitted, selects: bool) -> Entries:
    groups = intake.study.design.groups
    index = spurious_separation(fitted.scores.score[:, 0], fitted.axes.centroid[0], held_out.score, groups.codes)
    table = confusion(groups.codes, held_out.predicted, len(groups.levels))
    entries = accuracy_entries(table, groups.levels, "cv", "cross-validated")
    entries |= folds.entries() | {
        "cv_score": ("sample axis", held_out.score, "cross-validated sample score"),
        "cv_predicted": ("sample", decode(groups.levels, held_out.predicted), "cross-validated call"),
        "cv_distance": ("sample", held_out.distance, "cross-validated distance to the nearest centroid"),
        "spurious_separation": ("", index, "spurious-separation index: 0 if real, 50 or more for noise"),
    }
    if selects:
        frequency = intake.prepared.on_all_genes(held_out.times_selected / max(folds.count, 1))
        entries["selection_frequency"] = ("gene", frequency, "share of folds that selected the gene")
    return entries


def _rank_entries(intake: Intake, learned: Learned, select: str | None, between_inertia: Floats) -> Entries:
    ids, entries = intake.data.indexes["gene"], {}
    if select is None:
        order = descending(between_inertia, ids)
    else:
        ranking, genes = learned.whole.ranking(select), intake.prepared.genes
        statistic = np.sqrt(ranking.statistic[0]) if select == "t" else ranking.statistic[0]
        entries["gene_statistic"] = ("gene", intake.prepared.on_all_genes(statistic, np.nan), f"{select} statistic")
        left_out = np.setdiff1d(np.arange(len(ids)), genes)
        order = np.append(genes[np.argsort(ranking.keys[0])], left_out[np.argsort(label_order(ids[left_out]))])
    rank = np.empty(len(ids), dtype=np.intp)
    rank[order] = np.arange(1, len(ids) + 1)
    return entries | {"gene_rank": ("gene", rank, f"rank of the gene by {select or 'between-group inertia'}, from 1")}


def _outlier_distance(fitted: Fitted, held_out: HeldOut | None) -> float:
    """Far beyond the held-out samples' distances or, without any, beyond the spread within groups."""
    if held_out is not None and len(distance := np.sort(held_out.distance[~np.isnan(held_out.distance)])):
        return _BEYOND_HELD_OUT * float(distance[int(np.ceil(_OUTLIER_QUANTILE * (len(distance) - 1)))])
    n_samples, n_groups = len(fitted.scores.mass), fitted.axes.centroid.shape[1]
    within = max(fitted.inertia - fitted.axes.eigenvalue.sum(), 0)
    return _BEYOND_FITTED * float(np.sqrt(within * (n_samples + n_groups) / (n_samples - n_groups)))
