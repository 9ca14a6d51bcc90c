"""Cross-validating the discriminant."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcabga.classify.calibration import softmax
from pcabga.classify.nuisance import Nuisance
from pcabga.classify.rules.base import Calls
from pcabga.classify.sample import Sample, at_total
from pcabga.classify.selection import Selection
from pcabga.data.notices import progress
from pcabga.data.table import Request, Table
from pcabga.data.types import Floats, Ints, Matrix
from pcabga.ordination.sums import Sums

if TYPE_CHECKING:
    from pcabga.classify.training import Trained

_MANY_PROBABILITIES, _VALUES_PER_PASS, _VALUES_AT_A_TIME = 2**26, 2**25, 2**20


class _Scorer(NamedTuple):
    """A fold's signature, for its held-out rows as the table's chunks hold them."""

    request: Request
    nuisance: Nuisance
    intercept: Floats


def held_out_calls(trained: Trained, sample: Sample, total: float) -> Calls:
    """Each fold learns all anew, and then one pass scores every sample by its own fold's signature."""
    assert trained.folds is not None
    study, folds = trained.study, range(trained.folds.count)
    design, shape = study.design, (study.table.n_samples, study.design.n_groups)
    scorers = (_scorer(trained, sample, fold) for fold in progress(folds, "Cross-validating the discriminant"))
    waiting = [scorer for scorer in scorers if scorer is not None]

    predicted = np.full(shape[0], -1)
    probability = np.full(shape, np.nan, np.float32 if np.prod(shape) > _MANY_PROBABILITIES else np.float64)
    table = at_total(study.table, total) if total else study.table
    for (request, nuisance, intercept), products in _products(table, waiting):
        rows = request.rows
        block, covariates = design.blocks.codes[rows], design.covariates[rows]
        if design.has_nuisance:
            products = nuisance.removed_from_held_out(products, block, covariates, design.has_matched_sets)
        known = np.flatnonzero(np.isfinite(intercept)[design.groups.codes[rows]])
        for some in np.array_split(known, 1 + products.size // _VALUES_AT_A_TIME):
            scores = products[some] + intercept
            predicted[rows[some]], probability[rows[some]] = scores.argmax(axis=1), softmax(scores)
    return Calls(predicted, probability, {})


def _scorer(trained: Trained, sample: Sample, fold: int) -> _Scorer | None:
    assert trained.folds is not None
    study, held_out, variant = trained.study, trained.folds.outer == fold, trained.chosen.get(fold, trained.variant)
    selection = Selection(study, Sums(trained.selection.sums.parts, held_out))
    if held_out[sample.rows].all() or not selection.passes.any():
        return None
    fit, weights, intercept, _ = sample.tuned(selection, variant)
    listed = slice(len(weights))
    genes, weights = fit.genes[listed], weights * fit.scale[listed, None]
    baseline, nuisance = study.table.baseline[genes], sample.nuisance(fit, study.design).on(listed)
    return _Scorer(
        Request(np.flatnonzero(held_out), genes, partial(_product, weights)),
        replace(nuisance, mean=nuisance.mean - baseline).times(weights),
        intercept - (sample.origin[genes] + fit.centre[listed] - baseline) @ weights,
    )


def _products(table: Table, scorers: list[_Scorer]) -> Iterator[tuple[_Scorer, Floats]]:
    """In as few passes as memory allows."""
    largest = max((len(scorer.request.rows) * len(scorer.intercept) for scorer in scorers), default=1)
    per_pass = max(_VALUES_PER_PASS // largest, 1)
    for start in range(0, len(scorers), per_pass):
        some = scorers[start : start + per_pass]
        yield from zip(some, table.read_out([scorer.request for scorer in some], "Scoring"), strict=True)


def _product(weights: Floats, chunk: Matrix, _: Ints) -> Floats:
    return np.asarray(chunk @ weights)
