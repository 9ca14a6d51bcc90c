"""What was done to the data, as a section."""

from dataclasses import replace

import xarray as xr

from pcabga.present import data
from pcabga.present.parts import Section


def section(result: xr.Dataset) -> Section:
    groups = f", in the groups {data.group_sizes(result)}," if "label" in result else ""
    opening = (
        f"Expression values of {result.sizes['gene']:,} genes in {result.sizes['sample']:,} samples{groups} "
        f"were analysed with pcabga {result.attrs['pcabga_version']}."
    )
    return replace(data.data_section(result), methods=[opening, *data.preprocessing(result)])


def warnings(result: xr.Dataset) -> list[str]:
    return data.counts_advice(result)
