"""Between-group analysis, with all that one would ask of it."""

from typing import Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.between_groups import Scored, selection_and_test
from pcabga.analyses.predict import predict, replicate_entries
from pcabga.classify.new_samples import admit_test
from pcabga.classify.rules.base import Rule
from pcabga.classify.rules.known import ClassifierOptions, choose_rule
from pcabga.classify.selection import candidate_variants
from pcabga.classify.training import train
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.data.scheduling import one_blas_thread
from pcabga.design.folds import CrossValidation
from pcabga.inference.intervals import cv_accuracy_entries
from pcabga.inference.markers import MarkerOptions, leading_markers, marker_entries, marker_parameters
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, StudyOptions, TableOptions
from pcabga.ordination.shown import ShownValues, axis_leaders
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Entries, assemble, extended


class ModelOptions(ClassifierOptions, MethodOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    """The options that decide a model."""


class BgaOptions(ModelOptions, MarkerOptions, total=False):
    hold_out: Annotation | None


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
    check_scale: bool = True,
    genes: ArrayLike | None = None,
    **options: Unpack[BgaOptions],
) -> xr.Dataset:
    """Between-group analysis: the axes that best separate known groups, cross-validated.

    Parameters
    ----------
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
    check_scale
        Refuse new samples that are on another scale than the training data.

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
    options = options_of(BgaOptions, options)
    rule, select, n_genes = options["rule"], options["select"], options["n_genes"]
    rule_kind = choose_rule(rule)
    require_whole_number("n_permutations", n_permutations, least=0)
    if test is None and test_groups is not None:
        raise InputError("`test_groups` labels the samples of `test`. Pass that too.")
    if not markers and (options["reference"] is not None or options["gene_sets"] is not None):
        raise InputError("`reference` and `gene_sets` are for the markers. Leave out `markers=False`.")
    cv = None if cv == "none" else cv  # type: ignore[comparison-overlap]
    test = None if test is None else admit_test(test, options["replicates"], test_groups)
    study = Study.of_groups(data, groups, {**options, "genes": genes}, test)
    candidates, asked = candidate_variants(study, select, n_genes), options_of(MarkerOptions, options)
    of_markers = marker_entries(study, asked) if markers else {}

    with one_blas_thread():
        trained = train(study, candidates, rule_kind, cv, ranks=select is not None)
        leaders = [axis_leaders(study, trained.fit), *([leading_markers(study, of_markers)] if markers else [])]
        shown = ShownValues.of(study, *leaders)
        scored = Scored.of(trained, shown.request)
        entries = study.entries | scored.entries() | trained.entries(select, scored.inertia)
        entries |= shown.entries(*scored.answers) | of_markers
        entries |= _call_entries(rule_kind, scored, cross_validated=cv is not None)
    if n_permutations:
        entries |= scored.permutation_entries(candidates, select, n_permutations, seed)

    own = {"rule": rule, "cv": cv} | selection_and_test(select, n_genes, n_permutations, seed) | {"markers": markers}
    model = assemble(
        "run", entries, study.data, study.method.parameters | own | marker_parameters(asked) | study.parameters
    )
    if "replicate" in study.data.dims:
        model = extended(model, replicate_entries(model, study.data, scored.scores, ""))
    if test is not None:
        model = predict(model, test, test_groups, check_scale=check_scale).assign_attrs(command="run")
    return with_warnings(model)


def _call_entries(rule: type[Rule], scored: Scored, cross_validated: bool) -> Entries:
    trained, score = scored.trained, scored.scores.score
    learned, calls = rule.model_entries(trained, score, cross_validated)
    if calls is None:
        return learned
    return learned | trained.held_out_entries(score, calls) | cv_accuracy_entries(trained.study.design, calls.predicted)
