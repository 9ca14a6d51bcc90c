"""The linear model and the weighted table, against whole matrices and NumPy's least squares."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcabga.data.admit import table_of
from pcabga.data.labels import Factor
from pcabga.data.table import Table
from pcabga.design.term import Term
from pcabga.model.linear_fit import LinearFit
from pcabga.model.linear_model import LinearModel
from pcabga.model.moments import Moments
from pcabga.model.parts import PooledParts
from pcabga.ordination.study import Study
from tests.literal import Fit, assert_close, dummies
from tests.studies import as_sparse, design_of, study


@given(seed=st.integers(0, 1000), n_blocks=st.integers(1, 4))
def test_effects_residuals_and_leverages_are_those_of_weighted_least_squares(seed, n_blocks):
    random, n = np.random.default_rng(seed), 40
    group, block, sex = (random.permutation(n) % levels for levels in (3, n_blocks, 2))
    age, weight, y = random.normal(50, 9, n), random.uniform(0.5, 2, n), random.normal(size=(n, 3))
    model = LinearModel(design_of(group, block=block, adjust={"sex": Factor.of(sex), "age": age}), weight)

    root, nuisance = np.sqrt(weight)[:, None], np.column_stack([dummies(block), sex, age])
    whole = np.column_stack([nuisance, dummies(group)[:, 1:]])
    alone, joint = (np.linalg.lstsq(root * columns, root * y)[0] for columns in (nuisance, whole))
    removed = nuisance @ joint[: nuisance.shape[1]]
    assert_close(model.nuisance.residuals(y), y - nuisance @ alone)
    assert_close(model.adjusted(y), y - removed + np.average(removed, axis=0, weights=weight))
    assert_close(model.leverage, np.diag(root * whole @ np.linalg.pinv(root * whole)))
    assert (model.nuisance.rank, model.rank) == (n_blocks + 2, 2)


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


@given(seed=st.integers(0, 1000), n_blocks=st.integers(1, 4), kind=st.sampled_from(["factor", "number", "both"]))
def test_a_fit_from_moments_is_weighted_least_squares_of_the_table(seed, n_blocks, kind):
    random, n = np.random.default_rng(seed), 48
    group, block = (random.permutation(n) % levels for levels in (3, n_blocks))
    age, dose, y = random.normal(50, 9, n), random.normal(size=n), 100 + random.normal(size=(n, 5))
    annotations = {"factor": {"g": Factor.of(group)}, "number": {"x": dose}, "both": {"g": Factor.of(group), "x": dose}}
    design = replace(design_of(group, block=block, adjust={"age": age}), interest=Term.of("", annotations[kind]))
    table, group_weight = Table.of(y), random.uniform(0.5, 2, design.n_groups)
    moments = Moments(PooledParts(table, design, ["squares"], table.pivot, design.groups.codes))
    fit = LinearFit(moments.weighted(group_weight[design.groups.codes]))

    interest = {"factor": dummies(group)[:, 1:], "number": dose[:, None], "both": dummies(group) * dose[:, None]}[kind]
    root, columns = (
        np.sqrt(group_weight[design.groups.codes])[:, None],
        np.column_stack([dummies(block), age, interest]),
    )
    coefficients = np.linalg.lstsq(root * columns, root * y)[0]
    assert_close(fit.nuisance.covariates[0], coefficients[n_blocks])
    assert_close(fit.residual_squares, np.square(root * (y - columns @ coefficients)).sum(axis=0))


@given(seed=st.integers(0, 1000), n_folds=st.sampled_from([3, 24]), sparse=st.booleans())
def test_moments_less_a_fold_are_those_of_the_samples_that_remain(seed, n_folds, sparse):
    data, fold = study((12, 12), 9, seed=seed, zeros=0.3), np.arange(24) % n_folds
    design = design_of(data.group.values, block=np.arange(24) // 2 % 2)
    table, kept = table_of(as_sparse(data) if sparse else data), fold != 1
    rest = Moments.of(table, design, ["squares", "low"], fold).without(~kept)
    columns = np.column_stack([dummies(design.blocks.codes), design.groups.codes])[kept]
    assert_close(LinearFit(rest).residual_squares, np.linalg.lstsq(columns, data.values[kept])[1])
    assert_close(rest.mean + rest.origin, data.values[kept].mean(axis=0))
    assert_close(rest.low, data.values[kept].min(axis=0))
