"""``bga`` and ``permutation_test``."""

from typing import Any, Literal, Unpack, get_args

import xarray as xr

from pcabga.between.fitted import score_training
from pcabga.between.folds import CrossValidation
from pcabga.between.intake import StudyOptions, take_in
from pcabga.between.learning import learn
from pcabga.between.methods import MethodName, choose_method
from pcabga.between.model import cv_entries, inertia_entries, model_entries
from pcabga.between.permutation import permutation_entries
from pcabga.between.prediction import admit_test, predict, replicate_entries
from pcabga.between.ranking import RankingName
from pcabga.between.rules import RuleName
from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.results.cube import assemble, extended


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
    if test is None and test_groups is not None:
        raise InputError("--test-groups labels the samples of --test. Pass that too.")
    cv = None if cv == "none" else cv  # type: ignore[comparison-overlap]
    chosen = choose_method(method, scale, options.get("counts", False))
    test = None if test is None else admit_test(test, options.get("replicates"))

    intake = take_in(data, groups, [chosen], test, **options)
    learned = learn(intake.study, chosen, rule, select, n_genes, cv)
    fitted, entries = model_entries(intake, learned, rule, select)
    if cv is not None and learned.folds is not None and learned.held_out is not None:
        entries |= cv_entries(intake, learned.folds, learned.held_out, fitted, select is not None)
    if n_permutations:
        entries |= permutation_entries(learned, fitted, n_permutations, seed)

    parameters = chosen.parameters | {"rule": rule, "cv": cv} | _test_parameters(select, n_genes, n_permutations, seed)
    model = assemble("run", intake.entries() | entries, intake.data, parameters | intake.parameters)
    if "replicate" in intake.data.dims:
        model = extended(model, replicate_entries(model, intake.data, fitted.scores, ""))
    if test is not None:
        model = predict(model, test, test_groups, check_scale=check_scale).assign_attrs(command="run")
    return model


@keeps_notices
def permutation_test(
    data: Any,
    groups: Annotation,
    *,
    n_permutations: int = 999,
    seed: int = 0,
    method: MethodName | None = None,
    scale: bool | None = None,
    select: RankingName | None = None,
    n_genes: int | Literal["auto"] | None = None,
    **options: Unpack[StudyOptions],
) -> xr.Dataset:
    """Test whether the groups differ more than shuffled labels do. The options are those of `bga`.

    Where the design allows at most ``n_permutations`` distinct labellings, all are tried and p is exact.

    Returns
    -------
    ``inertia_ratio``, ``p_value``, ``smallest_p_value`` and ``null_ratio(permutation)``. For these together
    with the model, use `bga` with ``n_permutations``.

    Examples
    --------
    >>> import pcabga
    >>> float(pcabga.permutation_test(pcabga.datasets.srbct()[0], "group").p_value)
    0.001
    """
    require_whole_number("--permutations", n_permutations, least=1)
    chosen = choose_method(method, scale, options.get("counts", False))
    intake = take_in(data, groups, [chosen], **options)
    learned = learn(intake.study, chosen, "centroid", select, n_genes, cv=None)
    fitted = score_training(learned.whole, learned.axes)
    entries = inertia_entries(intake, fitted) | permutation_entries(learned, fitted, n_permutations, seed)
    parameters = chosen.parameters | _test_parameters(select, n_genes, n_permutations, seed) | intake.parameters
    return assemble("permutation test", entries, None, parameters)


def _test_parameters(select: str | None, n_genes: int | str | None, n_permutations: int, seed: int) -> dict[str, Any]:
    return {"select": select, "n_genes": select and (n_genes or "auto"), "n_permutations": n_permutations, "seed": seed}
