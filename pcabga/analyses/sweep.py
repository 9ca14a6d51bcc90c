"""Does choosing genes first help? Accuracy over methods, rankings and numbers of genes."""

import itertools
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.classify.accuracy import held_out_accuracy, new_accuracy
from pcabga.classify.classifier import Rule, cross_validated
from pcabga.classify.new_samples import NewSamples, admit_test
from pcabga.classify.rules import RuleName, choose_rule
from pcabga.classify.training_set import TrainingSet, Variant
from pcabga.classify.tuning import folds_for
from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import takes_options
from pcabga.data.pending import answered
from pcabga.data.scheduling import one_blas_thread
from pcabga.design.folds import CrossValidation
from pcabga.ordination.methods import MethodName, choose_method
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, StudyOptions, TableOptions
from pcabga.ordination.ranking import STATISTICS, SWEEP_SIZES, RankingName, candidate_sizes
from pcabga.ordination.study import Study
from pcabga.preprocess.replay import replay
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Contents, assemble, extended
from pcabga.results.schema.calls import Sweep
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.variables import Stored

_GRID = "ordination ranking n_genes"


class SweepOptions(DesignOptions, TableOptions, CheckOptions, total=False):
    hold_out: Annotation | None


@keeps_notices
@takes_options(StudyOptions, MethodOptions)
@one_blas_thread()
def selection_sweep(
    data: Any,
    groups: Annotation,
    *,
    test: Any = None,
    test_groups: Annotation | None = None,
    rule: RuleName = "centroid",
    methods: Sequence[MethodName] | None = None,
    scale: bool | None = None,
    rankings: Sequence[RankingName] = ("t", "bss_wss"),
    sizes: Sequence[int] = SWEEP_SIZES,
    cv: CrossValidation = "auto",
    check_scale: bool = True,
    genes: ArrayLike | None = None,
    **options: Unpack[SweepOptions],
) -> xr.Dataset:
    """Cross-validated and test accuracy for each method, ranking and number of genes.

    Parameters
    ----------
    test, test_groups
        Samples for a blind test, and their known groups.
    rule
        How samples are called, as in `bga`: ``centroid``, ``discriminant``, ``threshold`` or ``gaussian``.
    methods
        The ordinations to try: COA and PCA by default.
    rankings
        The statistics to rank genes by: ``t``, ``bss_wss`` or both.
    sizes
        The numbers of genes to try. All genes are always tried too.
    cv
        ``auto``, ``loo``, or a number of folds.
    check_scale
        Refuse test samples that are on another scale than the training data.

    Returns
    -------
    On (ordination, ranking, n_genes): ``cv_accuracy``, with genes ranked inside each fold;
    ``cv_accuracy_ranked_once``, which is optimistic; and ``test_accuracy``. Each comes with its interval,
    its balanced and per-group forms, and its confusion matrix. ``selection_frequency`` says how often each
    gene was selected across folds.

    Examples
    --------
    >>> import pcabga
    >>> sweep = pcabga.selection_sweep(pcabga.datasets.srbct()[0], "group", sizes=[20, 100])
    >>> sweep.n_genes.values.tolist()
    [20, 100, 2308]
    """
    _check_grid(methods, rankings, sizes, cv)
    if (test is None) != (test_groups is None):
        raise InputError("A blind test needs both `test` and `test_groups`.")
    rule_kind, rankings = choose_rule(rule), list(dict.fromkeys(rankings))
    test = None if test is None else admit_test(test, options.get("replicates"), test_groups)
    study = Study.of_groups(data, groups, {**options, "genes": genes, "method": methods and methods[0]}, test)
    names = list(dict.fromkeys(methods or ("coa", "pca")))
    chosen = [choose_method(name, scale if name == "pca" else None, study.recipe.values != "as-is") for name in names]
    for method in chosen:
        study.check_for(method)

    n_genes = candidate_sizes(study.table.n_genes, tuple(sizes))
    shape, points = (len(names), len(rankings), len(n_genes)), list(itertools.product(chosen, rankings, n_genes))
    honest = [Variant.of(study, *point) for point in points]
    optimistic = [Variant.of(study, *point, ranked_once=True) for point in points]
    folds = folds_for(study, rule_kind, cv)
    whole = TrainingSet.of(study, honest, folds, nested=rule_kind.needs_tuning_folds, ranks=True)
    learners = _learners(rule_kind, honest + optimistic, whole)
    results = dict(zip(learners, cross_validated(list(learners.values()), whole, folds.outer), strict=True))

    def accuracy(variants: list[Variant], suffix: str) -> Stored:
        calls = np.reshape([results[variant].calls.predicted for variant in variants], (*shape, -1))
        return held_out_accuracy(study.design, calls, suffix, _GRID)

    times = np.reshape([results[variant].times_selected for variant in honest], (*shape, -1))[
        0
    ]  # alike for all methods
    ranks = np.array([whole.ranking(name).keys.argsort().argsort() + 1 for name in rankings])
    grid = Sweep(
        ordination=np.array(names),
        ranking=np.array(rankings),
        n_genes=np.array(n_genes),
        selection_frequency=study.on_all_genes(np.moveaxis(times, -1, 0) / max(folds.count, 1)),
        gene_rank=study.on_all_genes(ranks.T),
        gene_mean=study.on_all_genes(whole.moments.origin + whole.moments.mean),
    )
    candidates = SelectedGenes(selected=study.on_all_genes(np.ones(study.table.n_genes, dtype=bool)))
    contents: Contents = [
        accuracy(honest, ""),
        accuracy(optimistic, "_ranked_once"),
        grid,
        folds.variables(),
        candidates,
    ]
    parameters = {"method": names, "scale": scale, "rule": rule, "cv": cv} | study.parameters
    cube = assemble("sweep", [*contents, *study.variables()], study.data, parameters)
    if test is not None:
        new = NewSamples.of(cube, test, test_groups)
        samples = new.in_table(replay(cube, new.data, fill_absent=False, check_scale=check_scale).table)
        models = filter(None, (learners[variant].fit(whole) for variant in honest))
        calls = [found.predicted for found in answered(samples.table, (model.predict(samples) for model in models))]
        cube = extended(cube, [new_accuracy(new, np.reshape(calls, (*shape, -1)), _GRID)])
    return with_warnings(cube)


def _check_grid(
    methods: Sequence[str] | None, rankings: Sequence[str], sizes: Sequence[int], cv: CrossValidation
) -> None:
    for ranking in rankings:
        require_choice("rankings", ranking, STATISTICS)
    for size in sizes:
        require_whole_number("sizes", size, least=1)
    if not (methods is None or methods) or not rankings or cv in (None, "none"):
        raise InputError("A sweep needs at least one method, one ranking, and cross-validation.")


def _learners(rule: type[Rule], variants: list[Variant], whole: TrainingSet) -> dict[Variant, Rule]:
    """Make each distinct learner once. One on all genes is made by itself, as `bga` makes it."""
    distinct = list(dict.fromkeys(variants))
    families = [[variant] for variant in distinct if not variant.ranking] + [[v for v in distinct if v.ranking]]
    return {learner.variant: learner for family in filter(None, families) for learner in rule.learners(family, whole)}
