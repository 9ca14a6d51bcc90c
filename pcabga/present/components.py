"""What the summaries of the component analyses share."""

import xarray as xr

from pcabga.data.errors import listing
from pcabga.results.schema.components import ComponentShares

OPENING = (
    "Principal components were computed with genes as points, "
    "and with samples centred but not scaled (Roden et al. 2006)."
)


def overall_level(result: xr.Dataset) -> list[str]:
    components = ComponentShares.of(result)
    return [
        f"PC{pc} is only the genes' overall level: it does not tell samples apart."
        for pc in components.pc[components.is_level]
    ]


def lone_samples(result: xr.Dataset) -> dict[int, str]:
    """The components that are mostly one sample, each with its sample."""
    components = ComponentShares.of(result)
    return {int(pc): name for pc, name in zip(components.pc, components.lone_sample, strict=True) if name}


def mostly_one_sample(lone: dict[int, str], ending: str) -> list[str]:
    named = listing((f"PC{pc} ({name})" for pc, name in lone.items()), 10)
    return [f"{named} {'is' if len(lone) == 1 else 'are each'} mostly one sample{ending}."] if lone else []
