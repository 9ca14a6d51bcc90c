"""Each gene's moderated t for a contrast, and its moderated F for a term: limma's ``contrasts.fit`` and ``treat``."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.matrices import product, ratio
from pcabga.data.types import Floats, Ints
from pcabga.inference.gene_models import GeneModels
from pcabga.inference.shuffled_null import calibrated_p, null_pools
from pcabga.inference.student import two_sided_p

_CONFIDENCE = 0.95


class ContrastTests(NamedTuple):
    """Contrasts x genes, and NaN where there is nothing to estimate or to test."""

    effect: Floats
    error: Floats
    t: Floats
    p: Floats
    df: Floats  # of each contrast

    @classmethod
    def of(cls, models: GeneModels, contrasts: Floats, min_effect: float = 0.0) -> ContrastTests:
        """Test that each effect lies beyond ``min_effect``, either way (McCarthy and Smyth 2009)."""
        if len(contrasts) == 2 and (contrasts[0] == -contrasts[1]).all():  # two groups, each against the other
            one, sign = cls.of(models, contrasts[1:], min_effect), np.array([[-1.0], [1.0]])
            error, p, df = (np.concatenate([found, found]) for found in (one.error, one.p, one.df))
            return cls(sign * one.effect, error, sign * one.t, p, df)
        is_estimable = models.model.is_estimable(contrasts)
        unscaled = np.where(is_estimable, np.linalg.norm(contrasts @ models.model.root, axis=1), np.nan)
        effect, df = product(contrasts, models.coefficients), np.where(is_estimable, models.df, np.nan)
        effect[~is_estimable] = np.nan
        error = np.outer(unscaled, np.sqrt(models.moderated_variance))
        if models.values.are_cells:
            error, df = _no_less_than_welch(
                error, df, contrasts, models.within_groups, models.values.design.groups.sizes
            )
        p, pools = np.full(effect.shape, np.nan), null_pools(models, contrasts)
        for row in np.flatnonzero(~np.isnan(df)):
            tail = partial(calibrated_p, pool=pools[row], tail=partial(_tail_of_squared_t, df=df[row]))
            p[row] = _beyond(np.abs(effect[row]), error[row], min_effect, tail)
        t = (np.sign(effect) * np.maximum(np.abs(effect) - min_effect, 0) if min_effect else effect) / error
        return cls(effect, error, t, p, df)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        margin = scipy.special.stdtrit(self.df, (1 + _CONFIDENCE) / 2)[:, None] * self.error
        return self.effect - margin, np.add(self.effect, margin, out=margin)


def moderated_f(models: GeneModels) -> tuple[Floats, Floats]:
    """Return each gene's moderated F for the term of interest, and its p-value."""
    model = models.model
    if model.rank == 1 and model.design.term.coding is None:  # two groups, which are tested as their markers are
        tests = ContrastTests.of(models, (model.information @ model.root).T)
        return np.square(tests.t[0]), tests.p[0]
    f = models.explained_squares() / models.moderated_variance
    f = np.maximum(f / (model.rank or np.nan), 0)
    return f, calibrated_p(f, null_pools(models, None)[0], partial(scipy.special.fdtrc, model.rank, models.df))


def adjusted_together(p: Floats) -> Floats:
    """Return Benjamini and Hochberg's q over all genes and contrasts as one family."""
    return benjamini_hochberg(p.ravel()).reshape(p.shape)


def _tail_of_squared_t(f: Floats, df: float) -> Floats:
    return two_sided_p(np.sqrt(f), df)


def _beyond(size: Floats, error: Floats, least: float, two_sided: Callable[[Floats], Floats]) -> Floats:
    """Return the chance of an estimate of this size, on either side, if the true effect is just the least one."""
    nearer = two_sided(np.square((size - least) / error))
    if not least:
        return nearer
    return np.where(size > least, nearer, 2 - nearer) / 2 + two_sided(np.square((size + least) / error)) / 2


def _no_less_than_welch(
    error: Floats, df: Floats, contrasts: Floats, squares: Floats, sizes: Ints
) -> tuple[Floats, Floats]:
    """Allow for single cells, among which a gene varies only where it is expressed.

    No factor that all genes share describes that, and one count would make a marker of a small group. So no error is
    less than Welch's or Student's, on no more than Satterthwaite's degrees of freedom.
    """
    own_df, of_means = np.maximum(sizes - 1.0, 1), np.square(contrasts) / sizes
    welch = (of_means / own_df) @ np.maximum(squares, 0)
    student = np.outer(of_means.sum(axis=1), squares.sum(axis=0) / own_df.sum())
    satterthwaite = ratio(np.square(of_means.sum(axis=1)), np.square(of_means) @ (1 / own_df))
    return np.maximum(error, np.sqrt(np.maximum(welch, student))), np.minimum(df, satterthwaite)
