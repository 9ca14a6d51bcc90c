"""``bga`` and ``permutation_test``: the engine's parts, in order."""

from dataclasses import replace
from typing import Any, Literal, Unpack, get_args

import numpy as np
import xarray as xr

from pcabga.between.accuracy import accuracy_entries, confusion, spurious_separation
from pcabga.between.axes import Axes
from pcabga.between.classifier import Classifier, check_gaussian_is_possible
from pcabga.between.crossval import CrossValidator, HeldOut
from pcabga.between.excerpt import Excerpt
from pcabga.between.fitted import Fitted, gene_entries, score_training
from pcabga.between.folds import CrossValidation, Folds, deal_folds
from pcabga.between.intake import Intake, StudyOptions, take_in
from pcabga.between.methods import Method, MethodName, choose_method
from pcabga.between.permutation import permutation_entries
from pcabga.between.prediction import admit_test, predict, replicate_entries
from pcabga.between.ranking import RankingName, candidate_sizes
from pcabga.between.rules import RuleName
from pcabga.between.study import Study, Training, Variant
from pcabga.core.cube import Entries, assemble, extended, on_all_genes
from pcabga.core.errors import InputError, counted, require_choice, require_whole_number
from pcabga.core.labels import Annotation, decode
from pcabga.core.matrices import ratio
from pcabga.core.notices import keeps_notices, notice
from pcabga.core.order import descending
from pcabga.core.types import Floats, Ints
from pcabga.preprocess.prepare import require_genes

_NO_DIFFERENCE = 1e-20  # a between-group inertia below this, or such a share of the total, is rounding
_OUTLIER_QUANTILE, _OUTLIER_FACTOR = 0.95, 2.0


@keeps_notices
def bga(
    data: Any,
    groups: Annotation,
    *,
    method: MethodName | None = None,
    scale: bool | None = None,
    rule: RuleName = "centroid",
    select: RankingName | None = None,
    n_genes: int | Literal["auto"] | None = None,
    cv: CrossValidation = "auto",
    n_permutations: int = 0,
    seed: int = 0,
    test: Any = None,
    test_groups: "Annotation | None" = None,
    check_scale: bool = True,
    **options: Unpack[StudyOptions],
) -> xr.Dataset:
    """Between-group analysis: the axes that best separate known groups, cross-validated.

    Parameters
    ----------
    data
        A DataArray with dimensions gene, sample and optionally replicate; an AnnData; or a file's path.
    groups
        The name of a sample coordinate, or one label a sample. Labelled values are aligned by label.
    method, scale
        ``coa`` (the default), ``pca`` or ``nsc``. ``scale=False`` is PCA on unscaled genes, which is the
        default with ``counts=True``.
    rule
        How scores become calls: ``centroid``, the paper's ``threshold``, or ``gaussian`` with probabilities.
    select, n_genes
        Analyse only the best genes by ``t`` or ``bss_wss``, chosen again in every fold and permutation.
        ``n_genes="auto"``, the default with ``select``, chooses their number by nested cross-validation.
    cv
        ``auto``, ``loo``, a number of folds, or None to fit only. Fitted scores separate even pure noise.
    n_permutations, seed
        Also run the permutation test.
    test, test_groups, check_scale
        New samples to `predict`. The model is then fitted on the genes that both tables have.
    subject
        Samples of one subject stay together in folds and permutations.
    block
        A pairing or batch: removed before the analysis, shuffled within, and held out whole.
    replicates
        A sample coordinate whose equal values mark repeat measurements of one sample.
    keep, genes
        Analyse only the samples with given values, as in ``{"tissue": ["BM"]}``, or only some genes.
    check_depth
        Refuse PCA or a plain log of raw counts whose depth follows the groups.
    check_degenerate
        Refuse an all-zero sample, and groups with identical means.
    **options
        Preprocessing: see `pcabga.preprocess.recipe.Recipe`.

    Returns
    -------
    The model, as one flat Dataset. docs/cubes.md lists its variables.

    References
    ----------
    Culhane et al. (2002). Between-group analysis of microarray data. Bioinformatics 18:1600.

    Examples
    --------
    >>> import pcabga
    >>> train, test = pcabga.datasets.srbct()
    >>> model = pcabga.bga(train, "group", test=test, test_groups="group")
    >>> round(float(model.inertia_ratio), 3), float(model.test_accuracy)
    (0.194, 0.95)
    """
    require_choice("--rule", rule, get_args(RuleName))
    require_whole_number("--permutations", n_permutations, least=0)
    require_whole_number("--seed", seed, least=0)
    if test is None and test_groups is not None:
        raise InputError("--test-groups labels the samples of --test. Pass that too.")
    chosen_method = choose_method(method, scale, options.get("counts", False))
    test = None if test is None else admit_test(test, options.get("replicates"))
    intake = take_in(data, groups, [chosen_method], test, **options)
    study = intake.study
    variants = _variants(study, chosen_method, select, n_genes)
    cv = None if cv == "none" else cv  # type: ignore[comparison-overlap]

    choosing = len(variants) > 1
    nested = choosing or rule == "gaussian"
    folds = deal_folds(study.design, cv) if cv is not None or nested else None
    if folds is not None and rule == "gaussian":
        check_gaussian_is_possible(folds, study.design.groups)
    fold_codes = [] if folds is None else [folds.outer, folds.inner] if nested and cv else [folds.outer]
    whole = study.whole(study.cells(variants, *fold_codes, ranks=select is not None))
    require_genes(whole.passes)
    fits = whole.fit_all(variants)

    variant, held_out = variants[0], None
    if folds is not None:
        validator = CrossValidator(whole, folds)
        centroids = {variant: axes.centroid[0] for variant, axes in fits.items()}
        reported_rule = "centroid" if cv is None else rule
        results, calls = validator.run(centroids, reported_rule, choosing=choosing and cv is not None, distances=True)
        variant = validator.best(results)
        held_out = results[variant] if calls is None else replace(results[variant], predicted=calls)

    fitted, entries = _fit_entries(intake, whole, variant, fits[variant], select)
    n_axes = fitted.axes.eigenvalue.shape[1]
    cv_score = None if held_out is None else held_out.score[:, :n_axes]
    classifier = Classifier.learn(rule, fitted.axes, study.design.groups, fitted.scores.score, cv_score)
    entries |= classifier.entries() | _outlier_entries(study, classifier, fitted, held_out)
    if cv is not None and folds is not None and held_out is not None:
        entries |= _cv_entries(intake, folds, fitted, held_out, select is not None)
    if n_permutations:
        entries |= permutation_entries(study, variants, variant, fitted, n_permutations, seed)

    parameters = chosen_method.parameters | {
        "rule": rule,
        "select": select,
        "n_genes": "auto" if select and n_genes is None else n_genes,
        "cv": cv,
        "n_permutations": n_permutations,
        "seed": seed,
    }
    model = assemble("run", intake.entries() | entries, intake.data, parameters | intake.parameters)
    if "replicate" in intake.data.dims:
        model = extended(model, replicate_entries(model, intake.data, fitted.scores, ""))
    if test is not None:
        model = predict(model, test, test_groups, check_scale=check_scale).assign_attrs(command="run")
    return model


def permutation_test(
    data: Any, groups: Annotation, *, n_permutations: int = 999, seed: int = 0, **options: Any
) -> xr.Dataset:
    """Test whether the groups differ more than shuffled labels do. Other options are those of `bga`.

    Where the design allows at most ``n_permutations`` distinct labellings, all are tried and p is exact.

    Returns
    -------
    The fit without cross-validation, with ``p_value``, ``smallest_p_value`` and ``null_ratio(permutation)``.

    Examples
    --------
    >>> import pcabga
    >>> float(pcabga.permutation_test(pcabga.datasets.srbct()[0], "group").p_value)
    0.001
    """
    require_whole_number("--permutations", n_permutations, least=1)
    options.setdefault("cv", None)
    return bga(data, groups, n_permutations=n_permutations, seed=seed, **options)


def _variants(study: Study, method: Method, select: str | None, n_genes: int | str | None) -> list[Variant]:
    require_choice("--select", select, (None, *get_args(RankingName)))
    if select is None and n_genes is not None:
        raise InputError("--n-genes needs a ranking to choose them by. Add --select t or --select bss_wss.")
    if select is None:
        return [Variant(method)]
    if n_genes in (None, "auto"):
        return [study.variant(method, select, size) for size in candidate_sizes(study.table.n_genes)]
    return [study.variant(method, select, require_whole_number("--n-genes", n_genes, least=1))]


def _fit_entries(
    intake: Intake, whole: Training, variant: Variant, axes: Axes, select: str | None
) -> tuple[Fitted, Entries]:
    study, frame, n_all = intake.study, axes.frame, intake.data.sizes["gene"]
    axes = axes.trimmed()
    eigenvalue = axes.eigenvalue[0]
    unit_axes = (axes.direction[0] * ratio(1.0, np.sqrt(frame.metric[0]))).T
    columns = np.arange(study.table.n_genes)[frame.genes]
    excerpt = Excerpt.of(study, unit_axes, columns)
    fitted = score_training(whole, axes, excerpt.request)
    mass = fitted.scores.mass[:, 0]
    if intake.check_degenerate:
        _require_difference(eigenvalue.sum() > _NO_DIFFERENCE * max(fitted.inertia, variant.method.on_profiles))
    if n_empty := int((mass == 0).sum()):
        notice(f"{counted(n_empty, 'sample')} had only zeros in the genes analysed, and got weight 0 and score 0.")

    genes = intake.prepared.genes
    entries = gene_entries(frame, variant.method, unit_axes, eigenvalue, genes[columns], n_all) | {
        "inertia_ratio": (
            "",
            ratio(eigenvalue.sum(), fitted.inertia),
            "share of the inertia that lies between groups",
        ),
        "total_inertia": ("", fitted.inertia, "inertia of the analysed table"),
        "centroid": ("group axis", axes.centroid[0], "group centroid"),
        "score": ("sample axis", fitted.scores.score[:, 0], "fitted sample score"),
        "sample_weight": ("sample", ratio(mass, mass.sum()), "sample weight w"),
    }
    if select is None:
        merit = on_all_genes(np.square(unit_axes) @ eigenvalue, genes[columns], n_all)
        order, basis = descending(merit, intake.data.indexes["gene"]), "its between-group inertia"
    else:
        ranking = whole.ranking(select)
        statistic = np.sqrt(ranking.statistic[0]) if select == "t" else ranking.statistic[0]
        entries["gene_statistic"] = (
            "gene",
            on_all_genes(statistic, genes, n_all, np.nan),
            f"{select} statistic",
        )
        order, basis = (
            _with_left_out(genes[np.argsort(ranking.keys[0])], intake.data),
            f"the {select} statistic",
        )
    rank = np.empty(n_all, dtype=np.intp)
    rank[order] = np.arange(1, n_all + 1)
    entries["gene_rank"] = ("gene", rank, f"rank of the gene by {basis}, from 1")
    return fitted, entries | excerpt.entries(fitted.extras[0])


def _with_left_out(ranked: Ints, data: xr.DataArray) -> Ints:
    ids = data.indexes["gene"]
    rest = np.setdiff1d(np.arange(len(ids)), ranked)
    return np.concatenate([ranked, rest[descending(np.zeros(len(rest)), ids[rest])]])


def _require_difference(found: bool) -> None:
    if not found:
        raise InputError(
            "The groups have identical means on the genes analysed, so no axis separates them. COA and NSC "
            "compare proportions, and need two genes or more: check the data, or try --method pca."
        )


def _outlier_entries(study: Study, classifier: Classifier, fitted: Fitted, held_out: HeldOut | None) -> Entries:
    distance: Floats = np.empty(0) if held_out is None else held_out.distance[~np.isnan(held_out.distance)]
    if not len(distance):
        # Leaving a sample out of a mean of n moves the mean away from it by a factor of n / (n - 1).
        size = study.design.groups.sizes[study.design.groups.codes]
        distance = classifier.classify(fitted.scores)[1] * size / np.maximum(size - 1, 1)
    typical_far = np.sort(distance)[int(np.ceil(_OUTLIER_QUANTILE * (len(distance) - 1)))]
    return {
        "outlier_distance": (
            "",
            _OUTLIER_FACTOR * typical_far,
            "distance beyond which a sample is unlike any group",
        )
    }


def _cv_entries(intake: Intake, folds: Folds, fitted: Fitted, held_out: HeldOut, selects: bool) -> Entries:
    groups, centroid = intake.study.design.groups, fitted.axes.centroid[0]
    cv_score = held_out.score[:, : centroid.shape[1]]
    index = spurious_separation(fitted.scores.score[:, 0], centroid, cv_score, groups.codes)
    table = confusion(groups.codes, held_out.predicted, len(groups.levels))
    entries = accuracy_entries(table, "cv", "cross-validated") | {
        "cv_fold": ("sample", folds.outer + 1, "fold in which the sample was held out; 0 if it never was"),
        "cv_score": ("sample axis", cv_score, "cross-validated sample score"),
        "cv_predicted": ("sample", decode(groups.levels, held_out.predicted), "cross-validated call"),
        "cv_distance": ("sample", held_out.distance, "cross-validated distance to the nearest centroid"),
        "spurious_separation": ("", index, "spurious-separation index: 0 if real, about 100 for noise"),
    }
    if selects:
        frequency = on_all_genes(
            held_out.times_selected / max(folds.count, 1), intake.prepared.genes, intake.data.sizes["gene"]
        )
        entries["selection_frequency"] = ("gene", frequency, "share of folds that selected the gene")
    return entries
