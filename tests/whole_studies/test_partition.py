from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import pcabga
from calibration.studies import arrays, libraries
from calibration.whole_studies import repeated, two_way
from tests.studies import group_names, labelled

UNSCALED = {"method": "pca", "scale": False}
QUICK = UNSCALED | {"n_permutations": 0}


def small(seed=0, **options):
    return two_way(seed, n_genes=60, effects=(0.3, 0.3, 0.5), **options)


def dummies(*columns):
    return pd.get_dummies(pd.Series(list(zip(*(np.asarray(c) for c in columns), strict=True)))).to_numpy(float)


def explained(z, root, *parts):
    """The inertia that these columns and a constant explain, by plain weighted least squares."""
    x = root[:, None] * np.column_stack([np.ones(len(z)), *parts])
    return np.square(x @ np.linalg.lstsq(x, root[:, None] * z)[0]).sum()


@pytest.mark.parametrize(
    ("name", "terms", "shares"),
    [
        ("nutrimouse_gene", "genotype * diet", [0.24560486967, 0.18325508995, 0.15245209592]),
        ("liver", "C(dose) * C(time)", [0.26714399889, 0.27671663403, 0.14907471034]),
    ],
)
def test_shares_are_vegans(real, name, terms, shares):
    assert_allclose(pcabga.partition(real(name), terms, **QUICK).share, shares, rtol=1e-9)


@pytest.mark.parametrize(("terms", "block"), [("C(time) + ALT.IU.L.", None), ("ALT.IU.L.", "time")])
def test_a_number_after_a_factor_has_vegans_eigenvalue(real, terms, block):
    result = pcabga.partition(real("liver"), terms, block=block, **QUICK)
    assert_allclose(result.eigenvalue.sel(term="ALT.IU.L.", axis=1), 10.358510711, rtol=1e-9)
    assert_allclose(result.total_inertia, 49.575579242, rtol=1e-9)


@given(st.integers(0, 99), st.sampled_from(["pca", "coa"]))
def test_shares_equal_literal_refits_in_order_and_after_the_others(seed, method):
    data = small(seed)
    data = data.assign_coords(batch=("sample", np.arange(33) % 2), age=("sample", np.sin(np.arange(33.0))))
    result = pcabga.partition(data, "a * b + x", block="batch", adjust="age", method=method, n_permutations=0)
    y = data.values
    if method == "coa":
        weight, profile = y.sum(axis=1) / y.sum(), y.sum(axis=0) / y.sum()
        z = (y / y.sum(axis=1, keepdims=True) - profile) / np.sqrt(profile)
    else:
        weight, z = np.full(33, 1 / 33), (y - y.mean(axis=0)) / y.std(axis=0)
    root, a, b, ab, x = np.sqrt(weight), dummies(data.a), dummies(data.b), dummies(data.a, data.b), data.x.values

    def share(*parts):
        return explained(z, root, dummies(data.batch), data.age.values, *parts) / (weight @ np.square(z).sum(axis=1))

    in_order = np.diff([share(), share(a), share(a, b), share(a, b, x), share(ab, x)])
    additive, whole = share(a, b, x), share(ab, x)
    assert list(result.term.values) == ["a", "b", "x", "a:b"]
    assert list(result.df.values) == [1, 2, 1, 2]
    assert_allclose(result.share, in_order, rtol=1e-9)
    unique = [additive - share(b, x), additive - share(a, x), whole - share(ab), whole - additive]
    assert_allclose(result.unique_share, unique, rtol=1e-9)
    assert_allclose([result.nuisance_share, result.residual_share], [share(), 1 - whole], rtol=1e-9)
    assert_allclose(result.eigenvalue.sum("axis") / result.total_inertia, unique, rtol=1e-9)


def test_one_factor_gives_the_axes_and_the_statistic_of_between_group_analysis():
    data = small()
    result, model = pcabga.partition(data, "b").sel(term="b"), pcabga.bga(data, "b", cv=None, n_permutations=9)
    assert_allclose(result.eigenvalue, model.eigenvalue, rtol=1e-9)
    assert_allclose(abs(result.score), abs(model.score), atol=1e-12)
    assert_allclose(abs(result.loading), abs(model.loading), atol=1e-9)
    assert_allclose(result.statistic, model.statistic, rtol=1e-9)


def test_a_small_design_gets_the_p_value_of_all_its_labellings():
    data = arrays(3, (4, 4), effect=0.25)
    gaps = [
        np.square(data.values[list(rows)].mean(axis=0) - data.values.mean(axis=0)).sum()
        for rows in combinations(range(8), 4)
    ]
    result = pcabga.partition(data, "group", **UNSCALED)
    assert result.p_value.item() == pytest.approx(np.mean(np.array(gaps) >= gaps[0] * (1 - 1e-9)))
    assert result.smallest_p_value.item() == pytest.approx(2 / 70)


def test_neither_the_order_of_terms_nor_of_samples_changes_a_p_value():
    data = two_way(1, n_genes=60, effects=(0.05, 0.05, 0))
    one, other = pcabga.partition(data, "a + b + x"), pcabga.partition(data[::-1], "x + b + a").sel(term=list("abx"))
    assert 0.01 < one.p_value.max() < 1
    for name in ("p_value", "unique_share", "term_f"):
        assert_allclose(one[name], other[name], rtol=1e-8)


def test_a_term_is_tested_between_subjects_or_within_them_as_it_varies():
    result = pcabga.partition(repeated(1), "arm * time", subject="patient", **UNSCALED)
    assert list(result.n_units.values) == [12, 36, 36]
    assert list(result.p_value.values <= 0.05) == [False, True, False]
    assert pcabga.partition(repeated(1), "arm * time", subject=False, **UNSCALED).p_value.sel(term="arm") == 0.001


def test_cells_count_by_their_donors_and_sparse_input_changes_nothing():
    cells = libraries(0)
    adata = anndata.AnnData(sparse.csr_matrix(cells.values), cells.sample.to_dataframe()[["group", "donor"]])
    result = pcabga.partition(cells, "group")
    assert (result.n_units.item(), result.smallest_p_value.item()) == (12, 2 / 64)
    pcabga.tl.partition(adata, "group")
    assert_allclose(adata.uns["partition"]["share"], result.share, rtol=1e-8)
    assert_allclose(adata.obsm["X_partition"][:, 0], result.score[:, 0, 0], atol=1e-8)
    assert_allclose(adata.varm["partition_q"], result.term_q, rtol=1e-6)
    assert pcabga.summarise(adata).splitlines()[2] == pcabga.summarise(result).splitlines()[2]


def test_the_genes_that_follow_an_interaction_are_the_planted_ones():
    q = pcabga.partition(two_way(0, effects=(1, 1, 4)), "a * b", **QUICK).term_q.sel(term="a:b").values
    assert (q[:50] < 0.05).all()
    assert (q[50:] < 0.05).sum() <= 6


def test_a_number_and_its_interaction_are_found_where_they_matter():
    data = small()
    slope = np.where(data.a == "a0", 0.5, 1.5) * data.x.values
    result = pcabga.partition(data + np.outer(slope, np.arange(60) < 20), "a * x + b", **UNSCALED)
    assert (result.p_value.sel(term=["x", "a:x"]) <= 0.01).all()


def test_brightness_that_follows_a_term_is_named():
    data = two_way(0, effects=(0.3, 0.3, 0))
    result = pcabga.partition(data + (data.a == "a0"), "a + b", **QUICK)
    assert "Overall brightness follows a, and" in result.notices
    assert "brightness" not in pcabga.partition(data, "a + b", **QUICK).notices


def test_a_screen_ranks_by_adjusted_share_and_leaves_out_ids():
    data = arrays(0, (12, 12), effect=1.5)
    notes = {"pair": np.arange(24) % 12, "name": data.sample.values, "age": np.sin(np.arange(24.0))}
    result = pcabga.partition(data.assign_coords({k: ("sample", v) for k, v in notes.items()}), **UNSCALED)
    assert result.term[0] == "group"
    assert dict(zip(result.term.values, result.df.values, strict=True)) == {"group": 1, "pair": 11, "age": 1}
    assert result.share.sel(term="pair") > result.share.sel(term="group")
    assert_allclose(result.adjusted_share, 1 - (1 - result.share) * 23 / (23 - result.df))
    assert "Left out name" in result.notices


def test_a_screen_names_confounded_annotations_and_what_each_keeps(real):
    data = real("bladder")
    result = pcabga.partition(data, **QUICK)
    after = pcabga.partition(data, "C(batch) + cancer", **QUICK).share.sel(term="cancer")
    assert_allclose(result.share_after.sel(term="cancer", other_term="batch"), after)
    assert "cancer and batch are confounded" in pcabga.summarise(result)
    assert "confounded" not in pcabga.summarise(pcabga.partition(real("nutrimouse_gene"), **QUICK))


def test_a_formula_leaves_out_samples_that_lack_a_value_and_a_screen_gives_them_no_say():
    data = small()
    holed = data.assign_coords(x=data.x.where(np.arange(33) >= 3))
    block = np.arange(33) % 2
    result = pcabga.partition(holed, "a + x", block=block, **QUICK)
    assert_allclose(result.share, pcabga.partition(data[3:], "a + x", block=block[3:], **QUICK).share)
    assert "Left out 3 samples" in result.notices
    screen, alone = pcabga.partition(holed, **QUICK).sel(term="x"), pcabga.partition(data[3:], "x", **QUICK)
    assert_allclose(33 * screen.eigenvalue[0], 30 * alone.eigenvalue.item())


@pytest.mark.parametrize(
    ("terms", "names", "df"),
    [
        ("~ `cell type` + dose.mg", ["cell type", "dose.mg"], [2, 1]),
        ("C(dose.mg):a + factor(`cell type`)", ["C(cell type)", "C(dose.mg):a"], [2, 7]),
        ("a / b", ["a", "a:b"], [1, 4]),
        ("(a + b + x)^2 - a:x - b:x", ["a", "b", "x", "a:b"], [1, 2, 1, 2]),
        ("cell type", ["cell type"], [2]),
        (["A", "cell type"], ["a", "cell type"], [1, 2]),
    ],
)
def test_formulas_mean_what_they_do_in_r(terms, names, df):
    data = small()
    data = data.assign_coords({"cell type": data.b, "dose.mg": ("sample", np.arange(33) % 4 * 10)})
    result = pcabga.partition(data, terms, **QUICK)
    assert (list(result.term.values), list(result.df.values)) == (names, df)


def test_numbers_that_look_like_classes_stay_numbers_and_are_pointed_out(real):
    result = pcabga.partition(real("liver"), "dose", **QUICK)
    assert result.df.item() == 1
    assert "write C(dose)" in result.notices


@pytest.mark.parametrize(
    "terms", ["__import__('pathlib').Path('ran').touch()", "a + {open('ran', 'w')}", "C(open('ran', 'w'))"]
)
def test_code_in_a_formula_is_refused_and_never_run(terms, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(pcabga.InputError, match="cannot run code"):
        pcabga.partition(small(), terms)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        ("a + colour", {}, "no sample annotation 'colour'.*It has: a, b, x"),
        ("a +", {}, "Cannot read the formula"),
        ("y ~ a", {}, "Give only the terms"),
        ("1", {}, "has no term"),
        ("(a + b)^999999", {}, "too many terms"),
        (3, {}, "takes a formula"),
        ("a + copy", {}, "copy adds nothing to a"),
        ("a", {"block": "copy"}, "each of a0, a1 holds one value"),
        ("x", {"adjust": "x"}, "fully confounded with `adjust`"),
        ("a", {"keep": {"a": "a0"}}, "the same in every sample"),
        ("a", {"n_permutations": -1}, "n_permutations"),
    ],
)
def test_a_term_that_cannot_be_fitted_gets_a_clear_error(terms, options, message):
    data = small()
    with pytest.raises(pcabga.InputError, match=message):
        pcabga.partition(data.assign_coords(copy=data.a), terms, **options)


def test_a_term_that_cannot_be_tested_says_why():
    unreplicated = pcabga.partition(small(sizes=((1, 1, 1), (1, 1, 1))), "a * b")
    assert unreplicated.p_value.isnull().all()
    assert unreplicated.term_q.isnull().all()
    assert "nothing is left to judge it by" in pcabga.summarise(unreplicated)
    data = small()
    nested = pcabga.partition(data.assign_coords(cage=data.a + data.b), "a + cage")
    assert list(nested.p_value.isnull().values) == [True, False]
    assert "cannot be tested apart from them" in pcabga.summarise(nested)


def test_figures_draw_the_shares_the_scores_and_the_overlap():
    result = pcabga.partition(small(), "a + b + x", n_permutations=99)
    bars = pcabga.pl.shares(result)
    assert_allclose([bar.get_width() for bar in bars.patches], [*result.share, *result.unique_share])
    assert [label.get_text() for label in bars.get_yticklabels()] == ["a", "b", "x"]
    ax = pcabga.pl.term_scores(result, "b")
    points = np.vstack([line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"])
    assert_allclose(np.sort(points, axis=0), np.sort(result.score.sel(term="b"), axis=0))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["b0", "b1", "b2"]
    against = pcabga.pl.term_scores(result, "x").lines[0].get_xydata()
    assert_allclose(against, np.column_stack([result.score.sel(term="x", axis=1), result.obs_x]))
    assert_allclose(pcabga.pl.term_overlap(result).images[0].get_array().filled(np.nan), result.overlap)


def test_a_rise_in_many_logged_genes_leaves_the_others_without_a_term():
    values = np.random.default_rng(0).normal(8, 0.3, (20, 2000))
    values[10:, :500] += 2
    found = pcabga.partition(labelled(values, group_names((10, 10))), "group", n_permutations=0)
    assert (found.term_q[500:] < 0.05).sum() < 40


def test_genes_that_one_extreme_sample_makes_are_not_found_but_a_few_real_ones_are():
    values = np.random.default_rng(0).normal(8, 0.3, (100, 4000))
    extreme, real = values.copy(), values.copy()
    extreme[np.arange(400) % 100, np.arange(400)] += 12
    real[:3, :2] += 2.5
    found = [pcabga.partition(labelled(x, group_names((3, 97))), "group", **QUICK) for x in (extreme, real)]
    assert [list(np.flatnonzero(result.term_q < 0.05)) for result in found] == [[], [0, 1]]


def test_null_genes_have_even_p_values_beside_a_tiny_and_widely_spread_cell():
    studies = (two_way(seed, sizes=((2, 12), (12, 12)), spreads=((3, 1), (1, 1))) for seed in range(30))
    p = np.array([pcabga.partition(study, "a * b", **QUICK).term_p.sel(term="a:b") for study in studies])
    assert np.mean(p < 0.05) == pytest.approx(0.05, abs=0.01)
