"""Each gene in Cox's model, after the covariates: its log hazard ratio, and its score test."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from pcabga.data.errors import InputError
from pcabga.data.matrices import dense, is_sparse, ratio, strips_of
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles
from pcabga.inference.gene_models import GeneModels
from pcabga.inference.gene_tests import ContrastTests
from pcabga.inference.shuffled_null import calibrated_p
from pcabga.model.nuisance import NuisanceProjection, inverse_root
from pcabga.outcomes.cox import Hazards, fit_cox
from pcabga.outcomes.survival import Survival

_SHUFFLES, _MOST_SHUFFLED_VALUES = 100, 2e7
_MOST_UNITS_BY_GENES = 2**28


def hazard_tests(models: GeneModels, outcome: Survival) -> ContrastTests:
    """Test the genes of a study's units, whose outcome this is. Shuffles can raise a p-value, as they do a marker's."""
    design, table = models.values.design, models.values.table
    if table.n_samples * table.n_genes > _MOST_UNITS_BY_GENES:
        raise InputError(
            "So many samples and genes cannot each have a Cox model. Pass `markers=False`, or fewer `genes`."
        )
    test, values = _ScoreTest.of(outcome, design), table.gathered()
    values = values.tocsc() if is_sparse(values) else values
    effect, error, z = np.full((3, table.n_genes), np.nan)
    for genes in strips_of(table.n_samples * (1 + test.covariates.shape[1]), table.n_genes):
        strip = dense(values[:, genes])
        strip = (strip - strip.mean(axis=0)) * models.is_tested[genes]
        shared = np.broadcast_to(test.covariates[:, None], (*strip.shape, test.covariates.shape[1]))
        coefficients, covariance = fit_cox(
            test.hazards.sets, np.concatenate([strip[..., None], shared], axis=2), test.offset
        )
        effect[genes], error[genes], z[genes] = (
            coefficients[:, 0],
            np.sqrt(covariance[:, 0, 0].clip(min=0)),
            test.z(strip),
        )
    error[~(error > 0)] = z[~(error > 0)] = np.nan
    p = calibrated_p(np.square(z), _null_pool(models, outcome), partial(scipy.special.chdtrc, 1))
    return ContrastTests(effect[None], error[None], z[None], p[None], np.array([np.inf]))


class _ScoreTest(NamedTuple):
    """Cox's model without genes."""

    hazards: Hazards
    covariates: Floats
    offset: Floats

    @classmethod
    def of(cls, outcome: Survival, design: Design) -> _ScoreTest:
        baseline = outcome.baseline(design, np.ones(len(design.samples), dtype=bool))
        offset = design.covariates @ baseline.effects.covariates
        basis = NuisanceProjection(design, np.ones(len(offset))).covariate_basis
        return cls(Hazards(outcome.risk_sets(design.blocks.codes), offset), basis, offset[:, 0])

    def z(self, genes: Floats) -> Floats:
        """Divide each gene's score by the root of the information that the covariates leave it."""
        at, covariates = self.hazards, self.covariates
        means, of_covariates = (at.means_at_risk(columns[:, None])[:, 0] for columns in (genes, covariates))
        information = at.expected[:, 0] @ np.square(genes) - np.einsum("ej,ej->j", means, means)
        shared = (covariates * at.expected).T @ genes - of_covariates.T @ means
        own = (covariates * at.expected).T @ covariates - of_covariates.T @ of_covariates
        information -= np.square(inverse_root(own, own.diagonal()).T @ shared).sum(axis=0)
        return ratio(at.martingale[:, 0] @ genes, np.sqrt(information.clip(min=0)))


def _null_pool(models: GeneModels, outcome: Survival) -> Floats:
    """Return the squared z of the probe's genes, with what the covariates leave of them shuffled among the units."""
    if (probe := models.probe) is None or not (is_tested := models.is_tested[probe.genes]).any():
        return np.empty(0)
    test, units = _ScoreTest.of(outcome.subset(probe.rows), probe.design), np.arange(len(probe.rows))
    left = NuisanceProjection(probe.design, np.ones(len(units))).residuals(probe.values[:, is_tested])
    count = int(np.clip(_MOST_SHUFFLED_VALUES / left.size, 1, _SHUFFLES))
    orders = Shuffles.of(probe.design).shuffled(units, count, np.random.default_rng(0))
    return np.square(np.concatenate([test.z(left[order]) for order in orders]))
