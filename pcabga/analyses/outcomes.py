"""A number or a survival time, from expression."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.bga import bga
from pcabga.analyses.predict import predict
from pcabga.analyses.several import SeveralTables
from pcabga.analyses.tables import combined_model, shared_folds
from pcabga.classify.new_samples import admit_test
from pcabga.data.admit import admit
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.genes import GeneSets
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import Default, options_of, takes_options
from pcabga.data.scheduling import one_blas_thread
from pcabga.data.tables import in_table
from pcabga.data.types import Ints
from pcabga.design.folds import CrossValidation
from pcabga.inference.markers import MarkerOptions, marker_parameters
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, TableOptions
from pcabga.outcomes.model import OutcomeStudy
from pcabga.preprocess.alignment import Align
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


class OutcomeOptions(MethodOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    """What `regress` and `survival` share.

    Parameters
    ----------
    data
        A DataArray, an AnnData or a file's path; or several tables of the same samples, as a dict by name or a MuData.
    block
        A batch. Its effect is removed from the genes, the outcome is shuffled within it, and so is the skill judged.
    adjust
        The names of clinical covariates. They take part in the prediction, and the result says what the genes add.
    cv
        ``auto``, a number of folds, or None to fit only.
    n_permutations
        How many shuffles test whether the table is related to the outcome; 0 skips the test.
    seed
        For the shuffles.
    markers
        Also test each gene.
    test
        New samples to `predict`. The model is then fitted on the genes that both tables have.
    """

    hold_out: Annotation | None
    cv: Annotated[CrossValidation, Default("auto")]
    n_permutations: Annotated[int, Default(999)]
    seed: Annotated[int, Default(0)]
    markers: Annotated[bool, Default(True)]
    gene_sets: GeneSets | None
    symbols: str | Mapping[str, str] | None
    test: Any
    panel: int | None
    by: str | Sequence[str] | None
    align: Annotated[Align, Default("auto")]
    check_scale: Annotated[bool, Default(True)]
    genes: ArrayLike | None


@keeps_notices
@takes_options(bga)
def regress(data: Any, outcome: Annotation, **options: Unpack[OutcomeOptions]) -> xr.Dataset:
    """Relate expression to a number, such as an age or a drug response, and predict it.

    Parameters
    ----------
    outcome
        The name of a sample annotation, or one number a sample. Samples without one are left out.

    Returns
    -------
    The model: ``p_value``; each gene's slope, as from `markers`; ``cv_predicted``, and ``cv_r2`` with ``cv_r2_low`` and
    ``cv_r2_high``; ``signature_weight``. For new samples, ``test_predicted`` from ``test_low`` to ``test_high``.

    Examples
    --------
    >>> import pcabga
    >>> data = pcabga.datasets.srbct()[0]
    >>> igf2 = data.sel(gene="V509", drop=True)
    >>> bool(pcabga.regress(data.drop_sel(gene="V509"), igf2).cv_r2_low > 0)
    True
    """
    return _analysis("regress", data, {"outcome": outcome}, options)


@keeps_notices
@takes_options(bga)
def survival(data: Any, time: Annotation, event: Annotation, **options: Unpack[OutcomeOptions]) -> xr.Dataset:
    """Relate expression to a censored survival time, and predict each sample's risk.

    Parameters
    ----------
    time
        The name of a sample annotation, or one number a sample. Samples without one are left out.
    event
        Likewise, whether that time is an event's: 1 or 0, yes or no, dead or alive, or "1:DECEASED". For any other
        coding, name the value that marks an event, as in ``"status=2"``.

    Returns
    -------
    The model: ``p_value``; each gene's log hazard ratio as ``marker_effect``, with Cox's score test; ``cv_risk``, and
    ``cv_concordance`` with its ``_low`` and ``_high``; ``signature_weight``. For new samples, ``test_risk``.

    References
    ----------
    Cox (1972). Regression models and life-tables. J R Stat Soc B 34:187.
    """
    return _analysis("survival", data, {"time": time, "event": event}, options)


def _analysis(command: str, data: Any, given: Mapping[str, Annotation], chosen: Mapping[str, Any]) -> xr.Dataset:
    options = options_of(OutcomeOptions, chosen)
    options["cv"] = None if options["cv"] == "none" else options["cv"]  # type: ignore[comparison-overlap]
    require_whole_number("n_permutations", options["n_permutations"], least=0)
    if not options["markers"] and options["gene_sets"] is not None:
        raise InputError("`gene_sets` need markers. Leave out `markers=False`.")
    if (several := SeveralTables.of(data, {**options, **given})) is None:
        study = _study(command, data, given, options)
        model = _model(study, given, options, None if options["cv"] is None else study.folds(options["cv"]))
    else:
        own, options["test"] = several.options, several.test
        given = {role: next(iter(own.values()))[role] for role in given}
        studies = {
            name: in_table(name, _study, command, table, given, own[name]) for name, table in several.tables.items()
        }
        fold = shared_folds(studies, options["cv"])
        model = combined_model(
            {
                name: _model(each, given, own[name], fold[each.study.design.samples].to_numpy())
                for name, each in studies.items()
            },
            several.parameters,
        )
    if options["test"] is not None:
        model = predict(
            model, options["test"], align=options["align"], check_scale=options["check_scale"]
        ).assign_attrs(command=model.command)
    return with_warnings(model)


def _study(command: str, data: Any, given: Mapping[str, Annotation], options: Mapping[str, Any]) -> OutcomeStudy:
    named = [annotation.partition("=")[0] for annotation in given.values() if isinstance(annotation, str)]
    test = None if options["test"] is None else admit_test(options["test"], options["replicates"])
    return OutcomeStudy.of(command, admit(data, naming=named or None), given, options, test)


def _model(
    of: OutcomeStudy, given: Mapping[str, Annotation], options: Mapping[str, Any], fold: Ints | None
) -> xr.Dataset:
    study, asked = of.study, options_of(MarkerOptions, options)
    with one_blas_thread():
        held_out, signature = of.signature(fold, options["panel"])
    contents = [
        *held_out,
        *of.relation(options["n_permutations"], options["seed"]),
        of.markers(asked).variables() if options["markers"] else None,
        of.outcome.variables("cv"),
        *study.variables(),
        *signature,
    ]
    outcome = {
        role: text if isinstance(text, str) else name
        for (role, text), name in zip(given.items(), of.names, strict=True)
    }
    own = {"outcome_kind": of.command, "outcome": outcome} | {
        name: options[name] for name in ("cv", "n_permutations", "seed", "markers", "panel")
    }
    return assemble(
        of.command, contents, study.data, study.method.parameters | own | marker_parameters(asked) | study.parameters
    )
