"""A fit of the whole study with its samples scored, and how it is written to and read from a cube."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pcabga.between.axes import Axes
from pcabga.between.frame import Frame
from pcabga.between.methods import Method
from pcabga.between.projection import Projection, Scores
from pcabga.between.study import Training
from pcabga.data.matrices import ratio
from pcabga.data.table import Request
from pcabga.data.types import Floats
from pcabga.preprocess.prepare import Prepared
from pcabga.results.cube import Entries


@dataclass(frozen=True)
class Fitted:
    axes: Axes
    scores: Scores
    inertia: float
    extras: list[Floats]


def score_training(whole: Training, axes: Axes, *extras: Request) -> Fitted:
    """The second pass, which can serve other requests on its way. It measures the inertia unless the sums gave it."""
    table, blocks = whole.study.table, whole.study.blocks(whole.sums.cells)
    known = axes.frame.inertia if blocks is None else None
    projection = Projection(table, axes, np.arange(table.n_samples), blocks, lengths=known is None)
    products, *answers = table.read_out([projection.request, *extras], "Scoring")
    scores = projection.scores(products)
    return Fitted(axes, scores, float((scores.inertia() if known is None else known)[0]), answers)


def gene_weights(frame: Frame, method: Method) -> Floats:
    weight: Floats = method.weight(frame.mean if frame.profile is None else frame.profile, frame.used)[0]
    return weight


def gene_entries(frame: Frame, method: Method, unit_axes: Floats, eigenvalue: Floats, prepared: Prepared) -> Entries:
    """``unit_axes`` are the loadings times sqrt(q), genes x axes."""
    weight = gene_weights(frame, method)
    loading = unit_axes * ratio(1.0, np.sqrt(weight))[:, None]
    by_gene = {
        "loading": ("gene axis", loading, "gene loading"),
        "gene_score": ("gene axis", loading * np.sqrt(eigenvalue), "gene score"),
        "contribution": ("gene axis", np.square(unit_axes), "share of the axis that the gene accounts for"),
        "selected": ("gene", frame.used[0], "whether the gene was analysed"),
        "gene_weight": ("gene", weight, "gene weight q"),
        "gene_mean": ("gene", frame.mean[0], "mean preprocessed value"),
        "gene_scale": ("gene", np.sqrt(ratio(frame.metric[0], weight)), "factor from deviation to analysed value"),
    }
    return {
        name: (dims, prepared.on_all_genes(v, columns=frame.genes), text) for name, (dims, v, text) in by_gene.items()
    } | {
        "axis": ("axis", np.arange(1, len(eigenvalue) + 1), "axis"),
        "eigenvalue": ("axis", eigenvalue, "inertia along the axis"),
        "offset": ("", frame.offset[0], "added to every value, to make all of them positive"),
        "mean_total": ("", frame.mean_mass[0], "mean sample total with the offset; 1 for PCA"),
    }


def stored_axes(model: xr.Dataset, method: Method) -> Axes:
    """The fit that a cube holds, on its selected genes."""
    selected = model["selected"].values
    mean, weight, scale = (model[name].values[selected] for name in ("gene_mean", "gene_weight", "gene_scale"))
    offset, mean_mass = model["offset"].values[None], model["mean_total"].values[None]
    profile = ((mean + offset) / mean_mass)[None] if method.on_profiles else None
    used = np.ones((1, len(mean)), dtype=bool)
    frame = Frame(slice(None), used, mean[None], (weight * scale**2)[None], profile, mean_mass, offset)
    direction = model["loading"].transpose("axis", "gene").values[:, selected] * weight * scale
    centroid = model["centroid"].transpose("group", "axis").values
    present = np.ones((1, len(centroid)), dtype=bool)
    return Axes(frame, model["eigenvalue"].values[None], direction[None], centroid[None], present)
