import numpy as np
import pytest
import xarray as xr

import pcabga
from pcabga import InputError
from tests.literal import Fit, assert_close
from tests.studies import as_sparse, labelled, rna_seq, study

OPTIONS = [{}, {"method": "pca", "floor": 1, "log2": True}, {"method": "nsc", "select": "t", "n_genes": 15}]


@pytest.fixture
def halves():
    both = study((12, 12, 12), 60, negative=True, zeros=0.1)
    return both[::2], both[1::2]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_new_samples_get_the_literal_scores_distances_and_calls(halves, options, store):
    train, test = halves
    fit = Fit(train.values, train.group.values, **options)
    calls = pcabga.predict(pcabga.bga(train, "group", rule="threshold", **options), store(test))
    assert_close(calls.test_score, fit.project(test.values))
    assert_close(calls.test_distance, fit.distance(test.values))
    assert list(calls.test_predicted.values) == [fit.by_threshold(point) for point in fit.project(test.values)]


@pytest.mark.parametrize("options", [*OPTIONS, {"block": np.arange(18) % 2}], ids=str)
def test_projecting_the_training_data_gives_the_fitted_scores(halves, options):
    model = pcabga.bga(halves[0], "group", **options)
    assert_close(pcabga.predict(model, halves[0], block=options.get("block")).test_score, model.score)


@pytest.mark.parametrize("options", [{}, {"counts": True}, {"counts": True, "select": "t", "n_genes": 50}], ids=str)
def test_a_sample_scores_the_same_alone_as_in_a_batch(options):
    data, _ = rna_seq((6, 6), n_genes=600)
    model, test = pcabga.bga(data[::2], "group", **options), data[1::2]
    alone = [pcabga.predict(model, test.isel(sample=[i])).test_score.values[0] for i in range(6)]
    assert_close(alone, pcabga.predict(model, test).test_score, 1e-12)


def test_genes_are_matched_by_label_and_only_selected_ones_are_needed(halves):
    model, test = pcabga.bga(halves[0], "group", select="t", n_genes=10), halves[1]
    extra = test.isel(gene=[0]).assign_coords(gene=["extra"])
    fewer = xr.concat([extra, test.isel(gene=np.flatnonzero(model.selected)[::-1])], "gene")
    assert_close(pcabga.predict(model, fewer).test_score, pcabga.predict(model, test).test_score)


@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_on_the_axes_absent_genes_are_an_error_or_are_filled_from_training(halves, store):
    train, test = halves
    model = pcabga.bga(train, "group", rule="centroid")
    with pytest.raises(InputError, match=r"lacks 2 of the model's 60 genes \(g00000, g00001\).*missing=.mean"):
        pcabga.predict(model, store(test[:, 2:]))
    by_hand = test.copy()
    by_hand[:, :2] = train[:, :2].mean("sample")
    assert_close(
        pcabga.predict(model, store(test[:, 2:]), missing="mean").test_score, pcabga.predict(model, by_hand).test_score
    )
    with pytest.raises(InputError, match="too much to fill"):
        pcabga.predict(model, test[:, 40:], missing="mean")


def test_missing_values_in_new_data_are_never_a_silent_nan(halves):
    train, test = halves[0], halves[1].copy()
    model, by_hand = pcabga.bga(train, "group"), test.copy()
    test[1, 5], by_hand[1, 5] = np.nan, train[:, 5].mean()
    calls = pcabga.predict(model, test)
    assert "missing values in 1 gene of the model (g00005)" in calls.attrs["notices"]
    assert_close(calls.test_score, pcabga.predict(model, by_hand).test_score)
    assert_close(pcabga.bga(train, "group", test=test).test_score, calls.test_score)
    assert not pcabga.bga(train, "group", test=test, missing="drop").selected[5]


def test_a_test_set_given_with_the_training_data_decides_the_shared_genes(halves, caplog):
    train, test = halves
    result = pcabga.bga(train, "group", test=test[:, 10:])
    assert_close(result.test_score, pcabga.predict(pcabga.bga(train[:, 10:], "group"), test).test_score)
    assert "50 of 60 genes" in caplog.text
    with pytest.raises(InputError, match="only 0 genes in common"):
        pcabga.bga(train, "group", test=test.assign_coords(gene=[f"other{j}" for j in range(60)]))


def test_a_sample_unlike_any_group_is_marked_and_named(srbct):
    test = srbct[1].copy()
    test[:, 0] = np.random.default_rng(0).permutation(test.values[:, 0])
    calls = pcabga.predict(pcabga.bga(srbct[0], "group"), test)
    is_miscalled = calls.test_predicted.values != test.group.values
    assert calls.test_outlier[0]
    assert not calls.test_outlier.values[1:][~is_miscalled[1:]].any()
    assert "unlike any group (test_01" in pcabga.summarise(calls)


@pytest.mark.parametrize(
    "options", [{}, {"method": "pca"}, {"select": "t", "n_genes": 20}, {"floor": 100, "log2": True}], ids=str
)
def test_logged_against_raw_is_aligned_or_refused_in_both_directions(golub, srbct, options):
    for train, test in (golub, srbct) if "floor" not in options else (golub,):
        logged = [np.log2(part.clip(min=0.001 if part.max() < 100 else 20)) for part in (train, test)]
        model = pcabga.bga(train, "group", **options)
        with pytest.raises(InputError, match=r"another scale.*run from.*new ones from.*check_scale=False"):
            pcabga.predict(model, logged[1], align="none")
        assert pcabga.predict(model, logged[1], "group").test_accuracy >= 0.85
        assert pcabga.predict(model, logged[1], check_scale=False).sizes["test_sample"] == test.sizes["sample"]
        if "floor" not in options:
            model = pcabga.bga(logged[0], "group", **options)
            with pytest.raises(InputError, match="another scale"):
                pcabga.predict(model, test, align="none")
            assert pcabga.predict(model, test, "group").test_accuracy >= 0.85


def test_log_normalised_against_raw_counts_is_aligned_or_refused():
    data, _ = rna_seq((6, 6), n_genes=500)
    for train, test in ((data, np.log1p(data)), (np.log1p(data), data)):
        model = pcabga.bga(train[::2], "group")
        with pytest.raises(InputError, match="another scale"):
            pcabga.predict(model, test[1::2], align="none")
        assert pcabga.predict(model, test[1::2], "group").test_accuracy == 1


def test_labels_that_the_model_does_not_know_are_not_counted_silently(halves):
    model = pcabga.bga(halves[0], "group")
    calls = pcabga.predict(model, halves[1], ["A"] * 6 + ["B"] * 6 + ["D"] * 6)
    assert calls.test_confusion.sum() == 12
    assert "leaves out 6 samples" in pcabga.summarise(calls)
    with pytest.raises(InputError, match="None of the test labels"):
        pcabga.predict(model, halves[1], ["x"] * 18)


def test_predicting_again_replaces_the_earlier_test_samples(halves):
    first = pcabga.bga(halves[0], "group", test=halves[1], test_groups="group")
    second = pcabga.predict(first, halves[1][:3])
    assert second.sizes["test_sample"] == 3
    assert "test_accuracy" not in second


def test_a_sample_that_only_selection_empties_gets_weight_and_score_zero(caplog):
    values = np.random.default_rng(0).uniform(1, 2, (12, 6))
    values[:6, 0] += 9
    values[6:, 1] += 9
    values[0, :2] = 0
    model = pcabga.bga(labelled(values, np.repeat(["A", "B"], 6)), "group", select="t", n_genes=2)
    assert (float(model.sample_weight[0]), float(model.score[0, 0])) == (0, 0)
    assert "1 sample had only zeros" in caplog.text
