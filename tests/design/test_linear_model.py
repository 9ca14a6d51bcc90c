"""The linear model and the weighted table, against whole matrices and NumPy's least squares."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcabga.data.labels import Factor
from pcabga.design.design import Design
from pcabga.model.linear_model import LinearModel
from pcabga.ordination.study import Study
from tests.literal import Fit, assert_close, dummies
from tests.studies import as_sparse, study


@given(seed=st.integers(0, 1000), n_blocks=st.integers(1, 4))
def test_effects_residuals_and_leverages_are_those_of_weighted_least_squares(seed, n_blocks):
    random, n = np.random.default_rng(seed), 40
    group, block, sex = (random.permutation(n) % levels for levels in (3, n_blocks, 2))
    age, weight, y = random.normal(50, 9, n), random.uniform(0.5, 2, n), random.normal(size=(n, 3))
    given_roles = {"groups": Factor.of(group), "block": Factor.of(block)}
    model = LinearModel(Design(pd.RangeIndex(n), given_roles, {"sex": Factor.of(sex), "age": age}), weight)

    root, nuisance = np.sqrt(weight)[:, None], np.column_stack([dummies(block), sex, age])
    whole = np.column_stack([nuisance, dummies(group)[:, 1:]])
    alone, joint = (np.linalg.lstsq(root * columns, root * y)[0] for columns in (nuisance, whole))
    removed = nuisance @ joint[: nuisance.shape[1]]
    assert_close(model.after_nuisance(y), y - nuisance @ alone)
    assert_close(model.adjusted(y), y - removed + np.average(removed, axis=0, weights=weight))
    assert_close(model.leverage, np.diag(root * whole @ np.linalg.pinv(root * whole)))
    assert (model.nuisance_rank, model.group_rank) == (n_blocks + 2, 2)


@pytest.mark.parametrize("options", [{"method": "coa"}, {"method": "nsc"}, {"method": "pca", "min_range": 14}], ids=str)
@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_the_weighted_table_has_the_products_of_the_table_that_it_never_builds(options, store):
    data, random = study(negative=True, zeros=0.3), np.random.default_rng(0)
    fit = Fit(data.values, data.group.values, **options)
    z, weighted = fit.table * np.sqrt(fit.q), Study.of(store(data), options).weighted()
    left, right = random.normal(size=(len(z), 2)), random.normal(size=(z.shape[1], 3))
    assert_close(weighted.weight, fit.w)
    assert_close(weighted.times(right), z @ right)
    assert_close(weighted.transposed_times(left), z.T @ left)
    assert_close(weighted.inner_products(), z @ z.T)
    assert_close(weighted.squared_lengths(), (z**2).sum(axis=1))
