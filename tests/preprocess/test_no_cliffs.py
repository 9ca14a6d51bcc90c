"""No unit and no single value decides how a table is treated."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcabga
from tests.studies import group_names, labelled


def simulated(kind, seed):
    random = np.random.default_rng(seed)
    logs = random.normal(0, 2, 400) + random.normal(0, 0.4, (16, 400))
    logs[:8, :40] += 1
    amounts = np.exp(logs)
    seen = amounts * (random.random(logs.shape) < 0.3)
    values = {
        "logs": logs + 25,
        "abundances": amounts,
        "proportions": seen / seen.sum(axis=1, keepdims=True),
        "intensities": amounts * (logs > -2),
        "counts": random.poisson(20 * amounts).astype(float),
    }
    return labelled(values[kind], group_names((8, 8)))


def answers(data, **options):
    model = pcabga.bga(data, "group", cv=4, n_permutations=99, **options)
    return model.input_kind.item(), bool(model.p_value <= 0.05), list(model.cv_predicted.values)


@pytest.mark.parametrize("kind", ["logs", "abundances", "proportions", "intensities"])
@given(seed=st.integers(0, 50), power=st.floats(-6, 6))
def test_a_change_of_unit_changes_no_kind_verdict_or_call(kind, seed, power):
    data = simulated(kind, seed)
    assert answers(data * 10**power) == answers(data)


@given(seed=st.integers(0, 50), added=st.floats(-40, 40))
def test_a_constant_added_to_logs_changes_nothing_under_pca(seed, added):
    data = simulated("logs", seed)
    assert answers(data + added, method="pca")[1:] == answers(data, method="pca")[1:]


@pytest.mark.parametrize("kind", ["abundances", "proportions", "intensities", "counts"])
@pytest.mark.parametrize("change", [-1e-9, 1e-9])
def test_a_slight_change_of_one_value_changes_no_kind_verdict_or_call(kind, change):
    data = simulated(kind, 0)
    changed = data.copy()
    changed.values[np.unravel_index(data.values.argmin(), data.shape)] += change
    assert answers(changed) == answers(data)


def test_logs_are_never_scaled_to_one_total_however_high():
    data = simulated("logs", 0) + 10
    data[:8, :100] += 4
    effect = pcabga.markers(data, "group").marker_effect.sel(group="A")
    np.testing.assert_allclose(effect, data[:8].mean("sample") - data[8:].mean("sample"))


def test_logs_of_a_table_with_many_scarce_genes_are_not_logged_again():
    random = np.random.default_rng(0)
    tpm = np.exp(np.append(random.normal(-2, 1.5, 1500), random.normal(3, 1.7, 600)) + random.normal(0, 0.3, (8, 2100)))
    assert pcabga.markers(labelled(np.log2(tpm + 1), group_names((4, 4))), "group").input_kind == "as-is"


def test_a_level_that_follows_the_groups_is_named_with_its_direction():
    data = simulated("abundances", 0)
    data[8:] *= 3
    assert (
        "times as high in B as in A, and was removed"
        in pcabga.summarise(pcabga.markers(data, "group")).split("\n\n")[1]
    )


def test_a_floor_applies_to_abundances_with_negative_values():
    data = 100 * simulated("abundances", 0) - 30
    assert pcabga.markers(data, "group", values="abundance", floor=20).group_mean.min() >= np.log2(20)


def test_hundreds_of_samples_of_microbes_are_not_taken_for_cells():
    random = np.random.default_rng(0)
    counts = np.ceil(random.lognormal(2.5, 2, (220, 60))) * (random.random((220, 60)) < 0.3)
    assert "Cells" not in pcabga.summarise(pcabga.markers(labelled(counts, group_names((110, 110))), "group"))
