"""The stability of components under added noise."""

import numpy as np
import xarray as xr

from pcabga.data.errors import counted
from pcabga.present import preparation, stability
from pcabga.present.components import lone_samples, mostly_one_sample, overall_level
from pcabga.present.parts import Summary
from pcabga.results.cube import parameters_of
from pcabga.results.schema.components import NoiseLevels
from pcabga.results.wording import nearest_threshold

_TYPICAL_NOISE_PERCENT = 5


def summary(result: xr.Dataset) -> Summary:
    at = result.sel(threshold=nearest_threshold(result))
    is_percent = parameters_of(result)["noise_unit"] == "percent"
    noise = NoiseLevels.of(result)
    levels, estimated = noise.noise, noise.noise_is_estimated

    def level_text(index: int) -> str:
        sigma = f"sigma {noise.sigma[index]:.3g}"
        return f"{levels[index]:.3g}% noise ({sigma})" if is_percent else f"noise of {sigma}"

    typical = np.abs(levels - _TYPICAL_NOISE_PERCENT).argmin() if is_percent else len(levels) // 2
    chosen = int(estimated.argmax() if estimated.any() else typical)
    source = ", the level of your replicates" if estimated.any() else ""
    counts = at["n_robust"].values
    findings = [f"{stability.trusted(at['robust'].isel(noise=chosen))} at {level_text(chosen)}{source}."]
    if others := [f"{counts[i]} at {level_text(i)}" for i in sorted({0, len(levels) - 1} - {chosen})]:
        findings[0] += f" That number is {' and '.join(others)}."
    findings.append(
        f"{counted(int(result['above_shuffled'].sum()), 'component')} had more variance than shuffled data gives; "
        "no other can count."
    )
    first = [
        f"{level:.3g}{'%' if is_percent else ''}{' (replicates)' if own else ''}"
        for level, own in zip(levels, estimated, strict=True)
    ]
    table = stability.overlap_section(result, {"noise": first, "sigma": [f"{sigma:.3g}" for sigma in noise.sigma]})
    findings += [*overall_level(result), *mostly_one_sample(lone_samples(result), ", and not counted")]
    sections = [preparation.section(result), table, stability.section(result)]
    return Summary("Stability under added noise", findings, sections)


def warnings(result: xr.Dataset) -> list[str]:
    return preparation.warnings(result)
