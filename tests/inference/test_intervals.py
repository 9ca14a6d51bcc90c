"""Accuracy, its interval and the reach of chance count what is independent."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from pcabga.classify.accuracy import held_out_accuracy
from tests.studies import design_of


def figures(truth, predicted, dims="", **roles):
    variables = held_out_accuracy(design_of(truth, **roles), predicted, along=dims)
    return {name.removeprefix("cv_"): variable.values for name, variable in variables.items()}


def wilson(right, n):
    return pytest.approx(tuple(binomtest(right, n).proportion_ci(method="wilson")))


def test_independent_calls_have_the_usual_figures():
    truth, predicted = np.repeat([0, 1, 2], [3, 5, 12]), np.random.default_rng(0).integers(3, size=(4, 20))
    found = figures(truth, predicted, "size")
    for run, calls in enumerate(predicted):
        assert (found["accuracy_low"][run], found["accuracy_high"][run]) == wilson(int((calls == truth).sum()), 20)
        assert found["balanced_accuracy"][run] == pytest.approx(balanced_accuracy_score(truth, calls))


def test_six_subjects_count_as_six():
    truth = np.tile([0, 1], 6)
    found = figures(truth, np.where(np.arange(12) < 10, truth, 1 - truth), subject=np.arange(12) // 2)
    assert (found["accuracy_low"], found["accuracy_high"]) == wilson(5, 6)
    assert found["n_independent"] == 6
    assert found["balanced_accuracy"] < found["chance_high"]


@pytest.mark.parametrize(("n_pairs", "rules_out_chance"), [(6, False), (8, True)])
def test_it_takes_more_than_six_perfect_pairs_to_rule_out_chance(n_pairs, rules_out_chance):
    truth = np.tile([0, 1], n_pairs)
    found = figures(truth, truth, block=np.arange(2 * n_pairs) // 2)
    assert found["n_independent"] == n_pairs
    assert (found["accuracy_low"] > 0.5) == (found["chance_high"] < 1) == rules_out_chance


def test_guessing_by_the_other_samples_rarely_passes_the_reach_of_chance():
    truth, noise = np.repeat([0, 1], 20), np.random.default_rng(0).normal(size=(2000, 40, 100))
    products = noise @ noise.mT * (1 - np.eye(40))
    found = figures(truth, (products @ (truth - 0.5) > 0).astype(int), "run")
    assert 0.01 < (found["balanced_accuracy"] > found["chance_high"]).mean() < 0.04


def test_two_donors_cannot_rule_out_chance_however_many_cells_they_give():
    truth = np.arange(400) % 2
    assert figures(truth, truth, subject=np.arange(400) // 200)["chance_high"] > 1


def test_knowing_only_the_batch_scores_chance():
    truth, batch = np.repeat([0, 1, 0, 1, 2], [8, 2, 2, 8, 5]), np.repeat([0, 1, 2], [10, 10, 5])
    found = figures(truth, batch, block=batch)
    assert found["accuracy"] == 21 / 25
    assert (found["balanced_accuracy"], found["chance"]) == pytest.approx((0.5, 0.5))


def test_without_any_call_there_is_no_figure():
    found = figures(np.array([0, 0, 1, 1]), np.full(4, -1))
    assert np.isnan([found["accuracy"], found["accuracy_low"], found["balanced_accuracy"]]).all()
