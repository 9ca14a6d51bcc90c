"""The null distribution of a gene's statistic, from shuffled labels.

Student's t and Fisher's F assume normal errors. In skewed or filled values, one extreme sample in a small group gives a
tail that is far heavier. So the statistic is also computed under the design's shuffles and pooled over genes, and a
p-value is the larger of the two tails.
"""

from collections.abc import Callable

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles
from pcabga.design.term import Term
from pcabga.inference.gene_models import GeneModels, group_weights
from pcabga.model.nuisance import NuisanceProjection

_SHUFFLES = 100
_MOST_MULTIPLICATIONS = 2e9
_VALUES_PER_BATCH = 2**16
_LAST_COUNTED = 5  # the pool's tail is too thin to count beyond its fifth largest value
_TIE = 1e-9
_ALIASED = 1e-10


def calibrated_p(f: Floats, pool: Floats, tail: Callable[[Floats], Floats]) -> Floats:
    """Return the larger of ``tail`` and the pool's. Beyond the pool it goes on as the power of p that joins there."""
    p = tail(f)
    if len(pool) <= _LAST_COUNTED:
        return p
    pool = np.sort(pool)
    edge = pool[-_LAST_COUNTED:][:1]

    def share(values: Floats) -> Floats:
        order, n_below = np.argsort(values), np.empty(len(values))  # in order, the search stays in the cache
        n_below[order] = np.searchsorted(pool, values[order] * (1 - _TIE))
        return 1 - n_below / len(pool)

    power = min(ratio(-np.log(share(edge)), -np.log(tail(edge).clip(min=np.finfo(float).tiny)))[0], 1.0)
    is_beyond = f > edge
    return np.where(is_beyond, np.power(p, power, out=p.copy(), where=is_beyond), np.maximum(p, share(f)))


def null_pools(models: GeneModels, contrasts: Floats | None) -> Floats:
    """Return, for each contrast, its squared moderated t under shuffles; or without contrasts, the term's F.

    The prior is kept, but for true effects. The groups' weights are estimated again, from the factors of the units that
    each then has.
    """
    probe, prior, n_pools = models.probe, models.prior, 1 if contrasts is None else len(contrasts)
    if probe is None or prior is None or not (is_tested := models.is_tested[probe.genes]).any():
        return np.empty((n_pools, 0))
    design, nuisance = probe.design, NuisanceProjection(probe.design, probe.precision)
    if contrasts is not None and not design.term.numbers:  # a subsample may lack some groups
        contrasts = contrasts[:, np.unique(models.values.design.groups.codes[probe.rows])]
    # A shuffle turns a true effect into noise, which the prior must expect, or it would be taken for a heavy tail.
    genes = probe.genes[is_tested]
    expected = prior.variance[(models.is_tested.cumsum() - 1)[genes]] + models.variance_of_effects(genes)
    prior = prior._replace(variance=expected)
    values = nuisance.residuals(probe.values if is_tested.all() else probe.values[:, is_tested])
    squares, (factor, freedom) = np.square(values), probe.unit_factors
    df, n_columns = max(float(freedom.sum()), 1.0), design.term.columns.shape[1]
    labellings = _shuffled_labellings(
        design, int(np.clip(_MOST_MULTIPLICATIONS / values.size / n_columns, 1, _SHUFFLES))
    )

    pools = [np.empty((n_pools, 0))]
    for labels in np.array_split(labellings, 1 + len(labellings) * n_columns * values.shape[1] // _VALUES_PER_BATCH):
        if not len(labels):
            continue
        groups = labels * (design.n_groups > 1)
        weight = probe.precision * np.take_along_axis(
            group_weights(factor, freedom, groups, design.n_groups), groups, 1
        )
        root, estimators = _weighted_least_squares(design.term, labels, nuisance, weight)
        effects = np.reshape(estimators.reshape(-1, len(values)) @ values, (*estimators.shape[:2], -1))
        variance = np.maximum(weight @ squares - np.einsum("tgj,tgj->tj", effects, effects), 0) / df
        if contrasts is None:
            explained = np.einsum("tgj,tgj->tj", effects[:, 1:], effects[:, 1:])[:, None] / models.model.rank
        else:
            directions = contrasts @ root
            explained = np.square(
                ratio(directions, np.linalg.norm(directions, axis=-1, keepdims=True)) @ effects[:, 1:]
            )
        explained *= ratio(1.0, prior.posterior(variance, df))[:, None]
        pools.append(explained.swapaxes(0, 1).reshape(n_pools, -1))
    return np.hstack(pools)


def _shuffled_labellings(design: Design, count: int) -> Ints:
    """Draw labellings, or take all of few, but for those that put a true group together again under any name."""
    shuffles = Shuffles.of(design)
    labellings = shuffles.every() if shuffles.count <= count else shuffles.draw(count, np.random.default_rng(0))
    true, sizes = shuffles.label, np.bincount(shuffles.label)
    if design.term.numbers and len(sizes) > 2:
        return labellings.compress((labellings != true).any(axis=1), axis=0)
    label_of_first = labellings[:, np.unique(true, return_index=True)[1]]
    is_together = sizes == sum_by((labellings == label_of_first[:, true]).T, true, len(sizes)).T
    n_restored = np.count_nonzero(is_together & (sizes[label_of_first] == sizes), axis=1)
    return labellings.compress((n_restored == n_restored.min()) & (n_restored < len(sizes)), axis=0)


def _weighted_least_squares(
    term: Term, labels: Ints, nuisance: NuisanceProjection, weight: Floats
) -> tuple[Floats, Floats]:
    """Return, for each labelling, `LinearModel.root` and the rows that give a response's orthonormal effects.

    The first effect is the constant's. Nuisance terms are removed beforehand, under the units' own precisions.
    """
    columns = (np.eye(len(term.levels.levels)) if term.coding is None else term.coding)[labels].mT
    size = np.einsum("tgi,tgi,ti->tg", columns, columns, weight)
    columns = nuisance.residuals(columns.reshape(-1, weight.shape[1]).T).T.reshape(columns.shape)
    total = weight.sum(axis=1)[:, None, None]
    columns -= columns @ weight[..., None] / total
    weighted, scale = columns * weight[:, None], ratio(1.0, np.sqrt(size))[..., None]
    values, vectors = np.linalg.eigh(scale * (weighted @ columns.mT) * scale.mT)
    root = (scale * vectors * ratio(values > _ALIASED, np.sqrt(np.abs(values)))[:, None])[..., term.coding is None :]
    return root, np.concatenate([weight[:, None] / np.sqrt(total), root.mT @ weighted], axis=1)
