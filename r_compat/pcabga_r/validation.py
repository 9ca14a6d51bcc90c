"""``validate``: the real ade4, on the user's own preprocessed table."""

from typing import Any, Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.analyses.bga import bga
from pcabga.analyses.ordinate import ordinate
from pcabga.analyses.permutation_test import PermutationTestOptions
from pcabga.classify.new_samples import admit_test
from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation
from pcabga.data.limits import MAX_EXACT_SAMPLES, require_exact_decomposition
from pcabga.data.notices import keeps_notices
from pcabga.data.options import takes_options
from pcabga.data.types import Floats
from pcabga.ordination.study import Study
from pcabga.preprocess.replay import replay
from pcabga.results.cube import assemble, parameters_of
from pcabga.results.schema.significance import Validation
from pcabga_r.coinertia import coinertia_differences
from pcabga_r.comparison import differences
from pcabga_r.session import ade4_functions, call, matrices_of

TOLERANCE = 1e-8


@keeps_notices
@takes_options(bga)
def validate(
    data: Any,
    groups: Annotation | None = None,
    *,
    test: Any = None,
    second: Any = None,
    check_scale: bool = True,
    genes: ArrayLike | None = None,
    **options: Unpack[PermutationTestOptions],
) -> xr.Dataset:
    """Run ade4 on the same preprocessed table, and compare every number.

    That is ``dudi.coa``, ``dudi.pca`` or ``dudi.nsc`` and then ``bca`` or, with nuisance terms, ``pcaivortho`` and
    ``pcaiv``. Signs are allowed for, and where eigenvalues tie, subspaces are compared.

    Parameters
    ----------
    test
        New samples, whose scores are compared too.
    second
        Another table of the same samples. It is then `coinertia` that is compared, on its first ten axes, with or
        without ``groups``, and the method and each preprocessing option may be a pair.

    Returns
    -------
    ``difference(quantity)``, relative to ade4's largest value of that quantity, and NaN with a ``note`` where
    ade4 cannot compute it; ``passed``, if all are within 1e-8; and the R and ade4 versions as attributes.
    """
    ade4_functions()
    if second is not None:
        return _verdict(
            *coinertia_differences(data, second, _coinertia_options({**options, "groups": groups, "test": test}, genes))
        )
    if groups is None:
        raise InputError("There is nothing to compare. Give `groups`, or a `second` table for co-inertia.")
    study = Study.of_groups(data, groups, {**options, "genes": genes})
    design = study.design
    require_exact_decomposition(len(design.samples))
    untested = _why_not_projected(study) if test is not None else ""
    test = None if test is None or untested else admit_test(test, options.get("replicates"))
    model = bga(data, groups, rule="centroid", cv=None, test=test, check_scale=check_scale, genes=genes, **options)
    chosen = parameters_of(model)
    if (model["sample_weight"] == 0).any():
        raise InputError("ade4 cannot weigh a sample that gene selection has emptied. Validate with more genes.")

    table, new = _analysed(model, study.data), None if test is None else _analysed(model, test)
    nuisance = (
        (design.blocks.codes, design.covariates if design.adjust else None) if design.has_nuisance else (None, None)
    )
    weighting = chosen["method"], bool(chosen["scale"])
    theirs = matrices_of(call("reference", table, design.groups.codes, *weighting, *nuisance, new))
    ordination = ordinate(
        xr.DataArray(table, {name: ("sample", study.data[name].data) for name in design.adjust}, ("sample", "gene")),
        method=chosen["method"],
        scale=chosen["scale"],
        block=design.blocks.codes,
        adjust=options.get("adjust"),
        n_axes=MAX_EXACT_SAMPLES,
    )
    found = differences(model, theirs) | differences(ordination, theirs, "ordination_")
    if untested:
        found["test_score"] = np.nan
    return _verdict(found, chosen, untested)


def _coinertia_options(options: dict[str, Any], genes: ArrayLike | None) -> dict[str, Any]:
    for name in ("test", "select", "n_genes", "replicates"):
        if options.pop(name, None) is not None:
            raise InputError(f"`{name}` has no part in co-inertia, so it cannot go with `second`. Leave one out.")
    return options | {"first_genes": genes}


def _verdict(found: dict[str, float], chosen: dict[str, Any], untested: str = "") -> xr.Dataset:
    difference = np.array(list(found.values()))
    validation = Validation(
        passed=not (difference > TOLERANCE).any(),
        difference=difference,
        note=np.where(np.isnan(difference), untested, ""),
        tolerance=TOLERANCE,
        quantity=np.array(list(found)),
    )
    r_version, ade4_version = call("versions")
    return assemble("validate", [validation], None, chosen).assign_attrs(r_version=r_version, ade4_version=ade4_version)


def _why_not_projected(study: Study) -> str:
    if study.method.name == "nsc":
        return "ade4 cannot project new samples for NSC"
    return "ade4 cannot remove nuisance terms from new samples" if study.design.has_nuisance else ""


def _analysed(model: xr.Dataset, data: xr.DataArray) -> Floats:
    """Samples x selected genes, preprocessed and with the offset: what made4 hands to ade4."""
    return replay(model, data, fill_absent=False, check_scale=False).table.to_numpy() + float(model["offset"])
