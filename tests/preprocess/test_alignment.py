"""New samples of another platform."""

import numpy as np
import pytest
import xarray as xr
from scipy import sparse

import pcabga
from pcabga.data.probes import Probes
from pcabga.data.table import Table

N_GENES = 300


def arrays(seed, n_samples=40):
    random, group = np.random.default_rng(seed), np.arange(n_samples) % 2
    values = np.random.default_rng(0).uniform(5, 12, N_GENES) + random.normal(0, 0.5, (n_samples, N_GENES))
    values[group == 1, :30] += 0.6
    coords = {"sample": [f"s{seed}_{i}" for i in range(n_samples)], "gene": [f"g{j}" for j in range(N_GENES)]}
    data = xr.DataArray(values, coords, ("sample", "gene"))
    return data.assign_coords(
        group=("sample", np.array(["a", "b"])[group]), dose=("sample", 2.5 * values[:, :30].mean(1))
    )


@pytest.fixture(scope="module")
def model():
    return pcabga.bga(arrays(1), "group", cv=None, markers=False)


def test_like_data_is_left_alone(model):
    for new in (arrays(2), arrays(2)[1::2], arrays(2)[:1]):
        calls = pcabga.predict(model, new)
        assert calls.test_alignment == "none"
        xr.testing.assert_equal(calls.test_probability, pcabga.predict(model, new, align="none").test_probability)


@pytest.mark.parametrize("platform", [np.exp2, lambda x: x + 4, lambda x: (x - 3) ** 1.5])
def test_another_scale_is_called_sample_by_sample(model, platform):
    new = platform(arrays(2))
    calls = pcabga.predict(model, new, "group")
    assert calls.test_alignment == "sample"
    assert calls.test_accuracy > 0.9
    assert "quantiles were mapped" in pcabga.summarise(calls)
    for part in (slice(1), slice(1, None, 2)):
        assert (pcabga.predict(model, new[part]).test_predicted == calls.test_predicted[part]).all()


def test_a_number_is_predicted_from_another_scale():
    model = pcabga.regress(arrays(1), "dose", cv=None, markers=False, n_permutations=0)
    assert pcabga.predict(model, np.exp2(arrays(2))).test_r2 > 0.6


def test_a_cohort_loses_each_genes_own_bias(model):
    new = arrays(2)
    bias = np.random.default_rng(3).normal(0, 0.5, N_GENES) + 0.8 * (np.arange(N_GENES) < 30)
    as_it_is, aligned = (pcabga.predict(model, new + bias, "group", align=how) for how in ("none", "cohort"))
    assert as_it_is.test_accuracy < 0.7
    assert aligned.test_accuracy > 0.9
    unbiased = pcabga.predict(model, new, align="cohort")
    np.testing.assert_allclose(aligned.test_probability, unbiased.test_probability, atol=1e-9)


def test_a_shifted_batch_gets_softer_probabilities(model):
    new = arrays(2)
    bias = np.random.default_rng(4).normal(0, 1, N_GENES)
    together = pcabga.predict(model, new + bias, align="none")
    alone = pcabga.predict(model, (new + bias)[:1], align="none")
    log_odds = [np.diff(np.log(calls.test_probability.values[0])).item() for calls in (together, alone)]
    assert together.test_shift > 1
    assert 0 < log_odds[0] / log_odds[1] < 0.5


def test_what_cannot_be_aligned_is_refused(model):
    with pytest.raises(pcabga.InputError, match="another scale"):
        pcabga.predict(model, np.exp2(arrays(2)), align="none")
    with pytest.raises(pcabga.InputError, match="mixed groups"):
        pcabga.predict(model, arrays(2)[:2], align="cohort")
    with pytest.raises(pcabga.InputError, match="default `rule`"):
        pcabga.bga(arrays(1), "group", rule="centroid", test=arrays(2), align="sample")


@pytest.mark.parametrize("by_symbol", [False, True])
def test_probes_of_one_gene_are_averaged(model, by_symbol):
    new = arrays(2)
    error = np.random.default_rng(5).normal(size=new.shape)
    probes = xr.concat([new + error, new - error], "gene")
    if by_symbol:
        probes = probes.assign_coords(symbol=("gene", probes.gene.values), gene=[f"{j}_at" for j in range(2 * N_GENES)])
    expected = pcabga.predict(model, new).test_probability
    np.testing.assert_allclose(pcabga.predict(model, probes).test_probability, expected, atol=1e-9)
    fitted_together = pcabga.bga(arrays(1), "group", cv=None, markers=False, test=probes)
    np.testing.assert_allclose(fitted_together.test_probability, expected, atol=1e-9)


def test_a_probe_without_a_value_does_not_count():
    probes, values = Probes(np.array([0, 0, 1]), np.array([2, 0, 1]), 2), np.array([[1.0, 0, 3], [np.nan, 5, 4]])
    np.testing.assert_array_equal(probes.collapsed(Table.of(values), np.arange(2)).to_numpy(), [[2, 0], [4, 5]])
    stored = Table.of(sparse.csr_array(np.nan_to_num(values)))
    np.testing.assert_array_equal(probes.collapsed(stored, np.arange(2)).to_numpy(), [[2, 0], [2, 5]])
