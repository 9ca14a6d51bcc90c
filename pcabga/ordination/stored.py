"""A fit as the variables of a cube, and read back from them."""

import numpy as np
import xarray as xr

from pcabga.data.matrices import ratio
from pcabga.data.types import Floats
from pcabga.ordination.fit import Fit
from pcabga.ordination.methods import choose_method
from pcabga.ordination.nuisance import NuisanceEffects
from pcabga.ordination.study import Study
from pcabga.ordination.weighting import Weighting
from pcabga.results.cube import Entries, parameters_of


def weighting_entries(study: Study, weighting: Weighting) -> Entries:
    weight = weighting.gene_weight
    by_gene = {
        "selected": ("gene", np.array(weighting.used), "whether the gene was analysed"),
        "gene_weight": ("gene", weight, "gene weight q"),
        "gene_mean": ("gene", weighting.mean, "mean preprocessed value"),
        "gene_scale": ("gene", np.sqrt(ratio(weighting.metric, weight)), "factor from deviation to analysed value"),
    }
    return _on_all_genes(study, weighting, by_gene) | {
        "offset": ("", weighting.offset, "added to every value, to make all of them positive"),
        "mean_total": ("", weighting.mean_mass, "mean sample total with the offset; 1 for PCA"),
    }


def axis_entries(study: Study, weighting: Weighting, unit_axes: Floats, eigenvalue: Floats) -> Entries:
    """With the weighting's. ``unit_axes`` are the loadings times sqrt(q), genes x axes."""
    loading = unit_axes * ratio(1.0, np.sqrt(weighting.gene_weight))[:, None]
    by_gene = {
        "loading": ("gene axis", loading, "gene loading"),
        "gene_score": ("gene axis", loading * np.sqrt(eigenvalue), "gene score"),
        "contribution": ("gene axis", np.square(unit_axes), "share of the axis that the gene accounts for"),
    }
    axes: Entries = {
        "axis": ("axis", np.arange(1, len(eigenvalue) + 1), "axis"),
        "eigenvalue": ("axis", eigenvalue, "inertia along the axis"),
    }
    return _on_all_genes(study, weighting, by_gene) | weighting_entries(study, weighting) | axes


def fit_entries(study: Study, fit: Fit) -> Entries:
    entries = axis_entries(study, fit.weighting, fit.unit_axes, fit.eigenvalue)
    entries["centroid"] = ("group axis", fit.centroid, "group centroid")
    effects: Entries = {}
    if fit.nuisance is not None and len(fit.nuisance.batches):
        effects["batch_effect"] = ("gene batch", fit.nuisance.batches.T, "effect of the batch on the deviation")
    if fit.nuisance is not None and len(fit.nuisance.covariates):
        effects["covariate_effect"] = ("gene covariate", fit.nuisance.covariates.T, "effect of a unit on the deviation")
        entries["covariate_mean"] = ("covariate", fit.nuisance.covariate_mean, "weighted mean, about the origin")
    return entries | _on_all_genes(study, fit.weighting, effects)


def stored_fit(model: xr.Dataset) -> Fit:
    """The fit that a cube holds, on its selected genes."""
    parameters, selected = parameters_of(model), model["selected"].values

    def by_gene(name: str) -> Floats:
        if name not in model:
            return np.zeros((0, selected.sum()))
        return model[name].variable.transpose(..., "gene").values[..., selected]

    method = choose_method(parameters["method"], parameters["scale"])
    mean, weight, scale = by_gene("gene_mean"), by_gene("gene_weight"), by_gene("gene_scale")
    offset, mean_mass = model["offset"].values, model["mean_total"].values
    profile = (mean + offset) / mean_mass if method.on_profiles else None
    used = np.ones(len(mean), dtype=bool)
    weighting = Weighting(method, slice(None), used, mean, weight * scale**2, profile, mean_mass, offset)
    nuisance = None
    if parameters["block"] or "covariate_effect" in model:
        covariate_mean = model["covariate_mean"].values if "covariate_mean" in model else np.zeros(0)
        effects = by_gene("covariate_effect"), covariate_mean, by_gene("batch_effect")
        nuisance = NuisanceEffects(*effects, has_matched_sets(model))
    centroid = model["centroid"].variable.transpose("group", "axis").values
    direction, present = by_gene("loading") * weight * scale, np.ones(len(centroid), dtype=bool)
    between = model["inertia_ratio"].values * model["total_inertia"].values
    return Fit(weighting, between, model["eigenvalue"].values, direction, centroid, present, nuisance)


def has_matched_sets(model: xr.Dataset) -> bool:
    """Format 1 took every block for one."""
    return bool(model.get("matched_sets", parameters_of(model)["block"] is not None))


def _on_all_genes(study: Study, weighting: Weighting, entries: Entries) -> Entries:
    return {
        name: (dims, study.on_all_genes(values, columns=weighting.genes), text)
        for name, (dims, values, text) in entries.items()
    }
