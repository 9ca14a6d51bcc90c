"""The stability of components across subsets of samples."""

import numpy as np
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.present import preparation, stability
from pcabga.present.components import lone_samples, overall_level
from pcabga.present.parts import Summary
from pcabga.results.schema.components import SubsetSizes
from pcabga.results.wording import nearest_threshold


def summary(result: xr.Dataset) -> Summary:
    at = result.sel(threshold=nearest_threshold(result))
    subsets = SubsetSizes.of(result)
    size = counted(subsets.disjoint_size, "sample")
    overlap, chance = float(at["disjoint_overlap"].mean()), float(at["disjoint_chance_overlap"])
    agreement = f"The halves overlap by {overlap:.2f}, against {chance:.2f} by chance."
    findings = [
        f"{stability.trusted(at['disjoint_robust'])} between disjoint halves of {size} a group. "
        + ("Neither half has any extreme gene." if np.isnan(overlap) else agreement),
        "The table's other rows compare subsets that share samples, so they flatter the components.",
    ]
    columns = {
        "per group": [f"{subsets.disjoint_size}, disjoint", *map(str, subsets.subset_size)],
        "shared": [f"{share:.0%}" for share in (0, *subsets.shared_fraction)],
    }
    if lone := list(lone_samples(result).values()):
        findings.append(
            f"{counted(len(lone), 'component')} of the whole table {'is' if len(lone) == 1 else 'are each'} mostly "
            f"one sample ({listing(lone, 10)}), and not counted or numbered here."
        )
    table = stability.overlap_section(result, columns, ("disjoint_", ""))
    sections = [preparation.section(result), table, stability.section(result)]
    return Summary("Stability across subsets of samples", [*findings, *overall_level(result)], sections)


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)
