"""Markers against literal least squares, in every form of storage, and where a design leaves little to test."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pcabga
from pcabga.data.fdr import benjamini_hochberg
from pcabga.inference.student import two_sided_p
from pcabga.results.markers import Markers
from tests.studies import as_sparse, group_names, labelled, noise, study

STATISTICS = ["group_mean", "marker_effect", "marker_low", "marker_high", "marker_t", "marker_p", "marker_q"]


def assert_same_markers(found, expected, rtol=1e-7):
    for name in STATISTICS:
        np.testing.assert_allclose(found[name].sel(gene=expected.gene), expected[name], rtol=rtol, atol=1e-10)


def designed(seed=0, sizes=(8, 9, 7), **options):
    random, n = np.random.default_rng(seed), sum(sizes)
    nuisance = {"batch": np.arange(n) % 3, "age": random.uniform(20, 70, n), "sex": random.choice(["F", "M"], n)}
    return study(sizes, 300, seed=seed, **options, **nuisance)


def cells(sizes, seed=0, n_genes=150, **annotations):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.lognormal(-1.8, 1.2, n_genes), (sum(sizes), n_genes))
    return labelled(np.log1p(counts), group_names(sizes), **annotations)


@given(st.integers(0, 1000), st.lists(st.integers(5, 9), min_size=2, max_size=4))
def test_effects_and_weights_equal_a_literal_iteration_of_least_squares(seed, sizes):
    data = designed(seed, sizes)
    found = pcabga.markers(data, "group", method="pca", block="batch", adjust=["age", "sex"], reference="A")
    members = pd.get_dummies(data.group.values, dtype=float).to_numpy()
    design = np.column_stack([members, data.batch == 1, data.batch == 2, data.age, data.sex == "M"])

    def fit(weight):
        root = np.sqrt(members @ weight)[:, None]
        inverse = np.linalg.pinv(root * design)
        coefficients = inverse @ (root * data.values)
        freedom = members.T @ (1 - np.diag(root * design @ inverse))
        return coefficients, members.T @ np.square(data.values - design @ coefficients), freedom

    weight = np.ones(len(sizes))
    for _ in range(8):
        _, squares, freedom = fit(weight)
        weight = 1 / np.mean(squares / freedom[:, None] / (weight @ squares), axis=1)
    np.testing.assert_allclose(found.marker_weight / found.marker_weight[0], weight / weight[0], rtol=1e-6)
    means = fit(weight)[0][: len(sizes)]
    np.testing.assert_allclose(found.marker_effect[:, 1:].T, means[1:] - means[0], atol=1e-6)
    assert found.marker_t.sel(group="A").isnull().all()


def test_a_group_with_twice_the_spread_gets_a_quarter_of_the_weight():
    data = noise((6, 20), 3000, seed=0)
    data[:6] = 10 + 2 * (data[:6] - 10)
    weight = pcabga.markers(data, "group", method="pca").marker_weight.values
    assert weight[0] / weight[1] == pytest.approx(1 / 4, rel=0.05)


def test_a_group_is_set_against_the_plain_mean_of_the_other_groups_means():
    data = study((4, 20, 6))
    means = data.groupby("group").mean()
    found = pcabga.markers(data, "group", method="pca")
    np.testing.assert_allclose(found.group_mean, means.T)
    np.testing.assert_allclose(found.marker_effect.sel(group="A"), means[0] - (means[1] + means[2]) / 2)


@pytest.mark.parametrize(
    ("data", "options"),
    [(np.log2(study() + 1), {}), (study(negative=True), {}), (study(), {"floor": 1, "log2": True})],
    ids=["logged", "negative", "logged here"],
)
def test_logs_and_negative_values_are_never_scaled(data, options):
    expected = pcabga.markers(data, "group", method="pca", **options)
    assert_same_markers(pcabga.markers(data, "group", method="coa", **options), expected)


def test_a_rise_in_many_logged_genes_leaves_the_others_unchanged():
    values = np.random.default_rng(0).normal(8, 0.3, (20, 2000))
    values[10:, :500] += 2
    found = pcabga.markers(labelled(values, group_names((10, 10))), "group").sel(group="B")
    assert (found.marker_q[500:] < 0.05).sum() < 40
    assert found.marker_effect[:500].mean() == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("form", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_a_correlated_gene_set_is_judged_by_the_t_test_of_its_score(form):
    data = designed(zeros=0.3, sizes=(12, 12))
    data[:, :100] *= np.random.default_rng(0).lognormal(0, 1, (24, 1))
    sets = {"first": data.gene.values[:100]}
    found = pcabga.markers(form(data), "group", method="pca", block="batch", adjust="age", gene_sets=sets)
    found, weight = found.sel(group="B"), found.marker_weight.sel(group=data.group.values).values
    standardised = data.values * (found.marker_t / found.marker_effect).values
    score = np.sqrt(weight) * (standardised[:, :100].mean(axis=1) - standardised.mean(axis=1))
    terms = np.sqrt(weight)[:, None] * np.column_stack([data.group == "B", pd.get_dummies(data.batch.values), data.age])
    (effect, *_), (squares,), rank, _ = np.linalg.lstsq(terms, score)
    t = effect / np.sqrt(squares / (24 - rank) * np.linalg.inv(terms.T @ terms)[0, 0])
    assert found.gene_set_p.item() == pytest.approx(2 * stats.t.sf(abs(t), 24 - rank))


def test_the_summary_names_a_raised_gene_set_and_none_that_is_only_correlated():
    random = np.random.default_rng(0)
    values = random.normal(10, 1, (20, 1000))
    values[:, 50:] += random.normal(0, 0.7, (20, 19)).repeat(50, axis=1)
    values[10:, :50] += 1
    data = labelled(values, group_names((10, 10)))
    sets = {f"set{number}": genes for number, genes in enumerate(data.gene.values.reshape(20, 50))}
    found = pcabga.markers(data, "group", gene_sets=sets)
    assert not (found.gene_set_q.sel(group="B")[1:] < 0.05).any()
    assert [name for name in sets if f"{name} " in pcabga.summarise(found)] == ["set0"]


def test_methods_on_profiles_scale_amounts_to_one_total():
    data = study() ** 2
    totals = data.sum("gene")
    scaled = data / totals * totals.mean()
    expected = pcabga.markers(scaled, "group", method="pca")
    assert_same_markers(pcabga.markers(data, "group", method="coa"), expected)
    assert_same_markers(pcabga.markers(as_sparse(data), "group", method="nsc"), expected)


@pytest.mark.parametrize("options", [{}, {"block": "batch", "adjust": ["age", "sex"]}, {"floor": 3, "log2": True}])
def test_sparse_streamed_transposed_and_shuffled_tables_give_the_same_markers(options):
    data = designed(zeros=0.3)
    expected, random = pcabga.markers(data, "group", **options), np.random.default_rng(0)
    forms = [
        as_sparse(data),
        data.copy(data=dask.array.from_array(data.values, chunks=(5, -1))),
        data.copy(data=np.asfortranarray(data.values)),
        data.isel(sample=random.permutation(24), gene=random.permutation(300)),
    ]
    for form in forms:
        assert_same_markers(pcabga.markers(form, "group", **options), expected)


def test_a_huge_common_level_changes_no_statistic():
    data = designed()
    low, high = (pcabga.markers(data + level, "group", method="pca", adjust="age") for level in (0, 1e8))
    np.testing.assert_allclose(high.marker_t, low.marker_t, atol=1e-5)


def test_repeats_of_a_subject_count_once():
    data = study((12, 12), mouse=np.arange(24) // 3)
    means = labelled(data.values.reshape(8, 3, -1).mean(axis=1), group_names((4, 4)))
    found = pcabga.markers(data, "group", method="pca", subject="mouse")
    assert_same_markers(found, pcabga.markers(means, "group", method="pca"))
    assert list(found.marker_units) == [4, 4]


def test_a_subject_with_several_labels_is_fitted_as_a_block():
    data = study((6, 6), patient=np.arange(12) % 6)
    assert_same_markers(
        pcabga.markers(data, "group", subject="patient"), pcabga.markers(data, "group", block="patient")
    )


def test_groups_that_differ_both_within_and_between_subjects_all_have_markers():
    data = study((4, 4, 4, 4), mouse=np.r_[0:4, 0:4, 4:8, 4:8])
    assert pcabga.markers(data, "group", subject="mouse").marker_t.notnull().all()


def test_the_variation_filter_and_constant_genes_leave_genes_untested():
    data = study()
    data[:, 0], data[:, 1] = 5.0, 5 + data[:, 1] / 1000
    plain, filtered = (pcabga.markers(data, "group", method="pca", **options) for options in ({}, {"min_range": 1}))
    assert list(np.flatnonzero(plain.marker_q[:, 0].isnull())) == [0]
    assert (
        list(np.flatnonzero(filtered.group_mean[:, 0].isnull())) == list(np.flatnonzero(~filtered.selected)) == [0, 1]
    )
    assert_same_markers(filtered, pcabga.markers(data[:, 2:], "group", method="pca"))


def test_a_contrast_that_the_blocks_confound_is_missing_and_named():
    data = study((4, 4, 4), batch=[0, 0, 1, 1] * 2 + [2] * 4)
    found = pcabga.markers(data, "group", block="batch", reference="A")
    assert list(found.marker_effect.notnull().all("gene")) == [False, True, False]
    assert "There are no markers for C" in found.attrs["notices"]
    assert "no markers for A, B, C" in pcabga.summarise(pcabga.markers(data, "group", block="batch"))


def test_one_donor_a_group_gives_effects_but_no_test_and_says_so():
    data = cells((120, 120), donor=np.repeat(["d1", "d2"], 120))
    data[:120, 7] += np.random.default_rng(0).uniform(1, 2, 120)
    for result in (pcabga.markers(data, "group"), pcabga.bga(data, "group", cv=None)):
        assert result.marker_p.isnull().all()
        assert result.marker_effect.sel(group="A").idxmax() == "g00007"
        assert "No gene could be tested: each group has one subject" in result.attrs["notices"]


def test_among_cells_a_t_is_never_larger_than_welchs():
    data = cells((15, 300))
    data[:15, :20] += np.random.default_rng(1).uniform(0.1, 6, (15, 20))
    t = pcabga.markers(data, "group").marker_t.sel(group="A")
    tested = t.notnull().values
    welch = stats.ttest_ind(data[:15, tested], data[15:, tested], equal_var=False).statistic
    assert (np.abs(t[tested]) <= np.abs(welch) + 1e-9).all()
    np.testing.assert_allclose(t[:20], welch[:20])


def test_bga_has_the_same_markers_unless_they_are_turned_off():
    data = designed()
    options = {"block": "batch", "reference": "B", "gene_sets": {"first": list(data.gene.values[:30])}}
    model, alone = pcabga.bga(data, "group", select="t", cv=3, **options), pcabga.markers(data, "group", **options)
    assert_same_markers(model, alone)
    xr.testing.assert_allclose(model.gene_set_p, alone.gene_set_p)
    assert "marker_t" not in pcabga.bga(data, "group", markers=False)


def test_the_probes_of_one_symbol_count_once_in_a_gene_set():
    data = study(n_genes=60)
    symbols = [f"S{j}" for j in range(60)]
    faint = (data[:, :20] / 2).assign_coords(gene=[f"probe{j}" for j in range(20)])
    both = xr.concat([data, faint], "gene").assign_coords(symbol=("gene", symbols + symbols[:20]))
    found = pcabga.markers(both, "group", method="pca", gene_sets={"set": symbols[:10]}).sel(group="A")
    t = found.marker_t.values[:60]
    pooled = (9 * t[:10].var(ddof=1) + 49 * t[10:].var(ddof=1)) / 58
    assert found.gene_set_size.item() == 10
    assert found.gene_set_t.item() == pytest.approx((t[:10].mean() - t[10:].mean()) / np.sqrt(pooled * (0.109 + 0.02)))


def test_an_unknown_reference_is_refused_with_the_groups():
    with pytest.raises(pcabga.InputError, match=r"`reference` is 'control'.*A, B, C"):
        pcabga.markers(study(), "group", reference="control")


@given(st.lists(st.floats(0, 1) | st.just(np.nan), min_size=1, max_size=30))
def test_q_values_equal_scipys_on_the_tests_that_were_made(p):
    p = np.array(p)
    made, q = ~np.isnan(p), benjamini_hochberg(p)
    np.testing.assert_allclose(q[made], stats.false_discovery_control(p[made]))
    assert np.isnan(q[~made]).all()


@given(st.floats(0.5, 1e7))
def test_p_values_equal_those_of_students_distribution(df):
    t = np.append(np.linspace(-6, 6, 121), [np.nan, 30])
    np.testing.assert_allclose(two_sided_p(t, df), 2 * stats.t.sf(np.abs(t), df), rtol=1e-11)


def test_a_protein_that_drops_out_of_one_group_is_in_the_table_and_the_summary_alike():
    values = np.exp2(np.random.default_rng(0).normal(0, 0.3, (8, 500)) + np.linspace(22, 30, 500))
    values[:4, -1] = 0
    found = pcabga.markers(labelled(values, group_names((4, 4))), "group")
    assert list(found.gene[found.marker_q[:, 0] < 0.05]) == ["g00499"]
    assert "A has none; B has 1 (g00499)" in pcabga.summarise(found)


def test_dozens_of_proteins_that_only_a_bait_pulls_down_are_its_markers():
    random = np.random.default_rng(0)
    values = np.exp2(random.normal(0, 0.3, (6, 500)) + np.linspace(22, 30, 500)) * (random.random((6, 500)) > 0.1)
    values[:3, -40:] = 0
    markers = Markers.of(pcabga.markers(labelled(values, group_names((3, 3))), "group"))
    assert markers.differing()[-40:].sum() >= 25
