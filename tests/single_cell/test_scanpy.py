import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from matplotlib import pyplot
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import pcabga
from tests.literal import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def slots(adata):
    return {
        (name, key) for name in ("obs", "var", "obsm", "varm", "obsp", "layers", "uns") for key in getattr(adata, name)
    }


@pytest.mark.parametrize("groupby", ["bulk_labels", "is_monocyte"])
def test_the_embedding_serves_scanpy_and_survives_a_file(pbmc, tmp_path, groupby):
    pbmc.obs["is_monocyte"] = pbmc.obs.bulk_labels == "CD14+ Monocyte"
    before = pbmc.copy()
    assert pcabga.tl.bga(pbmc, groupby, use_raw=True, cv=2) is None
    assert slots(pbmc) - slots(before) == {
        ("obsm", "X_bga"),
        ("obsm", "X_bga_cv"),
        ("obs", "bga_cv_predicted"),
        ("varm", "bga"),
        ("varm", "bga_contribution"),
        ("uns", "bga"),
        ("uns", "bga_markers"),
    }
    assert pbmc.obs.drop(columns="bga_cv_predicted").equals(before.obs)
    assert (pbmc.raw.X != before.raw.X).nnz == 0
    model = pcabga.bga(before.raw.to_adata(), groupby, cv=2)
    assert_close(pbmc.obsm["X_bga_cv"][:, : model.sizes["axis"]], model.cv_score)
    assert_close(pbmc.varm["bga"], model.loading)

    sc.pp.neighbors(pbmc, use="obsm.X_bga", method="gauss")
    sc.pl.embedding(pbmc, "bga", color="bga_cv_predicted", show=False)
    pyplot.close("all")
    pbmc.write_h5ad(tmp_path / "x.h5ad")
    stored = anndata.read_h5ad(tmp_path / "x.h5ad")
    assert (stored.uns["bga"]["p_value"], stored.uns["bga"]["params"]["layer"]) == (0.001, "raw")
    assert (stored.obs.bga_cv_predicted == pbmc.obs[groupby].to_numpy()).mean() == pytest.approx(
        float(model.cv_accuracy)
    )


def test_copy_key_layer_and_mask_follow_scanpys_conventions(cells):
    cells.layers["root"] = np.sqrt(cells.X)
    result = pcabga.tl.bga(cells, "kind", layer="root", mask_var="variable", key_added="mine", copy=True)
    assert not cells.obsm
    assert set(result.obsm) == {"mine", "mine_cv"}
    assert not result.varm["mine"][50:].any()
    assert_close(result.obsm["mine"], pcabga.bga(pcabga.from_anndata(cells, layer="root")[:50], "kind").score)


def test_unlabelled_cells_are_projected(cells):
    cells.obs.loc[cells.obs_names[:40], "kind"] = np.nan
    pcabga.tl.bga(cells, "kind")
    expected = pcabga.predict(pcabga.bga(cells[40:], "kind"), cells)
    assert_close(cells.obsm["X_bga"], expected.test_score)
    assert list(cells.obs.bga_cv_predicted[:40]) == list(expected.test_predicted.values[:40])


def test_labels_transfer_on_the_shared_genes_and_a_scaled_query_is_refused(pbmc):
    full = pbmc.raw.to_adata()
    reference, rest = full[::2, 20:].copy(), full[1::2, :-20]
    query = rest[rest.obs.bulk_labels == "CD19+ B"].copy()
    pcabga.tl.transfer_labels(query, reference, "bulk_labels", rule="gaussian")
    assert (query.obs.bga_predicted == "CD19+ B").mean() > 0.9
    assert_close(query.obsm["bga_probability"].sum(axis=1), 1)
    assert "bga" not in reference.uns

    scaled_reference = reference.copy()
    sc.pp.scale(scaled_reference)
    for scaling in ({}, {"max_value": 10}, {"max_value": 3}, {"zero_center": False}):
        scaled_query = query.copy()
        sc.pp.scale(scaled_query, **scaling)
        for known in (reference, scaled_reference):
            with pytest.raises(pcabga.InputError, match=r"on its own.*raw.*layers"):
                pcabga.tl.transfer_labels(scaled_query, known, "bulk_labels", method="pca")


def test_cells_that_were_scaled_together_transfer(pbmc):
    query = pcabga.tl.transfer_labels(pbmc[1::2], pbmc[::2], "bulk_labels", method="pca", copy=True)
    assert (query.obs.bga_predicted == query.obs.bulk_labels).mean() > 0.75


def test_pseudobulk_sums_equal_scanpys_and_can_be_interpreted(cells, tmp_path):
    cells.X, cells.obs["depth"] = sparse.csr_matrix(cells.X), np.arange(300)
    bulk = pcabga.tl.pseudobulk(cells, ["donor", "kind"])
    expected = sc.get.aggregate(cells, ["donor", "kind"], "sum")
    np.testing.assert_array_equal(bulk[expected.obs_names].X, expected.layers["sum"])
    assert (list(bulk.obs), bulk.obs.n_cells.sum()) == (["kind", "donor", "n_cells"], 300)
    pcabga.tl.interpret_pca(bulk, counts=True, n_extreme=8, mask_var="variable", min_count=1)
    assert bulk.varm["interpret_extreme"].shape == (80, 18)
    found = bulk.uns["interpret"]
    assert found["covariate"][np.nanmin(found["covariate_q"], axis=0).argmin()] == "kind"
    bulk.write_h5ad(tmp_path / "x.h5ad")


def test_the_gaussian_rule_is_at_least_as_accurate_as_balanced_logistic_regression(pbmc):
    raw = pbmc.raw.to_adata()
    model = pcabga.bga(raw, "bulk_labels", rule="gaussian", cv=3)
    rival = LogisticRegression(class_weight="balanced", max_iter=2000)
    calls = cross_val_predict(rival, raw.X, model.label.values, cv=PredefinedSplit(model.cv_fold.values))
    assert model.cv_balanced_accuracy >= balanced_accuracy_score(model.label.values, calls)


def test_replicates_of_noise_get_their_samples_held_out_calls():
    random = np.random.default_rng(0)
    obs = {"patient": np.repeat(np.arange(20), 2).astype(str), "group": np.repeat(["a", "b"], 20)}
    noise = anndata.AnnData(random.gamma(20, size=(40, 500)), obs=pd.DataFrame(obs, [f"s{i}" for i in range(40)]))
    pcabga.tl.bga(noise, "group", replicates="patient", n_permutations=0)
    model = pcabga.bga(noise, "group", replicates="patient")
    assert list(noise.obs.bga_cv_predicted) == list(model.cv_predicted.sel(sample=obs["patient"]).values)
    assert (noise.obs.bga_cv_predicted == noise.obs.group).mean() < 0.8


@pytest.mark.parametrize("kept", [np.arange(80), np.arange(1, 80)], ids=["both copies", "the second copy"])
def test_each_copy_of_a_repeated_symbol_in_raw_has_its_own_results(cells, kept):
    expected = pcabga.bga(cells[:, 1:], "kind", cv=None).loading
    if len(kept) < 80:
        cells.var["gene_ids"] = cells.var_names
    cells.var_names = ["twice", "twice", *cells.var_names[2:]]
    cells.raw = cells
    cells = cells[:, kept].copy()
    pcabga.tl.bga(cells, "kind", use_raw=True, mask_var=kept > 0, cv=None, n_permutations=0)
    assert_close(cells.varm["bga"][kept > 0], expected)
    assert not cells.varm["bga"][kept == 0].any()


def test_a_backed_view_is_refused_before_the_fit(cells, tmp_path):
    cells.write_h5ad(tmp_path / "x.h5ad")
    with pytest.raises(pcabga.InputError, match="to_memory"):
        pcabga.tl.bga(anndata.read_h5ad(tmp_path / "x.h5ad", backed="r")[:100], "no such annotation")


def test_a_counters_summary_row_shifts_no_genes_results(cells):
    expected = pcabga.bga(cells[:, 1:], "kind", cv=None).loading
    cells.var_names = ["N_unmapped", *cells.var_names[1:]]
    pcabga.tl.bga(cells, "kind", cv=None, n_permutations=0)
    assert_close(cells.varm["bga"][1:], expected)
    assert not cells.varm["bga"][0].any()
