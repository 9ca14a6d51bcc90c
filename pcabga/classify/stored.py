"""A signature as the variables of a cube, and read back from them. Of the training samples it holds only averages."""

from typing import Any

import numpy as np
import xarray as xr

from pcabga.classify.novelty import Novelty, Shapes
from pcabga.classify.nuisance import Nuisance
from pcabga.classify.signature import Signature
from pcabga.data.ids import positions
from pcabga.data.types import Floats
from pcabga.ordination.study import Study
from pcabga.results.cube import Entries

_GENE = "listed_gene"


def signature_entries(signature: Signature, study: Study, total: float) -> Entries:
    novelty, shapes, nuisance = signature.novelty, signature.novelty.shapes, signature.nuisance
    weights = signature.weights * signature.scale[:, None]
    intercept = signature.intercept - signature.centre @ weights
    on_all_genes = np.zeros((study.data.sizes["gene"], weights.shape[1]))
    on_all_genes[study.prepared.genes[signature.genes]] = weights
    entries: Entries = {
        "signature_weight": ("gene group", on_all_genes, "what a unit of the gene adds to the group's log odds"),
        "signature_intercept": ("group", intercept, "the group's log odds where all genes are zero"),
        "signature_total": ("", total, "total that each sample is first scaled to; 0 if it is not"),
        _GENE: (_GENE, study.genes[signature.genes], "a gene of the discriminant's longest list, best first"),
        "listed_centre": (_GENE, signature.centre, "mean of the groups' means"),
        "listed_scale": (_GENE, signature.scale, "factor that scales the gene"),
        "listed_deviation": (f"group {_GENE}", shapes.deviation, "scaled deviation of the group's mean"),
        "listed_mean": (_GENE, nuisance.mean, "mean of the training samples"),
        "novelty_basis": (f"{_GENE} direction", shapes.basis, "directions in which the groups differ or vary"),
        "novelty_variance": ("direction", shapes.variance, "variance within groups along each"),
        "novelty_residual": ("", shapes.squared_residual, "mean squared residual of a training sample"),
        "novelty_location": ("group distance", novelty.location, "mean log distance of held-out samples"),
        "novelty_spread": ("group distance", novelty.spread, "its standard deviation"),
        "novelty_joint_spread": ("", novelty.joint_spread, "standard deviation of the sum of the first two"),
        "novelty_limit": ("", novelty.limit, "novelty that is unlike any group"),
        "listed_origin": (_GENE, shapes.mean, "scaled deviation of the training samples' mean"),
    }
    if study.design.has_batches:
        entries["listed_batch_effect"] = (f"batch {_GENE}", nuisance.blocks, "effect of the batch")
    if study.design.adjust:
        entries["listed_covariate_effect"] = (f"covariate {_GENE}", nuisance.covariates, "effect of a unit")
        entries["listed_covariate_mean"] = ("covariate", nuisance.covariate_mean, "mean, about the origin")
    return entries


def stored_signature(model: xr.Dataset) -> Signature:
    """On the model's selected genes."""

    def held(name: str, *dims: str) -> Any:
        return model.variables[name].transpose(*dims).values if dims else model.variables[name].values[()]

    def effects(name: str) -> Floats:
        return (
            held(f"listed_{name}_effect", name, _GENE)
            if f"listed_{name}_effect" in model
            else np.zeros((0, len(genes)))
        )

    genes = positions(model.indexes[_GENE], model.indexes["gene"])
    centre, scale, weights = (
        held("listed_centre"),
        held("listed_scale"),
        held("signature_weight", "gene", "group")[genes],
    )
    covariate_mean = held("listed_covariate_mean") if "listed_covariate_mean" in model else np.zeros(0)
    shapes = Shapes(
        held("listed_deviation", "group", _GENE),
        held("listed_origin"),
        held("novelty_basis", _GENE, "direction"),
        held("novelty_variance"),
        held("novelty_residual"),
    )
    location, spread = (held(f"novelty_{name}", "group", "distance") for name in ("location", "spread"))
    return Signature(
        np.cumsum(held("selected"))[genes] - 1,
        centre,
        scale,
        weights / scale[:, None],
        held("signature_intercept") + centre @ weights,
        Nuisance(effects("batch"), effects("covariate"), covariate_mean, held("listed_mean")),
        Novelty(shapes, location, spread, held("novelty_joint_spread"), held("novelty_limit")),
    )
