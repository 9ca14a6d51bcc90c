"""Does choosing genes first help? Accuracy over methods, rankings and numbers of genes."""

from collections.abc import Sequence
from typing import Any, Unpack, get_args

import numpy as np
import xarray as xr

from pcabga.between.accuracy import accuracy_entries, confusion
from pcabga.between.axes import Axes
from pcabga.between.classifier import Classifier
from pcabga.between.crossval import CrossValidator, HeldOut
from pcabga.between.folds import CrossValidation
from pcabga.between.intake import Intake, StudyOptions, take_in
from pcabga.between.learning import folds_for, summed
from pcabga.between.methods import MethodName, choose_method
from pcabga.between.prediction import admit_test, blocks_of, known_codes, new_samples
from pcabga.between.projection import Blocks, Projection, Scores, projected
from pcabga.between.ranking import SWEEP_SIZES, RankingName, candidate_sizes
from pcabga.between.rules import RuleName
from pcabga.between.study import Training, Variant
from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.table import Table
from pcabga.data.types import Ints
from pcabga.preprocess.replay import replay
from pcabga.results.cube import Entries, assemble, extended

_GRID = "ordination ranking n_genes"


@keeps_notices
@one_blas_thread()
def selection_sweep(
    data: Any,
    groups: Annotation,
    *,
    test: Any = None,
    test_groups: "Annotation | None" = None,
    rule: RuleName = "centroid",
    methods: Sequence[MethodName] = ("coa", "pca"),
    scale: bool | None = None,
    rankings: Sequence[RankingName] = ("t", "bss_wss"),
    sizes: Sequence[int] = SWEEP_SIZES,
    cv: CrossValidation = "auto",
    check_scale: bool = True,
    **options: Unpack[StudyOptions],
) -> xr.Dataset:
    """Cross-validated and test accuracy for each method, ranking and number of genes.

    The last size is always all genes. Other options are those of `bga`; ``scale`` applies to PCA.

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
    _check_options(rule, methods, rankings, sizes, cv)
    if (test is None) != (test_groups is None):
        raise InputError("A blind test needs both --test and --test-groups.")
    methods, rankings = list(dict.fromkeys(methods)), list(dict.fromkeys(rankings))
    chosen = [choose_method(name, scale if name == "pca" else None, options.get("counts", False)) for name in methods]
    test = None if test is None else admit_test(test, options.get("replicates"))
    intake = take_in(data, groups, chosen, test, **options)
    study, known = intake.study, intake.study.design.groups
    n_genes = candidate_sizes(study.table.n_genes, tuple(sizes))
    shape = (len(methods), len(rankings), len(n_genes))
    points = [(method, ranking, size) for method in chosen for ranking in rankings for size in n_genes]
    honest = [study.variant(*point) for point in points]
    optimistic = [study.variant(*point, ranked_once=True) for point in points]

    folds = folds_for(study, rule, cv)
    whole = summed(study, honest, folds, nested=rule == "gaussian", ranks=True)
    fits = whole.fit_all(list(dict.fromkeys(honest)))
    centroids = {v: fits[v._replace(ranked_once=False)].centroid[0] for v in honest + optimistic}
    results, _ = CrossValidator(whole, folds).run(centroids, rule)

    def accuracies(truth: Ints, calls: list[Ints], prefix: str, kind: str, suffix: str = "") -> Entries:
        tables = np.array([confusion(truth, predicted, len(known.levels)) for predicted in calls])
        return accuracy_entries(tables.reshape(shape + tables.shape[1:]), known.levels, prefix, kind, _GRID, suffix)

    entries = intake.entries() | folds.entries()
    entries |= {
        "ordination": ("ordination", methods, "ordination method"),
        "ranking": ("ranking", rankings, "statistic that ranks the genes"),
        "n_genes": ("n_genes", n_genes, "number of genes; the last is all of them"),
    }
    entries |= _gene_entries(intake, whole, rankings, [results[v] for v in honest], shape, folds.count)
    entries |= accuracies(known.codes, [results[v].predicted for v in honest], "cv", "cross-validated")
    once = [results[v].predicted for v in optimistic]
    entries |= accuracies(known.codes, once, "cv", "optimistic (ranked once) cross-validated", "_ranked_once")
    parameters = {"method": methods, "scale": scale, "rule": rule, "cv": cv} | intake.parameters
    cube = assemble("sweep", entries, intake.data, parameters)
    if test is None:
        return cube

    array, truth, blocks = new_samples(test, test_groups, options.get("block"), None, None)
    assert truth is not None
    table = replay(cube, array, fill_absent=False, check_scale=check_scale)
    calls = _test_calls(whole, fits, results, rule, table, blocks_of(table, blocks))
    return extended(cube, accuracies(known_codes(truth, known.levels), [calls[v] for v in honest], "test", "test"))


def _check_options(
    rule: str, methods: Sequence[str], rankings: Sequence[str], sizes: Sequence[int], cv: CrossValidation
) -> None:
    require_choice("--rule", rule, get_args(RuleName))
    for ranking in rankings:
        require_choice("--select", ranking, get_args(RankingName))
    for size in sizes:
        require_whole_number("--n-genes", size, least=1)
    if not (methods and rankings) or cv in (None, "none"):
        raise InputError("A sweep needs at least one method, one ranking, and cross-validation.")


def _gene_entries(
    intake: Intake,
    whole: Training,
    rankings: Sequence[str],
    results: list[HeldOut],
    shape: tuple[int, ...],
    n_folds: int,
) -> Entries:
    times = np.array([result.times_selected for result in results[: shape[1] * shape[2]]])  # alike for all methods
    frequency = times.T.reshape(-1, *shape[1:]) / max(n_folds, 1)
    rank = np.array([whole.ranking(name).keys[0].argsort().argsort() + 1 for name in rankings]).T
    mean = whole.sums.cells.origin + whole.sums.margins["total"][0] / whole.study.table.n_samples
    by_gene = {
        "selection_frequency": ("gene ranking n_genes", frequency, "share of folds that selected the gene"),
        "gene_rank": ("gene ranking", rank, "rank of the gene on all training samples, from 1; 0 if left out"),
        "selected": ("gene", np.ones(len(mean), dtype=bool), "whether the gene was a candidate"),
        "gene_mean": ("gene", mean, "mean preprocessed value"),
    }
    return {name: (dims, intake.prepared.on_all_genes(v), text) for name, (dims, v, text) in by_gene.items()}


def _test_calls(
    whole: Training,
    fits: dict[Variant, Axes],
    results: dict[Variant, HeldOut],
    rule: str,
    test: Table,
    test_blocks: Blocks | None,
) -> dict[Variant, Ints]:
    def scores_on(table: Table, blocks: Blocks | None) -> dict[Variant, Scores]:
        rows = np.arange(table.n_samples)
        jobs = ((variant, Projection(table, axes, rows, blocks, lengths=False)) for variant, axes in fits.items())
        return {variant: scores for variant, _, scores in projected(table, jobs)}

    study = whole.study
    fitted = scores_on(study.table, study.blocks(whole.sums.cells)) if rule == "threshold" else {}
    calls = {}
    for variant, scores in scores_on(test, test_blocks).items():
        score = fitted[variant].score if fitted else None
        classifier = Classifier.learn(rule, fits[variant], study.design.groups, score, results[variant].score)
        calls[variant] = classifier.classify(scores)[0]
    return calls
