"""How stable the components are."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from pcabga.pl.style import INK, SMALL, canvas, colour, entry, legend, marker, matrix, require_label, whole_ticks
from pcabga.results.cube import parameters_of, require_variables
from pcabga.results.schema.components import Recovery
from pcabga.results.wording import nearest_threshold

_SOURCE = "noise_stability or subset_stability"


def _level_dim(result: xr.Dataset) -> tuple[str, str]:
    """The dimension of the levels, and its title."""
    if "noise" not in result.dims:
        return "subset_size", "Samples from each group"
    unit = "% of the grand mean" if parameters_of(result)["noise_unit"] == "percent" else "sigma"
    return "noise", f"Noise ({unit})"


def _threshold(result: xr.Dataset, threshold: float | None) -> float:
    chosen = nearest_threshold(result) if threshold is None else threshold
    require_label(result, "threshold", chosen)
    return chosen


def jaccard(
    result: xr.Dataset,
    level: float | None = None,
    *,
    threshold: float | None = None,
    replicate: int = 1,
    ax: Axes | None = None,
) -> Axes:
    """One confusion matrix of components: by default at the middle noise level, or between disjoint halves."""
    require_variables(result, ["jaccard"], f"compare_components, {_SOURCE}")
    ax = canvas(ax)
    table, title = result["jaccard"], "Two analyses"
    if "threshold" in result.dims:
        dim, name = _level_dim(result)
        require_label(result, "replicate", replicate)
        if level is None and dim == "subset_size":
            table, title = result["disjoint_jaccard"], "Disjoint halves"
        else:
            level = float(result[dim].values[result.sizes[dim] // 2]) if level is None else level
            require_label(result, dim, level)
            table, title = table.sel({dim: level}), f"{name}: {level:.3g}"
        table = (
            table.sel(threshold=_threshold(result, threshold), replicate=replicate)
            .dropna("pc", how="all")
            .dropna("other_pc", how="all")
        )
        title += f", threshold {float(table['threshold']):g}"
    n_rows, n_columns = table.sizes["pc"], table.sizes["other_pc"]
    extent = (0.5, n_columns + 0.5, n_rows + 0.5, 0.5)
    matrix(
        ax,
        table.transpose("pc", "other_pc").values,
        "Jaccard index",
        cmap="Blues",
        vmin=0,
        vmax=1,
        aspect="equal",
        extent=extent,
    )
    whole_ticks(ax, "xy")
    ax.set(xlabel="Component of the second analysis", ylabel="Component of the first analysis")
    ax.set_title(title, fontsize=SMALL + 3)
    return ax


def overlap(result: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """Overlap against noise level or subset size for each threshold, with the range of the repeats and chance."""
    require_variables(result, ["overlap", "chance_overlap"], _SOURCE)
    ax = canvas(ax)
    dim, name = _level_dim(result)
    levels, keys = result[dim].values, []
    for index, threshold in enumerate(Recovery.of(result).threshold):
        repeats, shade = result["overlap"].sel(threshold=threshold), colour(index)
        ax.fill_between(
            levels, repeats.min("replicate"), repeats.max("replicate"), color=shade, alpha=0.15, linewidth=0
        )
        ax.plot(levels, repeats.mean("replicate"), color=shade, marker=marker(index), markersize=4)
        ax.plot(levels, result["chance_overlap"].sel(threshold=threshold), color=shade, linestyle=":")
        if "disjoint_overlap" in result:
            apart = result["disjoint_overlap"].sel(threshold=threshold).to_series().mean()
            ax.plot(
                result["disjoint_size"], apart, marker=marker(index), color=shade, markerfacecolor="none", markersize=8
            )
        keys.append(entry(f"threshold {threshold:g}", shade, marker(index), linestyle="-"))
    keys.append(entry("chance", INK, "", linestyle=":"))
    if "disjoint_overlap" in result:
        ax.plot(levels, result["shared_fraction"], color=INK, linestyle="--", linewidth=1)
        keys += [
            entry("disjoint halves", INK, markerfacecolor="none"),
            entry("share of samples in common", INK, "", linestyle="--"),
        ]
        whole_ticks(ax)
    legend(ax, keys)
    ax.set(ylim=(0, 1.03), xlabel=name, ylabel="Overlap", title="Overlap of extreme genes")
    return ax


def recovery(
    result: xr.Dataset, *, threshold: float | None = None, n_components: int = 40, ax: Axes | None = None
) -> Axes:
    """How well each component's gene scores are found again at each level. A dot marks a robust one.

    With a threshold, it shows how well the extreme genes are, by the Jaccard index.
    """
    require_variables(result, ["recovery", "robust"], _SOURCE)
    ax = canvas(ax)
    dim, name = _level_dim(result)
    at = result.sel(threshold=_threshold(result, threshold)).isel(pc=slice(n_components))
    by_scores = threshold is None and at["score_recovery"].notnull().any()
    shown, measure = ("score_recovery", "Correlation of gene scores") if by_scores else ("recovery", "Jaccard index")
    values, robust = (at[variable].transpose(dim, "pc").values for variable in (shown, "robust"))
    names = [f"{level:.3g}" for level in at[dim].values]
    if "disjoint_recovery" in at:
        values, robust = (np.vstack([at[f"disjoint_{shown}"], values]), np.vstack([at["disjoint_robust"], robust]))
        names.insert(0, f"{int(at['disjoint_size'])}, disjoint")
    matrix(
        ax, values, measure, cmap="Blues", vmin=0, vmax=1, extent=(0.5, values.shape[1] + 0.5, len(values) - 0.5, -0.5)
    )
    rows, columns = np.nonzero(robust)
    ax.plot(columns + 1, rows, "o", color="white", markeredgecolor=INK, markersize=4, markeredgewidth=0.6)
    ax.set_yticks(range(len(names)), names)
    whole_ticks(ax)
    ax.set(xlabel="Component", ylabel=name, title="Recovery; dots mark robust components")
    return ax
