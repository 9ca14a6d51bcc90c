"""The default rule: a linear signature of genes, which owes nothing to the axes."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from pcabga.classify.calibration import softmax
from pcabga.classify.held_out import held_out_calls
from pcabga.classify.novelty import Novelty
from pcabga.classify.rules.base import Calls, Query, Rule
from pcabga.classify.rules.centroid import NearestCentroid
from pcabga.classify.sample import Sample, at_total
from pcabga.classify.signature import Signature
from pcabga.classify.stored import signature_entries, stored_signature
from pcabga.data.errors import InputError, listing
from pcabga.data.genes import match_genes
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Mask
from pcabga.design.design import Design
from pcabga.ordination.stored import has_matched_sets
from pcabga.results.cube import Entries

if TYPE_CHECKING:
    from pcabga.classify.training import Trained

_LEAST_GENES_FOR_TOTALS = 20
_LEAST_SHARE_PRESENT = 0.05


class Discriminant(Rule):
    has_probabilities = True
    imputes_absent_genes = True

    @classmethod
    def on_axes(cls) -> type[NearestCentroid]:
        return NearestCentroid

    @classmethod
    def model_entries(cls, trained: Trained, score: Floats, cross_validated: bool) -> tuple[Entries, Calls | None]:
        study, total = trained.study, _common_total(trained)
        sample = Sample.of(trained.selection, total)
        calls = held_out_calls(trained, sample, total) if cross_validated else None
        fit, weights, intercept, folds = sample.tuned(trained.selection, trained.variant)
        weights = np.pad(weights, ((0, len(fit.genes) - len(weights)), (0, 0)))
        centre, nuisance = fit.centre + sample.origin[fit.genes], sample.nuisance(fit, study.design)
        signature = Signature(fit.genes, centre, fit.scale, weights, intercept, nuisance, Novelty.learn(fit, folds))
        return signature_entries(signature, study, total), calls

    @classmethod
    def call(cls, model: xr.Dataset, query: Query) -> Calls:
        signature, new, table = stored_signature(model), query.samples, query.table
        absent = match_genes(model, new.data, "the new data", trust_order=True)[model["selected"].values] < 0
        if absent.any():
            _allow_absent(model, signature, absent)
        if total := float(model["signature_total"]):
            table = at_total(table, total - table.baseline[absent].sum())
        priority = Design(new.data.indexes["sample"]).luck
        scores, novelty, shift = signature.judge(
            table, absent, new.block, new.covariates, has_matched_sets(model), priority
        )
        entries: Entries = {
            "test_novelty": ("test_sample", novelty, "how unlike its group the sample is, in standard deviations"),
            "test_outlier": ("test_sample", novelty > signature.novelty.limit, "whether it is unlike any group"),
            "test_shift": ("", shift, "squared shift that the new samples share, over a squared training residual"),
        }
        return Calls(scores.argmax(axis=1), softmax(scores), entries)


def _common_total(trained: Trained) -> float:
    """What every sample is scaled to, where the method compares profiles of plain values on all genes; or else 0."""
    study, weighting = trained.study, trained.fit.weighting
    recipe = study.recipe
    is_plain = not (recipe.logs or recipe.clips or recipe.filters or weighting.offset)
    has_all_genes = not trained.selects and study.table.n_genes >= _LEAST_GENES_FOR_TOTALS
    return float(weighting.mean_mass) if study.method.on_profiles and is_plain and has_all_genes else 0.0


def _allow_absent(model: xr.Dataset, signature: Signature, absent: Mask) -> None:
    names, listed = model.indexes["gene"][model["selected"].values][absent], absent[signature.genes]
    lack = f"The new data lacks {len(names):,} of the model's {len(absent):,} genes ({listing(names)})"
    if 1 - listed.mean() < _LEAST_SHARE_PRESENT:
        raise InputError(
            f"{lack}, which leaves too few to classify by. Give both the same kind of gene id, or fit on the shared "
            "genes with `test`."
        )
    size = np.abs(signature.weights).sum(axis=1)
    share = float(ratio(size[listed].sum(), size.sum()))
    notice(f"{lack}. They carry {share:.0%} of the signature's weight, and were predicted from the other genes.")
