"""The stability of components under added noise."""

from dataclasses import replace

import xarray as xr

from pcabga.present import components, preparation, stability
from pcabga.present.parts import Summary


def summary(result: xr.Dataset) -> Summary:
    words = components.noise_summary(result)
    return replace(words, sections=[preparation.section(result), *words.sections[1:], stability.section(result)])


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)
