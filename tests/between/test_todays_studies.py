"""Counts, pairs, batches and holes, on simulated studies with planted truth."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pcabga
from pcabga import InputError
from tests.literal import assert_close
from tests.studies import as_sparse, blocked, labelled, rna_seq, study

PAIRS = np.arange(12) // 2, np.tile(["after", "before"], 6)
BATCHES = np.repeat([0, 1, 0, 1], [8, 2, 2, 8]), np.repeat(["A", "B"], 10)


def top(model, count):
    return set(model.gene.values[model.gene_rank <= count])


@pytest.mark.parametrize("sizes", [(3, 3), (3, 3, 3, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_counts_find_the_planted_genes_despite_depth_and_dominant_genes(sizes, seed):
    data, planted = rna_seq(sizes, seed=seed)
    model = pcabga.bga(data, "group", counts=True)
    assert len(top(model, 20) & planted) >= 15
    assert model.cv_accuracy >= max(0.8, pcabga.bga(data, "group", method="coa").cv_accuracy)


def test_depth_alone_separates_nothing():
    studies = [rna_seq((6, 6), seed=seed, fold=1, depth=(1, 2), n_genes=12000)[0] for seed in range(30)]
    models = [pcabga.bga(data, "group", rule="centroid", markers=False, n_permutations=199) for data in studies]
    assert np.mean([model.cv_accuracy for model in models]) < 0.65
    assert sum(model.p_value <= 0.05 for model in models) <= 4


@pytest.mark.parametrize("options", [{"method": "pca"}, {"floor": 1, "log2": True}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_pca_or_a_plain_log_of_counts_whose_depth_follows_the_groups_is_refused(options, seed):
    data, _ = rna_seq((3, 3), seed=seed, fold=1, depth=(1, 2))
    refusal = r"B was sequenced 2\.\d times as deep as A.*`counts=True`"
    with pytest.raises(InputError, match=refusal):
        pcabga.bga(data, "group", **options)
    with pytest.raises(InputError, match=refusal):
        pcabga.selection_sweep(data, "group", **({"values": "as-is"} if "method" in options else options))


def test_counts_of_even_depth_are_analysed_with_a_suggestion():
    data, _ = rna_seq((5, 5), fold=30, depth=(1, 1))
    assert "add `counts=True`" in pcabga.summarise(pcabga.bga(data, "group", method="pca"))
    assert "add `counts=True`" not in pcabga.summarise(pcabga.bga(data, "group", counts=True))


@pytest.mark.parametrize("n_genes", [1000, 1001])
def test_size_factors_equal_pydeseq2s(n_genes):
    from pydeseq2.preprocessing import deseq2_norm

    data, _ = rna_seq((4, 4), n_genes=n_genes)
    size_factors = deseq2_norm(data.values)[1]
    model = pcabga.bga(data, "group", counts=True)
    assert_close(model.size_factor, size_factors, 1e-12)


def test_counts_too_sparse_for_a_reference_use_totals_and_stay_sparse():
    data = labelled(np.random.default_rng(0).poisson(0.4, (60, 200)), np.arange(60) % 3)
    model = pcabga.bga(as_sparse(data), "group", counts=True)
    assert_close(model.size_factor, data.sum("gene") / data.sum("gene").mean())
    assert_close(model.cv_score, pcabga.bga(data, "group", counts=True).cv_score)


def test_every_analysis_takes_counts():
    data, _ = rna_seq((4, 4), n_genes=500)
    results = [
        pcabga.selection_sweep(data, "group", counts=True, test=data, test_groups="group"),
        pcabga.ordinate(data, counts=True),
        pcabga.interpret_pca(data, counts=True),
        pcabga.noise_stability(data, counts=True),
        pcabga.subset_stability(data, "group", counts=True),
    ]
    for result in results:
        assert_close(result.size_factor, pcabga.bga(data, "group", counts=True).size_factor)


def test_pairing_reveals_an_effect_that_the_patients_hide():
    data = blocked(*PAIRS, seed=0, effect=1.2)
    paired = pcabga.bga(data, "group", method="pca", block="batch", n_permutations=999)
    assert pcabga.permutation_test(data, "group", method="pca").p_value > 0.5
    assert (float(paired.p_value), float(paired.cv_accuracy)) == (2 / 64, 1)
    assert len(top(paired, 20) & set(data.gene.values[:30])) >= 15


@pytest.mark.parametrize("design", [PAIRS, BATCHES], ids=["pairs", "batches"])
def test_blocks_keep_false_findings_at_the_stated_rate(design):
    tests = [
        pcabga.permutation_test(blocked(*design, seed=s, effect=0), "group", block="batch", n_permutations=99)
        for s in range(100)
    ]
    assert np.mean([test.p_value <= 0.05 for test in tests]) < 0.1


def test_a_confounded_batch_is_named_and_can_be_removed():
    null, real = (blocked(*BATCHES, seed=0, effect=effect) for effect in (0, 1.5))
    naive = pcabga.bga(null, "group", n_permutations=999)
    assert naive.p_value < 0.05
    assert "batch explains the first axis" in pcabga.summarise(naive)
    assert '`block="batch"`' in pcabga.summarise(naive)
    corrected = pcabga.bga(real, "group", block="batch", n_permutations=999)
    assert corrected.p_value < 0.05
    assert "explains the first axis" not in pcabga.summarise(corrected)


def test_ids_and_unrelated_annotations_are_not_called_confounders():
    random = np.random.default_rng(0)
    data = study((10, 10), barcode=np.arange(20).astype(str), sex=np.arange(20) % 2, age=random.normal(size=20))
    assert "explains the first axis" not in pcabga.summarise(pcabga.bga(data, "group"))


def test_new_samples_come_in_whole_blocks_whose_own_level_does_not_matter():
    data = blocked(*PAIRS, seed=0, effect=1.2)
    model, test = pcabga.bga(data[:8], "group", method="pca", block="batch"), data[8:]
    shifted = test + np.repeat(np.random.default_rng(0).normal(0, 3, (2, 300)), 2, axis=0)
    for name in ("test_score", "test_distance"):
        assert_close(pcabga.predict(model, shifted)[name], pcabga.predict(model, test)[name])
    with pytest.raises(InputError, match=r"whole blocks.*s00010"):
        pcabga.predict(model, test[:3])


def test_keep_applies_after_labels_are_matched_and_before_preprocessing():
    data = study(site=np.arange(18) % 2)
    data[-1, 0] = -5  # would forbid the log, were its sample not left out first
    kept = pcabga.bga(data, data.group.values, keep={"group": ["A", "B"], "site": 0}, log2=True)
    xr.testing.assert_allclose(kept.cv_score, pcabga.bga(data[:12:2], "group", log2=True).cv_score)


def proteomics():
    random = np.random.default_rng(0)
    values = random.normal(24, 2, 1500) + random.normal(0, 0.4, (12, 1500))
    values[:, :40] = random.normal(26, 0.4, (12, 40))
    values[:6, :20] = values[6:, 20:40] = 15
    values[values + random.normal(0, 0.5, values.shape) < 22] = np.nan
    return labelled(values, np.repeat(["A", "B"], 6))


def test_a_low_fill_finds_on_off_markers():
    data, options = proteomics(), {"method": "pca", "scale": False}
    markers = set(data.gene.values[:40])
    assert not top(pcabga.bga(data, "group", missing="drop", **options), 40) & markers
    model = pcabga.bga(data, "group", missing="low", min_present=0.4, **options)
    assert len(top(model, 40) & markers) >= 33
    assert int(model.selected.sum()) == int((data.notnull().mean("sample") >= 0.4).sum())
    assert_close(model.group_missing_fraction, data.isnull().groupby("group").mean(...))
    assert "Missing values by group: A" in pcabga.summarise(model)
    assert_close(pcabga.predict(model, data).test_score, model.score)


@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_a_few_incomplete_genes_are_filled_with_their_mean_or_left_out_and_counted(caplog, store):
    data = study(zeros=0.2)
    data[3, 4] = data[5, 6] = np.nan
    model = pcabga.bga(store(data), "group", missing="drop")
    assert "Left out 2 genes with missing values" in caplog.text
    assert not model.loading[[4, 6]].any()
    assert_close(model.cv_score, pcabga.bga(data.dropna("gene"), "group").cv_score)
    by_hand = data.copy(data=pd.DataFrame(data.values).pipe(lambda table: table.fillna(table.mean())).to_numpy())
    assert_close(pcabga.bga(store(data), "group").cv_score, pcabga.bga(by_hand, "group").cv_score)
    assert "were filled with their gene's mean" in caplog.text
