"""Between-group analysis, with all that one would ask of it."""

from collections.abc import Sequence
from typing import Any, Unpack, get_args

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.predict import predict, replicate_scores
from pcabga.analyses.several import SeveralTables
from pcabga.analyses.tables import combined_model, require_cross_validation
from pcabga.classify.diagnosis import DiagnosisOptions, DiagnosticTest
from pcabga.classify.new_samples import admit_test
from pcabga.classify.rules import ClassifierOptions, choose_rule
from pcabga.classify.training import Training
from pcabga.classify.training_set import Variant
from pcabga.data.errors import InputError, require_choice, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.matrices import ratio
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.tables import in_table
from pcabga.design.folds import CrossValidation
from pcabga.inference.groups import compare_groups
from pcabga.inference.markers import MarkerOptions, find_markers, leading_markers, marker_parameters
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, StudyOptions, TableOptions
from pcabga.ordination.shown import ShownGenes, axis_leaders
from pcabga.ordination.stored import axis_nuisance, eigenvalues, loadings, weighting_variables
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.preprocess.alignment import Align
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble, extended
from pcabga.results.schema.axes import Inertia, SampleScores
from pcabga.results.variables import Variables


class ModelOptions(ClassifierOptions, MethodOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    """The options that decide a model."""


class BgaOptions(ModelOptions, MarkerOptions, DiagnosisOptions, total=False):
    """What only `bga` takes.

    Parameters
    ----------
    panel
        Predict from this many genes, chosen again in every fold. New samples then need no other gene, and no
        normalising.
    by
        For single cells, the annotation of their types. The samples are then the donors, and the tables are each
        type's summed counts and the numbers of cells. For the genes that differ in each type, see `response`.
    """

    hold_out: Annotation | None
    panel: int | None
    by: str | Sequence[str] | None


@keeps_notices
@takes_options(StudyOptions)
def bga(
    data: Any,
    groups: Annotation,
    *,
    cv: CrossValidation = "auto",
    n_permutations: int = 0,
    seed: int = 0,
    markers: bool = True,
    test: Any = None,
    test_groups: Annotation | None = None,
    align: Align = "auto",
    check_scale: bool = True,
    genes: ArrayLike | None = None,
    **options: Unpack[BgaOptions],
) -> xr.Dataset:
    """Between-group analysis: the axes that best separate known groups, cross-validated.

    The axes give the picture. By default the calls come from a shrinkage discriminant on the genes: see ``rule``.

    Parameters
    ----------
    data
        A DataArray, an AnnData or a file's path; or several tables of the same samples, as a dict by name or a MuData.
        Any option may then be a dict by table.
    cv
        ``auto``, ``loo``, a number of folds, or None to fit only. Fitted scores separate even pure noise.
    n_permutations
        Also run the permutation test, with this many shuffles.
    seed
        For the shuffles.
    markers
        Also find each group's markers, as `markers` does.
    test
        New samples to `predict`. The model is then fitted on the genes that both tables have.
    test_groups
        Their known groups, if any, to measure accuracy against.
    align
        How new samples of another platform or laboratory are brought into line: see `predict`.
    check_scale
        Refuse new samples that are on another scale than the training data, and are not aligned.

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
    >>> model = pcabga.bga(train, "group", rule="centroid", test=test, test_groups="group")
    >>> round(float(model.inertia_ratio), 3), float(model.test_accuracy)
    (0.194, 0.95)
    """
    options, cv = options_of(BgaOptions, options), None if cv == "none" else cv  # type: ignore[comparison-overlap]
    _check_rule(options)
    require_whole_number("n_permutations", n_permutations, least=0)
    if test is None and test_groups is not None:
        raise InputError("`test_groups` labels the samples of `test`. Pass that too.")
    require_choice("align", align, get_args(Align))
    if options["min_effect"] or any(options[name] is not None for name in ("reference", "contrasts", "gene_sets")):
        need = "`reference`, `contrasts`, `min_effect` and `gene_sets` need markers."
        if options["by"] is not None:
            raise InputError(f"{need} For those of each type of cell, use `pcabga.response`.")
        if not markers:
            raise InputError(f"{need} Leave out `markers=False`.")
    asked = {"groups": groups, "cv": cv, "n_permutations": n_permutations, "seed": seed, "markers": markers}
    asked |= {"genes": genes, "test": test, "align": align, "check_scale": check_scale}
    if several := SeveralTables.of(data, {**options, **asked}, test_groups):
        model = _of_several(several, options, cv)
        if test is not None:
            model = predict(model, several.test, several.test_groups, align=align, check_scale=check_scale)
        return with_warnings(model)
    test = None if test is None else admit_test(test, options["replicates"], test_groups)

    study = Study.of_groups(data, groups, {**options, "genes": genes}, test)
    diagnostic = DiagnosticTest.of(options, study.design.groups.levels)
    found = find_markers(study, options) if markers else None
    with one_blas_thread():
        training = Training.of(study, options, cv)
        axes = training.axes
        shown = ShownGenes.of(study, axis_leaders(study, axes), *([leading_markers(study, found)] if found else []))
        scores, inertia, (shown_values,) = training.scores(shown.request)
    tests = group_tests(training, inertia, n_permutations, seed) if n_permutations else []
    with one_blas_thread():
        held_out, classifier = training.trained(with_calls=cv is not None, panel=options["panel"])

    reported = held_out if cv is not None else None
    calls, diagnosis = training.diagnosed(reported and reported.calls, diagnostic)
    by_gene = loadings(study, axes.weighting, axes.unit_axes, axes.eigenvalue)
    contents = [
        *tests,
        inertia,
        found and found.variables(),
        *(training.held_out_variables(calls, scores.score) if calls else []),
        *diagnosis,
        eigenvalues(axes.eigenvalue),
        SampleScores(score=scores.score, sample_weight=ratio(scores.mass, scores.mass.sum())),
        by_gene,
        training.gene_ranks(by_gene.contribution, reported.times_selected if reported else None),
        training.centroids(held_out, inertia.total_inertia),
        shown.variables(shown_values),
        *study.variables(),
        *classifier,
        *weighting_variables(study, axes.weighting),
        axis_nuisance(study, axes),
    ]
    own = {"rule": options["rule"], "cv": cv, **selection_parameters(options, n_permutations, seed), "markers": markers}
    own |= {"panel": options["panel"], **options_of(DiagnosisOptions, options)}
    parameters = study.method.parameters | own | marker_parameters(options) | study.parameters
    model = assemble("run", contents, study.data, parameters)
    if "replicate" in study.data.dims:
        model = extended(model, [replicate_scores(model, study.data, scores)])
    if test is not None:
        model = predict(model, test, test_groups, align=align, check_scale=check_scale).assign_attrs(command="run")
    return with_warnings(model)


def _of_several(several: SeveralTables, options: BgaOptions, cv: CrossValidation) -> xr.Dataset:
    require_cross_validation(cv)
    if not choose_rule(options["rule"]).has_probabilities:
        raise InputError("Several tables are joined by their probabilities, which that `rule` lacks. Leave it out.")
    of_the_whole = options_of(DiagnosisOptions, options)
    unset: dict[str, Any] = dict.fromkeys(of_the_whole)
    models = {
        name: in_table(name, bga, table, **several.options[name] | unset) for name, table in several.tables.items()
    }
    return combined_model(models, {**several.parameters, **of_the_whole})


def _check_rule(options: BgaOptions) -> None:
    rule = choose_rule(options["rule"])
    if options["panel"] is not None and (options["select"] or options["rule"] != "discriminant"):
        raise InputError("A `panel` chooses and weighs its own genes. Leave out `select` and `rule`.")
    if options["positive"] is not None and not rule.has_probabilities:
        raise InputError("`positive` sets a cut-off on a probability, which that `rule` lacks. Leave out `rule`.")


def group_tests(training: Training, inertia: Inertia, n_permutations: int, seed: int) -> list[Variables]:
    """Test the groups on all genes that pass the filter, whichever of them were selected for the axes."""
    study = training.whole.study
    axes = training.whole.axes(Variant(study.method))
    weighted = WeightedTable(study.table, axes.weighting)
    total = weighted.inertia - axes.nuisance_inertia if training.select else inertia.total_inertia
    return compare_groups(study.design, weighted, n_permutations, seed, total)


def selection_parameters(options: ClassifierOptions, n_permutations: int, seed: int) -> dict[str, Any]:
    n_genes = options["select"] and (options["n_genes"] or "auto")
    return {"select": options["select"], "n_genes": n_genes, "n_permutations": n_permutations, "seed": seed}
