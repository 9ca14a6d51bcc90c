"""The engine, which works on sums, against the definitions worked on whole tables."""

import json
from collections import Counter

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import pcabga
from tests.literal import Fit, Nuisance, assert_close, cross_validate, dummies
from tests.studies import as_sparse, blocked, noise, study

METHODS = [{"method": "coa"}, {"method": "nsc"}, {"method": "pca"}, {"method": "pca", "scale": False}]
STEPS = [
    {},
    {"select": "t", "n_genes": 9},
    {"select": "bss_wss", "n_genes": 14},
    {"floor": 4, "ceiling": 30, "log2": True},
    {"floor": 2, "min_fold": 5, "min_range": 14},
    {"floor": 0.5, "log2": True, "min_fold": 4, "select": "t", "n_genes": 12},
]


def assert_equals_literal(data, options, given_data=None, nuisance=None, **extra):
    extra |= {"markers": False}
    x, y = data.values, data.group.values
    fit = Fit(x, y, nuisance=nuisance, **options)
    for rule in ("centroid", "threshold"):
        model = pcabga.bga(data if given_data is None else given_data, "group", rule=rule, **options, **extra)
        score, distance, calls = cross_validate(x, y, model.cv_fold.values, nuisance, **options)
        assert list(model.cv_predicted.values) == list(calls[rule])
    assert list(np.flatnonzero(model.selected)) == list(fit.genes)
    assert float(model.offset) == fit.offset
    assert_close(model.eigenvalue, fit.eigenvalue)
    assert_close(model.inertia_ratio, fit.ratio)
    assert_close(model.loading[fit.genes], fit.loading)
    assert_close(model.gene_score[fit.genes], fit.loading * np.sqrt(fit.eigenvalue))
    assert_close(model.contribution[fit.genes], fit.loading**2 * fit.q[:, None])
    assert_close(model.centroid, fit.centroid)
    assert_close(model.score, fit.score)
    assert_close(model.cv_score, score)
    assert_close(model.cv_distance, distance)
    return model


@pytest.mark.parametrize("steps", STEPS, ids=str)
@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("negative", [False, True])
def test_the_fit_and_every_fold_equal_literal_refits(method, steps, negative):
    assert_equals_literal(study(negative=negative), method | steps)


@pytest.mark.parametrize("steps", STEPS, ids=str)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_sparse_tables_equal_literal_refits(method, steps):
    data = study(zeros=0.5, negative=method["method"] == "nsc", seed=3)
    assert_equals_literal(data, method | steps, as_sparse(data), cv=4)


def designed(name):
    """A study, the options that name its design, and the same for the literal version."""
    batch, sets = np.array([0, 0, 0, 0, 1, 1, 2, 0, 0, 1, 1, 1, 2, 2, 2, 2, 1, 0, 0, 2, 2]), np.arange(21) % 7
    age, sex = np.random.default_rng(1).normal(50, 10, 21), np.arange(21) // 2 % 2
    data = study((7, 7, 7), negative=True, zeros=0.1, batch=batch, set=sets, age=age, sex=sex, site=np.arange(21) % 3)
    none, both, adjust = np.zeros((21, 0)), np.column_stack([age, dummies(sex)[:, 1]]), {"adjust": ["age", "sex"]}
    incomplete = np.arange(21) != 9
    return {
        "batches": (data, {"block": "batch"}, Nuisance(batch, none)),
        "batches in few folds": (data, {"block": "batch", "cv": 3} | adjust, Nuisance(batch, both)),
        "covariates": (data, adjust, Nuisance(0 * batch, both)),
        "matched sets": (data[incomplete], {"block": "set"}, Nuisance(sets, none, True)[incomplete]),
        "matched sets and covariates": (data, {"block": "set", "cv": 3} | adjust, Nuisance(sets, both, True)),
        "unknown batches": (data, {"block": "batch", "hold_out": "batch"}, Nuisance(batch, none)),
        "sites held out": (data, {"hold_out": "site"}, None),
    }[name]


DESIGNS = ["batches", "batches in few folds", "covariates", "matched sets", "matched sets and covariates"]
DESIGNS += ["unknown batches", "sites held out"]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_every_design_equals_literal_least_squares_in_every_fold(design, method, store):
    data, options, nuisance = designed(design)
    assert_equals_literal(data, method, store(data), nuisance, **options)


@pytest.mark.parametrize("design", DESIGNS[1:4])
@pytest.mark.parametrize("steps", STEPS[1:], ids=str)
@pytest.mark.parametrize("method", METHODS[::2], ids=str)
def test_selection_and_filters_with_nuisance_terms_equal_literal_refits(design, steps, method):
    data, options, nuisance = designed(design)
    assert_equals_literal(data, method | steps, data, nuisance, **options)


@pytest.mark.parametrize("design", DESIGNS[:5])
@pytest.mark.parametrize("method", METHODS[::2], ids=str)
def test_a_saved_model_removes_its_nuisance_effects_from_new_samples(design, method, tmp_path):
    data, options, nuisance = designed(design)
    new = np.isin(data["set"], [5, 6])
    pcabga.save(pcabga.bga(data[~new], "group", rule="centroid", **method, **options), tmp_path / "model.nc")
    calls = pcabga.predict(pcabga.load(tmp_path / "model.nc"), data[new])
    fit = Fit(data.values[~new], data.group.values[~new], nuisance=nuisance[~new], **method)
    assert_close(calls.test_score, fit.project(data.values[new], nuisance[new]))
    assert_close(calls.test_distance, fit.distance(data.values[new], nuisance[new]))


def test_matched_sets_are_held_out_whole_and_batches_are_spread_over_the_folds():
    data = study((12, 12), set=np.arange(24) % 12, batch=np.arange(24) // 6 % 2)
    assert not pcabga.bga(data, "group", block="set", cv=3).cv_fold.groupby("obs_set").std().any()
    folds = pcabga.bga(data, "group", block="batch", cv=3).cv_fold.values
    assert set(Counter(zip(folds, data.batch.values, data.group.values, strict=True)).values()) == {2}


@given(
    sizes=st.lists(st.integers(2, 6), min_size=2, max_size=5),
    n_genes=st.integers(6, 30),
    method=st.sampled_from(METHODS),
    cv=st.sampled_from(["loo", 2, 3]),
    negative=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_any_small_study_equals_literal_refits(sizes, n_genes, method, cv, negative, seed):
    assert_equals_literal(study(sizes, n_genes, seed=seed, negative=negative), method, cv=cv)


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
@pytest.mark.parametrize("cv", ["loo", 2])
def test_a_gene_that_is_constant_or_zero_without_the_held_out_samples_has_no_residue(method, store, cv):
    data = study()
    data[:, :24] = np.where(np.arange(24) % 2, 0, 100.1)
    for gene in range(18):
        data[gene, gene] = 16000.7
    data[[0, 2], 18], data[[0, 2], 19] = [100.3, 9000.1], [0.7, 311.3]
    assert_equals_literal(data, method, store(data), cv=cv)


def test_a_large_mean_does_not_swamp_a_small_variance():
    data = study()
    assert_close(
        pcabga.bga(data + 1e7, "group", method="pca").cv_score, pcabga.bga(data, "group", method="pca").cv_score, 1e-7
    )


@pytest.mark.parametrize(
    "options", [*METHODS, {"method": "pca", "select": "t", "n_genes": 9, "block": "batch"}], ids=str
)
def test_sparse_and_dense_agree_where_values_have_a_large_offset(options):
    data = study(zeros=0.4, batch=np.arange(18) % 2)
    data[:, :25] += 1e6
    from_dense, from_sparse = (pcabga.bga(table, "group", **options) for table in (data, as_sparse(data)))
    for name in ("inertia_ratio", "cv_score", "cv_distance"):
        assert_close(from_sparse[name], from_dense[name], 1e-8)


def test_the_offset_rounds_halves_to_even():
    offsets = []
    for lowest in (-1.5, -2.5, -0.2):
        data = study()
        data[3, 3] = lowest
        offsets.append(float(pcabga.bga(data, "group").offset))
    assert offsets == [2, 4, 1]


def test_more_samples_than_genes_gives_as_many_axes_as_the_rank():
    model = pcabga.bga(data := study([30] * 6, 3), "group", method="pca")
    assert model.sizes["axis"] == 3
    assert_close(model.score, Fit(data.values, data.group.values, "pca").score)


def test_axes_past_the_limit_are_dropped_but_still_count_as_inertia_between_groups(monkeypatch):
    monkeypatch.setattr("pcabga.ordination.group_axes.MAX_AXES", 3)
    model = pcabga.bga(data := study([4] * 7), "group")
    fit = Fit(data.values, data.group.values)
    assert_close(model.score, fit.score[:, :3])
    assert_close(model.inertia_ratio, fit.ratio)


def test_chunks_add_up_to_the_whole(monkeypatch):
    monkeypatch.setattr("pcabga.data.table._CHUNK_VALUES", 150)
    data, options, nuisance = designed("batches in few folds")
    assert_equals_literal(data, {"select": "t", "n_genes": 20}, nuisance=nuisance, **options)


def test_subjects_stay_in_one_fold():
    data = study(donor=np.arange(18) // 2)
    model = assert_equals_literal(data, {}, subject="donor")
    assert list(model.cv_fold.groupby("obs_donor").std()) == [0] * 9


def test_auto_uses_ten_stratified_folds_beyond_100_subjects():
    assert int(pcabga.bga(study((50, 50), 5), "group").cv_fold.max()) == 100
    model = pcabga.bga(study((70, 40), 5), "group")
    assert model.cv_fold.to_series().groupby(model.label.values).value_counts().unique().tolist() == [7, 4]


def test_a_groups_only_subject_is_named_and_left_without_a_result(caplog):
    model = assert_equals_literal(study((6, 1, 5)), {})
    assert model.cv_predicted.values[6] == ""
    assert model.cv_confusion.sum() == 11
    assert "s00006" in caplog.text


def test_ragged_replicates_are_averaged_and_scored_one_by_one():
    data = study()
    repeats = xr.concat([data * np.random.default_rng(r).uniform(0.8, 1.2, data.shape) for r in range(3)], "replicate")
    repeats[2, :7], repeats[1, 0] = np.nan, np.nan
    means = repeats.mean("replicate")
    model = assert_equals_literal(means, {}, repeats)
    fit = Fit(means.values, means.group.values)
    assert_close(model.replicate_score.isel(replicate=0), fit.project(repeats.values[0]))
    assert model.replicate_score.isnull().all("axis").sum() == 8


def test_columns_that_share_an_annotation_become_replicates():
    data = study((6, 6), of=np.arange(12) // 2)
    means = data[::2].copy(data=(data.values[::2] + data.values[1::2]) / 2)
    assert_close(pcabga.bga(data, "group", replicates="of").cv_score, pcabga.bga(means, "group").cv_score)


def test_the_gaussian_rule_is_discriminant_analysis_of_the_cross_validated_scores():
    data = study((9, 9, 9), effect=0.5)
    model = pcabga.bga(data, "group", rule="gaussian")
    calls = pcabga.predict(model, data)
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(model.cv_score.values, data.group.values)
    log_odds = lda.decision_function(calls.test_score.values) * (27 - 3) / 27  # its covariance has divisor n
    # Calibration scales all log odds alike, and further for samples that lie beyond the held-out ones.
    noise = np.maximum(1.5 * calls.test_distance.values / float(model.outlier_distance), 1) ** 2
    log_odds *= float(model.gaussian_gain) / noise[:, None]
    assert_close(calls.test_probability, np.exp(log_odds) / np.exp(log_odds).sum(axis=1, keepdims=True), 1e-8)


@pytest.mark.parametrize(
    "options", [{"rule": "gaussian"}, {"select": "t"}, {"select": "bss_wss", "rule": "gaussian"}], ids=str
)
@pytest.mark.parametrize("seed", range(3))
def test_nested_choices_are_those_of_a_model_that_never_saw_the_sample(options, seed):
    data = study((5, 5), 120, seed=seed, effect=0.35)
    refits = [pcabga.bga(data.drop_isel(sample=i), "group", **options) for i in range(10)]
    calls = [pcabga.predict(refit, data.isel(sample=[i])).test_predicted.item() for i, refit in enumerate(refits)]
    assert list(pcabga.bga(data, "group", **options).cv_predicted.values) == calls


def test_the_spurious_separation_index_follows_its_definition():
    data = noise((8, 6, 7), 400, seed=0)
    model, y = pcabga.bga(data, "group", method="pca"), data.group.values

    def overlap(points, centres):
        distance = np.linalg.norm(points[:, None] - centres, axis=2)
        return np.mean(
            [(distance[y == a, j] < distance[y == a, i]).mean() for i, a in enumerate("ABC") for j in range(3)]
        )

    cv = model.cv_score.values
    cv_centres = np.array([cv[y == g].mean(axis=0) for g in "ABC"])
    expected = 200 * (overlap(cv, cv_centres) - overlap(model.score.values, model.centroid.values))
    assert float(model.spurious_separation) == pytest.approx(expected)
    assert expected > 30


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("n_genes", [6, 40])
@pytest.mark.parametrize("block", [None, "batch"])
def test_ordinate_is_the_svd_of_the_weighted_table(method, n_genes, block):
    data = study(n_genes=n_genes, negative=True, batch=np.arange(18) % 3, age=np.sqrt(np.arange(18)))
    nuisance = block and Nuisance(data.batch.values, data.age.values[:, None])
    fit = Fit(data.values, data.group.values, nuisance=nuisance, **method)
    singular = np.linalg.svd(np.sqrt(fit.w)[:, None] * fit.table * np.sqrt(fit.q), compute_uv=False)
    result = pcabga.ordinate(data, block=block, adjust=block and "age", **method)
    assert_close(result.eigenvalue, singular[singular > 1e-7] ** 2)
    assert_close(result.score, (fit.table * fit.q) @ result.loading.values)
    assert_close(result.score.values @ result.loading.values.T, fit.table)


@pytest.mark.parametrize(
    ("blocks", "options"),
    [
        (np.arange(20) % 2, {"block": "batch", "select": "t"}),
        (np.arange(20) % 3, {"block": "batch", "cv": 2}),
        (np.arange(20) % 2, {"subject": "batch", "select": "t"}),
        (np.arange(20) % 2, {"subject": "batch", "block": "batch", "select": "bss_wss"}),
    ],
    ids=["two batches", "three batches in two folds", "two subjects", "two matched sets"],
)
@pytest.mark.parametrize("rule", ["centroid", "threshold"])
def test_few_blocks_or_subjects_leave_every_fold_something_to_fit(blocks, options, rule):
    data = study((10, 10), 60, effect=2, batch=blocks)
    assert float(pcabga.bga(data, "group", rule=rule, n_permutations=19, **options).cv_accuracy) == 1


def test_a_sweep_gives_its_test_samples_none_of_the_training_blocks():
    data = blocked(np.arange(24) // 3 % 2, np.arange(24) % 3, seed=0, effect=1.5)
    train, test, options = data[:12], data[12:].drop_vars("batch"), {"block": data.batch.values[:12]}
    sweep = pcabga.selection_sweep(train, "group", test=test[::-1], test_groups="group", sizes=[], **options)
    calls = pcabga.predict(pcabga.bga(train, "group", rule="centroid", **options), test, "group")
    np.testing.assert_array_equal(sweep.test_confusion.sel(ordination="coa", ranking="t")[0], calls.test_confusion)


def test_the_genes_that_were_asked_for_are_recorded():
    model = pcabga.bga(study(), "group", genes=np.arange(40) < 3)
    assert json.loads(model.attrs["parameters"])["genes"] == ["g00000", "g00001", "g00002"]
