"""Bulk samples of one patient count once, unasked."""

import numpy as np
import pytest

import pcabga
from pcabga.results.cube import parameters_of
from tests.studies import study

PATIENT = np.repeat([f"p{number}" for number in range(6)], 3)


def test_three_patients_a_group_cannot_give_a_small_p_however_often_they_are_measured():
    data = study((9, 9), Patient_ID=PATIENT)
    unasked, by_sample = (pcabga.permutation_test(data, "group", subject=subject) for subject in (None, False))
    assert (int(unasked.n_units), float(unasked.p_value)) == (6, pytest.approx(2 / 20))
    assert "Samples with the same Patient_ID" in unasked.attrs["notices"]
    assert int(by_sample.n_units) == 18


def test_a_sample_with_no_patient_is_its_own_subject():
    data = study((9, 9), patient=np.where(PATIENT == "p0", "", PATIENT))
    assert pcabga.permutation_test(data, "group").n_units == 8


@pytest.mark.parametrize(
    ("annotation", "options"),
    [
        ({"patient": np.arange(18) % 9}, {}),
        ({"mouse": np.repeat(["WT", "KO"], 9)}, {}),
        ({"sample_id": PATIENT}, {}),
        ({"patient": np.arange(18) % 3}, {"block": "patient"}),
        ({"patient": np.arange(18) % 3}, {"adjust": "patient"}),
    ],
    ids=["pairs", "genotypes", "no person", "a block", "a covariate"],
)
def test_an_annotation_that_repeats_no_individual_or_has_another_role_is_not_taken(annotation, options):
    assert parameters_of(pcabga.permutation_test(study((9, 9), **annotation), "group", **options))["subject"] is None


def test_a_screen_tests_an_arm_between_patients_and_the_patients_among_their_samples():
    units = pcabga.partition(study((9, 9), patient=PATIENT)).n_units.to_series()
    assert units.to_dict() == {"group": 6, "patient": 18}
