"""Does choosing genes first help? Accuracy over methods, rankings and numbers of genes."""

from collections.abc import Sequence
from typing import Any, Unpack, get_args

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.classify.crossval import CrossValidator, HeldOut
from pcabga.classify.new_samples import NewSamples, admit_test
from pcabga.classify.rules.centroid import nearest_centroid
from pcabga.classify.rules.known import AxisRuleName, choose_rule
from pcabga.classify.selection import Selection, Variant
from pcabga.classify.training import folds_for, summed
from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import takes_options
from pcabga.data.scheduling import one_blas_thread
from pcabga.design.folds import CrossValidation
from pcabga.inference.intervals import accuracy_entries, cv_accuracy_entries
from pcabga.ordination.methods import MethodName, choose_method
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, StudyOptions, TableOptions
from pcabga.ordination.projection import fitted_scores, projected
from pcabga.ordination.ranking import STATISTICS, SWEEP_SIZES, RankingName, candidate_sizes
from pcabga.ordination.study import Study
from pcabga.preprocess.replay import replay
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Entries, assemble, extended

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
    rule: AxisRuleName = "centroid",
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
        How scores become calls: ``centroid``, the paper's ``threshold``, or ``gaussian``.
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
    require_choice("rule", rule, get_args(AxisRuleName))
    rule_kind, rankings = choose_rule(rule).on_axes(), list(dict.fromkeys(rankings))
    test = None if test is None else admit_test(test, options.get("replicates"), test_groups)
    study = Study.of_groups(data, groups, {**options, "genes": genes, "method": methods and methods[0]}, test)
    names = list(dict.fromkeys(methods or ("coa", "pca")))
    chosen = [choose_method(name, scale if name == "pca" else None, study.recipe.values != "as-is") for name in names]
    for method in chosen:
        study.check_for(method)
    n_genes = candidate_sizes(study.table.n_genes, tuple(sizes))
    shape = (len(names), len(rankings), len(n_genes))
    points = [(method, ranking, size) for method in chosen for ranking in rankings for size in n_genes]
    honest = [Variant.of(study, *point) for point in points]
    optimistic = [Variant.of(study, *point, ranked_once=True) for point in points]

    folds = folds_for(study, rule_kind, cv)
    whole = summed(study, honest, folds, nested=rule_kind.needs_held_out_scores, ranks=True)
    fits = {variant: whole.fit(variant).oriented() for variant in dict.fromkeys(honest)}
    centroids = {variant: fits[variant._replace(ranked_once=False)].centroid for variant in honest + optimistic}
    results, _ = CrossValidator(whole, folds).run(centroids, rule_kind)

    entries = study.entries | folds.entries()
    entries |= {
        "ordination": ("ordination", names, "ordination method"),
        "ranking": ("ranking", rankings, "statistic that ranks the genes"),
        "n_genes": ("n_genes", n_genes, "number of genes; the last is all of them"),
    }
    entries |= _gene_entries(whole, rankings, [results[variant] for variant in honest], shape, folds.count)
    for suffix, variants in (("", honest), ("_ranked_once", optimistic)):
        calls = np.reshape([results[variant].predicted for variant in variants], (*shape, -1))
        entries |= cv_accuracy_entries(study.design, calls, _GRID, suffix)
    parameters = {"method": names, "scale": scale, "rule": rule, "cv": cv} | study.parameters
    cube = assemble("sweep", entries, study.data, parameters)
    if test is None:
        return with_warnings(cube)

    new, known = NewSamples.of(cube, test, test_groups), study.design.groups
    table = replay(cube, new.data, fill_absent=False, check_scale=check_scale)
    blind = {}
    for variant, scores in projected(
        table, ((v, new.projection(table, fit, lengths=False)) for v, fit in fits.items())
    ):
        fit = fits[variant]
        learned = rule_kind.of_study(
            fit.centroid, known.codes, fitted_scores(study.table, fit)[0].score, results[variant]
        )
        blind[variant] = learned.classify(scores.score, nearest_centroid(scores, fit)[0])
    calls = np.reshape([blind[variant] for variant in honest], (*shape, -1))
    tested = accuracy_entries(new.known_groups(known.levels), calls, known.levels, "test", "test", _GRID)
    return with_warnings(extended(cube, tested))


def _check_grid(
    methods: Sequence[str] | None, rankings: Sequence[str], sizes: Sequence[int], cv: CrossValidation
) -> None:
    for ranking in rankings:
        require_choice("rankings", ranking, STATISTICS)
    for size in sizes:
        require_whole_number("sizes", size, least=1)
    if not (methods is None or methods) or not rankings or cv in (None, "none"):
        raise InputError("A sweep needs at least one method, one ranking, and cross-validation.")


def _gene_entries(
    whole: Selection, rankings: Sequence[str], results: list[HeldOut], shape: tuple[int, ...], n_folds: int
) -> Entries:
    study = whole.study
    times = np.array([result.times_selected for result in results[: shape[1] * shape[2]]])  # alike for all methods
    frequency = times.T.reshape(-1, *shape[1:]) / max(n_folds, 1)
    rank = np.array([whole.ranking(name).keys.argsort().argsort() + 1 for name in rankings]).T
    mean = whole.sums.parts.origin + whole.sums.total.sum(axis=0) / study.table.n_samples
    by_gene = {
        "selection_frequency": ("gene ranking n_genes", frequency, "share of folds that selected the gene"),
        "gene_rank": ("gene ranking", rank, "rank of the gene on all training samples, from 1; 0 if left out"),
        "selected": ("gene", np.ones(len(mean), dtype=bool), "whether the gene was a candidate"),
        "gene_mean": ("gene", mean, "mean preprocessed value"),
    }
    return {name: (dims, study.on_all_genes(values), text) for name, (dims, values, text) in by_gene.items()}
