"""The sentences on whether the groups differ agree with each other, and with what was run."""

import numpy as np
import pytest

import pcabga
from calibration.studies import arrays, libraries, pairs
from pcabga.present import difference
from pcabga.present.confounding import confounders
from tests.studies import labelled, noise, study


def findings(data, **options):
    return pcabga.summarise(pcabga.bga(data, "group", n_permutations=199, **options))


def methods(data, **options):
    return " ".join(difference.section(pcabga.permutation_test(data, "group", **options)).methods)


def test_a_wider_spread_is_named_and_is_no_difference():
    summary = findings(arrays(1, (5, 20), (2, 1)))
    assert "The groups do not really separate" in summary
    assert "no more than their spreads explain" in summary
    assert "A is 2.0 times as widely spread as B" in summary
    assert "spreads are unequal" not in findings(arrays(0, (5, 20)))


def test_the_pairs_that_differ_are_named_and_those_too_small_to_tell():
    summary = findings(arrays(0, (8, 8, 3, 3), effect=2))
    assert "3 differ (adjusted p at most 0.05): A against B, A against C, A against D." in summary
    assert "No difference was shown for B against C, B against D." in summary
    assert "too few for a permutation test of C against D." in summary


def test_below_chance_is_not_put_down_to_groups_that_do_not_differ_when_they_do():
    model = pcabga.bga(study((6, 6)), "group", n_permutations=199).assign(cv_balanced_accuracy=0.3)
    summary = pcabga.summarise(model)
    assert "The groups differ" in summary
    assert "below chance." in summary
    assert "when groups do not differ" not in summary


def test_a_few_markers_stand_beside_no_overall_difference():
    data = noise((10, 10), 20000, 1)
    data[:10, :2] += 4
    summary = findings(data)
    assert "No difference shows over all genes together" in summary
    assert "2 genes differ" in summary
    assert "do not read the top genes" not in summary


def test_perfect_calls_from_two_donors_are_too_few_and_not_like_chance():
    group = np.arange(400) % 2
    values = np.random.default_rng(0).normal(10, 1, (400, 20)) + np.outer(group, np.repeat([4, 0], 10))
    summary = findings(labelled(values, group, donor=np.arange(400) // 200), subject="donor")
    assert "400/400" in summary
    assert "2 subjects, too few to rule out chance" in summary
    assert "better than by chance" not in summary


def test_cells_without_a_donor_are_said_to_be_counted_as_independent(caplog):
    cells = libraries(0)
    assert "counted as independent" not in findings(cells) + caplog.text
    for data, options in ((cells.drop_vars("donor"), {}), (cells, {"subject": False})):
        result = pcabga.permutation_test(data, "group", n_permutations=99, **options)
        assert "Cells were counted as independent" in difference.section(result).findings[0]
        assert "Cells were counted as independent" in result.attrs["notices"]


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        (
            {"n_permutations": 99},
            ["99 random permutations", "seed was 0"],
            ["shuffled", "averaged", "removing", "pair"],
        ),
        ({"block": "patient"}, ["all 64 distinct", "within blocks only", "effects of blocks"], ["seed", "averaged"]),
        ({"subject": "patient"}, ["all 64 distinct", "within subjects only"], ["blocks", "averaged"]),
        ({"subject": np.arange(12) // 2}, ["giving 6 independent units", "between whole subjects."], ["within"]),
        ({"subject": np.arange(1, 13) // 2 % 6}, ["within the 2 subjects with several"], ["only"]),
        ({"adjust": "patient"}, ["effects of patient"], ["shuffled"]),
        ({"select": "t", "n_genes": 5}, ["The test was on all genes"], []),
    ],
)
def test_the_methods_say_what_was_done_and_nothing_else(options, said, unsaid):
    text = methods(pairs(0)[:, :60], **options)
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in unsaid if phrase in text] == []


def test_without_a_test_the_methods_claim_none():
    assert not difference.section(pcabga.bga(study(), "group", n_permutations=0)).methods


def test_a_confounder_comes_with_the_option_that_removes_it():
    age = np.repeat([30.0, 60.0], 10) + np.arange(20) % 10
    data = study((10, 10), age=age, run=np.repeat(["x", "y", "z"], [9, 2, 9]), site=np.repeat(list("pqrs"), 5))
    notices = pcabga.bga(data, "group").attrs["notices"]
    assert all(option in notices for option in ('`adjust=["age"]`', '`block="run"`', '`subject="site"`'))
    assert "age explains" not in pcabga.bga(data, "group", adjust="age").attrs["notices"]


def test_bulk_samples_of_one_patient_are_not_counted_as_independent_in_silence():
    data = study((6, 6), patient=np.arange(12) // 2)
    assert 'overstates the evidence: pass `subject="patient"`' in findings(data, subject=False)
    assert "overstates" not in findings(data) + findings(pairs(0))


def test_the_calls_of_an_earlier_run_are_no_confounder():
    data = study((10, 10), bga_cv_predicted=np.repeat(["A", "B"], 10), bga_cv_distance=np.arange(20.0))
    assert "explains the first axis" not in findings(data)


def test_the_batch_of_the_bladder_study_is_named_before_its_subtypes(shared_data):
    data = pcabga.read(shared_data / "studies/bladder.csv.gz", samples=shared_data / "studies/bladder.samples.csv")
    batch, outcome = confounders(pcabga.bga(data, "cancer", cv=None, rule="centroid"))
    assert '`block="batch"`' in batch
    assert "subject" not in outcome
    assert "within the batches" in pcabga.summarise(pcabga.bga(data, "cancer", block="batch", rule="centroid"))


def test_markers_of_three_against_three_are_part_of_the_verdict():
    verdict = difference.section(pcabga.bga(arrays(0, (3, 3), effect=5), "group", n_permutations=99)).findings[0]
    assert "too few samples to test all genes together" in verdict
    assert "genes differ at a 5% false discovery rate" in verdict.split(". ")[0]


def test_there_is_no_accuracy_where_only_one_group_was_held_out():
    summary = findings(noise((1, 8), 50, 0))
    assert "Only one group's samples could be held out" in summary
    assert "Cross-validated accuracy" not in summary


def test_a_pairing_that_was_not_used_is_pointed_out():
    assert "matched by patient" in findings(pairs(0)[:, :50])
    assert "matched by patient" not in findings(pairs(0)[:, :50], block="patient")


def test_measurements_that_follow_the_groups_are_named_together():
    level = np.repeat([30.0, 60.0], 10) + np.arange(20) % 10
    (finding,) = confounders(pcabga.bga(study((10, 10), alt=level, ast=2 * level), "group", cv=None))
    assert finding.startswith("alt, ast each explain")
