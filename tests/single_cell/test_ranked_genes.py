import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from scipy import sparse

import pcabga
from pcabga import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def logged(cells):
    """Cells of no donor, in types of unequal size."""
    cells = cells[(cells.obs.kind != "B") | (np.arange(300) < 150)].copy()
    del cells.obs["donor"]
    cells.layers["counts"], cells.X = cells.X, sparse.csr_matrix(cells.X)
    sc.pp.log1p(cells)
    return cells


def listed(adata, key):
    return sc.get.rank_genes_groups_df(adata, None, key=key).set_index(["group", "names"]).sort_index()


@pytest.mark.parametrize(
    "options",
    [
        {"reference": "rest"},
        {"reference": "rest", "groups": ["T", "B"]},
        {"reference": "NK"},
        {"reference": "NK", "groups": ["T", "NK", "B"]},
    ],
    ids=str,
)
def test_groups_fold_changes_and_shares_equal_scanpys(logged, options, tmp_path):
    pcabga.tl.markers(logged, "kind", pts=True, **options)
    logged.write_h5ad(tmp_path / "x.h5ad")
    adata = anndata.read_h5ad(tmp_path / "x.h5ad")
    sc.tl.rank_genes_groups(adata, "kind", method="t-test", pts=True, **options)
    assert adata.uns["markers"]["names"].dtype.names == adata.uns["rank_genes_groups"]["names"].dtype.names
    ours, theirs = (
        listed(adata, key).drop(columns=["scores", "pvals", "pvals_adj"]) for key in ("markers", "rank_genes_groups")
    )
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, atol=1e-5)
    plot = sc.pl.rank_genes_groups_dotplot(adata, key="markers", n_genes=1, dendrogram=False, return_fig=True)
    assert list(plot.var_names) == list(adata.uns["markers"]["names"][0])


def test_a_group_that_is_called_rest_is_the_reference(logged):
    logged.obs["kind"] = logged.obs.kind.cat.rename_categories({"NK": "rest"})
    pcabga.tl.markers(logged, "kind", reference="rest")
    assert logged.uns["markers"]["names"].dtype.names == ("B", "T")


def test_what_cannot_be_listed_is_refused(logged):
    for options, message in (
        ({"groups": ["B", "Z"]}, "has Z, but the groups are: B, NK, T"),
        ({"groups": ["B"], "reference": "B"}, "compared with another"),
        ({"pts": True, "contrasts": "pairs"}, "cannot go with `contrasts`"),
        ({"reference": "rest", "contrasts": "pairs"}, "Give one of them"),
    ):
        with pytest.raises(InputError, match=message):
            pcabga.tl.markers(logged, "kind", **options)


@pytest.mark.parametrize("kept_in", ["raw", "lognorm"])
def test_scaled_values_take_fold_changes_and_shares_from_unscaled_ones(logged, kept_in, caplog):
    sc.tl.rank_genes_groups(logged, "kind", method="t-test", pts=True)
    del logged.layers["counts"]
    logged.layers["spliced"] = logged.X[::-1]
    if kept_in == "raw":
        logged.raw = logged.copy()
    else:
        logged.layers[kept_in] = logged.X.copy()
    scaled = logged[:, 60:10:-1].copy()
    sc.pp.scale(scaled)
    pcabga.tl.markers(scaled, "kind", reference="rest", pts=True)
    ours = listed(scaled, "markers")[["logfoldchanges", "pct_nz_group", "pct_nz_reference"]]
    np.testing.assert_allclose(ours, listed(logged, "rank_genes_groups").loc[ours.index, ours.columns], atol=1e-5)
    assert f"plain means in {kept_in}." in caplog.text


def test_fold_changes_from_a_layer_of_counts_owe_nothing_to_depth(cells):
    is_t, counts = (cells.obs.kind == "T").to_numpy(), cells.X.copy()
    t, b = (counts[cells.obs.kind == kind].sum(axis=0) + 1e-12 for kind in "TB")
    cells.layers["counts"] = counts * np.where(is_t, 3, 1)[:, None]
    sc.pp.scale(cells)
    pcabga.tl.bga(cells, "kind", method="pca", reference="B", cv=None, n_permutations=0)
    found = sc.get.rank_genes_groups_df(cells, "T", key="bga_markers").set_index("names").loc[cells.var_names]
    both = (t > 1) & (b > 1)
    np.testing.assert_allclose(found.logfoldchanges[both], np.log2(t / t.sum() / (b / b.sum()))[both], atol=1e-5)


def test_scaled_values_alone_say_why_they_have_no_fold_changes(logged, caplog):
    del logged.layers["counts"]
    sc.pp.scale(logged)
    pcabga.tl.markers(logged, "kind")
    assert "no fold changes of scaled values" in caplog.text
    with pytest.raises(InputError, match="scaled values"):
        pcabga.tl.markers(logged, "kind", pts=True)
