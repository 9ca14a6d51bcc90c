import inspect
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pcabga
from pcabga import InputError
from pcabga_adapters.tl.calls import write_calls
from tests.literal import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ORDER = ["T/NKT", "B", "NK"]


@pytest.fixture
def halves(cells):
    cells.obs["kind"] = cells.obs.kind.cat.rename_categories({"T": "T/NKT"}).cat.set_categories(ORDER)
    cells.X = sparse.csr_matrix(cells.X)
    return cells[::2].copy(), cells[1::2].copy()


def test_a_model_its_file_and_its_anndata_call_as_the_reference_does_and_in_its_order(halves, tmp_path):
    reference, query = halves
    expected = pcabga.tl.transfer_labels(query, reference, "kind", copy=True)
    assert list(expected.obs.bga_predicted.cat.categories) == ORDER
    assert list(expected.obsm["bga_probability"]) == ["T|NKT", "B", "NK"]
    assert (expected.obsm["bga_probability"].values.argmax(axis=1) == expected.obs.bga_predicted.cat.codes).all()
    assert_close(expected.obs.bga_confidence, expected.obsm["bga_probability"].max(axis=1))
    assert (expected.obs.bga_predicted == query.obs.kind).mean() > 0.9

    model = pcabga.bga(reference, "kind", cv=None)
    pcabga.save(model, tmp_path / "model.nc")
    pcabga.tl.bga(reference, "kind", cv=None, n_permutations=0)
    for source in (model, tmp_path / "model.nc", str(tmp_path / "model.nc"), reference):
        found = pcabga.tl.transfer_labels(query, source, copy=True)
        assert found.obs.bga_predicted.equals(expected.obs.bga_predicted)
        assert_close(found.obsm["bga_probability"], expected.obsm["bga_probability"])
    found.write_h5ad(tmp_path / "query.h5ad")
    assert "Calls for 150 new samples" in pcabga.summarise(anndata.read_h5ad(tmp_path / "query.h5ad"))


def test_options_that_a_fitted_model_cannot_follow_are_refused(halves):
    reference, query = halves
    model = pcabga.bga(reference, "kind", cv=None)
    with pytest.raises(InputError, match="leave out `mask_var`, `rule`"):
        pcabga.tl.transfer_labels(query, model, rule="gaussian", mask_var="variable")
    with pytest.raises(InputError, match="calls kind, not donor"):
        pcabga.tl.transfer_labels(query, model, "donor")
    with pytest.raises(InputError, match="groupby"):
        pcabga.tl.transfer_labels(query, reference)


def test_another_layer_depth_and_gene_list_an_empty_cell_and_a_type_of_two_stop_nothing(halves):
    reference, query = halves
    reference.obs["kind"] = np.where(np.arange(150) < 2, "rare", reference.obs.kind)
    reference.layers["counts"], reference.X = reference.X, None
    values = 3 * query.X.toarray()
    values[0] = 0
    query.X = sparse.csr_matrix(values)
    for source, options in (
        (reference, {"groupby": "kind", "reference_layer": "counts"}),
        (pcabga.bga(pcabga.from_anndata(reference, layer="counts"), "kind", cv=None), {}),
    ):
        found = pcabga.tl.transfer_labels(query[:, 10:], source, copy=True, **options)
        assert (found.obs.bga_predicted.astype(str) == query.obs.kind.astype(str)).mean() > 0.85
        assert np.isfinite(found.obsm["bga_probability"].values).all()


def test_calls_go_into_a_copy_that_keeps_all_else_and_replaces_no_other_file(halves, tmp_path):
    reference, query = halves
    query.raw, query.layers["twice"] = query, 2 * query.X
    source, target, other = (tmp_path / f"{name}.h5ad" for name in ("query", "called", "other"))
    query.write_h5ad(source)
    reference.write_h5ad(other)
    before = source.read_bytes()
    calls = pcabga.predict(pcabga.bga(reference, "kind", cv=None), source, keep={"donor": ["1", "4"]})
    write_calls(calls, source, target)
    write_calls(calls, source, target)
    copy, kept = anndata.read_h5ad(target), query.obs.donor.isin(["1", "4"])
    assert list(copy.obs.bga_predicted[kept]) == list(calls.test_predicted.values)
    assert copy.obs.bga_predicted[~kept].isna().all()
    assert source.read_bytes() == before
    assert (copy.X != query.X).nnz == (copy.raw.X != query.X).nnz == (copy.layers["twice"] != 2 * query.X).nnz == 0
    for taken in (source, other):
        with pytest.raises(InputError, match="is kept"):
            write_calls(calls, source, taken)


@pytest.mark.parametrize("room", [0.001, 0.3, 0.99])
def test_calls_that_fill_the_disk_end_in_one_line_and_leave_the_earlier_file(halves, tmp_path, room):
    pytest.importorskip("resource")
    reference, query = halves
    model, source, target = (tmp_path / name for name in ("model.nc", "query.h5ad", "calls.h5ad"))
    query.write_h5ad(source)
    pcabga.save(fitted := pcabga.bga(reference, "kind", cv=None), model)
    write_calls(pcabga.predict(fitted, source), source, target)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits = (int(room * len(before[target])),) * 2
    script = f"import resource as r; from pcabga.cli import main; r.setrlimit(r.RLIMIT_FSIZE, {limits}); main()"
    command = [sys.executable, "-B", "-c", script, "predict", model, source, "-o", target, "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"Cannot write {target}: File too large" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_earlier_analysis_of_the_query_is_left_whole(halves):
    reference, query = halves
    alone = pcabga.tl.transfer_labels(query, reference, "kind", copy=True)
    pcabga.tl.bga(query, "donor", cv=2, n_permutations=0)
    before = query.copy()
    for _ in range(2):
        pcabga.tl.transfer_labels(query, reference, "kind")
    assert_close(query.obsm["X_bga"], before.obsm["X_bga"])
    assert (
        pcabga.tl.result(query, "bga").reset_coords(drop=True).equals(pcabga.tl.result(before).reset_coords(drop=True))
    )
    assert_close(query.obsm["X_bga_transfer"], alone.obsm["X_bga"])
    assert "Calls for 150 new samples" in pcabga.summarise(query, "bga_transfer")
    assert set(pcabga.tl.transfer_labels(reference, query, copy=True).obs.bga_predicted) <= set(query.obs.donor)


def test_a_cell_is_unassigned_if_it_is_novel_or_its_call_is_doubtful(halves, tmp_path):
    reference, query = halves
    reference.obs["number"] = reference.obs.kind.cat.codes
    values = query.X.toarray()
    values[:10] = np.random.default_rng(0).poisson(np.where(np.arange(80) % 10, 0.02, 20), (10, 80))
    query.X = values
    pcabga.tl.transfer_labels(query, reference, "number", min_confidence=0.99)
    found = query.obs
    is_doubtful = found.bga_confidence < 0.99
    assert list(found.bga_label.cat.categories) == ["0", "1", "2", "unassigned"]
    assert found.bga_outlier[:10].all()
    assert found.bga_novelty_p[found.bga_outlier].max() < found.bga_novelty_p[~found.bga_outlier].min()
    assert (is_doubtful & ~found.bga_outlier).any()
    assert list(found.bga_label) == list(
        found.bga_predicted.astype(str).mask(is_doubtful | found.bga_outlier, "unassigned")
    )
    query.write_h5ad(tmp_path / "query.h5ad")
    with pytest.raises(InputError, match="from 0 to 1, not 50"):
        pcabga.tl.transfer_labels(query, reference, "kind", min_confidence=50)


def test_a_cluster_takes_the_label_of_more_than_half_of_its_cells(halves):
    reference, query = halves
    model = pcabga.bga(reference, "kind", cv=None)
    own = pcabga.tl.transfer_labels(query, model, copy=True).obs.bga_label
    b, nk = (own.index[own == name] for name in ("B", "NK"))
    mostly_b, tied = [*b[:3], *nk[:2]], [*b[3:5], *nk[2:4]]
    query.obs["leiden"] = pd.Series(dict.fromkeys(mostly_b, "0") | dict.fromkeys(tied, "1"))
    pcabga.tl.transfer_labels(query, model, clusters="leiden")
    expected = own.copy()
    expected[mostly_b], expected[tied] = "B", "unassigned"
    assert query.obs.bga_label.equals(expected)
    assert (query.obs.bga_predicted[nk] == "NK").all()


def test_types_that_the_reference_lacks_are_unassigned_across_laboratories(shared_data):
    reference, query = (anndata.read_h5ad(shared_data / "cells" / f"{name}.h5ad") for name in ("xin", "wang"))
    pcabga.tl.transfer_labels(query, reference, "cell_type")
    label, truth = query.obs.bga_label.astype(str), query.obs.cell_type.astype(str)
    is_known = truth.isin(reference.obs.cell_type)
    assert (label[~is_known] == "unassigned").mean() > 0.9
    assert (label == truth)[is_known].mean() > 0.85


def test_tl_bga_has_the_options_of_bga_with_their_defaults():
    ours, theirs = (inspect.signature(function).parameters for function in (pcabga.tl.bga, pcabga.bga))
    differing = {name for name in theirs if name not in ours or ours[name].default != theirs[name].default}
    assert differing == {"data", "groups", "genes", "test", "test_groups", "align", "check_scale", "n_permutations"}


def test_a_reference_may_be_the_path_of_an_h5ad_file(halves, tmp_path):
    reference, query = halves
    reference.write_h5ad(tmp_path / "reference.h5ad")
    from_file = pcabga.tl.transfer_labels(query, tmp_path / "reference.h5ad", "kind", copy=True)
    pcabga.tl.transfer_labels(query, reference, "kind")
    assert_close(from_file.obs.bga_confidence.to_numpy(), query.obs.bga_confidence.to_numpy())
