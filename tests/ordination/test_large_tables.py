"""The iterative solver, against NumPy's decomposition of whole matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcabga
from pcabga.ordination.decomposition import TOLERANCE, decompose_by_products
from pcabga_adapters.tl.ordinate import ordinate
from tests.literal import Fit, Nuisance, assert_close
from tests.studies import as_sparse, labelled, study


@pytest.fixture
def iterating(monkeypatch):
    """Tables of the tests' size count as large."""
    monkeypatch.setattr("pcabga.ordination.principal._ALWAYS_EXACT", 10)
    monkeypatch.setattr("pcabga.data.table._CHUNK_VALUES", 9000)
    monkeypatch.setattr("pcabga.data.table._MOST_VALUES_HELD", 50_000)  # which the wider ones exceed


@given(
    seed=st.integers(0, 1000), rank=st.sampled_from([3, 40, 300]), width=st.integers(2, 20), n_tied=st.integers(1, 2)
)
def test_every_vector_meets_the_stated_tolerance(seed, rank, width, n_tied):
    random = np.random.default_rng(seed)
    spectrum = np.sort(np.pad(random.uniform(1, 2, rank) ** 4, (0, 300 - rank)))[::-1]
    spectrum[:n_tied] = spectrum[0]
    rotation = np.linalg.qr(random.normal(size=(300, 300)))[0]
    matrix = rotation * spectrum @ rotation.T
    values, vectors = decompose_by_products(lambda block: matrix @ block, 300, 8, width)
    assert_close(values, spectrum[:8])
    assert_close(vectors.T @ vectors, np.eye(8))
    residual = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    assert (residual <= TOLERANCE * values)[values > 0].all()


STORES = {"dense": lambda data: data, "sparse": as_sparse, "streamed": lambda data: data.chunk(sample=90)}


@pytest.mark.usefixtures("iterating")
@pytest.mark.parametrize("method", ["coa", "nsc", "pca"])
@pytest.mark.parametrize(
    ("store", "n_genes"), [("dense", 150), ("dense", 400), ("sparse", 150), ("streamed", 150), ("streamed", 400)]
)
@pytest.mark.parametrize("adjusted", [False, True])
def test_a_large_table_has_the_axes_of_its_literal_decomposition(method, store, n_genes, adjusted):
    batch, age = np.arange(240) % 5, np.sqrt(np.arange(240))
    data = study([60] * 4, n_genes, zeros=0.2, batch=batch, age=age)
    fit = Fit(data.values, data.group.values, method, nuisance=Nuisance(batch, age[:, None]) if adjusted else None)
    singular = np.linalg.svd(np.sqrt(fit.w)[:, None] * fit.table * np.sqrt(fit.q), compute_uv=False)
    nuisance = {"block": "batch", "adjust": "age"} if adjusted else {}
    result = pcabga.ordinate(STORES[store](data), method=method, n_axes=5, **nuisance)
    assert float(result.tolerance) == TOLERANCE
    assert_close(result.eigenvalue, singular[:5] ** 2)
    assert_close(result.total_inertia, (singular**2).sum())
    assert_close(result.score, (fit.table * fit.q) @ result.loading.values, 1e-5)


@pytest.mark.usefixtures("iterating")
@pytest.mark.parametrize("n_factors", [2, 0], ids=["settles at once", "gives way to the whole matrix"])
def test_a_dense_table_has_its_axes_whether_they_stand_out_or_are_nearly_tied(n_factors, monkeypatch):
    monkeypatch.setattr("pcabga.ordination.principal._ROWS_FOR_A_TRIAL_PRODUCT", 4)
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 500)) + random.normal(0, 3, (300, n_factors)) @ random.normal(
        size=(n_factors, 500)
    )
    result = pcabga.ordinate(labelled(values), method="pca", scale=False, n_axes=2)
    assert_close(result.eigenvalue, np.linalg.eigvalsh(np.cov(values.T, ddof=0))[:-3:-1])


def test_many_samples_of_few_genes_are_decomposed_exactly():
    values = np.random.default_rng(0).normal(size=(20_000, 6)) * np.arange(1, 7)
    result = pcabga.ordinate(labelled(values), method="pca", scale=False)
    assert float(result.tolerance) == 0
    assert_close(result.eigenvalue, np.linalg.eigvalsh(np.cov(values.T, ddof=0))[::-1])


def test_too_many_axes_of_a_large_table_are_refused(monkeypatch):
    monkeypatch.setattr("pcabga.ordination.principal.MAX_EXACT_SAMPLES", 10)
    with pytest.raises(pcabga.InputError, match=r"limit is 500 axes.*`n_axes`"):
        pcabga.ordinate(study(), n_axes=501)


def test_the_embedding_is_scanpys_own_pca_and_serves_its_neighbours(tmp_path):
    import scanpy

    cells = scanpy.datasets.pbmc68k_reduced().raw.to_adata()
    ordinate(cells, method="pca", scale=False, n_axes=10)
    theirs = scanpy.pp.pca(cells.X.toarray().astype(float), n_comps=10, dtype="float64")
    assert_close(np.abs(cells.obsm["X_ordinate"]), np.abs(theirs), 1e-8)
    scanpy.pp.neighbors(cells, use="obsm.X_ordinate", method="gauss")
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert cells.uns["neighbors"]["params"]["use_rep"] == "X_ordinate"
