"""A small group that varies along directions of its own has a mean that is less sure."""

import numpy as np
import pandas as pd
import pytest

import pcabga
from calibration.studies import arrays
from pcabga.data.labels import Factor
from pcabga.design.design import Design
from pcabga.inference.robust_f import Gram


def overdispersion(values, groups):
    design, centred = Design(pd.RangeIndex(len(values)), {"groups": Factor.of(groups)}), values - values.mean(axis=0)
    return TrueFit.of_groups(Gram(design, np.ones(len(values)), centred @ centred.T)).overdispersion_by_directions()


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


def test_a_spread_that_is_only_wider_leaves_the_plain_p_value():
    for seed in range(10):
        test = pcabga.permutation_test(arrays(seed, (5, 20), (2, 1)), "group", n_permutations=99)
        assert test.p_value == (1 + (test.null_statistic >= test.statistic).sum()) / 100


def test_a_lowered_statistic_gives_the_p_value_and_is_named_in_the_methods():
    tests = (pcabga.permutation_test(arrays(seed, (6, 20), n_own_factors=3), "group") for seed in range(20))
    test = next(test for test in tests if "tempered_statistic" in test)
    assert test.p_value == (1 + (test.null_statistic >= test.tempered_statistic).sum()) / 1000
    assert "Chen and Qin" in pcabga.summarise(test)
