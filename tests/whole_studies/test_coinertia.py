import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import pcabga
from calibration.studies import arrays, labelled
from calibration.whole_studies import repeated
from pcabga.design.design import Design
from pcabga.design.shuffles import Shuffles
from pcabga.inference.agreement import _shuffled_products

UNSCALED = {"method": "pca", "scale": False}


def tables(seed=0, n_samples=18, widths=(30, 7)):
    random = np.random.default_rng(seed)
    shared = random.normal(size=(n_samples, 2))
    values = [20 + shared @ random.normal(size=(2, p)) + random.normal(size=(n_samples, p)) for p in widths]
    return labelled(values[0], group=np.array(list("abc"))[np.arange(n_samples) % 3]), labelled(values[1])


@pytest.mark.parametrize(
    ("names", "scale", "rv", "eigenvalues"),
    [
        (("nci60_ross", "nci60_affy"), False, 0.78648159893, [1111.3357030, 421.1295505]),
        (("nutrimouse_gene", "nutrimouse_lipid"), True, 0.31187921321, [74.241631567, 57.572414524]),
    ],
)
def test_rv_and_eigenvalues_are_ade4s(real, names, scale, rv, eigenvalues):
    result = pcabga.coinertia(*map(real, names), method="pca", scale=scale)
    assert_allclose([result.rv, *result.eigenvalue[:2]], [rv, *eigenvalues], rtol=1e-9)
    assert result.p_value <= 0.01


@given(st.integers(0, 99), st.sampled_from([(30, 7), (5, 40), (25, 25)]), st.sampled_from([None, "group"]))
def test_the_axes_are_the_singular_vectors_of_the_covariances(seed, widths, groups):
    first, second = tables(seed, widths=widths)
    result = pcabga.coinertia(first, second, groups, n_axes=2, n_permutations=0, **UNSCALED)
    x, y = (table.values - table.values.mean(axis=0) for table in (first, second))
    same = (first.group.values[:, None] == first.group.values) / 6 if groups else np.eye(18)
    left, singular, right = np.linalg.svd((same @ x).T @ y / 18)
    signs = np.sign(np.vecdot(left[:, :2].T, result.first_loading.values.T))
    assert_allclose(result.eigenvalue, singular[:2] ** 2, rtol=1e-9)
    for name, table, axes in (("first", x, left[:, :2]), ("second", y, right[:2].T)):
        assert_allclose(result[f"{name}_loading"], axes * signs, atol=1e-8)
        assert_allclose(result[f"{name}_score"], table @ axes * signs, atol=1e-7)


def test_the_corrected_rv_is_szekely_and_rizzos_and_near_zero_for_wide_noise():
    first, second = arrays(0, (10, 10)), arrays(1, (10, 10))

    def u_centred(table):
        d = cdist(table, table, "sqeuclidean")
        return (d - d.sum(axis=0) / 18 - d.sum(axis=1)[:, None] / 18 + d.sum() / (19 * 18)) * (1 - np.eye(20))

    a, b = u_centred(first.values), u_centred(second.values)
    result = pcabga.coinertia(first, second, **UNSCALED)
    assert_allclose(result.corrected_rv, (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b), rtol=1e-7)
    assert result.rv > 0.95
    assert abs(result.corrected_rv) < 0.2
    assert "no more than chance" in pcabga.summarise(result)


@pytest.mark.parametrize("n_units", [9, 400])
def test_every_pairing_of_two_orders_equals_a_literal_shuffle(n_units):
    table, random = labelled(np.zeros((n_units, 1))), np.random.default_rng(0)
    first, second = ((m + m.T) * (1 - np.eye(n_units)) for m in random.normal(size=(2, n_units, n_units)))
    design = Design(table.indexes["sample"])
    products, squares = _shuffled_products(first, second, design, 14, np.random.default_rng(1))
    random, same = np.random.default_rng(1), np.arange(n_units)
    left, right = ([same, *Shuffles.of(design).shuffled(same, 3, random)] for _ in "12")
    literal = np.array([first[np.ix_(a, a)] * second[np.ix_(b, b)] for a in left for b in right])[:14]
    assert_allclose([products, squares], [literal.sum(axis=(1, 2)), np.square(literal).sum(axis=(1, 2))])


def test_samples_are_matched_by_id_and_labels_given_as_values_follow_them():
    first, second = tables()
    result = pcabga.coinertia(first, second[::-1][:-3], first.group.values, **UNSCALED)
    expected = pcabga.coinertia(first[3:], second[3:], "group", **UNSCALED)
    assert_allclose(result.second_score, expected.second_score, atol=1e-9)
    assert "Left out 3 samples that the second table lacks: s0, s1, s2." in result.notices
    assert pcabga.coinertia(second, first, "group").sizes["group"] == 3


def test_a_plain_slip_in_an_id_is_forgiven_but_the_next_numbered_sample_is_not():
    first, second = tables(n_samples=12)
    trees = "alder birch cedar damson elm fir gorse hazel ivy juniper larch maple"
    names = [f"line_{name}" for name in trees.split()]
    slipped = [name.replace("juniper", "junipre") for name in names]
    result = pcabga.coinertia(first.assign_coords(sample=names), second.assign_coords(sample=slipped))
    assert "line_juniper = line_junipre" in result.notices
    numbered = [f"GSM10000{number:02}" for number in range(13)]
    first, second = (t.assign_coords(sample=np.delete(numbered, at)) for t, at in ((first, 4), (second, 5)))
    assert pcabga.coinertia(first, second).sizes["sample"] == 11


def test_each_table_has_its_own_preprocessing():
    first, second = tables()
    logged = pcabga.coinertia(2**first, second, log2=(True, False), method="pca", scale=(False, True))
    by_hand = pcabga.coinertia(first, second / second.std("sample"), **UNSCALED)
    assert_allclose(logged.eigenvalue, by_hand.eigenvalue, rtol=1e-9)
    counts = labelled(np.random.default_rng(0).poisson(np.geomspace(0.5, 2000, 200), (18, 200)))
    notices = pcabga.coinertia(first, counts).notices
    assert "In the second table: The values look like raw counts" in notices
    assert "In the first table" not in notices


def test_swapped_samples_are_those_on_which_the_tables_disagree():
    first, second = tables(n_samples=40, widths=(60, 50))
    scores = pcabga.coinertia(first, second, **UNSCALED).first_score.values[:, 0]
    ends = [scores.argmin(), scores.argmax()]
    second.values[ends] = second.values[ends[::-1]]
    assert set(pcabga.coinertia(first, second, **UNSCALED).disagreement.values.argsort()[-2:]) == set(ends)


def test_subjects_count_once_and_too_few_give_no_p_value():
    first, second = repeated(0), repeated(1)
    assert pcabga.coinertia(first, second, subject="patient").n_units == 12
    result = pcabga.coinertia(first[:9], second[:9], subject="patient")
    assert result.p_value.isnull()
    assert "cannot be told from chance" in pcabga.summarise(result)


def test_groups_must_differ_in_both_tables():
    strong, flat = arrays(0, (6, 6, 8), effect=2), arrays(1, (6, 6, 8))
    result = pcabga.coinertia(strong, flat, "group")
    assert result.first_p_value == 0.001
    assert result.p_value == result.second_p_value > 0.05
    assert "cannot be told apart in the second table" in pcabga.summarise(result)
    assert pcabga.coinertia(strong, arrays(1, (6, 6, 8), effect=2), "group").p_value == 0.001


def test_no_genes_by_genes_matrix_is_built():
    first, second = tables(widths=(20_000, 20_000))
    tracemalloc.start()
    pcabga.coinertia(first, second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 4


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign_coords(sample=[f"other {i}x{i}" for i in range(18)]), {}, "No sample of the first table"),
        (lambda t: t[:2], {}, "Only 2 samples"),
        (lambda t: t * 0 + 5, UNSCALED, "do not differ in the second table"),
        (lambda t: -t, {"log2": True}, "In the second table: `log2=True` needs positive"),
        (lambda t: t, {"log2": (True, False, True)}, "one for each, not 3"),
    ],
)
def test_tables_that_cannot_be_compared_get_a_clear_error(change, options, message):
    first, second = tables()
    with pytest.raises(pcabga.InputError, match=message):
        pcabga.coinertia(first, change(second), **options)


def test_figures_draw_the_arrows_the_leading_variables_and_the_null():
    result = pcabga.coinertia(*tables(), n_permutations=99)
    start, end = (score[:, :2] / score[:, :2].std("sample") for score in (result.first_score, result.second_score))
    ax = pcabga.pl.paired_scores(result, color="group")
    (arrows,) = ax.collections
    assert_allclose([arrows.X, arrows.Y, arrows.X + arrows.U, arrows.Y + arrows.V], [*start.T, *end.T])
    assert ax.texts[0].get_text() == result.disagreement.idxmax()
    bars = pcabga.pl.table_genes(result, "second", 2).patches
    assert_allclose(sorted(abs(bar.get_width()) for bar in bars), np.sort(result.second_contribution.sel(axis=2)))
    null = pcabga.pl.agreement(result)
    assert sum(bar.get_height() for bar in null.patches) == 99
    assert null.lines[0].get_xdata()[0] == result.corrected_rv
