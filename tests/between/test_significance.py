"""Pure noise must not pass for a finding."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binomtest

import pcabga
from tests.literal import Fit, Nuisance, assert_close
from tests.studies import blocked, labelled, noise, study


@pytest.mark.parametrize("rule", ["centroid", "threshold", "gaussian"])
@pytest.mark.parametrize("sizes", [(10, 10), (7, 7, 7)])
def test_noise_is_classified_no_better_than_chance(rule, sizes):
    accuracies = [pcabga.bga(noise(sizes, 500, seed), "group", rule=rule).cv_accuracy for seed in range(12)]
    assert np.mean(accuracies) < 1 / len(sizes) + 0.07


def test_without_evidence_the_gaussian_rule_gives_equal_probabilities():
    models = (pcabga.bga(noise((5, 5), 2000, seed), "group", rule="gaussian") for seed in range(20))
    calls = pcabga.predict(model := next(m for m in models if m.cv_accuracy < 0.3), noise((5, 5), 2000, 99))
    assert (calls.test_probability == 0.5).all()
    assert (
        calls.test_predicted == np.where(abs(calls.test_score - model.centroid).sum("axis").argmin("group"), "B", "A")
    ).all()


@pytest.mark.parametrize(
    ("options", "least_below_half"),
    [({}, 0.38), ({"method": "pca", "select": "t", "n_genes": 10}, 0.38), ({"select": "t"}, 0.2)],
    ids=["all genes", "selection", "a chosen size is conservative"],
)
def test_p_values_on_noise_are_valid(options, least_below_half):
    p = np.array(
        [
            pcabga.permutation_test(noise((8, 7), 60, s), "group", n_permutations=39, seed=s, **options).p_value
            for s in range(120)
        ]
    )
    assert (p <= 0.05).mean() < 0.1
    assert least_below_half < (p <= 0.5).mean() < 0.62


@pytest.mark.parametrize("options", [{"method": "coa"}, {"method": "pca"}, {"method": "nsc"}], ids=str)
@pytest.mark.parametrize("block", [None, "batch"])
def test_a_small_study_is_tested_against_every_labelling(options, block):
    data = study((4, 3), effect=0.3, negative=True, batch=[0, 0, 1, 1, 0, 1, 1])
    blocks = data.batch.values if block else None
    nuisance = Nuisance(blocks, np.empty((7, 0))) if block else None
    labellings = [np.where(np.isin(np.arange(7), chosen), "A", "B") for chosen in combinations(range(7), 4)]
    allowed = [y for y in labellings if not block or (y[blocks == 0] == "A").sum() == 2]
    ratios = np.array([Fit(data.values, y, nuisance=nuisance, **options).ratio for y in allowed])
    result = pcabga.permutation_test(data, "group", block=block, **options)
    assert_close(np.sort(result.null_ratio), np.sort(ratios))
    assert_close(result.tested_ratio, ratios[0])


def test_three_against_three_cannot_go_below_a_tenth_and_says_so():
    result = pcabga.bga(study((3, 3), effect=5), "group", n_permutations=999)
    assert (float(result.p_value), float(result.smallest_p_value), result.sizes["permutation"]) == (0.1, 0.1, 20)
    assert "too few samples to test" in pcabga.summarise(result)


def test_noise_is_called_no_separation_and_below_chance_accuracy_is_explained():
    assert "do not really separate" in pcabga.summarise(
        pcabga.bga(noise((10, 10), 500, 0), "group", n_permutations=199)
    )
    summary = pcabga.summarise(pcabga.bga(noise((3, 3), 5000, 0), "group", rule="centroid", n_permutations=999))
    assert "below chance" in summary
    assert "do not really separate" not in summary


@pytest.mark.parametrize(
    ("design", "n_labellings", "smallest"),
    [
        ({"groups": np.repeat(["A", "B"], 6), "subject": np.arange(12) // 2}, 20, 0.1),
        ({"groups": np.tile(["A", "B"], 6), "subject": np.arange(12) // 2}, 64, 1 / 32),
        ({"groups": np.tile(["A", "B"], 6), "block": np.arange(12) // 2}, 64, 1 / 32),
        ({"groups": np.repeat(["A", "B", "C"], 4), "subject": np.arange(12) // 2}, 90, 1 / 15),
        ({"groups": np.repeat(["A", "B"], [4, 8]), "subject": np.arange(12) // 2}, 15, 1 / 15),
    ],
)
def test_the_design_decides_what_is_shuffled(design, n_labellings, smallest):
    result = pcabga.permutation_test(noise((12,), 30, 0), **design)
    assert result.sizes["permutation"] == n_labellings
    assert float(result.smallest_p_value) == pytest.approx(smallest)
    assert float(result.tested_ratio) == pytest.approx(float(result.inertia_ratio))


def test_cells_of_few_donors_are_not_taken_for_independent():
    donors = np.arange(3000) // 300
    data = blocked(donors, np.where(donors % 2, "A", "B"), seed=0, effect=0, n_genes=40)
    by_donor = pcabga.permutation_test(data, "group", subject="batch")
    assert (by_donor.sizes["permutation"], int(by_donor.n_tested)) == (252, 3000)
    assert by_donor.p_value > 0.05 > pcabga.permutation_test(data, "group", n_permutations=99).p_value


def test_a_large_study_is_tested_on_a_subsample_and_says_so(caplog):
    values = np.random.default_rng(0).gamma(5, size=(6000, 20))
    result = pcabga.permutation_test(
        labelled(values, np.repeat(["A", "B", "C"], [4000, 1996, 4])), "group", n_permutations=99
    )
    assert 1990 < result.n_tested < 2010
    assert result.p_value > 0.05
    assert result.tested_ratio > 1.5 * result.inertia_ratio  # of noise, a smaller sample has the larger share
    assert "random" in caplog.text


def test_selection_on_noise_is_honest_and_ranking_once_is_not():
    sweeps = [
        pcabga.selection_sweep(noise((20, 20), 5000, seed), "group", sizes=[50]).sel(n_genes=50) for seed in range(5)
    ]
    assert 0.38 < np.mean([sweep.cv_accuracy for sweep in sweeps]) < 0.62
    assert np.mean([sweep.cv_accuracy_ranked_once for sweep in sweeps]) > 0.95


def test_auto_takes_the_smallest_of_the_best_sizes_and_is_honest_on_noise():
    data = study((8, 8), 300, effect=0.25, seed=2)
    sweep = pcabga.selection_sweep(data, "group", methods=["coa"], rankings=["t"]).squeeze()
    assert pcabga.bga(data, "group", select="t", n_genes="auto").selected.sum() == sweep.cv_balanced_accuracy.idxmax()
    assert np.mean([pcabga.bga(noise((10, 10), 600, seed), "group", select="t").cv_accuracy for seed in range(8)]) < 0.6


@pytest.mark.parametrize("rule", ["centroid", "threshold", "gaussian"])
def test_each_point_of_a_sweep_is_the_analysis_that_it_stands_for(rule):
    both = study((10, 10, 10), 60, effect=0.4, negative=True)
    train, test = both[::2], both[1::2]
    sweep = pcabga.selection_sweep(train, "group", test=test, test_groups="group", rule=rule, sizes=[15])
    point = sweep.sel(ordination="pca", ranking="bss_wss", n_genes=15)
    model = pcabga.bga(
        train, "group", method="pca", select="bss_wss", n_genes=15, rule=rule, test=test, test_groups="group"
    )
    for name in ("cv_confusion", "test_confusion", "selection_frequency", "gene_rank"):
        np.testing.assert_array_equal(point[name], model[name])
    interval = binomtest(int(np.trace(model.cv_confusion)), 15).proportion_ci(method="wilson")
    assert (float(point.cv_accuracy_low), float(point.cv_accuracy_high)) == pytest.approx(tuple(interval))
