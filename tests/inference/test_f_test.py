"""A small group that varies along directions of its own has a mean that is less sure."""

import numpy as np
import pytest

import pcabga
from calibration.studies import arrays
from pcabga.inference.f_test import _overdispersion_by_directions
from pcabga.inference.term_fit import TermFit
from tests.studies import design_of


def overdispersion(values, groups):
    centred = values - values.mean(axis=0)
    fit = TermFit.of(design_of(groups), np.ones(len(values)), centred @ centred.T)
    return _overdispersion_by_directions(fit, fit.variance)


def test_the_overdispersion_is_that_of_the_true_covariances():
    random, groups, n_genes = np.random.default_rng(0), np.repeat([0, 1], [60, 240]), 400
    factors = random.normal(0, 0.3, (20, n_genes))
    values = random.normal(size=(300, n_genes))
    values[:60] += random.normal(size=(60, 20)) @ factors
    covariances = [np.eye(n_genes) + factors.T @ factors, np.eye(n_genes)]
    traces = np.array([[np.vdot(a, b) for a in covariances] for b in covariances])
    variances = np.trace(covariances, axis1=1, axis2=2)
    in_contrast, in_study = np.array([0.8, 0.2]), np.array([0.2, 0.8])
    true, shuffled = (np.sqrt(share @ traces @ share) / (share @ variances) for share in (in_contrast, in_study))
    assert overdispersion(values, groups) == pytest.approx(true / shuffled, rel=0.1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "kind", [{"spreads": (2, 1)}, {"n_own_factors": 3}, {"spreads": (2, 1), "n_batches": 2}], ids=str
)
def test_the_groups_have_the_test_of_one_factor_and_its_p_value_follows_from_the_statistics(seed, kind):
    data, options = arrays(seed, (6, 20), **kind), {"n_permutations": 99, "block": "batch", "seed": seed}
    test, term = pcabga.permutation_test(data, "group", **options), pcabga.partition(data, "group", **options)
    assert test.p_value == (1 + (test.null_statistic >= test.statistic).sum()) / 100 == term.p_value.item()
    assert test.statistic == pytest.approx(term.statistic.item())


@pytest.mark.parametrize("selection", [{"select": "t", "n_genes": 10}, {"select": "bss_wss"}], ids=str)
def test_the_test_is_on_all_genes_whatever_is_selected(selection):
    data = arrays(0, (10, 10), effect=0.5)
    plain, selecting = (pcabga.bga(data, "group", n_permutations=99, cv=3, **given) for given in ({}, selection))
    assert selecting.p_value == plain.p_value == 0.01
    np.testing.assert_allclose(selecting.null_statistic, plain.null_statistic)
