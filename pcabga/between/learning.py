"""The engine's parts, in order: sum, fit, and where it is asked for or needed, cross-validate."""

from dataclasses import dataclass, replace
from typing import get_args

from pcabga.between.axes import Axes
from pcabga.between.crossval import CrossValidator, HeldOut
from pcabga.between.folds import CrossValidation, Folds, deal_folds
from pcabga.between.methods import Method
from pcabga.between.ranking import RankingName, candidate_sizes
from pcabga.between.study import Study, Training, Variant
from pcabga.data.errors import InputError, listing, require_choice, require_whole_number
from pcabga.data.scheduling import one_blas_thread
from pcabga.preprocess.prepare import require_genes

_LEAST_SUBJECTS_FOR_GAUSSIAN = 3


@dataclass(frozen=True)
class Learned:
    whole: Training
    candidates: list[Variant]
    variant: Variant
    axes: Axes
    folds: Folds | None = None
    held_out: HeldOut | None = None


@one_blas_thread()
def learn(
    study: Study, method: Method, rule: str, select: str | None, n_genes: int | str | None, cv: CrossValidation
) -> Learned:
    """The gaussian rule and a chosen number of genes need folds even where ``cv`` is None."""
    candidates = _candidates(study, method, select, n_genes)
    choosing = len(candidates) > 1
    needs_folds = choosing or rule == "gaussian"
    folds = folds_for(study, rule, cv) if cv is not None or needs_folds else None
    whole = summed(study, candidates, folds, nested=needs_folds and cv is not None, ranks=select is not None)
    fits = whole.fit_all(candidates)
    if folds is None:
        return Learned(whole, candidates, candidates[0], fits[candidates[0]].trimmed())

    validator, reported = CrossValidator(whole, folds), cv is not None
    centroids = {variant: axes.centroid[0] for variant, axes in fits.items()}
    results, nested_calls = validator.run(
        centroids, rule if reported else "centroid", choosing=choosing and reported, distances=True
    )
    variant = validator.best(results)
    axes, held_out = fits[variant].trimmed(), results[variant]
    calls = held_out.predicted if nested_calls is None else nested_calls
    held_out = replace(held_out, score=held_out.score[:, : axes.eigenvalue.shape[1]], predicted=calls)
    return Learned(whole, candidates, variant, axes, folds, held_out)


def folds_for(study: Study, rule: str, cv: CrossValidation) -> Folds:
    folds = deal_folds(study.design, cv)
    if rule == "gaussian" and (few := folds.units_per_group < _LEAST_SUBJECTS_FOR_GAUSSIAN).any():
        raise InputError(
            "The gaussian rule needs at least three subjects (or blocks) in every group, and "
            f"{listing(study.design.groups.levels[few])} has fewer. Use --rule centroid."
        )
    return folds


def summed(study: Study, variants: list[Variant], folds: Folds | None, *, nested: bool, ranks: bool) -> Training:
    """The first pass, into cells fine enough for every fold that will be held out."""
    codes = [] if folds is None else [folds.outer, folds.inner] if nested else [folds.outer]
    whole = study.whole(study.cells(variants, *codes, ranks=ranks))
    require_genes(whole.passes)
    return whole


def _candidates(study: Study, method: Method, select: str | None, n_genes: int | str | None) -> list[Variant]:
    require_choice("--select", select, (None, *get_args(RankingName)))
    if select is None and n_genes is not None:
        raise InputError("--n-genes needs a ranking to choose them by. Add --select t or --select bss_wss.")
    if select is None:
        return [Variant(method)]
    if n_genes in (None, "auto"):
        return [study.variant(method, select, size) for size in candidate_sizes(study.table.n_genes)]
    return [study.variant(method, select, require_whole_number("--n-genes", n_genes, least=1))]
