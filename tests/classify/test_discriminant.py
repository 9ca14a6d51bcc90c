import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import log_loss

import pcabga
from pcabga.classify.discriminant.shrunken import SHRINKAGES, Discriminants
from pcabga.classify.discriminant.subsample import Subsample
from pcabga.classify.temperature import HeldOutLoss
from pcabga.data.labels import Factor
from pcabga.ordination.study import Study
from tests.literal import assert_close
from tests.studies import as_sparse, blocked, group_names, labelled, noise, study

DESIGNS = {
    "plain": {},
    "subjects": {"subject": "patient"},
    "batches": {"block": "batch"},
    "matched sets": {"block": "trio"},
    "covariates": {"adjust": ["age", "batch"]},
    "matched sets and a covariate": {"block": "trio", "adjust": "age"},
    "named folds": {"hold_out": "batch", "block": "batch"},
    "selection": {"select": "t", "n_genes": 12},
    "a filter": {"min_fold": 6},
}


def fitted(data, **options):
    return pcabga.bga(data, "group", markers=False, **({} if "hold_out" in options else {"cv": None}) | options)


def designed(seed, **options):
    rows, random = np.arange(36), np.random.default_rng(seed)
    notes = {"patient": rows // 2, "batch": np.array(list("xxyzxyz"))[rows % 7], "trio": rows % 12}
    return study((12, 12, 12), 50, seed=seed, age=random.normal(50, 9, 36), **{"effect": 0.4} | notes | options)


@given(st.integers(0, 999), st.sampled_from([5, 20, 60]))
def test_a_candidate_is_the_linear_discriminant_with_a_shrunken_covariance(seed, size):
    data = study((5, 9, 6), 60, seed=seed)
    x, y = data.values, Factor.of(data.group.values)
    training = Subsample.of(Study.of_groups(data, "group", {"values": "as-is"}), total=0).training
    fit = Discriminants.of(training.without(np.isin(np.arange(20), [0, 7])), np.ones(60, bool), np.arange(20), 60)

    x, y = np.delete(x, [0, 7], axis=0), np.delete(y.codes, [0, 7])
    means = np.array([x[y == group].mean(axis=0) for group in range(3)])
    variance = np.square(x - means[y]).sum(axis=0) / 15
    scale = 1 / np.sqrt(variance + np.sort(variance)[30])
    deviation = (means - means.mean(axis=0)) * scale
    genes = list(dict.fromkeys(np.argsort(-np.abs(deviation)).T.ravel()))[:size]
    assert list(fit.genes[:size]) == genes
    pooled = np.cov(((x - means[y]) * scale)[:, genes].T)
    for shrinkage, weights in zip(SHRINKAGES, fit.weights(size)[0], strict=True):
        covariance = (1 - shrinkage) * pooled + shrinkage * np.trace(pooled) / size * np.eye(size)
        expected = np.linalg.solve(covariance, deviation[:, genes].T)
        assert_close(weights / np.linalg.norm(weights), expected / np.linalg.norm(expected))


@given(st.integers(0, 999))
def test_the_loss_at_each_gain_is_the_balanced_log_loss(seed):
    random = np.random.default_rng(seed)
    truth = np.repeat([0, 1, 2], [3, 10, 6])
    scores = 0.5 * np.eye(3)[truth] + random.normal(size=(19, 3))
    loss = HeldOutLoss(truth)
    gains, weight = loss.grid(scores), 1 / np.bincount(truth)[truth]
    expected = [log_loss(truth, softmax(gain * scores, axis=1), sample_weight=weight) for gain in gains[:6]]
    assert_close(loss.losses(scores, gains)[:6], expected)


def test_the_calibrated_is_the_one_that_the_labels_were_drawn_with():
    random = np.random.default_rng(0)
    scores = random.normal(size=(6000, 3))
    truth = (1.7 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert HeldOutLoss(truth).calibrated(scores) == pytest.approx(1.7, rel=0.15)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_held_out_probability_is_that_of_a_model_that_never_saw_the_fold(design):
    data, options = designed(1) ** 2, {"method": "coa"} | DESIGNS[design]
    model = fitted(data, **options | ({} if "hold_out" in options else {"cv": 3}))
    for fold in (1, 2, 3):
        held = model.cv_fold.values == fold
        refit = fitted(data[~held], **options)
        assert_close(model.cv_probability[held], pcabga.predict(refit, data[held]).test_probability, 1e-7)


@pytest.mark.parametrize(("seed", "design"), [case for case in enumerate(DESIGNS) if case[1] != "named folds"])
def test_order_and_storage_change_no_probability_even_where_genes_tie(seed, design):
    data, random = designed(seed, zeros=0.3), np.random.default_rng(seed)
    data[:, 40:] = data.values[:, 30:40]
    options = DESIGNS[design] | {"cv": 2}
    expected = fitted(data, test=data, **options)
    shuffled = data[random.permutation(36), random.permutation(50)]
    for other in (shuffled, as_sparse(shuffled), shuffled.chunk(sample=11)):
        found = fitted(other, test=other, **options).sel(sample=data.sample.values, gene=data.gene.values)
        found = found.sel(test_sample=data.sample.values)
        for name in ("cv_probability", "signature_weight", "test_probability", "test_novelty", "test_shift"):
            assert_close(found[name], expected[name], 1e-6)


@pytest.mark.parametrize("options", [{"method": "coa"}, {"method": "pca"}], ids=str)
def test_the_stored_weights_and_intercepts_give_the_probabilities(options):
    data = designed(2) ** 2
    model, values = fitted(data[::2], test=data[1::2], **options), data.values[1::2]
    if options["method"] == "coa":
        values = values / values.sum(axis=1, keepdims=True) * data.values[::2].sum(axis=1).mean()
    scores = values @ model.signature_weight.values + model.signature_intercept.values
    assert_close(model.test_probability, softmax(scores, axis=1))


def test_under_coa_a_samples_total_changes_no_probability_with_or_without_all_genes():
    data = designed(3) ** 2
    model = fitted(data[::2], method="coa")
    for new in (data[1::2], data[1::2, 10:]):
        deeper = pcabga.predict(model, new * np.linspace(0.5, 3, 18)[:, None])
        assert_close(deeper.test_probability, pcabga.predict(model, new).test_probability)


def test_a_large_mean_costs_no_precision():
    data = designed(4)
    near, far = (fitted(data + offset, method="pca", cv=3).cv_probability for offset in (0, 1e7))
    assert_close(near, far, 1e-5)


def test_a_few_genes_among_thousands_are_found_and_carry_the_signature():
    data = noise((30, 30), 4000, seed=0)
    data[:30, :4] += 2
    model = fitted(data, cv=3)
    assert model.cv_accuracy > 0.9
    assert set(np.argsort(-model.signature_weight.values[:, 0])[:4]) == {0, 1, 2, 3}


@pytest.mark.parametrize("sizes", [(4, 40), (20, 20, 2, 1)], ids=str)
def test_a_small_group_neither_loses_its_calls_nor_takes_the_others(sizes):
    random, k = np.random.default_rng(0), len(sizes)
    means = 10 + 1.8 * (np.arange(1000) // 50 == np.arange(k)[:, None])
    train, new = (np.repeat(np.arange(k), counts) for counts in (sizes, 30))
    model = fitted(labelled(random.normal(means[train]), group_names(sizes)))
    calls = pcabga.predict(model, labelled(random.normal(means[new])), group_names([30] * k))
    assert calls.test_group_accuracy.min() > 0.8


@pytest.mark.parametrize("options", [{"block": "batch"}, {"adjust": ["batch", "age"]}, {"block": "pair"}], ids=str)
def test_a_large_study_is_learned_from_a_sample_under_its_design(options, monkeypatch):
    monkeypatch.setattr("pcabga.classify.discriminant.subsample._MOST_ROWS", 120)
    rows, groups = np.arange(600), np.tile(["A", "B"], 300)
    by_pair = options.get("block") == "pair"
    data = blocked(rows // 2 if by_pair else rows % 10 // 3, groups, seed=0, effect=0.6, n_genes=80)
    data = data.assign_coords(pair=("sample", rows // 2), age=("sample", rows / 10))
    if "adjust" in options:
        data[:, :30] += 0.1 * data.age.values[:, None]
    model = fitted(data, cv=2, method="pca", **options)
    assert model.cv_accuracy > 0.97
    assert pcabga.predict(model, data[-60:], "group").test_accuracy > 0.97


@pytest.mark.parametrize("method", ["pca", "coa"])
def test_a_signal_spread_thinly_over_all_genes_of_a_large_study_is_not_lost(method, monkeypatch):
    monkeypatch.setattr("pcabga.classify.discriminant.subsample._MOST_ROWS", 200)
    data = noise((600, 600), 8000, seed=0)
    data[:600] += 0.07 * np.tile([1, -1], 4000)
    by_centroid, model = (fitted(data, cv=2, method=method, rule=rule) for rule in ("centroid", "discriminant"))
    assert model.cv_accuracy > by_centroid.cv_accuracy - 0.02 > 0.9


@pytest.mark.parametrize("sizes", [(2, 1), (2, 2), (3, 1, 1)], ids=str)
def test_the_smallest_studies_get_calls_but_no_certainty(sizes):
    data = study(sizes, 200, effect=5)
    model = fitted(data, cv="loo", test=data, test_groups="group")
    assert model.test_accuracy == 1
    assert np.nanmax(model.cv_probability) < 0.99


def read_study(folder, name):
    return pcabga.read(folder / "studies" / f"{name}.csv.gz", folder / "studies" / f"{name}.samples.csv")


@pytest.mark.parametrize("options", [{}, {"block": "study"}], ids=str)
def test_stem_cells_of_studies_that_were_never_seen_are_called_better_than_by_mint(shared_data, options):
    data = read_study(shared_data, "stemcells")
    model = pcabga.bga(data, "celltype", hold_out="study", **options)
    assert np.trace(model.cv_confusion) >= 90
    assert model.cv_probability.max("group").mean() == pytest.approx(float(model.cv_accuracy), abs=0.05)


def test_the_fibroblasts_of_an_unknown_study_are_called_when_sent_alone(shared_data):
    data = read_study(shared_data, "stemcells")
    is_new = pd.Series(data.study.values).astype(str).eq("2").to_numpy()
    model = pcabga.bga(data[:, ~is_new], "celltype", block="study", cv=None)
    alone = data[:, is_new & (data.celltype.values == "Fibroblast")]
    assert list(pcabga.predict(model, alone).test_predicted.values) == ["Fibroblast"] * 18


def test_bladder_is_called_within_its_unbalanced_batches(shared_data):
    assert pcabga.bga(read_study(shared_data, "bladder"), "cancer", block="batch").cv_balanced_accuracy >= 0.96


@pytest.mark.parametrize("options", [{}, {"block": "batch"}], ids=str)
def test_a_sweep_of_the_discriminant_has_the_accuracies_of_its_own_analyses(options):
    data, new = (
        study((8, 8), 60, effect=0.3, batch=np.arange(16) % 2),
        study((8, 8), 60, effect=0.3, batch=[0] * 16) + 1,
    )
    given = {"cv": 4, "test": new, "test_groups": "group", **options}
    sweep = pcabga.selection_sweep(
        data, "group", rule="discriminant", methods=["coa"], rankings=["t"], sizes=[10], **given
    )
    for size, selection in ((10, {"select": "t", "n_genes": 10}), (60, {})):
        model, at = pcabga.bga(data, "group", method="coa", **selection, **given), sweep.sel(n_genes=size).squeeze()
        for name in ("cv_confusion", "test_confusion"):
            np.testing.assert_array_equal(at[name], model[name])
