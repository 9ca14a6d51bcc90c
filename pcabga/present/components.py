"""Summaries of ``interpret`` and ``stability``."""

import numpy as np
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.present.parts import Listing, Section, Summary
from pcabga.present.preparation import section as data_section
from pcabga.present.wording import SIGNIFICANCE, nearest_threshold, p_text, percent, top_genes
from pcabga.results.cube import parameters_of

_ALWAYS_DESCRIBED = 5
_MOST_NAMED = 5
_TYPICAL_NOISE_PERCENT = 5


def interpretation_summary(result: xr.Dataset) -> Summary:
    real = result["pc"].values[result["variance"].values > 0]
    findings = _level(result)
    for dim, noun in (("covariate", "covariate"), ("gene_set", "gene set")):
        if f"{dim}_q" in result:
            found = {pc: associations(result, pc, dim) for pc in real}
            linked = [f"PC{pc} with {names[0]}" for pc, names in found.items() if names]
            findings.append(
                f"Components that go with a {noun}: {listing(linked)}."
                if linked
                else f"No {noun} goes with any component."
            )
    if n_null := result.sizes["pc"] - len(real):
        findings.append(
            f"{counted(n_null, 'component')} had no variance, as duplicate or dependent samples cause, "
            "and are not reported."
        )
    findings.append(
        "Even pure noise has extreme genes and Up and Down samples: pcabga stability tells which components to trust."
    )
    described = described_components(result)
    sections = [data_section(result), *(_component(result, pc) for pc in described)]
    if rest := [pc for pc in real if pc not in described]:
        share = percent(result["variance_ratio"].sel(pc=rest).sum())
        sections.append(
            Section(
                "Other components",
                [f"The other {len(rest)} hold {share} of the variance. No covariate or gene set goes with them."],
            )
        )
    return Summary("Interpretation of principal components", findings, sections)


def described_components(result: xr.Dataset) -> list[int]:
    """The first few that have variance, and any other that something goes with."""
    notable = result["pc"] <= _ALWAYS_DESCRIBED
    for name in ("covariate_q", "gene_set_q"):
        if name in result:
            notable = notable | (result[name] <= SIGNIFICANCE).any([dim for dim in result[name].dims if dim != "pc"])
    return [int(pc) for pc in result["pc"].values[(notable & (result["variance"] > 0)).values]]


def associations(result: xr.Dataset, pc: int, dim: str) -> list[str]:
    """The covariates or gene sets that go with a component, the strongest first."""
    q = result[f"{dim}_q"].sel(pc=pc).to_series()
    found = q[q <= SIGNIFICANCE].sort_values(kind="stable")
    if dim == "covariate":
        return [f"{name} (q = {p_text(value)})" for name, value in found.items()]
    return [
        f"{name} ({side} genes, q = {p_text(value)})" for (side, name), value in zip(found.index, found, strict=True)
    ]


def _level(result: xr.Dataset) -> list[str]:
    return [
        f"PC{pc} is only the genes' overall level: it does not tell samples apart."
        for pc in result["pc"].values[result["is_level"].values]
    ]


def _component(result: xr.Dataset, pc: int) -> Section:
    one = result[["extreme", "gene_score", "direction", "variance_ratio", "is_level"]].sel(pc=pc)
    extreme, direction = one["extreme"].values, one["direction"].values
    parts = []
    for side, sign, genes in zip(
        ("High", "Low"), (1, -1), top_genes(result, one["gene_score"].values * (extreme != 0), _MOST_NAMED), strict=True
    ):
        leaders = f", led by {listing(result.indexes['gene'][genes])}" if len(genes) else ""
        parts.append(f"{side}: {counted(int((extreme == sign).sum()), 'gene')}{leaders}.")
    parts.append(f"Samples: {(direction > 0).sum()} Up, {(direction == 0).sum()} Flat, {(direction < 0).sum()} Down.")
    for dim, title in (("covariate", "Covariates"), ("gene_set", "Gene sets")):
        if f"{dim}_q" in result:
            parts.append(f"{title}: {listing(associations(result, pc, dim), _MOST_NAMED) or 'none goes with it'}.")
    return Section(
        f"PC{pc}: {percent(one['variance_ratio'])} of the variance{' (overall level)' if one['is_level'] else ''}",
        parts,
    )


def noise_summary(result: xr.Dataset) -> Summary:
    at = result.sel(threshold=nearest_threshold(result))
    is_percent = parameters_of(result)["noise_unit"] == "percent"
    levels, estimated = result["noise"].values, result["noise_is_estimated"].values

    def level_text(index: int) -> str:
        sigma = f"sigma {result['sigma'].values[index]:.3g}"
        return f"{levels[index]:.3g}% noise ({sigma})" if is_percent else f"noise of {sigma}"

    typical = np.abs(levels - _TYPICAL_NOISE_PERCENT).argmin() if is_percent else len(levels) // 2
    chosen = int(estimated.argmax() if estimated.any() else typical)
    source = ", the level of your replicates" if estimated.any() else ""
    counts = at["n_robust"].values
    findings = [f"{_trusted(at['robust'].isel(noise=chosen))} at {level_text(chosen)}{source}."]
    if others := [f"{counts[i]} at {level_text(i)}" for i in sorted({0, len(levels) - 1} - {chosen})]:
        findings.append(f"That number is {' and '.join(others)}.")
    findings.append(
        f"{counted(int(result['above_shuffled'].sum()), 'component')} had more variance than shuffled data gives; "
        "no other can count."
    )
    first = [
        f"{level:.3g}{'%' if is_percent else ''}{' (replicates)' if own else ''}"
        for level, own in zip(levels, estimated, strict=True)
    ]
    table = _levels(result, {"noise": first, "sigma": [f"{sigma:.3g}" for sigma in result["sigma"].values]})
    return Summary(
        "Stability under added noise",
        [*findings, *_level(result)],
        [data_section(result), table],
    )


def subsets_summary(result: xr.Dataset) -> Summary:
    at = result.sel(threshold=nearest_threshold(result))
    size = counted(int(result["disjoint_size"]), "sample")
    overlap, chance = float(at["disjoint_overlap"].mean()), float(at["disjoint_chance_overlap"])
    agreement = f"The halves overlap by {overlap:.2f}, against {chance:.2f} by chance."
    findings = [
        f"{_trusted(at['disjoint_robust'])} between disjoint halves of {size} a group. "
        + ("Neither half has any extreme gene." if np.isnan(overlap) else agreement),
        "The paper's subsets, in the table, share samples, which inflates their overlap.",
    ]
    columns = {
        "per group": list(result["subset_size"].values),
        "shared": [f"{share:.0%}" for share in result["shared_fraction"].values],
    }
    sections = [data_section(result), _levels(result, columns)]
    return Summary(
        "Stability across subsets of samples", [*findings, *_level(result)], sections
    )


def _trusted(robust: xr.DataArray) -> str:
    names = [f"PC{pc}" for pc in robust["pc"].values[robust.values]]
    return (
        f"{counted(len(names), 'component')} ({listing(names, 10)}) can be trusted"
        if names
        else "No component can be trusted"
    )


def _levels(result: xr.Dataset, columns: dict[str, list[str]]) -> Section:
    for threshold in result["threshold"].values:
        at = result[["overlap", "chance_overlap", "n_robust"]].sel(threshold=threshold)
        values = zip(
            at["overlap"].mean("replicate").values, at["chance_overlap"].values, at["n_robust"].values, strict=True
        )
        columns[f"threshold {threshold:g}"] = [
            f"{overlap:.2f} ({chance:.2f})  {count}" for overlap, chance, count in values
        ]
    legend = "For each threshold: the mean overlap, (the overlap by chance), and the number of robust components."
    return Section("Overlap", [legend, Listing(list(columns), list(zip(*columns.values(), strict=True)))])
