"""Each component's extreme genes, and the samples in which they are Up, Flat or Down."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pcabga.components.rank_tests import rank_sum_p
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.ids import label_order
from pcabga.data.order import leading
from pcabga.data.types import Floats, Ints
from pcabga.ordination.study import Study
from pcabga.results.schema.components import Directions, Trajectories

_DIRECTION_LEVEL = 0.05
_SHOWN_VALUES, _FEWEST_AT_EACH_END = 2**18, 3


def cut_off(threshold: float) -> float:
    """The standard score whose Gaussian upper tail is the threshold."""
    if not 0 < threshold < 0.5:
        raise InputError(f"`threshold` is the probability of one tail, above 0 and below 0.5, not {threshold}.")
    return -NormalDist().inv_cdf(threshold)


def beyond_threshold(standard_scores: Floats, threshold: float) -> Ints:
    """Components x genes: +1, 0 or -1."""
    cut = cut_off(threshold)
    extreme: Ints = (standard_scores >= cut).view(np.int8) - (standard_scores <= -cut).view(np.int8)
    return extreme


def at_each_end(standard_scores: Floats, genes: pd.Index[Any], n_extreme: int | None) -> Ints:
    count = require_whole_number("n_extreme", n_extreme, least=1)
    if 2 * count > len(genes):
        raise InputError(f"`n_extreme` can be at most half of the {len(genes):,} genes analysed, not {count:,}.")
    extreme = np.zeros(standard_scores.shape, dtype=np.int8)
    for marks, scores in zip(extreme, standard_scores, strict=True):
        if scores.any():
            marks[leading(scores - scores.min() + 1, genes, count)] = 1
            marks[leading((scores.max() - scores + 1) * (marks == 0), genes, count)] = -1
    return extreme


def directions(values: Floats, extreme: Ints) -> Directions:
    """Call a sample Up where a component's high genes rank above its low ones, and Down where they rank below."""
    difference, p = np.zeros((len(extreme), len(values))), np.ones((len(extreme), len(values)))
    for component, marks in enumerate(extreme):
        genes = np.flatnonzero(marks)
        is_high = marks[genes] > 0
        if is_high.any() and not is_high.all():
            chosen = values.take(genes, axis=1)
            difference[component] = chosen @ (is_high / is_high.sum() - ~is_high / (~is_high).sum())
            p[component] = rank_sum_p(chosen, is_high)
    direction = (np.sign(difference) * (p <= _DIRECTION_LEVEL)).astype(np.int8)
    return Directions(direction=direction.T, direction_p=p.T, direction_difference=difference.T)


def trajectories(study: Study, scores: Floats, extreme: Ints) -> Trajectories:
    """The values of each component's most extreme genes, so that its figures need no other file."""
    count = max(_SHOWN_VALUES // (2 * len(scores) * study.table.n_samples), _FEWEST_AT_EACH_END)
    shown = []
    for of_component, marks in zip(scores, extreme, strict=True):
        genes = np.flatnonzero(marks)
        genes = genes[np.argsort(of_component[genes])]
        shown += [genes[:count], genes[-count:]]
    genes = np.unique(np.concatenate(shown))
    genes = genes[np.argsort(label_order(study.genes[genes]))]
    return Trajectories(expression=study.table.gathered().T[genes], shown_gene=study.genes[genes].to_numpy())
