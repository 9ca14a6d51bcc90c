"""Each kind of values is recognised, and is transformed as a literal version with pandas transforms it."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import pcabga
from calibration import values as simulated
from calibration.studies import arrays
from pcabga import InputError
from pcabga.results.cube import parameters_of
from tests.literal import assert_close
from tests.studies import as_sparse, labelled, rna_seq

KINDS = {
    "counts": simulated.counts(0, (4, 4), 0.5),
    "abundance": simulated.tpm(0),
    "intensity": simulated.intensities(0, 1),
}


def kind(data, **options):
    return parameters_of(pcabga.ordinate(data, **options))["values"]


def assert_analysed_as(model, by_hand):
    assert list(model.gene.values[model.selected]) == list(by_hand.gene.values)
    assert_close(model.score, pcabga.bga(by_hand, "group", method="pca", scale=False, cv=None).score)


def median_of_ratios(data):
    logs = np.log(data.where(data > 0)).dropna("gene")
    return np.exp((logs - logs.mean("sample")).median("gene"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("studies/flu.csv.gz", "counts"),
        ("studies/koren16s.csv.gz", "counts"),
        ("cells/kang.h5ad", "counts"),
        ("cells/gbm.h5ad", "counts"),
        ("studies/ubiquitin.csv.gz", "intensity"),
        ("diabetes/Diabetes_collapsed_symbols.gct", "abundance"),
        *((f"cells/{name}.h5ad", "as-is") for name in ("pbmc3k", "wang", "xin")),
        *((f"studies/{name}.csv.gz", "as-is") for name in ("nutrimouse_lipid", "stemcells", "vac18")),
    ],
)
def test_real_studies_are_taken_for_what_their_authors_say_they_are(shared_data, name, expected):
    assert kind(pcabga.read(shared_data / name).isel(sample=slice(200))) == expected


def test_golub_and_srbct_stay_as_they_are_and_so_does_golub_clipped_by_hand(golub, srbct):
    for data in (*golub, *srbct, golub[0].clip(100, 16000), golub[0].clip(1)):
        assert kind(data) == "as-is"


@given(st.integers(0, 1000), st.sampled_from([0.1, 1, 30]))
def test_counts_stay_counts_at_any_depth_and_when_partly_estimated(seed, depth):
    random = np.random.default_rng(seed)
    counts = random.poisson(depth * random.lognormal(3, 1.8, 1500) * random.lognormal(0, 0.2, (6, 1500)))
    estimated = counts + random.random(counts.shape).round(2) * (random.random(1500) < 0.3)
    assert kind(labelled(counts)) == kind(labelled(estimated)) == "counts"


def test_counts_stay_counts_once_a_filter_has_taken_their_zeros():
    data = KINDS["counts"]
    assert kind(data[:, data.min("sample") >= 10]) == "counts"


def test_genotypes_and_whole_intensities_are_not_counts():
    assert kind(labelled(np.random.default_rng(0).binomial(2, 0.3, (10, 500)))) == "as-is"
    result = pcabga.ordinate((KINDS["intensity"] * 1000).round(), method="pca")
    assert not result.input_is_counts
    assert "raw counts" not in pcabga.summarise(result)


def test_a_readers_word_counts_only_while_the_numbers_bear_it_out():
    estimated = (KINDS["counts"] * 1.01).assign_attrs(values="counts")
    assert (kind(estimated), kind(estimated.drop_attrs())) == ("counts", "abundance")
    assert kind(estimated.copy(data=np.log1p(estimated.values))) == "as-is"


@pytest.mark.parametrize("options", [{"method": "coa"}, {"values": "as-is"}, {"floor": 0}, {"min_range": 0}], ids=str)
@pytest.mark.parametrize("name", KINDS)
def test_a_named_method_or_step_means_as_is(name, options):
    result = pcabga.ordinate(KINDS[name], **options)
    assert parameters_of(result)["method"] == "coa"
    assert_close(result.gene_mean, KINDS[name].mean("sample"))
    assert "These values look like" in pcabga.summarise(result)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {"missing": policy}) for name in KINDS for policy in ("drop", "mean", "low")),
        ("intensity", {"min_present": 0.5}),
        ("counts", {"min_count": 50}),
        ("abundance", {"min_count": 5}),
    ],
    ids=str,
)
def test_options_for_gaps_and_rare_genes_refine_the_kind_that_is_read(name, options):
    result = pcabga.ordinate(KINDS[name], **options)
    assert parameters_of(result).items() >= (options | {"values": name}).items()
    assert_close(result.score, pcabga.ordinate(KINDS[name], values=name, **options).score)
    assert ("filled with a low value" in result.attrs["notices"]) == (
        name == "intensity" and options.get("missing", "low") == "low"
    )


def test_asking_for_low_values_is_the_default_for_intensities():
    assert_close(pcabga.ordinate(KINDS["intensity"], missing="low").score, pcabga.ordinate(KINDS["intensity"]).score)


@pytest.mark.parametrize("name", KINDS)
def test_the_summary_and_a_notice_say_what_was_done_unasked_and_how_to_undo_it(name, caplog):
    findings = pcabga.summarise(pcabga.bga(KINDS[name], "group", n_permutations=99)).split("\n\n")[1].splitlines()
    assert any("The values look like" in line and 'values="as-is"' in line for line in findings)
    assert "The values look like" in caplog.text
    assert "The values look like" not in pcabga.summarise(pcabga.bga(KINDS[name], "group", values=name))


def test_bulk_counts_get_half_a_count_before_their_size_factor():
    data = KINDS["counts"]
    kept = (data.mean("sample") >= 10) | ((data >= 50).sum("sample") >= 2)
    assert_analysed_as(pcabga.bga(data, "group"), np.log2((data + 0.5) / median_of_ratios(data))[:, kept])


def test_very_uneven_depths_also_filter_at_the_shallowest_groups_depth():
    data = simulated.counts(0, (6, 6), 0.1)
    model = pcabga.bga(data, "group")
    in_shallow = data[:6].mean("sample")
    assert model.selected[in_shallow > 20].all()
    assert not model.selected[in_shallow < 5].any()
    assert "shallowest group's depth" in pcabga.summarise(model)


def test_cells_keep_their_zeros():
    data = simulated.cells(0, 1)
    factors = data.sum("gene") / data.sum("gene").mean()
    assert_analysed_as(
        pcabga.bga(as_sparse(data), "group"), np.log2(data / factors + 1)[:, (data > 0).sum("sample") > 1]
    )


def test_a_table_of_low_counts_keeps_its_genes_though_none_is_ever_zero():
    data = labelled(np.random.default_rng(0).poisson(4, (8, 400)), list("AAAABBBB"))
    assert pcabga.bga(data, "group").selected.all()


def test_abundances_are_levelled_before_a_log_whose_offset_is_their_fifth_percentile():
    data = KINDS["abundance"]
    levelled = data / median_of_ratios(data)
    offset = np.percentile(levelled.values[levelled.values > 0], 5)
    least = offset * (10 if (data == 0).mean() > 0.01 else 1)
    kept = (data.mean("sample") >= least) | ((data >= 5 * least).sum("sample") >= 2)
    assert_analysed_as(pcabga.bga(data, "group"), np.log2(levelled + offset)[:, kept])


@pytest.mark.parametrize("gap", [0, np.nan])
def test_an_intensity_of_zero_is_missing_and_gets_a_low_value(gap):
    seen = KINDS["intensity"].where(KINDS["intensity"] > 0)
    logs = np.log2(seen / median_of_ratios(seen))[:, seen.count("sample") >= 2]
    low = np.median(np.nanpercentile(logs, 1, axis=1))
    assert_analysed_as(pcabga.bga(seen.fillna(gap), "group"), logs.fillna(low))


def test_ubiquitin_marks_its_own_pull_downs(shared_data):
    data = pcabga.read(shared_data / "studies/ubiquitin.csv.gz", shared_data / "studies/ubiquitin.samples.csv")
    model = pcabga.bga(data, "cond")
    assert model.cv_accuracy > 0.9
    assert model.group_mean.sel(gene="RPS27A").idxmin() == "Ctrl"


@pytest.mark.parametrize("data", [*KINDS.values(), simulated.intensities(0, 0.4)], ids=[*KINDS, "dim"])
def test_storage_changes_nothing_and_a_saved_model_replays_each_sample_alone(data, tmp_path):
    model = pcabga.bga(data, "group")
    for stored in (as_sparse(data), data.chunk(sample=3), data.T):
        assert_close(pcabga.bga(stored, "group").score, model.score)
    pcabga.save(model, tmp_path / "model.nc")
    loaded = pcabga.load(tmp_path / "model.nc")
    assert_close(pcabga.predict(loaded, as_sparse(data[2:3, ::-1])).test_score, model.score[2:3])
    assert pcabga.summarise(loaded) == pcabga.summarise(model)


@pytest.mark.parametrize("name", KINDS)
def test_every_analysis_reads_the_kind(name):
    data = KINDS[name]
    results = [
        pcabga.selection_sweep(data, "group"),
        pcabga.permutation_test(data, "group", n_permutations=9),
        pcabga.interpret_pca(data),
        pcabga.noise_stability(data, noise=[1], n_replicates=1),
        pcabga.subset_stability(data, "group", sizes=[2], n_replicates=1),
    ]
    for result in results:
        assert parameters_of(result)["values"] == name
        assert "The values look like" in pcabga.summarise(result)


def test_the_variation_filter_sees_counts_before_their_log():
    data = rna_seq((4, 4), n_genes=500)[0]
    scaled = (data + 0.5) / median_of_ratios(data)
    passes = pcabga.ordinate(data).selected & (scaled.max("sample") >= 3 * scaled.min("sample"))
    xr.testing.assert_equal(pcabga.ordinate(data, counts=True, min_fold=3).selected.variable, passes.variable)


@pytest.mark.parametrize(
    ("data", "options", "sentence"),
    [
        (simulated.cells(0, 0.5), {}, "genes detected per cell follows the groups"),
        (np.log1p(simulated.cells(0, 0.5)), {}, "genes detected per cell follows the groups"),
        (simulated.bright_arrays(0), {"method": "pca"}, "brightness follows the groups"),
        (simulated.cells(0, 0.5) + 1, {}, "brightness follows the groups"),
        (simulated.cells(0, 1), {}, None),
        (simulated.counts(0, (12, 12), 0.3), {}, None),
        (arrays(0, (10, 10), effect=3), {"method": "pca"}, None),
    ],
)
def test_the_verdict_names_a_technical_measure_only_where_it_remains(data, options, sentence):
    model = pcabga.bga(data, "group", n_permutations=99, **options)
    for said in (pcabga.summarise(model), model.attrs["notices"]):
        assert sentence in said if sentence else "follows the groups" not in said


def test_cell_types_that_detect_more_genes_are_not_called_technical():
    cells = simulated.cells(0, 1)
    cells[:120, :100] += 3  # a tenth of the genes, switched on
    detected = (cells > 0).sum("gene")
    assert detected[:120].mean() > 1.1 * detected[120:].mean()
    assert "technical" not in pcabga.summarise(pcabga.permutation_test(cells, "group", n_permutations=19))


def test_brightness_that_a_block_removes_is_not_named():
    batch = np.repeat([0, 1, 0, 1], [9, 1, 1, 9])
    data = arrays(0, (10, 10)).assign_coords(batch=("sample", batch)) + batch[:, None]
    assert "brightness follows" in pcabga.summarise(pcabga.bga(data, "group", method="pca"))
    assert "brightness follows" not in pcabga.summarise(pcabga.bga(data, "group", method="pca", block="batch"))


def test_depth_is_named_where_many_genes_are_zero_in_most_samples():
    data = simulated.counts(0, (30, 30), 0.3)
    data[:, :200] = 100 * (np.random.default_rng(0).random((60, 200)) < 0.1)
    assert "Sequencing depth follows the groups" in pcabga.summarise(pcabga.bga(data, "group", cv=None))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": "tpm"}, "one of auto, counts, abundance, intensity, as-is"),
        ({"values": "abundance", "counts": True}, "contradicts"),
        ({"values": "as-is", "counts": True}, "contradicts"),
        ({"min_count": 5}, "goes with `counts=True`"),
        ({"min_present": 0.5, "missing": "drop"}, "goes with `missing"),
        ({"values": "intensity"}, "needs unlogged values"),
        ({"values": "counts"}, "needs raw counts"),
    ],
)
def test_a_kind_that_cannot_be_right_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        pcabga.bga(arrays(0, (3, 3)) - 9, "group", **options)


def test_counts_plus_one_give_the_model_and_the_calls_of_the_counts():
    random, groups = np.random.default_rng(0), np.arange(30) % 2
    means = random.lognormal(0, 2.5, 300) * random.lognormal(0, 0.5, (2, 300))[groups]
    counts = labelled(random.poisson(means * random.uniform(0.5, 2, (30, 1))), groups)
    plain, added = (pcabga.bga(counts[:20] + one, "group", test=counts[20:] + one) for one in (0, 1))
    assert added.input_kind == "counts plus one"
    for name in ("size_factor", "marker_t", "cv_score", "test_probability"):
        np.testing.assert_allclose(added[name], plain[name], atol=1e-9)
    np.testing.assert_allclose(pcabga.predict(added, counts[20:]).test_score, plain.test_score)


def test_counts_plus_one_are_named_and_arrays_clipped_at_one_are_not(shared_data, golub):
    data = pcabga.read(shared_data / "studies/koren16s.csv.gz")
    assert "counts with one added" in pcabga.summarise(pcabga.ordinate(data))
    assert kind(data - 1) == "counts"
    assert "counts with one added" not in pcabga.summarise(pcabga.ordinate(golub[0].clip(1)))
