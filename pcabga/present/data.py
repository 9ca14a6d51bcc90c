"""What the data was, and what was done to it."""

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.present.parts import Section
from pcabga.present.wording import percent
from pcabga.results.cube import parameters_of


def group_sizes(result: xr.Dataset) -> str:
    sizes = pd.Series(result["label"].values).value_counts().sort_index()
    return listing((f"{group} ({size:,})" for group, size in sizes.items()), 40)


def data_section(result: xr.Dataset) -> Section:
    slot = f" from {result.attrs['layer']}" if "layer" in result.attrs else ""
    parts = [
        f"{counted(result.sizes['gene'], 'gene')} x {counted(result.sizes['sample'], 'sample')}{slot}, "
        "with values from "
        f"{float(result['input_minimum']):.6g} to {float(result['input_maximum']):.6g}."
    ]
    if "label" in result:
        parts.append(f"Groups: {group_sizes(result)}.")
    if "group_missing_fraction" in result:
        shares = result["group_missing_fraction"].to_series()
        parts.append(f"Missing values by group: {listing((f'{g} {percent(s)}' for g, s in shares.items()), 40)}.")
    return Section("Data", parts + (preprocessing(result) or ["No preprocessing was applied."]))


def preprocessing(result: xr.Dataset) -> list[str]:
    """One sentence a step, in the order of the steps."""
    options, steps = parameters_of(result), []
    if keep := options["keep"]:
        conditions = (f"{name} = {listing(np.atleast_1d(values), 20)}" for name, values in keep.items())
        steps.append(f"Only samples with {' and '.join(conditions)} were analysed.")
    if options["replicates"] or "replicate_score" in result:
        steps.append("The replicates of each sample were averaged.")
    if "n_missing" in result and (n_holed := int((result["n_missing"] > 0).sum())):
        fills = {
            "mean": "were filled with the gene's mean",
            "low": "were filled with a low value (the first percentile)",
        }
        fate = (
            f"the missing values {fills[options['missing']]}"
            if options["missing"] in fills
            else "those genes were left out"
        )
        steps.append(f"{counted(n_holed, 'gene')} had missing values, and {fate}.")
    if options["counts"]:
        kind = "total-count" if result["size_factor_by_totals"] else "median-of-ratios"
        low, high = float(result["size_factor"].min()), float(result["size_factor"].max())
        steps.append(
            f"Barely detected genes were dropped, and counts were divided by {kind} size factors ({low:.2g} to "
            f"{high:.2g})."
        )
    if limits := [f"a {name} of {options[name]:g}" for name in ("floor", "ceiling") if options[name] is not None]:
        steps.append(f"Values were limited to {' and '.join(limits)}.")
    tests = {"min_fold": "max/min", "min_range": "max - min"}
    if demands := [
        f"{text} of at least {options[name]:g}" for name, text in tests.items() if options[name] is not None
    ]:
        steps.append(f"A gene had to have {' and '.join(demands)}.")
    if options["counts"] or options["log2"]:
        steps.append(f"Values were transformed to {'log2(x + 1)' if options['counts'] else 'log2'}.")
    if "offset" in result and result["offset"] > 0:
        typical = np.median(result["gene_mean"].values[result["selected"].values])
        steps.append(
            f"An offset of {float(result['offset']):g} was added to make all values positive; "
            f"the typical value is {typical:.4g}."
        )
    if options.get("block"):
        steps.append(f"Differences between blocks ({options['block']}) were removed.")
    if (n_used := int(result["selected"].sum())) < result.sizes["gene"]:
        steps.append(f"{n_used:,} of the {result.sizes['gene']:,} genes were analysed.")
    return steps


def counts_advice(result: xr.Dataset) -> list[str]:
    if not result["input_is_counts"] or parameters_of(result)["counts"]:
        return []
    return ["These values look like raw counts. For RNA-seq, add --counts, which corrects for sequencing depth."]
