"""What the data was, and what was done to it, as a section."""

import numpy as np
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.steps import steps_of
from pcabga.present.data import group_sizes, kind_of_values, removed_level, technical_confounder
from pcabga.present.parts import Section
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import GeneWeights, ReplicateScores
from pcabga.results.schema.design import CovariateColumns, GroupQuality, Groups
from pcabga.results.schema.preprocessing import InputValues, MissingValues, SelectedGenes
from pcabga.results.wording import percent

_ANDERS = "Anders S, Huber W (2010). Differential expression analysis for sequence count data. Genome Biology 11:R106."


def section(result: xr.Dataset) -> Section:
    n_genes, n_samples = _sizes(result)
    values = InputValues.of(result)
    low, high = values.input_minimum, values.input_maximum
    parts, groups = [f"{shape(result)}, with values from {low:.6g} to {high:.6g}."], ""
    if "label" in result:
        parts.append(f"Groups: {group_sizes(result)}.")
        groups = f", in the groups {group_sizes(result)},"
    quality = GroupQuality.of(result)
    if GroupQuality.is_in(result) and quality.group_missing_fraction.any():
        shares = dict(zip(Groups.of(result).group, quality.group_missing_fraction, strict=True))
        parts.append(f"Missing values by group: {listing((f'{g} {percent(s)}' for g, s in shares.items()), 40)}.")
    steps, software = _steps(result), f"pcabga {result.attrs['pcabga_version']}"
    opening = f"Expression values of {n_genes} in {n_samples}{groups} were analysed with {software}."
    cited = [step.replace("median-of-ratios", "median-of-ratios (Anders and Huber 2010)") for step in steps]
    return Section(
        "Data",
        parts + (steps or ["No preprocessing was applied."]),
        methods=[opening, *cited],
        references=[_ANDERS] if cited != steps else [],
        brief=[f"{shape(result)}{groups.removesuffix(',')}.", *_genes_analysed(result)],
    )


def shape(result: xr.Dataset) -> str:
    return " x ".join(_sizes(result)) + (f" from {result.attrs['layer']}" if "layer" in result.attrs else "")


def _sizes(result: xr.Dataset) -> tuple[str, str]:
    row = "cell" if parameters_of(result).get("cells") else "sample"
    return counted(result.sizes["gene"], "gene"), counted(result.sizes["sample"], row)


def warnings(result: xr.Dataset) -> list[str]:
    return [*technical_confounder(result), *removed_level(result), *kind_of_values(result), *_filled_gaps(result)]


def adjustments(result: xr.Dataset) -> list[str]:
    adjust = parameters_of(result).get("adjust") if CovariateColumns.is_in(result) else None
    return (
        [f"The analysis was adjusted for {listing((_as_adjusted(result, name) for name in adjust), 20)}."]
        if adjust
        else []
    )


def _filled_gaps(result: xr.Dataset) -> list[str]:
    if parameters_of(result).get("missing") != "mean" or not (
        share := MissingValues.of(result).missing_fraction.mean()
    ):
        return []
    how_many = percent(share) if share >= 0.001 else "Under 0.1%"
    filled = f"{how_many} of the values were missing, and were filled with their gene's mean."
    return [f'{filled} `missing="drop"` leaves such genes out.']


def _steps(result: xr.Dataset) -> list[str]:
    options, steps = parameters_of(result), []
    if keep := options["keep"]:
        conditions = (f"{name} = {listing(np.atleast_1d(values), 20)}" for name, values in keep.items())
        steps.append(f"Only samples with {' and '.join(conditions)} were analysed.")
    if genes := options.get("genes"):
        steps.append(f"The analysis was limited to {counted(len(genes), 'chosen gene')}.")
    if options["replicates"] or ReplicateScores.is_in(result):
        steps.append("The replicates of each sample were averaged.")
    recipe = Recipe.stored_in(result)
    steps += [sentence for step in steps_of(recipe) for sentence in step.describe(result, recipe)]
    weights = GeneWeights.of(result)
    if "offset" in result and weights.offset > 0:
        typical = np.median(weights.gene_mean[SelectedGenes.of(result).selected])
        steps.append(
            f"An offset of {weights.offset:g} was added to make all values positive; "
            f"the typical value is {typical:.4g}."
        )
    if block := options.get("block"):
        steps.append(f"Differences between blocks ({listing(np.atleast_1d(block))}) were removed.")
    steps += adjustments(result)
    return steps + _genes_analysed(result)


def _genes_analysed(result: xr.Dataset) -> list[str]:
    if SelectedGenes.is_in(result) and (n_used := int(result["selected"].sum())) < result.sizes["gene"]:
        return [f"{n_used:,} of the {result.sizes['gene']:,} genes were analysed."]
    return []


def _as_adjusted(result: xr.Dataset, name: str) -> str:
    """Whether numbers were taken as classes or as a straight line is a guess, which the reader must see."""
    covariates = CovariateColumns.of(result)
    levels = covariates.covariate_level[covariates.covariate_name == name]
    if not len(levels):
        return name
    return f"{name} ({'as a number' if list(levels) == [''] else counted(len(levels), 'level')})"
