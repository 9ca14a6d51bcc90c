"""``validate``: the real ade4, on the user's own preprocessed table."""

from typing import Any

import numpy as np
import xarray as xr

import pcabga
from pcabga.classify.new_samples import admit_test
from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation, Factor
from pcabga.data.limits import MAX_EXACT_SAMPLES, require_exact_decomposition
from pcabga.data.notices import keeps_notices
from pcabga.data.sampling import choose_samples
from pcabga.data.types import Floats
from pcabga.preprocess.replay import replay
from pcabga.results.cube import Entries, assemble, parameters_of
from pcabga_r.comparison import differences
from pcabga_r.session import ade4_functions, call, matrices_of

TOLERANCE = 1e-8


@keeps_notices
def validate(data: Any, groups: Annotation, *, test: Any = None, **options: Any) -> xr.Dataset:
    """Run ade4's ``dudi.coa``, ``dudi.pca`` or ``dudi.nsc``, then ``wca`` for blocks and ``bca``, and compare.

    The options are those of `bga`. Signs are allowed for, and where eigenvalues tie, subspaces are compared.

    Returns
    -------
    ``difference(quantity)``, relative to ade4's largest value of that quantity, and NaN with a ``note`` where
    ade4 cannot compute it; ``passed``, if all are within 1e-8; and the R and ade4 versions as attributes.
    """
    ade4_functions()
    roles, replicates = {"--groups": groups}, options.get("replicates")
    array, _ = choose_samples(admit(data), roles, options.get("keep"), replicates, labelled_by="--groups")
    require_exact_decomposition(array.sizes["sample"])
    untested = _why_not_projected(options) if test is not None else ""
    test = None if test is None or untested else admit_test(test, replicates)
    options.setdefault("cv", None)
    model = pcabga.bga(data, groups, test=test, **options)
    chosen = parameters_of(model)
    if (model["sample_weight"] == 0).any():
        raise InputError("ade4 cannot weigh a sample that gene selection has emptied. Validate with more genes.")

    table = _analysed(model, array)
    blocks = Factor.of(model["block"].values).codes if "block" in model else None
    codes = Factor.of(model["label"].values).codes
    new = None if test is None else _analysed(model, test)
    theirs = matrices_of(call("reference", table, codes, chosen["method"], bool(chosen["scale"]), blocks, new))
    ordination = pcabga.ordinate(
        xr.DataArray(table, dims=("sample", "gene")),
        method=chosen["method"],
        scale=chosen["scale"],
        block=blocks,
        n_axes=MAX_EXACT_SAMPLES,
    )
    found = differences(model, theirs) | differences(ordination, theirs, "ordination_")
    if untested:
        found["test_score"] = np.nan
    difference = np.array(list(found.values()))
    entries: Entries = {
        "quantity": ("quantity", list(found), "what was compared"),
        "difference": ("quantity", difference, "largest difference, relative to ade4's largest value"),
        "note": ("quantity", np.where(np.isnan(difference), untested, ""), "why the quantity was not compared"),
        "tolerance": ("", TOLERANCE, "the largest difference that passes"),
        "passed": ("", not (difference > TOLERANCE).any(), "whether every difference is within the tolerance"),
    }
    r_version, ade4_version = call("versions")
    return assemble("validate", entries, None, chosen).assign_attrs(r_version=r_version, ade4_version=ade4_version)


def _why_not_projected(options: dict[str, Any]) -> str:
    if options.get("method") == "nsc":
        return "ade4 cannot project new samples for NSC"
    return "ade4 cannot project new blocks" if options.get("block") is not None else ""


def _analysed(model: xr.Dataset, data: xr.DataArray) -> Floats:
    """Samples x selected genes, preprocessed and with the offset: what made4 hands to ade4."""
    return replay(model, data, fill_absent=False, check_scale=False).to_numpy() + float(model["offset"])
