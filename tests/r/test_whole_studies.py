"""Co-inertia against the real ade4."""

import numpy as np
import pytest

import pcabga
from calibration.whole_studies import two_way


@pytest.mark.parametrize("groups", [None, "b"])
@pytest.mark.parametrize(
    ("widths", "options"),
    [
        ((60, 50), {"method": "pca"}),
        ((60, 8), {"method": ("coa", "nsc")}),
        ((8, 60), {"method": "pca", "scale": (False, True), "log2": (False, True), "min_range": (None, 4)}),
        ((60, 50), {"block": "a", "adjust": "x"}),
    ],
)
def test_coinertia_agrees_with_ade4(r, widths, options, groups):
    first, second = (two_way(seed, n_genes=width) for seed, width in enumerate(widths))
    result = pcabga.validate(first, groups, second=second[::-1], **options)
    assert result.passed, result.difference.to_series()
    assert {"rv", "eigenvalue", "first_loading", "second_loading"} <= set(result.quantity.values)


def test_validate_notices_a_wrong_coinertia(r, monkeypatch):
    monkeypatch.setattr("pcabga.model.linear_model.LinearModel.basis", np.eye(33)[:, :2])
    assert not pcabga.validate(two_way(0, n_genes=20), "b", second=two_way(1, n_genes=20)).passed


def test_the_command_validates_two_tables(r, cli):
    for seed in (0, 1):
        two_way(seed, n_genes=20).to_pandas().T.to_csv(f"{seed}.csv")
    ran = cli("validate", "0.csv", "--second", "1.csv")
    assert ran.exit_code == 0
    assert "second_loading" in ran.stdout
