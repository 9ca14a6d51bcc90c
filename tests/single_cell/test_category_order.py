import anndata
import numpy as np
import pandas as pd
import pytest

import pcabga
from tests.literal import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLUSTERS = [str(number) for number in range(12)]
KINDS = ["T", "B", "NK"]


@pytest.mark.parametrize("dtype", [pd.CategoricalDtype(CLUSTERS), str], ids=["categories", "text"])
def test_clusters_come_back_by_number(cells, dtype, tmp_path):
    cells.obs["leiden"] = pd.Series(CLUSTERS[::-1] * 25, cells.obs_names, dtype)
    pcabga.tl.bga(cells, "leiden", cv=2, n_permutations=0)
    cells.write_h5ad(tmp_path / "x.h5ad")
    stored = anndata.read_h5ad(tmp_path / "x.h5ad")
    assert list(stored.uns["bga"]["group"]) == list(pcabga.tl.result(stored).group.values) == CLUSTERS
    assert list(stored.uns["bga_markers"]["names"].dtype.names) == CLUSTERS
    assert list(stored.obs.bga_cv_predicted.cat.categories) == CLUSTERS


def test_categories_keep_their_order_however_they_are_given(cells):
    cells.obs["kind"] = kind = cells.obs.kind.cat.set_categories(["unused", *KINDS])
    cells.obs["half"] = pd.Categorical(["y", "x"] * 150, ["y", "x"])
    for groups in ("kind", kind, kind.array, kind.reset_index(drop=True), pcabga.from_anndata(cells).kind):
        assert list(pcabga.markers(cells, groups).group.values) == KINDS
    crossed = [f"{name}:{half}" for name in KINDS for half in "yx"]
    assert list(pcabga.markers(cells, ["kind", "half"]).group.values) == crossed
    cells.obs["half"] = cells.obs.half.cat.reorder_categories(["x", "y"])
    assert list(pcabga.response(cells, "half", by="kind", n_permutations=9).stratum.values) == KINDS


@pytest.mark.parametrize("design", [{"subject": False}, {"subject": False, "block": "donor"}, {}], ids=str)
def test_no_call_fold_or_p_value_depends_on_the_order_of_categories(cells, design):
    cells.obs["noise"] = np.random.default_rng(1).choice(list("abcd"), 300)
    first = pcabga.bga(cells, "noise", cv=3, n_permutations=99, **design)
    cells.obs["noise"] = pd.Categorical(cells.obs.noise, list("cadb"))
    cells.obs["donor"] = pd.Categorical(cells.obs.donor, list("305142"))
    second = pcabga.bga(cells, "noise", cv=3, n_permutations=99, **design)
    assert list(second.group.values) == list("cadb")
    second = second.sel(group=list("abcd"), other_group=list("abcd"))
    assert list(second.cv_predicted.values) == list(first.cv_predicted.values)
    for name in ("cv_fold", "cv_probability", "p_value", "pair_p", "marker_p", "group_spread"):
        assert_close(second[name], first[name])


def test_a_response_counts_the_donors_of_conditions_in_any_order(cells):
    cells.obs["state"] = pd.Categorical(np.where(cells.obs.donor < "2", "well", "ill"), ["well", "ill"])
    found = pcabga.response(cells, "state", by="kind", n_permutations=9, min_count=1)
    assert found.marker_units.sel(group=["well", "ill"]).values.tolist() == [[2, 4]] * 3
