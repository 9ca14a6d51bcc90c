"""The cross-check with ade4."""

import numpy as np
import xarray as xr

from pcabga.data.errors import listing
from pcabga.present.parts import Listing, Section, Summary
from pcabga.present.references import CULHANE, DOLEDEC
from pcabga.results.cube import parameters_of
from pcabga.results.schema.significance import Validation

_ADE4 = (
    "Dray S, Dufour AB (2007). The ade4 package: implementing the duality diagram for ecologists. "
    "Journal of Statistical Software 22(4)."
)


def summary(result: xr.Dataset) -> Summary:
    validation = Validation.of(result)
    names, difference, tolerance = (validation.quantity, validation.difference, validation.tolerance)
    versions = f"ade4 {result.attrs['ade4_version']} on R {result.attrs['r_version']}"
    if result["passed"]:
        finding = (
            f"pcabga agrees with {versions}: the largest relative difference is {np.nanmax(difference):.1e}, "
            f"within {tolerance:g}."
        )
    else:
        finding = (
            f"pcabga DIFFERS from {versions} by more than {tolerance:g} in "
            f"{listing(names[difference > tolerance], 20)}."
        )
    rows = [
        [
            name,
            "not compared" if np.isnan(value) else f"{value:.1e}",
            note or ("ok" if value <= tolerance else "DIFFERS"),
        ]
        for name, value, note in zip(names, difference, validation.note, strict=True)
    ]
    analysis, paper = "Between-group analysis (Culhane et al. 2002)", CULHANE
    if "second" in parameters_of(result):
        analysis, paper = "Co-inertia analysis (Doledec and Chessel 1994)", DOLEDEC
    how = f"{analysis} by pcabga {result.attrs['pcabga_version']} was compared with {versions} (Dray and Dufour 2007)."
    table = Listing(["quantity", "difference", ""], rows)
    return Summary.of(
        "Cross-check with ade4", [Section("Largest relative differences", [table], [finding], [how], [paper, _ADE4])]
    )


def warnings(result: xr.Dataset) -> list[str]:
    return []
