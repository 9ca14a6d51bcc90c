"""The statistic, against its formula written out with whole matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcabga.design.shuffles import Shuffles
from pcabga.inference.robust_f import Gram
from tests.inference.formulas import robust_f
from tests.studies import design_of


@given(st.integers(0, 10**6), st.sampled_from([2, 3, 5]), st.sampled_from([1, 3, 20]), st.integers(0, 2))
def test_the_statistic_is_its_formula(seed, n_groups, n_blocks, n_covariates):
    random = np.random.default_rng(seed)
    group, block = np.arange(80) % n_groups, random.permutation(80) % n_blocks
    rows, weight, covariates = random.normal(size=(80, 9)), random.uniform(1, 3, 80), random.normal(size=(2, 80))
    design = design_of(group, block=block, adjust={str(i): covariates[i] for i in range(n_covariates)})
    labellings = Shuffles.of(design).draw(3, random)
    expected = [robust_f(rows, weight, y, block, covariates[:n_covariates].T) for y in labellings]
    np.testing.assert_allclose(Gram(design, weight, rows @ rows.T).sums_of_squares(labellings).f, expected, rtol=1e-9)


def test_many_small_groups_have_the_same_statistic():
    random = np.random.default_rng(0)
    group, rows, weight = np.arange(200) % 70, random.normal(size=(200, 9)), random.uniform(1, 3, 200)
    design = design_of(group)
    labellings = Shuffles.of(design).draw(3, random)
    expected = [robust_f(rows, weight, y) for y in labellings]
    np.testing.assert_allclose(Gram(design, weight, rows @ rows.T).sums_of_squares(labellings).f, expected, rtol=1e-9)


def test_for_one_factor_it_is_the_f2_of_anderson_and_others():
    rows, group = np.random.default_rng(0).normal(size=(15, 4)), np.repeat([0, 1, 2], [3, 5, 7])
    members = [rows[group == g] for g in range(3)]
    between = sum(len(own) * np.square(own.mean(axis=0) - rows.mean(axis=0)).sum() for own in members)
    f2 = between / sum((1 - len(own) / 15) * own.var(axis=0, ddof=1).sum() for own in members)
    gram = Gram(design_of(group), np.ones(15), rows @ rows.T)
    assert gram.sums_of_squares(group[None]).f[0] == pytest.approx(f2)
