"""Our co-inertia beside ade4's, on the same two preprocessed tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pcabga.analyses.coinertia import coinertia, matched_sides
from pcabga.data.errors import InputError
from pcabga.data.grouping import indicator
from pcabga.data.matrices import dense
from pcabga.ordination.coinertia import Side
from pcabga.results.cube import parameters_of
from pcabga.results.views import SIDES, of_table
from pcabga_r.comparison import differences
from pcabga_r.session import call, matrices_of


def coinertia_differences(
    first: Any, second: Any, options: Mapping[str, Any]
) -> tuple[dict[str, float], dict[str, Any]]:
    """The largest relative difference in each quantity, and the parameters. ``options`` are those of `coinertia`."""
    ours = coinertia(first, second, n_permutations=0, **options)
    sides, parameters = matched_sides(first, second, options), parameters_of(ours)
    design = sides[0].study.design
    groups = design.groups.codes if design.interest else None
    blocks = dense(indicator(design.blocks.codes, design.n_blocks)).T[:, 1:]
    nuisance = np.hstack([blocks, design.covariates]) if design.has_nuisance else None
    theirs = matrices_of(call("reference_coinertia", *map(_as_analysed, sides), parameters["n_axes"], groups, nuisance))

    found = {"rv": abs(float(ours["rv"]) / theirs["rv"].item() - 1)}
    for side in SIDES:
        found |= differences(of_table(ours, side), theirs, f"{side}_")
    eigenvalue = max(found.pop(f"{side}_eigenvalue") for side in SIDES)
    return {"eigenvalue": eigenvalue} | found, parameters


def _as_analysed(side: Side) -> dict[str, Any]:
    """Preprocessed, filtered and with any offset, but not yet weighed: that is left to ade4."""
    weighting, method = side.weighted.weighting, side.study.method
    if not side.weighted.weight.all():
        raise InputError(
            f"ade4 cannot weigh a sample that is empty in the {side.name} table. Leave it out with `keep`."
        )
    values = side.study.table.to_numpy()[:, weighting.genes] + weighting.offset
    return {"values": values, "method": method.name, "scale": method.needs_variance}
