"""Co-inertia against ade4, and the terms of a partition against vegan and limma."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcabga
from calibration.whole_studies import two_way
from pcabga_r.session import to_r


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
    monkeypatch.setattr("pcabga.ordination.coinertia.group_basis", lambda model: np.eye(33)[:, :2])
    assert not pcabga.validate(two_way(0, n_genes=20), "b", second=two_way(1, n_genes=20)).passed


def test_the_command_validates_two_tables(r, cli):
    for seed in (0, 1):
        two_way(seed, n_genes=20).to_pandas().T.to_csv(f"{seed}.csv")
    ran = cli("validate", "0.csv", "--second", "1.csv")
    assert ran.exit_code == 0
    assert "second_loading" in ran.stdout


def test_with_equal_spreads_a_genes_f_is_limmas(r):
    data = two_way(0, n_genes=1200, sizes=((4, 4, 4), (4, 4, 4)))
    # Every gene's residuals come round to every cell and every replicate, so that all samples are equally noisy.
    cells = data.values.reshape(6, 4, 24, 50)
    means = cells.mean(axis=1, keepdims=True)
    turns = [np.roll((cells - means)[:, :, 0], divmod(turn, 4), axis=(0, 1)) for turn in range(24)]
    data = data.copy(data=(means + np.stack(turns, axis=2)).reshape(24, 1200))
    limma = r(
        """function(y, a, b) {
        fit <- limma::eBayes(limma::lmFit(t(y), model.matrix(~ factor(a) * factor(b))), trend = TRUE)
        limma::topTable(fit, 5:6, number = Inf, sort.by = "none")$F }"""
    )
    theirs = limma(*(to_r(part) for part in (data.values, data.a.values, data.b.values)))
    ours = pcabga.partition(data, "a * b", method="pca", scale=False, n_permutations=0).term_f.sel(term="a:b")
    assert_allclose(ours, list(theirs), rtol=1e-7)
