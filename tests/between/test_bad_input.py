import inspect

import numpy as np
import pytest
import xarray as xr
from scipy import sparse

import pcabga
from pcabga import InputError
from pcabga.analyses.coinertia import PerTableOptions
from pcabga.data.options import options_of
from pcabga.data.sparse import SparseValues
from pcabga.ordination.options import MethodOptions
from pcabga.preprocess.recipe import PreprocessingOptions
from tests.studies import as_sparse, group_names, labelled, study


def with_value(value, where=(2, 3)):
    data = study()
    data[where] = value
    return data


@pytest.mark.parametrize(
    ("data", "groups", "options", "message"),
    [
        (study(), ["A"] * 18, {}, "one group"),
        (study(), "sample", {}, "look like ids"),
        (study(), "tissue", {}, "no sample annotation 'tissue'.*It has: group"),
        (study(), ["A", "B"], {}, "2 values, but the data has 18 samples"),
        (study(), {"x": "A", "y": "B"}, {}, "No id in"),
        (study([4002], 2), np.arange(4002) // 2, {}, "limit is 2,000"),
        (study(), "group", {"method": "lda"}, "one of coa, pca, nsc"),
        (study(), "group", {"rule": "knn"}, "`rule` must be one of"),
        (study(), "group", {"cv": 1}, "`cv` must be"),
        (study(), "group", {"n_genes": 5}, "needs a ranking"),
        (study(), "group", {"select": "t", "n_genes": 0}, "`n_genes` must be"),
        (study(), "group", {"floor": 9, "ceiling": 1}, "must be below"),
        (study(), "group", {"min_range": 1e9}, "No gene is left"),
        (study(), "group", {"keep": {"group": ["A", "Z"]}}, "No sample has group = Z"),
        (study(), "group", {"subject": [None] + ["p"] * 17}, "`subject` is missing for s00000"),
        (study(), "group", {"block": "group"}, "fully confound.*A, B, C holds one group only"),
        (study(ward=group_names((7, 5, 6))), "group", {"adjust": "ward"}, "fully confounded with ward"),
        (study(age=[np.nan, *range(17)]), "group", {"adjust": "age"}, "age is missing for s00000"),
        (study(), "group", {"adjust": ["age"]}, "no sample annotation 'age'"),
        (study(), "group", {"adjust": np.arange(18)}, "takes the names"),
        (study(site=np.arange(18) % 2), "group", {"hold_out": "site", "cv": 3}, "cannot go with `cv`"),
        (study(site=[1] * 18), "group", {"hold_out": "site"}, "two values or more"),
        (study((6, 6), pair=np.arange(12) % 6), "group", {"block": "pair", "hold_out": "sample"}, "splits the matched"),
        (study(), "group", {"replicates": "sample", "counts": True, "min_count": 1e9}, "No gene is left"),
        (study(pair=np.arange(18) // 2), "group", {"replicates": "pair"}, "differ in `groups`"),
        (study((2, 5)), "group", {"rule": "gaussian"}, "at least 3 subjects"),
        (study(negative=True), "group", {"log2": True}, "`floor"),
        (as_sparse(study(zeros=0.3)), "group", {"log2": True}, "`floor"),
        (study(negative=True), "group", {"counts": True}, "needs raw counts"),
        (with_value(np.inf), "group", {}, "g00003 is infinite in sample s00002"),
        (with_value(0, 4), "group", {}, "s00004 is empty"),
        (with_value(np.nan, 4), "group", {}, "s00004 has no values"),
        (study() * 0 + 3, "group", {"method": "pca"}, "identical means"),
        (labelled(np.outer(np.arange(1.1, 7), [1, 2, 3.3]), list("AAABBB")), "group", {}, "identical means"),
        (study(), None, {}, "one group"),
        (study() * 1e200, "group", {}, "no measurement gives"),
        (study(i=range(18)).set_index(sample=["group", "i"]), "group", {}, "MultiIndex"),
        (study(), "group", {"n_permutations": 10**6}, "limit is 100,000"),
        (study().values, "group", {}, "does not say which way"),
        (xr.DataArray(np.ones((2, 2))), "group", {}, "needs gene and sample"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message_that_names_the_cause(data, groups, options, message):
    with pytest.raises(InputError, match=message):
        pcabga.bga(data, groups, **options)


@pytest.mark.filterwarnings("error")
def test_zero_and_constant_genes_change_nothing_and_warn_of_nothing():
    data = study()
    data[:, 0], data[:, 1] = 0, 7.7
    pca, coa = pcabga.bga(data, "group", method="pca"), pcabga.bga(data, "group")
    assert not pca.loading[:2].any()
    assert not coa.loading[0].any()
    np.testing.assert_allclose(pca.cv_score, pcabga.bga(data[:, 2:], "group", method="pca").cv_score)
    np.testing.assert_allclose(coa.cv_score, pcabga.bga(data[:, 1:], "group").cv_score)


def test_unlabelled_samples_are_left_out_and_named(caplog):
    model = pcabga.bga(study(), [None, np.nan, ""] + ["NA"] * 7 + ["007"] * 8)
    assert model.group.values.tolist() == ["007", "NA"]
    assert "Left out 3 samples with no group label: s00000, s00001, s00002" in caplog.text


def test_groups_that_differ_only_in_case_are_one_group(caplog):
    model = pcabga.bga(study(), ["ctrl"] * 6 + ["Ctrl"] * 2 + ["drug"] * 10)
    assert model.group.values.tolist() == ["ctrl", "drug"]
    assert "read 'Ctrl' as 'ctrl'" in caplog.text


def test_repeated_ids_are_all_kept_and_reported(caplog):
    model = pcabga.bga(study(n_genes=4).assign_coords(gene=["a", "a", "a-1", "a"]), "group")
    assert model.gene.values.tolist() == ["a", "a-2", "a-1", "a-3"]
    assert "repeated (a)" in caplog.text


def test_leaving_out_each_of_very_many_cells_is_refused_before_it_fills_the_memory():
    cells = xr.DataArray(SparseValues(sparse.eye_array(30_000, format="csr")), dims=("sample", "gene"))
    with pytest.raises(InputError, match="30,000 parts"):
        pcabga.bga(cells, np.arange(30_000) % 2, cv="loo")


@pytest.mark.parametrize("analysis", [pcabga.bga, pcabga.selection_sweep, pcabga.permutation_test])
def test_a_misspelt_option_is_a_type_error_of_the_function_itself(analysis):
    with pytest.raises(TypeError, match=rf"{analysis.__name__}\(\) got an unexpected keyword argument 'blok'"):
        analysis(study(), "group", blok="batch")


def test_new_samples_that_lack_a_covariate_are_told_so():
    data = study(Age=np.sqrt(np.arange(18)))
    with pytest.raises(InputError, match="adjusts for age, which the new samples lack"):
        pcabga.bga(data, "group", adjust="age", test=data.drop_vars("Age"))


def test_the_reference_of_crossed_groups_may_be_given_in_parts():
    model = pcabga.bga(study((8, 8), sex=["F", "M"] * 8), ["group", "sex"], reference=("B", "F"))
    assert model.group.values[model.is_reference.values].tolist() == ["B:F"]


@pytest.mark.parametrize(
    "analysis", [pcabga.bga, pcabga.markers, pcabga.partition, pcabga.selection_sweep, pcabga.tl.bga]
)
def test_a_misspelt_option_is_refused_and_help_lists_the_right_one(analysis):
    with pytest.raises(TypeError, match=r"'min_fould'\. Did you mean 'min_fold'"):
        analysis(study(), "group", min_fould=2)
    assert inspect.signature(analysis).parameters["min_fold"].default is None
    assert "min_fold\n    The variation filter" in analysis.__doc__


def test_coinertia_takes_every_option_of_a_table_with_its_default():
    assert options_of(PerTableOptions, {}) == options_of(MethodOptions, {}) | options_of(PreprocessingOptions, {})
