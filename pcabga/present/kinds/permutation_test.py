"""A permutation test."""

from dataclasses import replace

import xarray as xr

from pcabga.present import data, verdicts
from pcabga.present.difference import section
from pcabga.present.parts import Summary
from pcabga.results.wording import method_name


def summary(result: xr.Dataset) -> Summary:
    test = section(result)
    version = result.attrs["pcabga_version"]
    opening = f"The groups were compared with pcabga {version}, on the table that {method_name(result)} analyses."
    return Summary.of("Permutation test", [replace(test, methods=[opening, *test.methods])])


def warnings(result: xr.Dataset) -> list[str]:
    return [*verdicts.warnings(result), *data.technical_confounder(result), *data.kind_of_values(result)]
