"""What must not change a result."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import pcabga
from tests.studies import study

OPTIONS = [
    {"n_permutations": 99},
    {"method": "pca", "rule": "gaussian", "cv": 3},
    {"method": "nsc", "rule": "threshold", "select": "t", "n_genes": 7, "n_permutations": 19},
    {"select": "bss_wss", "subject": "donor", "n_permutations": 19},
    {"block": "batch", "n_permutations": 19},
]


def shuffled(data, seed):
    random = np.random.default_rng(seed)
    return data.isel({dim: random.permutation(size) for dim, size in data.sizes.items()}).transpose()


def assert_same(left, right):
    xr.testing.assert_allclose(left.sortby(["gene", "sample"]), right.sortby(["gene", "sample"]), rtol=1e-8, atol=1e-11)


@given(options=st.sampled_from(OPTIONS), seed=st.integers(0, 100))
def test_the_order_of_genes_samples_and_dimensions_changes_nothing(options, seed):
    data = study((8, 6, 6), 30, seed=seed, negative=True, donor=np.arange(20) // 2, batch=np.arange(20) % 3)
    data[:, 20:] = data[:, :10].values  # tied statistics
    assert_same(pcabga.bga(data, "group", **options), pcabga.bga(shuffled(data, seed), "group", **options))


@pytest.mark.parametrize("method", ["coa", "pca", "nsc"])
@pytest.mark.parametrize("n_genes", [2, 30])
def test_an_ordination_does_not_depend_on_order(method, n_genes):
    data = study(n_genes=n_genes)
    assert_same(pcabga.ordinate(data, method=method), pcabga.ordinate(shuffled(data, 1), method=method))


def test_labelled_groups_are_aligned_by_label():
    data = study()
    expected = pcabga.bga(data, "group").score
    backwards = data.group.isel(sample=slice(None, None, -1))
    for groups in (
        backwards,
        backwards.to_series(),
        backwards.to_series().to_dict(),
        pd.Series(data.group.values),
        list(data.group.values),
    ):
        xr.testing.assert_allclose(pcabga.bga(data, groups).score, expected)


def test_the_first_group_is_positive_and_numbers_sort_as_numbers():
    model = pcabga.bga(study(), np.repeat([10, 2, 33], (7, 5, 6)))
    assert model.group.values.tolist() == [2, 10, 33]
    assert (model.centroid.sel(group=2) > 0).all()


@pytest.mark.parametrize("select", ["t", "bss_wss"])
def test_ties_go_by_label_and_constant_genes_come_last(select):
    data = study(n_genes=12)
    data[:, 1], data[:, 2] = 5, 0
    data[:, 3], data[:, 9] = 3.3 * data[:, 6] + 0.7, data[:, 6].values
    data[:, 5] = data[:, 11] = np.repeat([1.1, 2.3, 2.3], (7, 5, 6)) + np.arange(18) / 1000
    rank = (
        pcabga.bga(shuffled(data, 0), "group", method="coa", select=select, n_genes=4).gene_rank.sortby("gene").values
    )
    assert rank[[5, 11, 1, 2]].tolist() == [1, 2, 11, 12]
    assert np.diff(rank[[3, 6, 9]]).tolist() == [1, 1]


def test_selecting_more_genes_than_there_are_is_selecting_all():
    data = study()
    xr.testing.assert_allclose(
        pcabga.bga(data, "group", select="t", n_genes=999).cv_score, pcabga.bga(data, "group").cv_score
    )
    assert pcabga.selection_sweep(data, "group").n_genes.values.tolist() == [20, 40]


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.uint8])
def test_the_type_of_equal_values_changes_nothing(dtype):
    data = study().round().clip(max=255)
    for options in ({}, {"method": "pca", "check_depth": False}):
        assert_same(pcabga.bga(data.astype(dtype), "group", **options), pcabga.bga(data, "group", **options))


def test_a_chunked_dataarray_whose_coordinates_are_chunked_too_gives_the_same():
    data = study()
    assert_same(pcabga.bga(data.chunk(sample=2, gene=15), "group", log2=True), pcabga.bga(data, "group", log2=True))


def test_the_input_is_not_changed():
    data = study(negative=True)
    before = data.copy(deep=True)
    pcabga.bga(data, "group", floor=1, log2=True, n_permutations=9, test=data)
    pcabga.ordinate(data)
    pcabga.interpret_pca(data, floor=1, log2=True)
    xr.testing.assert_identical(data, before)
