"""The permutation test, against its formula and against what a design allows."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f_oneway, false_discovery_control

import pcabga
from tests.inference.formulas import hat, indicators, robust_f
from tests.literal import assert_close
from tests.studies import as_sparse, labelled, noise, study

PLAIN = {"method": "pca", "scale": False}


def analysed(x, method):
    """Rows whose plain inner products are those of the method, and their weights."""
    if method == "pca":
        return x / x.std(axis=0), np.ones(len(x))
    x = x + (abs(np.round(x.min() - 1)) if x.min() < 0 else 0)
    profiles, c = x / x.sum(axis=1, keepdims=True), x.sum(axis=0) / x.sum()
    return profiles / (np.sqrt(c) if method == "coa" else 1), x.sum(axis=1)


def labellings_of(groups, blocks):
    n_first = (groups == "A").sum()
    every = (np.where(np.isin(np.arange(len(groups)), a), "A", "B") for a in combinations(range(len(groups)), n_first))
    return [y for y in every if sorted(blocks[y == "A"]) == sorted(blocks[groups == "A"])]


@pytest.mark.parametrize("method", ["coa", "pca", "nsc"])
@pytest.mark.parametrize(
    "options", [{}, {"block": "batch"}, {"adjust": "age"}, {"block": "batch", "adjust": "age"}], ids=str
)
def test_every_labelling_has_the_statistic_of_the_formula(method, options):
    age = np.random.default_rng(0).normal(50, 9, 9)
    data = study((5, 4), effect=0.3, negative=True, batch=[0, 0, 0, 1, 1, 0, 1, 1, 1], age=age)
    blocks = data.batch.values * ("block" in options)
    rows, weight = analysed(data.values, method)
    every = labellings_of(data.group.values, blocks)
    f = np.array([robust_f(rows, weight, y, blocks, age if "adjust" in options else None) for y in every])
    result = pcabga.permutation_test(data, "group", method=method, **options)
    assert_close(np.sort(result.null_statistic), np.sort(f))
    assert 0.8 * f[0] < result.statistic <= f[0] * (1 + 1e-9)  # equal spreads call for little correction
    assert float(result.p_value) == pytest.approx((f >= float(result.statistic) - 1e-9).mean())
    assert_close(result.tested_ratio, result.inertia_ratio)


@pytest.mark.parametrize("paired", [False, True])
def test_a_subjects_samples_are_tested_as_their_mean(paired):
    unit = np.repeat(np.arange(10), [1, 5, 2, 3, 1, 4, 2, 2, 6, 1])
    subject, groups = unit // 2 if paired else unit, np.where(unit % 2, "A", "B")
    data = labelled(noise((27,), 30, 0).values, groups, donor=subject)
    means = np.array([data.values[unit == number].mean(axis=0) for number in range(10)])
    result = pcabga.permutation_test(data, "group", subject="donor", **PLAIN)
    assert (int(result.n_units), int(result.n_tested)) == (10, 27)
    assert_close(result.statistic, robust_f(means, np.ones(10), np.arange(10) % 2, np.arange(10) // 2 * paired))
    assert_close(result.tested_ratio, result.inertia_ratio)


def test_spreads_are_distances_from_each_groups_centre():
    data = noise((4, 7, 9), 30, 0) * np.repeat([1, 1.2, 1], [4, 7, 9])[:, None]
    members = [data.values[data.group == name] for name in "ABC"]
    distances = [np.linalg.norm(x - x.mean(axis=0), axis=1) / np.sqrt(1 - 1 / len(x)) for x in members]
    result = pcabga.permutation_test(data, "group", n_permutations=9, **PLAIN)
    assert_close(result.group_spread, [np.sqrt(x.var(axis=0, ddof=1).sum()) for x in members])
    assert_close(result.spread_p_value, f_oneway(*distances).pvalue)


def test_each_pair_is_tested_by_itself_and_then_adjusted():
    data = study((5, 4, 5), effect=0.4)
    result = pcabga.permutation_test(data, "group", **PLAIN)
    alone = [pcabga.permutation_test(data, "group", keep={"group": pair}, **PLAIN) for pair in combinations("ABC", 2)]
    p = [float(test.p_value) for test in alone]
    assert_close(result.pair_p.values[np.triu_indices(3, 1)], p)
    assert_close(result.pair_q.values.T[np.triu_indices(3, 1)], false_discovery_control(p))


def test_a_group_of_one_is_judged_by_the_others_spread():
    data = noise((1, 6, 6), 30, 0)
    x, h = data.values, hat(indicators(data.group.values))
    own = np.square(x - h @ x).sum(axis=1)[1:]
    variance = np.append(own.sum() / 10, own * 6 / 5)
    result = pcabga.permutation_test(data, "group", n_permutations=9, **PLAIN)
    assert_close(result.statistic, np.square((h - 1 / 13) @ x).sum() / ((h.diagonal() - 1 / 13) @ variance))
    assert np.isnan(result.group_spread.sel(group="A"))


@pytest.mark.parametrize("size", [1e-3, 1e-5, 1e-7, 1e-9])
def test_groups_with_hardly_any_noise_reach_the_smallest_p_and_no_lower(size):
    data = size * noise((4, 4), 3, 0) + np.repeat([[1.0, 2, 3], [3, 2, 7]], 4, axis=0)
    assert float(pcabga.permutation_test(data, "group", method="coa").p_value) == pytest.approx(2 / 70)


@given(
    st.integers(0, 1000), st.sampled_from([{}, {"block": "batch"}, {"subject": "donor"}, {"select": "t", "n_genes": 5}])
)
def test_neither_order_nor_storage_matters(seed, options):
    random = np.random.default_rng(seed)
    data = study((8, 8, 8), 20, seed=seed, effect=0.2, zeros=0.3, batch=np.arange(24) % 2, donor=np.arange(24) // 3)
    shuffled = data[random.permutation(24), random.permutation(20)]
    expected, *others = (
        pcabga.permutation_test(form, "group", method="coa", n_permutations=19, **options)
        for form in (data, as_sparse(shuffled), shuffled.chunk(sample=7))
    )
    for other in others:
        for name in ("p_value", "null_statistic", "null_ratio", "group_spread", "pair_q"):
            np.testing.assert_allclose(other[name], expected[name], rtol=1e-8)


@pytest.mark.parametrize("options", [{}, {"subject": "patient_id"}, {"block": "patient_id"}], ids=str)
def test_five_patients_cannot_give_less_than_a_sixteenth(shared_data, options):
    result = pcabga.permutation_test(shared_data / "cells" / "gbm.h5ad", "condition", **options)
    assert (int(result.n_units), result.sizes["permutation"], float(result.smallest_p_value)) == (10, 32, 1 / 16)
    assert result.p_value >= 1 / 16


def test_hundreds_of_groups_in_batches_are_told_apart_or_not():
    random, group = np.random.default_rng(0), np.arange(1200) % 300
    values = random.normal(size=(1200, 20)) + random.normal(0, 2, (3, 20))[batch := random.integers(3, size=1200)]
    tests = (
        pcabga.permutation_test(labelled(x), group, block=batch, n_permutations=39, **PLAIN)
        for x in (values, values + random.normal(0, 0.3, (300, 20))[group])
    )
    null, planted = tests
    assert float(null.statistic) == pytest.approx(1, abs=0.05)
    assert null.p_value > 0.05 > planted.p_value
