"""Axes as the variables of a cube, and read back from them."""

from functools import partial

import numpy as np
import xarray as xr

from pcabga.data.matrices import ratio
from pcabga.data.types import Floats
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import ALL
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.methods import choose_method
from pcabga.ordination.study import Study
from pcabga.ordination.weighting import Weighting
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import AxisNuisance, Centroids, Eigenvalues, GeneWeights, Loadings
from pcabga.results.schema.design import Blocks
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.variables import Variables


def weighting_variables(study: Study, weighting: Weighting) -> list[Variables]:
    on_all_genes, weight = partial(study.on_all_genes, columns=weighting.genes), weighting.gene_weight
    weights = GeneWeights(
        gene_mean=on_all_genes(weighting.mean),
        gene_weight=on_all_genes(weight),
        gene_scale=on_all_genes(np.sqrt(ratio(weighting.metric, weight))),
        offset=float(weighting.offset),
        mean_total=float(weighting.mean_mass),
    )
    return [SelectedGenes(selected=on_all_genes(np.array(weighting.used))), weights]


def loadings(study: Study, weighting: Weighting, unit_axes: Floats, eigenvalue: Floats) -> Loadings:
    """``unit_axes`` are the loadings times the root of the gene weights, genes x axes."""
    on_all_genes = partial(study.on_all_genes, columns=weighting.genes)
    loading = on_all_genes(unit_axes * ratio(1.0, np.sqrt(weighting.gene_weight))[:, None])
    return Loadings(
        loading=loading, gene_score=loading * np.sqrt(eigenvalue), contribution=on_all_genes(np.square(unit_axes))
    )


def eigenvalues(eigenvalue: Floats) -> Eigenvalues:
    return Eigenvalues(eigenvalue=eigenvalue, axis=np.arange(1, len(eigenvalue) + 1))


def axis_nuisance(study: Study, axes: GroupAxes) -> AxisNuisance:
    on_all_genes, design = partial(study.on_all_genes, columns=axes.weighting.genes), study.design
    effects = axes.nuisance or NuisanceEffects.of(len(axes.weighting.mean))
    return AxisNuisance(
        batch_effect=on_all_genes(effects.blocks.T) if design.block else None,
        covariate_effect=on_all_genes(effects.covariates.T) if design.adjust else None,
        covariate_mean=effects.covariate_mean if design.adjust else None,
    )


def stored_axes(model: xr.Dataset) -> GroupAxes:
    """Read a model's axes, on its selected genes."""
    parameters, selected, weights = parameters_of(model), SelectedGenes.of(model).selected, GeneWeights.of(model)
    method = choose_method(parameters["method"], parameters["scale"])
    mean, weight, scale = weights.gene_mean[selected], weights.gene_weight[selected], weights.gene_scale[selected]
    offset, mean_mass = np.array(weights.offset), np.array(weights.mean_total)
    profile = (mean + offset) / mean_mass if method.on_profiles else None
    weighting = Weighting(
        method, ALL, np.ones(len(mean), dtype=bool), mean, weight * scale**2, profile, mean_mass, offset
    )

    stored, nuisance = AxisNuisance.of(model), None
    if parameters["block"] or parameters["adjust"]:
        batches, covariates = (None if of is None else of.T for of in (stored.batch_effect, stored.covariate_effect))
        nuisance = NuisanceEffects.of(len(selected), batches, covariates, stored.covariate_mean).on(
            np.flatnonzero(selected)
        )
    eigenvalue, centroid = Eigenvalues.of(model).eigenvalue, Centroids.of(model).centroid
    direction = Loadings.of(model).loading[selected].T * weight * scale
    return GroupAxes(
        weighting,
        np.array(eigenvalue.sum()),
        eigenvalue,
        direction,
        centroid,
        np.ones(len(centroid), dtype=bool),
        nuisance,
    )


def has_matched_sets(model: xr.Dataset) -> bool:
    return Blocks.is_in(model) and bool(Blocks.of(model).matched_sets)
