"""Published figures, and those of ade4 1.7-24."""

import numpy as np
import pandas as pd
import pytest

import pcabga
from tests.literal import assert_close, cross_validate

GOLUB = {
    "coa": (7.48413931801e-05, 0.115094733251, {"threshold": (30, 35), "centroid": (33, 37)}),
    "pca": (477.851196139, 0.0670292041155, {"threshold": (28, 35), "centroid": (28, 34)}),
    "nsc": (8.26318196395e-05, 0.106439969185, {"threshold": (29, 35), "centroid": (32, 37)}),
}


def misses(result):
    return sorted(int(patient) for patient in result.test_sample[result.test_predicted != result.test_label])


@pytest.mark.parametrize("rule", ["threshold", "centroid"])
@pytest.mark.parametrize("method", GOLUB)
def test_golub_has_the_reference_eigenvalue_ratio_and_accuracies(golub, method, rule):
    eigenvalue, ratio, counts = GOLUB[method]
    model = pcabga.bga(golub[0], "group", method=method, rule=rule, test=golub[1], test_groups="group")
    assert model.eigenvalue.values == pytest.approx([eigenvalue], rel=1e-9, abs=0)
    assert float(model.inertia_ratio) == pytest.approx(ratio, rel=1e-9)
    assert (np.trace(model.test_confusion), np.trace(model.cv_confusion)) == counts[rule]


@pytest.mark.parametrize(
    ("method", "rule", "patients"),
    [("coa", "threshold", [42, 43, 59, 67]), ("coa", "centroid", [66]), ("pca", "threshold", [49, 54, 57, 60, 65, 66])],
)
def test_the_blind_test_misses_the_same_patients(golub, method, rule, patients):
    model = pcabga.bga(golub[0], "group", method=method, rule=rule)
    assert misses(pcabga.predict(model, golub[1], "group")) == patients


def test_the_gaussian_rule_gets_33_of_golubs_blind_samples_and_none_is_an_outlier(golub):
    calls = pcabga.predict(pcabga.bga(golub[0], "group", rule="gaussian"), golub[1], "group")
    assert len(misses(calls)) == 1
    assert not calls.test_outlier.any()


def test_blind_samples_sent_one_at_a_time_still_score_30(golub):
    model, test = pcabga.bga(golub[0], "group", rule="threshold"), golub[1]
    assert sum(float(pcabga.predict(model, test.isel(sample=[i]), "group").test_accuracy) for i in range(34)) == 30


@pytest.mark.parametrize(("rule", "right"), [("centroid", 19), ("threshold", 19), ("gaussian", 20)])
def test_srbct_has_the_reference_values(srbct, rule, right):
    model = pcabga.bga(srbct[0], "group", rule=rule, test=srbct[1], test_groups="group")
    assert model.eigenvalue.values == pytest.approx([0.0329387991421, 0.0281852812869, 0.0185944640418], rel=1e-9)
    assert float(model.inertia_ratio) == pytest.approx(0.19396768572, rel=1e-9)
    assert np.trace(model.test_confusion) == right


@pytest.mark.parametrize(
    "options", [{"method": "pca"}, {"method": "pca", "log2": True, "min_fold": 5, "min_range": 500}]
)
def test_golub_with_a_floor_equals_literal_refits(golub, options):
    train = golub[0].transpose("sample", "gene")
    model = pcabga.bga(train, "group", rule="centroid", floor=100, **options)
    score, _, calls = cross_validate(train.values, train.group.values, model.cv_fold.values, floor=100, **options)
    assert_close(model.cv_score, score)
    assert list(model.cv_predicted.values) == list(calls["centroid"])


def test_the_sweep_gives_all_96_reference_counts(golub, shared):
    sweep = pcabga.selection_sweep(golub[0], "group", test=golub[1], test_groups="group", rule="threshold")
    expected = pd.read_csv(shared / "reference" / "golub_sweep.csv", index_col=[0, 1, 2])
    computed = sweep[["cv_accuracy_ranked_once", "cv_accuracy", "test_accuracy"]].to_dataframe() * [38, 38, 34]
    assert expected.size == 96
    np.testing.assert_array_equal(computed.loc[expected.index].round(), expected)


def real_study(shared_data, name):
    return pcabga.read(shared_data / f"studies/{name}.csv.gz", shared_data / f"studies/{name}.samples.csv")


@pytest.mark.parametrize(
    ("options", "eigenvalues"),
    [
        ({"method": "pca", "scale": False}, [1.303142792864, 0.025408400396]),
        ({"method": "coa"}, [0.01652609576274, 0.00034372171268]),
    ],
    ids=str,
)
@pytest.mark.parametrize("role", ["block", "adjust"])
def test_stem_cells_after_their_study_have_vegans_eigenvalues(shared_data, options, eigenvalues, role):
    model = pcabga.bga(real_study(shared_data, "stemcells"), "celltype", cv=None, **options, **{role: "study"})
    assert model.eigenvalue.values == pytest.approx(eigenvalues, rel=1e-9, abs=0)


def test_a_number_takes_vegans_share_of_the_liver(shared_data):
    liver, options = real_study(shared_data, "liver"), {"method": "pca", "scale": False, "block": "time"}
    before, after = (pcabga.ordinate(liver, adjust=names, **options).total_inertia for names in (None, "ALT.IU.L."))
    assert float(before - after) == pytest.approx(10.358510711, rel=1e-9)


def test_crossed_groups_hold_the_shares_of_both_factors_and_their_interaction(shared_data):
    model = pcabga.bga(real_study(shared_data, "nutrimouse_gene"), ["genotype", "diet"], method="pca", scale=False)
    assert model.sizes["group"] == 10
    assert float(model.inertia_ratio) == pytest.approx(0.24560486967 + 0.18325508995 + 0.15245209592, rel=1e-9)
