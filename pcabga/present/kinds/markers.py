"""The markers alone."""

import xarray as xr

from pcabga.present import markers, preparation, verdicts
from pcabga.present.parts import Summary


def summary(result: xr.Dataset) -> Summary:
    return Summary.of("Markers", [preparation.section(result), markers.section(result)])


def warnings(result: xr.Dataset) -> list[str]:
    return [*markers.warnings(result), *verdicts.on_cells(result), *preparation.warnings(result)]
